"""What a method is given to learn from."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from restyle.data.examples import TrainingSet, training_set
from restyle.methods.config import MethodConfig


@dataclass
class Material:
    corpus: pd.DataFrame
    reversed_dev: Callable[[], pd.DataFrame | None] = lambda: None  # on which IRM's λ is chosen
    pairs: pd.DataFrame | None = None  # for `fluent`, in place of those that ship
    held: list[str] = field(default_factory=list)  # for `fluent`: the words that only mark a source
    sourced: bool = False  # the user named sources, so the model takes `hold`, whatever they show
    complete: Callable[[], pd.DataFrame | None] = lambda: None  # uncoupled, for oracles alone
    _sets: dict[tuple[int, int], TrainingSet] = field(default_factory=dict)  # variants mostly share one

    def examples(self, config: MethodConfig) -> TrainingSet:
        if (key := (config.vocabulary, config.max_sentences)) not in self._sets:
            self._sets[key] = training_set(self.corpus, vocabulary=key[0], limit=key[1], seed=0)
        return self._sets[key]
