"""First drafts, made with no model: swap spans for the other style's until a linear score flips."""

import functools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from restyle.data.examples import Example, TrainingSet
from restyle.text.vocabulary import BOS, EOS, Ids

LONGEST_SPAN = 2
FILLERS = 10  # kept for each pair of neighbours
MOST_SWAPS = 4
SURE = 2.0  # log-odds at which a draft counts as flipped

Context = tuple[int, int]
Span = tuple[int, ...]
Triple = tuple[Ids, Ids, int]  # a draft, its target, and a training example in the target's style


def other_label(data: TrainingSet, example: Example) -> tuple[int, int]:
    """An attribute at random, and a label of it that the example does not have."""
    attribute = random.randrange(len(data.classes))
    labels = [label for label in range(data.classes[attribute]) if label != example.labels[attribute]]
    return attribute, random.choice(labels)


def swapped_drafts(data: TrainingSet, fixed: set[int]) -> Iterator[Triple]:
    """A draft for every sentence, in a random order."""
    swappers = [SpanSwapper(data, attribute, fixed) for attribute in range(len(data.classes))]
    for at in random.sample(range(len(data.examples)), len(data.examples)):
        example = data.examples[at]
        attribute, new = other_label(data, example)
        yield swappers[attribute].flip(example.ids, example.labels[attribute], new), example.ids, at


class SpanSwapper:
    """Knows, for one attribute, what each label's sentences put between any two words."""

    def __init__(self, data: TrainingSet, attribute: int, fixed: set[int]) -> None:
        """Words in `fixed` are confounders: they are neither scored, removed nor brought in."""
        self.fixed = fixed
        sentences = [(BOS, *example.ids, EOS) for example in data.examples]
        labels = [example.labels[attribute] for example in data.examples]
        self.weights = self._fit(sentences, labels)
        self.fillers = [
            self._collect([ids for ids, its in zip(sentences, labels, strict=True) if its == label])
            for label in range(data.classes[attribute])
        ]
        self._lean = functools.cache(self._lean_of)
        self._choices = functools.cache(self._choices_for)

    def flip(self, ids: Ids, old: int, new: int) -> Ids:
        sentence = (BOS, *ids, EOS)
        for swaps in range(MOST_SWAPS):
            leans = [self._lean(sentence[at : at + 3], old, new) for at in range(len(sentence) - 2)]
            if not leans or (min(leans) > -1.5 and self._lean_of(sentence, old, new) > SURE):
                break
            worst = 1 + min(range(len(leans)), key=lambda at: leans[at] + 1.2 * random.random())
            best, best_score = sentence, -math.inf
            for start in range(max(1, worst - 1), min(worst + 2, len(sentence))):
                for end in range(max(start, worst), min(start + LONGEST_SPAN + 1, len(sentence))):
                    if not self.fixed.isdisjoint(sentence[start:end]):
                        break
                    before = self._lean(sentence[start - 1 : end + 1], old, new)
                    for span, lean, ease in self._choices(sentence[start - 1], sentence[end], old, new):
                        score = min(lean - before, 7.0) + ease - 0.6 * (end - start) + 2.5 * random.random()
                        if lean - before > 1.0 + 0.5 * swaps and score > best_score:
                            best, best_score = sentence[:start] + span + sentence[end:], score
            if best is sentence and swaps:
                break
            sentence = best
        return list(sentence[1:-1])

    def _lean_of(self, window: Span, old: int, new: int) -> float:
        """How far the inside of a window, with its two edges, leans toward the new label."""
        away, toward = self.weights[old], self.weights[new]
        return sum(toward.get(gram, 0.0) - away.get(gram, 0.0) for gram in _grams(window))

    def _choices_for(self, left: int, right: int, old: int, new: int) -> list[tuple[Span, float, float]]:
        """The most promising fillers between two words, with their lean and how natural they are."""
        found = [
            (span, self._lean_of((left, *span, right), old, new), 0.4 * commonness - 0.3 * len(span))
            for span, commonness in self.fillers[new].get((left, right), ())
        ]
        return sorted(found, key=lambda filler: -min(filler[1], 3.0) - filler[2])[: 2 * FILLERS]

    def _fit(self, sentences: list[Span], labels: list[int]) -> list[dict[Span, float]]:
        """Logistic regression on words and word pairs; the weights of each label."""
        counts = Counter(gram for ids in sentences for gram in _grams(ids))
        grams = [gram for gram, n in counts.items() if n > 2 and self.fixed.isdisjoint(gram)]
        column = {gram: at for at, gram in enumerate(grams)}
        rows = [[column[gram] for gram in _grams(ids) if gram in column] for ids in sentences]
        columns = np.fromiter((at for row in rows for at in row), dtype=np.int32)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        features = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(rows), len(grams)))
        model = LogisticRegression(C=0.5, class_weight="balanced", tol=1e-3, max_iter=300)
        weights = model.fit(features, labels).coef_
        if len(weights) == 1:
            return [{}, dict(zip(grams, weights[0].tolist(), strict=True))]
        return [dict(zip(grams, row.tolist(), strict=True)) for row in weights]

    def _collect(self, sentences: list[Span]) -> dict[Context, list[tuple[Span, float]]]:
        fillers: defaultdict[Context, list[tuple[Span, float]]] = defaultdict(list)
        for size in range(2, LONGEST_SPAN + 3):
            windows = Counter(ids[at : at + size] for ids in sentences for at in range(len(ids) - size + 1))
            taken: Counter[Context] = Counter()
            # A random order that favours the common, so that rare style words get a turn too.
            for window in sorted(windows, key=lambda w: random.expovariate(windows[w])):
                context, span = (window[0], window[-1]), window[1:-1]
                if taken[context] < FILLERS and self.fixed.isdisjoint(span):
                    taken[context] += 1
                    fillers[context].append((span, math.log(windows[window])))
        return fillers


def _grams(ids: Span) -> list[Span]:
    return [*zip(ids[1:-1], strict=True), *pairwise(ids)]
