"""Training the verifier: its readers, its language model and, given sources, C_o."""

import random

import torch
from torch import nn

from restyle.confounders.screen import require_variation, screen
from restyle.data.examples import Example, TrainingSet
from restyle.nets.fitting import fit_language_model
from restyle.nets.layers import drop_words, ended
from restyle.params import Params
from restyle.reviser.noise import Noise
from restyle.reviser.verifier import Verifier
from restyle.training import Terms, Trainer

JOINED = 0.25  # of batches: two sentences as one, of one label or of two


def fit_readers(verifier: Verifier, data: TrainingSet, params: Params, trainer: Trainer) -> None:
    verifier.to(trainer.device)
    if params.deconfound and any(example.dataset for example in data.examples):
        require_variation(data)
        verifier.confounding.copy_(torch.from_numpy(screen(data).confounders(params.screen_threshold)))
        _fit_orthogonal(verifier, data, trainer)
    for attribute in range(len(data.classes)):
        _fit_reader(verifier, data, attribute, params, trainer)


def fit_fluency(verifier: Verifier, data: TrainingSet, params: Params, trainer: Trainer) -> None:
    noise = Noise(data)
    rng = random.Random(trainer.seed)
    # Some joined sentences, so that it has an opinion on rewrites longer than the corpus's.
    examples = [
        Example(noise.join(example.ids, noise.neighbour(at, rng), rng), example.labels) if rng.random() < 0.06 else example
        for at, example in enumerate(data.examples)
    ]
    fit_language_model(trainer, "language", verifier.language, examples, epochs=params.language_epochs, share=0.2)


def _fit_reader(verifier: Verifier, data: TrainingSet, attribute: int, params: Params, trainer: Trainer) -> None:
    noise, mixed = Noise(data), data.classes[attribute]
    weights = torch.tensor([*data.label_weights(attribute), 1.0], device=trainer.device, dtype=torch.float)

    def loss(batch: list[Example], _: float) -> Terms:
        rows = [(example.ids, example.labels[attribute]) for example in batch]
        if random.random() < JOINED:
            others = random.choices(data.examples, k=len(rows))
            rows = [
                (noise.join(*random.sample([ids, other.ids], 2)), label if label == other.labels[attribute] else mixed)
                for (ids, label), other in zip(rows, others, strict=True)
            ]
        ids = drop_words(ended([ids for ids, _ in rows], trainer.device), 0.04)
        labels = torch.tensor([label for _, label in rows], device=trainer.device)
        each = [nn.functional.cross_entropy(logits, labels, weights) for logits in verifier.member_logits(ids, attribute)]
        return {"loss": torch.stack(each).mean()}

    share = 0.12 / len(data.classes)
    readers, epochs = verifier.readers[attribute], params.classifier_epochs
    trainer.fit(f"verifier-{attribute}", readers, data.examples, loss, epochs=epochs, share=share, learning_rate=4e-3)


def _fit_orthogonal(verifier: Verifier, data: TrainingSet, trainer: Trainer) -> None:
    weights = torch.tensor(data.label_weights(0), device=trainer.device, dtype=torch.float)

    def loss(batch: list[Example], _: float) -> Terms:
        logits = verifier.confounder_logits(ended([example.ids for example in batch], trainer.device))
        labels = torch.tensor([example.labels[0] for example in batch], device=trainer.device)
        return {"loss": nn.functional.cross_entropy(logits, labels, weights)}

    trainer.fit("orthogonal", verifier.orthogonal, data.examples, loss, epochs=2, share=0.02, learning_rate=2e-2, by_length=False)
