"""An interpolated Kneser-Ney trigram model in arrays: no compiler, and quick to load."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from restyle.text.vocabulary import BOS, EOS, Ids

DISCOUNT = 0.75
UNSEEN = 0.01  # the count of a word that follows nothing in training


@dataclass
class _Counts:
    """Sums of `weights` by key."""

    keys: np.ndarray
    sums: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, weights: np.ndarray | None = None) -> "_Counts":
        unique, inverse = np.unique(keys, return_inverse=True)
        return cls(unique, np.bincount(inverse, weights))

    def __getitem__(self, keys: np.ndarray) -> np.ndarray:
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.sums[at], 0)


class KneserNey:
    def __init__(self, trigrams: np.ndarray, counts: np.ndarray, size: int) -> None:
        """`trigrams` are sorted, each a three-digit number in base `size`, the vocabulary's."""
        self.trigrams, self.counts, self.size = trigrams, counts, size
        # Lower orders count the distinct words that come before, not occurrences.
        bigrams = _Counts.of(trigrams % size**2)
        self._orders = [
            (grams, _Counts.of(grams.keys // size, grams.sums), _Counts.of(grams.keys // size))
            for grams in (bigrams, _Counts(trigrams, counts))
        ]
        words = np.bincount(bigrams.keys % size, minlength=size) + UNSEEN
        self._unigrams = words / words.sum()

    @classmethod
    def fit(cls, sentences: Sequence[Ids], size: int) -> "KneserNey":
        trigrams, counts = np.unique(_trigrams(sentences, size), return_counts=True)
        return cls(trigrams, counts, size)

    def log_likelihood(self, sentences: Sequence[Ids]) -> np.ndarray:
        """Of each sentence with its end token."""
        trigrams = _trigrams(sentences, self.size)
        probability = self._unigrams[trigrams % self.size]
        for keys, (grams, totals, followers) in zip(
            (trigrams % self.size**2, trigrams), self._orders, strict=True
        ):
            total = totals[keys // self.size]
            mass = (grams[keys] - DISCOUNT).clip(min=0) + DISCOUNT * followers[
                keys // self.size
            ] * probability
            probability = np.where(total > 0, mass / total.clip(min=1), probability)
        starts = np.cumsum([0, *(len(ids) + 1 for ids in sentences[:-1])])
        return np.add.reduceat(np.log(probability), starts)


def _trigrams(sentences: Sequence[Ids], size: int) -> np.ndarray:
    stream = np.fromiter((word for ids in sentences for word in (BOS, BOS, *ids, EOS)), dtype=np.int64)
    return ((stream[:-2] * size + stream[1:-1]) * size + stream[2:])[stream[2:] != BOS]
