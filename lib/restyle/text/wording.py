"""Comparisons of wording that need no model."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import or_

from restyle.text.tokens import fold

_NUMBER = re.compile(r"\d+|num_num|_ ?num ?_")
_CLITIC = re.compile(r" ?(?:n ?' ?t|' ?(s|d|m|ll|re|ve))\b")
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,;:!?%)])")


def _content(words: Sequence[str]) -> str:
    return f" {' '.join([word for word in words if word[-1].isalnum() or word[0].isalnum()])} "


def only_copies(source: Sequence[str], words: Sequence[str]) -> bool:
    """The same words, punctuation aside."""
    return _content(source) == _content(words)


def only_adds_at_ends(source: Sequence[str], words: Sequence[str]) -> bool:
    """The whole source with words put before or after it: praise tacked onto a complaint."""
    kept, written = _content(source), _content(words)
    return kept != written and kept in written


def overlap(source: Sequence[str], words: Sequence[str]) -> float:
    """The Jaccard index of the two sets of tokens."""
    return len({*source} & {*words}) / max(1, len({*source, *words}))


def normalise(text: str) -> str:
    """One spelling for cased, tokenised and plain text: lower case, and every number a 2."""
    text = _NUMBER.sub("2", fold(text))
    text = _CLITIC.sub(lambda match: "'" + match[1] if match[1] else "n't", " ".join(text.split()))
    return _SPACE_BEFORE_MARK.sub("", text)


def bleu2(words: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """Unsmoothed sentence BLEU on words and word pairs, as the revision paper averages it."""
    if len(words) < 2:
        return 0.0
    product = 1.0
    for size in (1, 2):
        written, *theirs = (
            Counter(tuple(tokens[at : at + size]) for at in range(len(tokens) - size + 1))
            for tokens in (words, *references)
        )
        allowed = reduce(or_, theirs)
        product *= (written & allowed).total() / written.total()
    closest = min(map(len, references), key=lambda size: (abs(size - len(words)), size))
    return math.sqrt(product) * math.exp(min(0.0, 1 - closest / len(words)))
