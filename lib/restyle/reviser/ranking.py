"""Choosing among the sentences decoded along a path."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from restyle.data.tokens import is_word
from restyle.evaluation.wording import only_adds_at_ends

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
    passes: int = 2  # a sentence that falls short is revised again
    margin: float = 7.0  # nats behind the best at which a hypothesis is dropped
    shortlist: int = 6  # candidates that the language model reads
    shortfall: float = 3.0  # cost for each unit of log-odds under β
    fluency: float = 0.3
    likelihood: float = 0.2  # the editor's own
    change: float = 2.0  # cost for each word or word pair lost or added, times λc
    gradient: bool = True  # False walks in random directions instead
    anchor: bool = True  # False decodes from an empty draft
    rerank: bool = True  # False takes the editor's likeliest sentence at the end of the path


def changes(source: Sequence[str], words: Sequence[str]) -> float:
    """Half the number of words and word pairs that only one of two sentences has."""
    grams: Counter[object] = Counter([*source, *pairwise(source)])
    grams.subtract([*words, *pairwise(words)])
    return sum(map(abs, grams.values())) / 2


def faults(source: Sequence[str], words: Sequence[str], free_length: bool) -> int:
    """What no reader would accept, and the input did not have."""
    tacked_on = free_length and only_adds_at_ends(source, words)
    return max(0, _slips(words) - _slips(source)) + tacked_on


def _slips(words: Sequence[str]) -> int:
    pairs = list(pairwise(["", *words, ""]))
    broken = sum(
        (left == right and left != "")
        or (left in _NEGATIONS and right in _NEGATIONS)
        or (left in _STUMPS and right != "n't")
        or (right == "n't" and left not in _AUXILIARIES)
        or (right in _CLITICS and not is_word(left))
        or (left in ("", ",") and right in (",", ".", "!"))
        for left, right in pairs
    )
    long_words = [word for word in words if len(word) > 4]
    return broken + len(pairs) - len(set(pairs)) + len(long_words) - len(set(long_words))
