"""English nouns, by a tagger that needs no download."""

import functools
from collections.abc import Sequence
from typing import Any

from restyle.text.tokens import is_word

_FUNCTION_WORDS = frozenset(["the", "and", "to", "is", "it", "of", "you", "was", "i", "this", "my"])
_FRAGMENTS = frozenset(["i", "n't", "wo", "ca", "s", "t", "m", "ve", "ll", "re", "d", "<unk>"])


@functools.cache
def _parser() -> Any:
    from textblob.en import parser  # PatternTagger's engine, which takes ready tokens

    return parser


def nouns(words: Sequence[str]) -> list[str]:
    tagged = _parser().find_tags(list(words))
    return [w for w, tag in tagged if tag.startswith("NN") and is_word(w) and w not in _FRAGMENTS]


def looks_english(commonest_words: Sequence[str]) -> bool:
    return len(_FUNCTION_WORDS.intersection(commonest_words[:100])) >= 3
