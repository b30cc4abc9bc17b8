"""Classifiers that are given the labels that the method must do without, to find which part fails."""

from dataclasses import replace

import pandas as pd
from torch import nn

from restyle.core.errors import UserError
from restyle.core.trainer import Trainer
from restyle.data.confounded import in_second_group
from restyle.data.examples import Example, TrainingSet
from restyle.methods.confounders.guided.config import Shared
from restyle.methods.confounders.irm import ClassifierTrainer
from restyle.text.tokens import tokenise


def oracle(
    role: str, complete: pd.DataFrame | None, data: TrainingSet, config: Shared, trainer: Trainer
) -> nn.Module:
    """ERM on a corpus with every pairing of style and confounder. For "c_o" the label is the confounder."""
    if complete is None:
        raise UserError('An oracle needs a task with an uncoupled view: "categories" or "punctuation".')
    rows = complete[complete.split == "train"].sample(frac=1, random_state=0).head(len(data.examples))
    labels = in_second_group(rows) if role == "c_o" else rows.sentiment == "positive"
    longest = max(map(len, data.examples))
    examples = [
        Example(data.vocabulary.encode(tokenise(text))[:longest], (int(label),))
        for text, label in zip(rows.text, labels, strict=True)
    ]
    return ClassifierTrainer(replace(data, examples=examples), config, trainer).erm(f"oracle-{role}")
