"""Training as published: jointly (equation 11), then the predictors alone (equations 6 and 10)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.core.card import Card
from restyle.core.layers import by_length, ended, sent
from restyle.core.trainer import Terms, Trainer
from restyle.data.examples import Example, TrainingSet
from restyle.methods.material import Material
from restyle.methods.revision.backbones.vae.config import Config
from restyle.methods.revision.backbones.vae.model import DEFAULTS, SEARCH
from restyle.methods.revision.backbones.vae.network import PaperNetwork
from restyle.methods.revision.latent import LatentSpace, Sizes, kl_from_prior, predictor_terms, sample
from restyle.nets.fitting import fit_classifier
from restyle.text.vocabulary import Ids


@dataclass
class Generated:
    latent: Tensor
    ids: Ids
    labels: list[int]

    def __len__(self) -> int:
        return len(self.ids)


def train(material: Material, config: Config, trainer: Trainer) -> tuple[Card, PaperNetwork]:
    data = material.examples(config)
    words = len(data.vocabulary)
    torch.manual_seed(trainer.seed)
    sizes = Sizes(words, words, config.embedding, config.hidden, config.latent, rectified=64)
    network = PaperNetwork(sizes, data.classes)
    for at, labeller in enumerate(network.labellers):
        fit_classifier(trainer, f"labeller-{at}", labeller, data, at, epochs=config.classifier_epochs)
    trainer.fit(
        "vae",
        nn.ModuleList([network.space, network.decoder]),
        data.examples,
        lambda batch, progress: joint_loss(network, batch, config, min(1.0, 5 * progress)),
        epochs=config.epochs,
        batch_size=config.batch_size,
        learning_rate=config.learning_rate,
    )
    if config.retrain_samples:
        _retrain_predictors(network, data, config, trainer)
    return Card(data.attributes, DEFAULTS, search=SEARCH, vocabulary=data.vocabulary.words), network


def joint_loss(network: PaperNetwork, batch: list[Example], config: Config, anneal: float) -> Terms:
    """L_rec + kl_weight · L_KL + λb · L_BOW + λs · Σ L_attr, each summed over a sentence."""
    space, device = network.space, network.decoder.bias.device
    ids = ended([example.ids for example in batch], device)
    mean, log_variance = space.posterior(space.read(ids), ids)
    latent = sample(mean, log_variance) if config.kl_weight else mean
    labels = sent([example.labels for example in batch], device)
    terms = predictor_losses(space, latent, ids, labels, config)
    terms["reconstruction"] = -network.decoder.log_likelihood(ids, latent).mean()
    terms["kl"] = kl_from_prior(mean, log_variance).mean()
    terms["loss"] = terms["loss"] + terms["reconstruction"] + anneal * config.kl_weight * terms["kl"]
    return terms


def predictor_losses(
    space: LatentSpace, latent: Tensor, ids: Tensor, labels: Tensor, config: Config
) -> Terms:
    style = [
        nn.functional.cross_entropy(predictor(latent), labels[:, at])
        for at, predictor in enumerate(space.attributes)
    ]
    return predictor_terms(space, latent, ids, torch.stack(style).sum(), config)


def _retrain_predictors(network: PaperNetwork, data: TrainingSet, config: Config, trainer: Trainer) -> None:
    """Teach the predictors what the decoder writes at points drawn from the prior."""
    space, device = network.space, trainer.device
    generator = torch.Generator().manual_seed(trainer.seed)
    latents = torch.randn(config.retrain_samples, config.latent, generator=generator).to(device)
    limit = max(map(len, data.examples))
    sentences = trainer.once(
        "generated", lambda: [ids for part in latents.split(500) for ids in network.generate(part, limit)]
    )
    labels = by_length(
        lambda rows: torch.stack([cnn(ended(rows, device)).argmax(1) for cnn in network.labellers], 1),
        sentences,
    )
    generated = [Generated(*fields) for fields in zip(latents, sentences, labels.tolist(), strict=True)]

    def loss(batch: list[Generated], _: float) -> Terms:
        latent = torch.stack([example.latent for example in batch])
        wanted = sent([example.labels for example in batch], device)
        return predictor_losses(space, latent, ended([e.ids for e in batch], device), wanted, config)

    predictors = nn.ModuleList([space.attributes, space.length, space.content])
    trainer.fit("predictors", predictors, generated, loss, epochs=3, learning_rate=1e-3)
