"""Training as published: jointly (equation 11), then the predictors alone (equations 6 and 10)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.data.examples import Example, TrainingSet
from restyle.data.vocabulary import Ids
from restyle.nets.fitting import fit_classifier
from restyle.nets.layers import by_length, ended, sent
from restyle.parameters import Params
from restyle.reviser.latent import LatentSpace, Sizes, kl_from_prior, sample
from restyle.reviser.paper_network import PaperNetwork
from restyle.training import Terms, Trainer


@dataclass
class Generated:
    latent: Tensor
    ids: Ids
    labels: list[int]

    def __len__(self) -> int:
        return len(self.ids)


def train_paper(data: TrainingSet, params: Params, trainer: Trainer) -> PaperNetwork:
    words = len(data.vocabulary)
    torch.manual_seed(trainer.seed)
    network = PaperNetwork(Sizes(words, words, params.embedding, params.hidden, params.latent), data.classes)
    for at, labeller in enumerate(network.labellers):
        fit_classifier(
            trainer, f"labeller-{at}", labeller, data, at, epochs=params.classifier_epochs, share=0.06
        )
    trainer.fit(
        "vae",
        nn.ModuleList([network.space, network.decoder]),
        data.examples,
        lambda batch, progress: joint_loss(network, batch, params, min(1.0, 5 * progress)),
        epochs=params.epochs,
        share=0.88,
        batch_size=params.batch_size,
        learning_rate=params.learning_rate,
    )
    if params.retrain_samples:
        _retrain_predictors(network, data, params, trainer)
    return network


def joint_loss(network: PaperNetwork, batch: list[Example], params: Params, anneal: float) -> Terms:
    """L_rec + kl_weight · L_KL + λb · L_BOW + λs · Σ L_attr, each summed over a sentence."""
    space, device = network.space, network.decoder.bias.device
    ids = ended([example.ids for example in batch], device)
    mean, log_variance = space.posterior(space.read(ids), ids)
    latent = sample(mean, log_variance) if params.kl_weight else mean
    labels = sent([example.labels for example in batch], device)
    terms = predictor_losses(space, latent, ids, labels, params)
    terms["reconstruction"] = -network.decoder.log_likelihood(ids, latent).mean()
    terms["kl"] = kl_from_prior(mean, log_variance).mean()
    terms["loss"] = terms["loss"] + terms["reconstruction"] + anneal * params.kl_weight * terms["kl"]
    return terms


def predictor_losses(
    space: LatentSpace, latent: Tensor, ids: Tensor, labels: Tensor, params: Params
) -> Terms:
    style = [
        nn.functional.cross_entropy(predictor(latent), labels[:, at])
        for at, predictor in enumerate(space.attributes)
    ]
    return weighted_predictor_losses(space, latent, ids, torch.stack(style).sum(), params)


def weighted_predictor_losses(
    space: LatentSpace, latent: Tensor, ids: Tensor, style: Tensor, params: Params
) -> Terms:
    length = space.length_loss(latent, (ids > 0).sum(dim=1) - 1).mean()
    content = space.content_loss(latent, ids).mean()
    loss = params.attribute_weight * (style + length) + params.bow_weight * content
    return {"loss": loss, "style": style, "length": length, "bag_of_words": content}


def _retrain_predictors(network: PaperNetwork, data: TrainingSet, params: Params, trainer: Trainer) -> None:
    """Teach the predictors what the decoder writes at points drawn from the prior."""
    space, device = network.space, trainer.device
    generator = torch.Generator().manual_seed(trainer.seed)
    latents = torch.randn(params.retrain_samples, params.latent, generator=generator).to(device)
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
        return predictor_losses(space, latent, ended([e.ids for e in batch], device), wanted, params)

    predictors = nn.ModuleList([space.attributes, space.length, space.content])
    trainer.fit("predictors", predictors, generated, loss, epochs=2, share=0.8, learning_rate=1e-3)
