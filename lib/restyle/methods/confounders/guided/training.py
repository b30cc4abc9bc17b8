"""Training the transfer model (equations 4 to 9) and the baselines that it is compared with."""

import hashlib
import random
from dataclasses import dataclass, replace

import torch
from torch import nn

from restyle.core.card import Card
from restyle.core.layers import ended, swap_words
from restyle.core.trainer import Terms, Trainer
from restyle.data.corpus import content_hash
from restyle.data.examples import Example, TrainingSet
from restyle.methods.confounders.classifiers import guiding_classifiers
from restyle.methods.confounders.guided.config import Config, Shared
from restyle.methods.confounders.guided.losses import latent_sequence_loss, tensors_of, transfer_loss
from restyle.methods.confounders.guided.network import GuidedNetwork, GuidedSizes
from restyle.methods.confounders.guided.paraphrase import Paraphraser
from restyle.methods.confounders.irm import ClassifierTrainer
from restyle.methods.material import Material
from restyle.nets.decoder import LanguageModel
from restyle.nets.fitting import fit_language_model


def shared_trainer(material: Material, config: Config, own: Trainer) -> Trainer:
    """For the phases that do not depend on the guide, so that variants reuse them."""
    key = config.model_dump_json(include=set(Shared.model_fields)) + content_hash(material.corpus)
    return replace(own, cache=own.cache.with_name(f"guided-{hashlib.sha256(key.encode()).hexdigest()[:10]}"))


def _guides(material: Material, config: Config, shared: Trainer) -> dict[str, nn.Module]:
    data = material.examples(config)
    if config.guide in ("language", "paraphrase"):
        return {}
    if config.guide == "erm":
        return {"style": ClassifierTrainer(data, config, shared).erm()}
    chosen = guiding_classifiers(material, config, shared)
    return {"style": chosen["c_s"]} | ({"orthogonal": chosen["c_o"]} if config.guide == "invariant" else {})


def train(material: Material, config: Config, trainer: Trainer) -> tuple[Card, GuidedNetwork]:
    data, shared = material.examples(config), shared_trainer(material, config, trainer)
    guides, paraphrased = _guides(material, config, shared), config.guide == "paraphrase"
    card = Card(data.attributes, {"beam": 1}, paraphrases_first=paraphrased, vocabulary=data.vocabulary.words)
    torch.manual_seed(trainer.seed)
    network = GuidedNetwork(GuidedSizes(len(data.vocabulary), config.embedding, config.hidden, config.blend))

    def reconstruction(batch: list[Example], _: float) -> Terms:
        ids, styles = tensors_of(batch, network)
        noisy = swap_words(ids, config.reconstruction_noise)
        return {"loss": network.surprise(ids, noisy, styles).mean()}

    shared.fit(
        "reconstruction", network, data.examples, reconstruction,
        epochs=config.epochs, batch_size=config.batch_size, learning_rate=config.learning_rate,
    )  # fmt: skip
    if paraphrased:
        _fit_inverse_paraphraser(network, data, config, trainer)
        return card, network
    if config.guide == "language":
        sides = [[example for example in data.examples if example.labels[0] == own] for own in (0, 1)]
        languages = [_language(data, side, f"language-{at}", config, shared) for at, side in enumerate(sides)]
        loss, rate = latent_sequence_loss(network, languages), config.learning_rate / 10
    else:
        language = _language(data, data.examples, "language", config, shared)
        loss, rate = transfer_loss(network, guides, language, config), config.learning_rate / 2
    epochs = config.transfer_steps * config.batch_size / len(data.examples)
    trainer.fit(
        "transfer", network, data.examples, loss,
        epochs=epochs, batch_size=config.batch_size, learning_rate=rate,
    )  # fmt: skip
    if config.guide == "invariant":  # kept, so that the model can say what it was trained to please
        network.critics.update(guides | {"language": language})
        network.sizes = replace(
            network.sizes, critics=guides["style"].get_parameter("embedding.weight").shape[1]
        )
    return card, network


@dataclass(frozen=True)
class Paraphrased(Example):
    source: tuple[int, ...] = ()


def _fit_inverse_paraphraser(
    network: GuidedNetwork, data: TrainingSet, config: Config, trainer: Trainer
) -> None:
    """Krishna et al. (2020): learn to turn a paraphrase back into a sentence of the given style."""
    chosen = random.Random(trainer.seed).sample(data.examples, min(len(data.examples), config.paraphrases))
    chosen.sort(key=len)
    written = trainer.once(
        "paraphrases", lambda: Paraphraser()([data.vocabulary.decode(e.ids) for e in chosen])
    )
    pairs = [
        Paraphrased(e.ids, e.labels, source=tuple(data.vocabulary.encode(words)))
        for e, words in zip(chosen, written, strict=True)
    ]

    def loss(batch: list[Paraphrased], _: float) -> Terms:
        ids, styles = tensors_of(batch, network)
        return {
            "loss": network.surprise(
                ids, ended([list(pair.source) for pair in batch], ids.device), styles
            ).mean()
        }

    trainer.fit("inverse", network, pairs, loss, epochs=3, learning_rate=config.learning_rate / 4)


def _language(
    data: TrainingSet, examples: list[Example], phase: str, config: Config, trainer: Trainer
) -> LanguageModel:
    torch.manual_seed(trainer.seed)
    model = LanguageModel(len(data.vocabulary), config.embedding, config.hidden, [])
    fit_language_model(trainer, phase, model, examples, epochs=config.language_epochs)
    return model
