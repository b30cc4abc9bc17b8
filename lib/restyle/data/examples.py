"""A corpus's training split as ids: what every trainer starts from."""

import random
from dataclasses import dataclass

import pandas as pd

from restyle.data.corpus import attributes_of
from restyle.text.tokens import sentences
from restyle.text.vocabulary import Ids, Vocabulary

Labels = tuple[int, ...]  # one index for each attribute


@dataclass(frozen=True)
class Example:
    ids: Ids
    labels: Labels
    dataset: str = ""

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class TrainingSet:
    vocabulary: Vocabulary
    attributes: dict[str, list[str]]
    examples: list[Example]

    @property
    def classes(self) -> list[int]:
        return [len(labels) for labels in self.attributes.values()]

    def label_weights(self, attribute: int) -> list[float]:
        """Weights under which each label counts as much as any other."""
        counts = pd.Series([example.labels[attribute] for example in self.examples]).value_counts()
        classes = self.classes[attribute]
        return [len(self.examples) / classes / counts.get(label, 1) for label in range(classes)]


def training_set(corpus: pd.DataFrame, *, vocabulary: int, limit: int, seed: int) -> TrainingSet:
    """At most `limit` sentences of the train split, each with its row's labels, in corpus order."""
    attributes = attributes_of(corpus)
    rows = thin(corpus[corpus.split == "train"], next(iter(attributes)), limit, seed)
    codes = [pd.Categorical(rows[name], labels).codes.tolist() for name, labels in attributes.items()]
    datasets = rows["dataset"] if "dataset" in rows else [""] * len(rows)
    found = [
        (words, tuple(labels), dataset)
        for text, dataset, *labels in zip(rows.text, datasets, *codes, strict=True)
        for words in sentences(text)
        if len(words) > 1
    ]
    if len(found) > limit:
        found = [found[at] for at in sorted(random.Random(seed).sample(range(len(found)), limit))]
    known = Vocabulary.build((words for words, _, _ in found), vocabulary)
    examples = [Example(known.encode(words), labels, dataset) for words, labels, dataset in found]
    return TrainingSet(known, attributes, examples)


def thin(rows: pd.DataFrame, strata: str | list[str], limit: int, seed: int) -> pd.DataFrame:
    """At most `limit` rows, in order. The commonest labels of the `strata` columns lose rows first."""
    if len(rows) <= limit:
        return rows
    rank = rows.sample(frac=1, random_state=seed).groupby(strata, observed=True).cumcount()
    return rows.loc[rank.sort_values(kind="stable").index[:limit].sort_values()]
