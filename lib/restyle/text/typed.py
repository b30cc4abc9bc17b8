"""From a model's lower-case tokens back to text with the capitals and spacing that were typed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

import regex

from restyle.text.tokens import CLITIC, UNBREAKABLE, UNSPACED, Span, fold

_CLITIC = regex.compile(CLITIC, regex.IGNORECASE)
_UNSPACED = regex.compile(rf"{UNSPACED}|[\u3000-\u303f\uff00-\uff20]")
_HUGS_LEFT = regex.compile(rf"{CLITIC}|[.,!?;:%)\]}}»]+", regex.IGNORECASE)
_HUGS_RIGHT = frozenset("([{$£€¿¡«")


@dataclass
class _Piece:
    text: str
    first: int | None = None  # the source tokens whose left and right edges it stands at
    last: int | None = None
    kept: bool = False


def retype(
    line: str,
    spans: list[Span],
    source: list[str],
    words: list[str],
    spellings: Mapping[str, str],
    is_common: Callable[[str], bool],
) -> str:
    """Write `words` in the manner of `source`, the sentence at `spans`. Some words have fixed `spellings`."""
    typed = [line[start:end] for start, end in spans]
    gaps = [" ", *(line[a[1] : b[0]] for a, b in pairwise(spans)), " "]
    pieces = _align(typed, list(map(fold, source)), list(map(fold, words)), spellings)
    _move_capital(pieces, typed, is_common)
    # The benchmarks' own spacing ("was n't good .") is kept where the input has it.
    spaced = any(gap and _HUGS_LEFT.fullmatch(token) for gap, token in zip(gaps[1:], typed[1:], strict=False))
    return _join(pieces, gaps, spaced)


def _kind(token: str) -> str:
    return "clitic" if _CLITIC.fullmatch(token) else "word" if token[0].isalnum() else "mark"


def _align(
    typed: list[str], source: list[str], words: list[str], spellings: Mapping[str, str]
) -> list[_Piece]:
    whole = "".join(typed)
    shouted, cased = whole.isupper() and len(whole) > 1, not whole.islower()
    pieces = []
    for tag, start, end, low, high in SequenceMatcher(None, source, words, False).get_opcodes():
        if tag == "equal":
            pieces += [_Piece(typed[at], at, at, kept=True) for at in range(start, end)]
            continue
        old = typed[start:end]
        loud = shouted or any(token.isupper() and len(token) > 1 for token in old)
        titled = bool(old) and all(token.istitle() and token != "I" for token in old)
        new: list[_Piece] = []
        for word in words[low:high]:
            capital = (titled and start > 0 and not new) or (word == "i" and cased)
            new.append(
                _Piece(spellings.get(word) or (word.upper() if loud else _capital(word) if capital else word))
            )
        if old and new and _kind(old[0]) == _kind(new[0].text):
            new[0].first = start
        if old and new and _kind(old[-1]) == _kind(new[-1].text):
            new[-1].last = end - 1
        pieces += new
    return pieces


def _capital(word: str) -> str:
    return word[0].upper() + word[1:]


def _move_capital(pieces: list[_Piece], typed: list[str], is_common: Callable[[str], bool]) -> None:
    """The opening capital goes to whichever word now opens the sentence."""
    opener = next((at for at, token in enumerate(typed) if _kind(token) == "word"), None)
    words = [piece for piece in pieces if _kind(piece.text) == "word"]
    if opener is None or not words or not typed[opener][0].isupper():
        return
    if words[0].text.islower() and not UNBREAKABLE.fullmatch(words[0].text):
        words[0].text = _capital(words[0].text)
    for piece in words[1:]:
        moved = piece.kept and piece.first == opener and piece.text.istitle()
        if moved and piece.text != "I" and is_common(fold(piece.text)):
            piece.text = piece.text.lower()


def _gap(left: _Piece, right: _Piece, gaps: list[str], spaced: bool) -> str:
    if right.first is not None and left.last == right.first - 1:
        return gaps[right.first]
    if _UNSPACED.match(left.text[-1]) or _UNSPACED.match(right.text):
        return " " if all(gaps) and len(gaps) > 2 else ""
    if right.first is not None and _kind(right.text) != "word" and not gaps[right.first]:
        return ""
    if left.last is not None and _kind(left.text) == "mark" and gaps[left.last] and not gaps[left.last + 1]:
        return ""
    hugs = _HUGS_LEFT.fullmatch(right.text) or left.text in _HUGS_RIGHT
    return "" if hugs and not spaced else " "


def plain_text(words: Sequence[str]) -> str:
    """Tokens joined with ordinary spacing, where there is no typed sentence to follow."""
    return _join([_Piece(word) for word in words], [""], spaced=False)


def _join(pieces: list[_Piece], gaps: list[str], spaced: bool) -> str:
    joints = ["", *(_gap(left, right, gaps, spaced) for left, right in pairwise(pieces))]
    return "".join(gap + piece.text for gap, piece in zip(joints, pieces, strict=False))
