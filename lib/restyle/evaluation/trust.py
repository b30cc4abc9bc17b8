"""Checks on a run's own judges, which had only a share of its minutes."""

import random
from dataclasses import dataclass

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

from restyle.data.examples import thin
from restyle.evaluation.judges import Judges
from restyle.text.tokens import tokenise

ABOVE_CHANCE, BEHIND = 10, 8  # points
MOST_SHUFFLED = 50  # per cent that a fluency judge may pass


@dataclass(frozen=True)
class Trust:
    """Per cent, of dev rows."""

    chance: float
    judge: float  # that the style judge gets right
    words: float  # that a classifier on single words gets right
    shuffled: float  # that pass as fluent with their words shuffled

    @property
    def styles_differ(self) -> bool:
        return max(self.judge, self.words) >= self.chance + ABOVE_CHANCE

    @property
    def in_style(self) -> bool:
        return self.judge >= max(self.chance + ABOVE_CHANCE, self.words - BEHIND)

    @property
    def in_fluency(self) -> bool:
        return self.shuffled <= MOST_SHUFFLED


def trust_in(judges: Judges, corpus: pd.DataFrame) -> Trust:
    attribute, styles = next(iter(judges.attributes.items()))
    train, dev = (
        thin(corpus[corpus.split == split], attribute, most, 0)
        for split, most in (("train", 10_000), ("dev", 1000))
    )
    hidden, rng = set(judges.facts.get("hidden", ())), random.Random(0)
    counts = CountVectorizer(analyzer=lambda text: set(tokenise(text)) - hidden)
    words = make_pipeline(counts, LogisticRegression(class_weight="balanced", tol=1e-3, max_iter=200))
    accuracy = balanced_accuracy_score(
        dev[attribute], words.fit(train.text, train[attribute]).predict(dev.text)
    )
    shuffled = [
        " ".join(rng.sample(its, len(its))) for its in map(tokenise, dev.text[:: 1 + len(dev) // 300])
    ]
    return Trust(
        100 / len(styles),
        judges.held_out_accuracy,
        100 * accuracy,
        100 * judges.measure(shuffled)["fluent"].mean(),
    )
