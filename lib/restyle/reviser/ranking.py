"""Choosing among the sentences decoded along a path."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from restyle.evaluation.wording import only_adds_at_ends

FAULT = 25.0  # more than any one style is worth
REPEAT = 2.0
ENDING = 2.0  # for another closing mark than the input's

_OPEN = frozenset(["", ",", "and", "but", "the", "a", "an", "my"])  # cannot come before a closing mark
_CLOSING = frozenset([",", ".", "!", "?"])
_NEGATIONS = frozenset(["not", "n't", "never", "no"])
_STUMPS = frozenset(["wo", "ca", "sha", "ai"])  # what is left of "won't" without its "n't"
_CLITICS = frozenset(["n't", "'s", "'m", "'d", "'re", "'ve", "'ll"])
_AUXILIARIES = _STUMPS | frozenset(
    "is are was were do does did has have had would could should need must".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Search:
    """How candidates are found and weighed. A model stores its own; ablations change one field."""

    points: int = 3  # of the path, at which to decode
    passes: int = 3  # a sentence that falls short is revised again
    margin: float = 7.0  # nats behind the best at which a hypothesis is dropped
    shortlist: int = 4  # candidates that the language model reads
    shortfall: float = 1.5  # cost for each unit of log-odds under β
    # A verifier overrates what was picked to please it, so this far past β each unit is still worth 1.
    headroom: float = 2.0
    leftover: float = 1.0  # for each nat by which a word belongs to another style
    unease: float = 1.0  # the same, but paid by the decoder's search for copying the word
    fluency: float = 0.9  # for each nat of surprise under the language model
    token_allowance: float = 2.5  # nats that any token may cost, or deleting would pass for fluency
    likelihood: float = 0.4  # the editor's own
    change: float = 3.0  # for each word or word pair lost or added, times λc
    gradient: bool = True  # False walks in random directions instead
    anchor: bool = True  # False decodes from an empty draft
    rerank: bool = True  # False takes the editor's likeliest sentence at the end of the path

    def steps(self, rounds: int) -> list[int]:
        """Where to decode: evenly over the second half of the path, since the first changes little."""
        shares = (1 - at / (2 * max(1, self.points - 1)) for at in range(self.points))
        return sorted({max(1, round(rounds * share)) for share in shares})


def changes(source: Sequence[str], words: Sequence[str]) -> float:
    """Half the number of words and word pairs that only one of two sentences has."""
    return len(_grams(tuple(source)) ^ _grams(tuple(words))) / 2


@functools.lru_cache(maxsize=256)
def _grams(words: tuple[str, ...]) -> frozenset[object]:
    """Words and word pairs, with each repeat as an item of its own."""
    found: set[object] = set()
    for gram in (*words, *pairwise(words)):
        key: object = gram
        while key in found:
            key = (key, None)
        found.add(key)
    return frozenset(found)


def faults(source: Sequence[str], words: Sequence[str], free_length: bool) -> float:
    """The cost of what a reader would object to, and the input did not have."""
    tacked_on = free_length and only_adds_at_ends(source, words)
    new_ending = words[-1] != source[-1] and not (words[-1].isalnum() and source[-1].isalnum())
    return max(0.0, _slips(tuple(words)) - _slips(tuple(source))) + FAULT * tacked_on + ENDING * new_ending


@functools.lru_cache(maxsize=256)
def _slips(words: tuple[str, ...]) -> float:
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
