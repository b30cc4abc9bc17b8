"""Training for the classifiers and language models that steer or judge."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from restyle.core.layers import drop_words, ended, sent
from restyle.core.trainer import Terms, Trainer
from restyle.data.examples import Example, TrainingSet
from restyle.nets.decoder import LanguageModel


def fit_classifier(
    trainer: Trainer,
    phase: str,
    classifier: nn.Module,
    data: TrainingSet,
    attribute: int = 0,
    *,
    learning_rate: float = 4e-3,
    **schedule: Any,
) -> None:
    weights = torch.tensor(data.label_weights(attribute), device=trainer.device, dtype=torch.float)

    def loss(batch: list[Example], _: float) -> Terms:
        ids = drop_words(ended([example.ids for example in batch], trainer.device), 0.05)
        labels = sent([example.labels[attribute] for example in batch], ids.device)
        return {"loss": nn.functional.cross_entropy(classifier(ids), labels, weights)}

    trainer.fit(phase, classifier, data.examples, loss, learning_rate=learning_rate, **schedule)


def fit_bag(trainer: Trainer, phase: str, bag: nn.Module, data: TrainingSet) -> None:
    """A linear model wants larger steps, and batches that are not sorted by length."""
    steps = max(200, len(data.examples) // 128)
    epochs = 256 * steps / len(data.examples)
    fit_classifier(
        trainer,
        phase,
        bag,
        data,
        learning_rate=2e-2,
        epochs=epochs,
        batch_size=256,
        by_length=False,
    )


def fit_language_model(
    trainer: Trainer,
    phase: str,
    model: LanguageModel,
    examples: Sequence[Example],
    *,
    epochs: float,
) -> None:
    def loss(batch: list[Example], _: float) -> Terms:
        ids = ended([example.ids for example in batch], trainer.device)
        labels = sent([example.labels for example in batch], ids.device)
        total = -model(ids, labels if model.classes else None).sum()
        return {"loss": total / len(batch), "per_token": total / (ids > 0).sum()}

    trainer.fit(phase, model, examples, loss, epochs=epochs, learning_rate=6e-3)
