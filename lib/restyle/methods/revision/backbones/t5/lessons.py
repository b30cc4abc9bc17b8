"""From a row of pairs to a lesson: texts to read, and texts to write from points of a path."""

import math
import random
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from restyle.data.pairs import Contrast, Family, Pair
from restyle.methods.revision.backbones.t5.network import MIXED, NONE, OPINION

Words = list[str]
ODDS = {1: 1.4, 2: 2.8, 3: 5.2}  # of a mild, a plain and a strong opinion
BANDS = {1: (0.0, 1.6), 2: (1.6, 3.4), 3: (3.4, 6.0)}  # the latent's odds at which each is written
LEVELS = {"mild": 1, "strong": 3}  # any other rewrite is plain
JOINTS = frozenset([",", "and", "but", ";", "so", "..."])
# How often a lesson has each turn.
SLOTTED, STRESSED, UNPUNCTUATED, COPIED, BLIND, SECOND, SIZED = 0.1, 0.01, 0.06, 0.025, 0.015, 0.45, 0.1


@dataclass
class Reading:
    words: Words
    odds: float = 0.0  # of the second style
    kind: int | None = OPINION  # None for a text that teaches no predictor


@dataclass
class Writing:
    source: int  # among the lesson's readings
    words: Words
    odds: float | None  # where the walk ends; None where the style is only kept
    lambda_c: float = 1.0
    sized: bool = False
    keyword: str = ""
    rejected: bool = False  # it is to be less likely than the writing before it


@dataclass
class Lesson:
    readings: list[Reading]
    writings: list[Writing] = field(default_factory=list)


def draw_lesson(family: Family | Contrast) -> Lesson:
    if isinstance(family, Contrast):
        return _contrast_lesson(family)
    family = _varied(family)
    if isinstance(family, Pair):
        return _pair_lesson(family)
    source, sign = family.source, family.direction
    kind = MIXED if family.level is None else OPINION if family.level else NONE
    odds = math.copysign(ODDS[abs(family.level)], family.level) if family.level else 0.0
    lesson = Lesson([Reading(source, odds, kind)])
    for name, words in family.rewrites.items():
        lesson.writings.append(_writing(0, source, name, words, sign, family.keyword))
    if family.level and random.random() < COPIED:  # early on the path, nothing has changed yet
        lesson.writings.append(Writing(0, source, odds * random.uniform(0.2, 1)))
    if family.level and random.random() < BLIND:  # `decode` has a latent and no source
        lesson.readings.append(Reading([], kind=None))
        lesson.writings.append(Writing(1, source, odds))
    elif family.rewrites and random.random() < SECOND * (1 + (len(family.rewrites) > 1)):
        _read_a_rewrite(lesson, family)
    return lesson


def _contrast_lesson(one: Contrast) -> Lesson:
    """A sound and an unsound attempt, asked for with the same sliders."""
    sound = _writing(0, one.source, one.name, random.choice(one.sound), one.direction, one.keyword)
    sound.keyword = one.keyword
    unsound = replace(sound, words=random.choice(one.unsound), rejected=True)
    return Lesson([Reading(one.source, kind=None)], [sound, unsound])


def _pair_lesson(pair: Pair) -> Lesson:
    """Each half is written from the other, at its own odds, and at a λc that grows with their likeness."""
    halves = pair.source, pair.rewrites["plain"]
    likeness = SequenceMatcher(None, *halves, False).ratio()
    kinds = OPINION, OPINION if pair.two_way else None
    lesson = Lesson(list(map(Reading, halves, pair.odds, kinds)))
    for at in range(1 + pair.two_way):
        writing = _writing(1 - at, halves[1 - at], "plain", halves[at], 1, "")
        lambda_c = 1.5 * math.exp(5 * (likeness - pair.usual_likeness) + random.gauss(0, 0.3))
        lesson.writings.append(replace(writing, odds=pair.odds[at], lambda_c=min(10.0, lambda_c)))
        lesson.writings[-1].sized |= random.random() < SIZED
    if random.random() < COPIED:
        lesson.writings.append(Writing(0, pair.source, pair.odds[0] * random.uniform(0.2, 1)))
    if random.random() < BLIND:
        lesson.readings.append(Reading([], kind=None))
        lesson.writings.append(Writing(2, pair.source, pair.odds[0]))
    return lesson


def _writing(row: int, source: Words, name: str, words: Words, sign: int, keyword: str) -> Writing:
    """A free wording belongs to a low λc, and only the closest to the highest."""
    close = SequenceMatcher(None, source, words, False).ratio() > 0.7 or name in ("short", "long", "keyed")
    lambda_c = random.uniform(0, 0.25) if name == "free" else 0.5 * (20 if close else 6) ** random.random()
    new = [word for word in words if word not in source and word.isalpha() and len(word) > 3]
    if name != "keyed":
        keyword = random.choice(new) if new and random.random() < (0.2 if name == "long" else 0.03) else ""
    sized = name in ("short", "long") or random.random() < (0.15 if keyword or name == "free" else 0.04)
    return Writing(row, words, sign * random.uniform(*BANDS[LEVELS.get(name, 2)]), lambda_c, sized, keyword)


def _read_a_rewrite(lesson: Lesson, family: Family) -> None:
    """The predictors judge rewrites, so they must see some, and half-made ones too."""
    name, words = random.choice(list(family.rewrites.items()))
    if family.level and random.random() < 0.5 and (half := _half_flipped(family.source, words)):
        lesson.readings.append(Reading(half, kind=MIXED))
        return
    if name == "keyed":  # without its keyword, it is a source that lacks nothing else
        at = words.index(family.keyword)
        start = next((a + 1 for a in range(at - 1, -1, -1) if words[a] in family.source), 0)
        shorter = words[: max(start, at - 3)] + words[at + 1 :]
        lesson.readings.append(Reading(shorter, kind=None))
        lesson.writings.append(Writing(1, words, None, keyword=family.keyword))
        return
    lesson.readings.append(Reading(words, family.direction * ODDS[LEVELS.get(name, 2)]))
    if name in ("short", "long") and "keyed" in family.rewrites and random.random() < 0.6:
        other = family.rewrites.get("long" if name == "short" else "short", words)
        lesson.writings.append(Writing(1, other, None, sized=True))
    elif name == "plain" and family.level and random.random() < 0.15:  # read backwards, the target is real
        level = {1: "mild", 2: "plain", 3: "strong"}[abs(family.level)]
        lesson.writings.append(_writing(1, words, level, family.source, -family.direction, ""))


def _half_flipped(source: Words, words: Words) -> Words:
    """One text up to a joint that both have, and the other after it, if each side differs."""
    blocks = SequenceMatcher(None, source, words, False).get_matching_blocks()
    joints = [(a + at, b + at) for a, b, size in blocks for at in range(size) if source[a + at] in JOINTS]
    cuts = [(a, b) for a, b in joints if source[:a] != words[:b] and source[a:] != words[b:]]
    if not cuts:
        return []
    a, b = random.choice(cuts)
    return random.choice([source[:a] + words[b:], words[:b] + source[a:]])


def _varied(family: Family) -> Family:
    """As people type: with links and tags, a stressed word, or no closing mark."""
    source, rewrites = list(family.source), dict(family.rewrites)
    if random.random() < UNPUNCTUATED and source[-1] == "." and len(source) > 1:
        source = source[:-1]
        rewrites = {name: words[:-1] if words[-1] == "." else words for name, words in rewrites.items()}
    if list(rewrites) == ["plain"]:
        words = rewrites["plain"] = list(rewrites["plain"])
        if random.random() < STRESSED:
            source = [word if word in words else word.capitalize() for word in source]
        for slot in range(random.choice([1, 1, 2, 3]) if random.random() < SLOTTED else 0):
            blocks = [b for b in SequenceMatcher(None, source, words, False).get_matching_blocks() if b.size]
            inside = [(a + at, b + at) for a, b, size in blocks for at in range(size + 1)]
            a, b = random.choice(random.choice([inside, inside, []]) or [(0, 0), (len(source), len(words))])
            shared = a < len(source) and source[a : a + 1] == words[b : b + 1] and len(source[a]) > 4
            source[a : a + shared] = words[b : b + shared] = [f"<slot{slot}>"]
    return replace(family, source=source, rewrites=rewrites)
