"""Training the transfer model (equations 4 to 9) and the baselines that it is compared with."""

import hashlib
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from restyle.core.card import Card
from restyle.core.layers import device_of, ended, present, sent, swap_words
from restyle.core.trainer import Terms, Trainer
from restyle.data.corpus import content_hash
from restyle.data.examples import Example, TrainingSet
from restyle.methods.confounders.classifiers import train_classifiers
from restyle.methods.confounders.guided.config import Config, Shared
from restyle.methods.confounders.guided.network import GuidedNetwork, GuidedSizes
from restyle.methods.confounders.guided.paraphrase import Paraphraser
from restyle.methods.confounders.irm import ClassifierTrainer
from restyle.methods.material import Material
from restyle.nets.decoder import LanguageModel
from restyle.nets.fitting import fit_language_model

HE_KL_WEIGHT = 0.1
Loss = Callable[[list[Example], float], Terms]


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
    chosen = train_classifiers(data, config, shared, material.reversed_dev()).chosen
    return {"style": chosen["c_s"]} | ({"orthogonal": chosen["c_o"]} if config.guide == "invariant" else {})


def train(material: Material, config: Config, trainer: Trainer) -> tuple[Card, GuidedNetwork]:
    data, shared = material.examples(config), shared_trainer(material, config, trainer)
    guides, paraphrased = _guides(material, config, shared), config.guide == "paraphrase"
    card = Card(data.attributes, {"beam": 1}, paraphrases_first=paraphrased, vocabulary=data.vocabulary.words)
    torch.manual_seed(trainer.seed)
    network = GuidedNetwork(GuidedSizes(len(data.vocabulary), config.embedding, config.hidden))

    def reconstruction(batch: list[Example], _: float) -> Terms:
        ids, styles = _tensors(batch, network)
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
        loss = latent_sequence_loss(
            network,
            [_language(data, side, f"language-{own}", config, shared) for own, side in enumerate(sides)],
        )
    else:
        loss = transfer_loss(
            network, guides, _language(data, data.examples, "language", config, shared), config
        )
    epochs = config.transfer_steps * config.batch_size / len(data.examples)
    trainer.fit(
        "transfer",
        network,
        data.examples,
        loss,
        epochs=epochs,
        batch_size=config.batch_size,
        learning_rate=config.learning_rate / 10,
    )
    return card, network


def temperature_at(progress: float) -> float:
    """From 1 to 0.1 over the first two thirds, as the paper's 20,000 of 30,000 steps."""
    return max(0.1, 1 - 1.35 * progress)


def transfer_loss(
    network: GuidedNetwork, guides: dict[str, nn.Module], language: LanguageModel, config: Config
) -> Loss:
    """Equation 9. `guides` has the classifier to flip, "style", and perhaps one to keep, "orthogonal"."""

    def loss(batch: list[Example], progress: float) -> Terms:
        ids, styles = _tensors(batch, network)
        sample, log_prob = network.sample(ids, 1 - styles, temperature_at(progress))
        terms = {
            "style": nn.functional.cross_entropy(guides["style"](sample), 1 - styles),
            "language": ((log_prob - language(sample)) / present(sample).sum(dim=1)).mean(),
            "back_translation": network.surprise(ids, sample, styles).mean(),
        }
        if "orthogonal" in guides:
            terms["orthogonal"] = nn.functional.cross_entropy(guides["orthogonal"](sample), styles)
        weighted = [getattr(config, f"{name}_weight") * term for name, term in terms.items()]
        return terms | {"loss": torch.stack(weighted).sum()}

    return loss


def latent_sequence_loss(network: GuidedNetwork, languages: list[LanguageModel]) -> Loss:
    """He et al. (2020): back-translation, a KL term toward the target style's language model,
    and a reconstruction loss that fades out. No classifier."""

    def loss(batch: list[Example], progress: float) -> Terms:
        ids, styles = _tensors(batch, network)
        sample, log_prob = network.sample(ids, 1 - styles, temperature_at(progress))
        prior = torch.where(styles == 0, languages[1](sample), languages[0](sample))
        terms = {
            "kl": ((log_prob - prior) / present(sample).sum(dim=1)).mean(),
            # The hard sample, so that no gradient passes through back-translation.
            "back_translation": network.surprise(ids, sample.ids[..., 0], styles).mean(),
            "reconstruction": network.surprise(ids, ids, styles).mean(),
        }
        fading = max(0.0, 1 - 3 * progress)
        return terms | {
            "loss": terms["back_translation"] + HE_KL_WEIGHT * terms["kl"] + fading * terms["reconstruction"]
        }

    return loss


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
        ids, styles = _tensors(batch, network)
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
    # cuDNN refuses a backward pass in eval mode. The weights stay frozen, and there is no dropout.
    return model.train()


def _tensors(batch: Sequence[Example], network: GuidedNetwork) -> tuple[Tensor, Tensor]:
    ids = ended([example.ids for example in batch], device_of(network))
    return ids, sent([example.labels[0] for example in batch], ids.device)
