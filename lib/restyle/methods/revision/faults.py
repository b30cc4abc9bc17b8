"""What the ranker counts against a candidate's wording."""

from collections.abc import Sequence
from itertools import groupby, pairwise

FAULT = 25.0  # more than any one style is worth
REPEAT = 2.0

_OPEN = frozenset(["", ",", "and", "but", "the", "a", "an", "my"])  # cannot come before a closing mark
_CLOSING = frozenset([",", ".", "!", "?"])
_JOINTS = frozenset([",", "，", ";", "-", "...", "&", "and", "but"])
_NEGATIONS = frozenset(["not", "n't", "never", "no"])
_STUMPS = frozenset(["wo", "ca", "sha", "ai"])  # what is left of "won't" without its "n't"
_CLITICS = frozenset(["n't", "'s", "'m", "'d", "'re", "'ve", "'ll"])
_AUXILIARIES = _STUMPS | frozenset(
    "is are was were do does did has have had would could should need must".split()  # noqa: SIM905
)


def clauses(words: Sequence[str]) -> list[tuple[str, ...]]:
    """What stands between a sentence's commas and conjunctions, or nothing if it is in one piece."""
    found = [tuple(run) for joint, run in groupby(words, _JOINTS.__contains__) if not joint]
    return found if len(found) > 1 else []


def changes(source: Sequence[str], words: Sequence[str]) -> float:
    """Runs of one to three words that only one of two sentences has. Swapping a word makes 3."""
    return len(_grams(source) ^ _grams(words)) / 4


def _grams(words: Sequence[str]) -> set[object]:
    """Runs of one to three words, with each repeat as an item of its own."""
    found: set[object] = set()
    for gram in (*words, *pairwise(words), *zip(words, words[1:], words[2:], strict=False)):
        key: object = gram
        while key in found:
            key = (key, None)
        found.add(key)
    return found


def slips(words: Sequence[str]) -> float:
    pairs = list(pairwise(["", *words, ""]))
    broken = sum(
        left == right
        or (left in _NEGATIONS and right in _NEGATIONS)
        or (left in _STUMPS and right != "n't")
        or (right == "n't" and left not in _AUXILIARIES)
        or (right in _CLITICS and not left[:1].isalpha())
        or (left in _OPEN and right in _CLOSING)
        for left, right in pairs
    )
    listed = [word for word in words if word not in ("and", "or", ",")]
    echoes = sum(left == right for left, right in pairwise(listed))  # "rude and rude"
    long_words = [word for word in words if len(word) > 3]
    repeats = len(pairs) - len(set(pairs)) + len(long_words) - len(set(long_words))
    return FAULT * (broken + echoes) + REPEAT * repeats
