"""Training the verifier: its readers, its language model and, given sources, C_o."""

import random
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from restyle.core.layers import device_of, drop_words, ended, sent
from restyle.core.trainer import Terms, Trainer
from restyle.data.examples import Example, TrainingSet
from restyle.methods.confounders.screened import confounding_words
from restyle.methods.revision.backbones.editor.config import Config
from restyle.methods.revision.backbones.editor.noise import Noise
from restyle.methods.revision.backbones.editor.verifier import Verifier
from restyle.nets.fitting import fit_bag, fit_language_model
from restyle.text.vocabulary import BOS, FIRST_WORD, Ids

SMOOTHING = 2.0
JOINED = 0.25  # of batches: two sentences as one, of one label or of two; half as many beside half flips
HALF_FLIPPED = 0.3  # of sentences with two style words or more, one is swapped
STYLE_WORD = 0.7  # nats of foreignness to another label


def fit_readers(verifier: Verifier, data: TrainingSet, config: Config, trainer: Trainer) -> None:
    verifier.to(trainer.device)
    if config.deconfound and any(example.dataset for example in data.examples):
        verifier.confounding.copy_(confounding_words(data, config.screen_threshold))
        fit_bag(trainer, "orthogonal", verifier.orthogonal, data)
    verifier.foreignness.copy_(torch.cat([_foreignness(data, at) for at in range(len(data.classes))]))
    verifier.foreignness[: data.classes[0], verifier.confounding] = 0
    for attribute, readers in enumerate(verifier.readers):
        trainer.fit(
            f"verifier-{attribute}",
            readers,
            data.examples,
            reader_loss(verifier, data, attribute, config),
            epochs=config.classifier_epochs,
            learning_rate=4e-3,
        )


def fit_fluency(verifier: Verifier, data: TrainingSet, config: Config, trainer: Trainer) -> None:
    noise = Noise(data)
    rng = random.Random(trainer.seed)
    # Some joined sentences, so that it has an opinion on rewrites longer than the corpus's.
    examples = [
        Example(noise.join(example.ids, noise.neighbour(at, rng), rng), example.labels)
        if rng.random() < 0.06
        else example
        for at, example in enumerate(data.examples)
    ]
    fit_language_model(trainer, "language", verifier.language, examples, epochs=config.language_epochs)


def _foreignness(data: TrainingSet, attribute: int) -> Tensor:  # [labels, vocab]
    """By how many nats, past the first, some other label uses each word more than this one."""
    counts = np.full((data.classes[attribute], len(data.vocabulary)), SMOOTHING)
    for example in data.examples:
        counts[example.labels[attribute], example.ids] += 1
    rates = np.log(counts / counts.sum(axis=1, keepdims=True))
    gaps = (rates.max(axis=0) - rates - 1).clip(min=0)
    gaps[:, :FIRST_WORD] = 0
    return torch.from_numpy(gaps)


class _HalfFlipper:
    """Now and then swaps one of a sentence's style words and leaves the others, which makes it "mixed"."""

    def __init__(self, data: TrainingSet, attribute: int, foreignness: Tensor) -> None:
        self.mixed = len(foreignness)
        foreign = [set(row.nonzero()[:, 0].tolist()) for row in foreignness > STYLE_WORD]
        self.own = [set().union(*foreign) - words for words in foreign]
        # For each label and preceding word, the words of other labels that real sentences put there.
        self.swaps: dict[tuple[int, int], list[int]] = {}
        for example in data.examples:
            for before, word in pairwise([BOS, *example.ids]):
                for label in range(self.mixed) if word in self.own[example.labels[attribute]] else ():
                    if word in foreign[label]:
                        self.swaps.setdefault((label, before), []).append(word)

    def __call__(self, ids: Ids, label: int) -> tuple[Ids, int]:
        places = [at for at, word in enumerate(ids) if word in self.own[label]]
        if len(places) > 1 and random.random() < HALF_FLIPPED:
            at = random.choice(places)
            if swaps := self.swaps.get((label, ids[at - 1] if at else BOS)):
                return [*ids[:at], random.choice(swaps), *ids[at + 1 :]], self.mixed
        return ids, label


def reader_loss(
    verifier: Verifier, data: TrainingSet, attribute: int, config: Config
) -> Callable[[list[Example], float], Terms]:
    """The loss on real sentences, some of them joined or half flipped."""
    noise, mixed, device = Noise(data), data.classes[attribute], device_of(verifier)
    weights = torch.tensor([*data.label_weights(attribute), 1.0], device=device, dtype=torch.float)

    foreignness = verifier.foreignness[verifier.first_labels[attribute] :][:mixed]
    half_flip = _HalfFlipper(data, attribute, foreignness) if config.half_flips else None

    def loss(batch: list[Example], _: float) -> Terms:
        rows = [(example.ids, example.labels[attribute]) for example in batch]
        if half_flip:
            rows = [half_flip(*row) for row in rows]
        if random.random() < JOINED / (1 + config.half_flips):
            others = random.choices(data.examples, k=len(rows))
            rows = [
                (
                    noise.join(*random.sample([ids, other.ids], 2)),
                    label if label == other.labels[attribute] else mixed,
                )
                for (ids, label), other in zip(rows, others, strict=True)
            ]
        ids = drop_words(ended([ids for ids, _ in rows], device), 0.04)
        labels = sent([label for _, label in rows], device)
        each = [
            nn.functional.cross_entropy(logits, labels, weights)
            for logits in verifier.member_logits(ids, attribute)
        ]
        return {"loss": torch.stack(each).mean()}

    return loss
