"""The latent space of the VAE and the editor: encoder and predictors (equations 1 and 4 to 9)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from restyle.core.card import Card
from restyle.core.layers import BiRNN, Embedding, by_length, ended, max_pool, mlp, pad, present, within
from restyle.core.trainer import Terms
from restyle.methods.revision.config import LatentConfig
from restyle.methods.revision.predictors import Attribute, Predictors, Sentences
from restyle.text.vocabulary import EOS, PAD, Vocabulary

LENGTH_UNIT = 5.0  # tokens; keeps the length loss near the others in size


@dataclass(frozen=True)
class Sizes:
    vocabulary: int  # words that can be read
    outputs: int  # the commonest of them, which can also be written
    embedding: int
    hidden: int
    latent: int
    rectified: int = (
        0  # units of an attribute predictor. Without them it has tanh, whose confidence levels off
    )


class LatentSpace(nn.Module):
    def __init__(self, sizes: Sizes, classes: list[int], cell: type[nn.GRU] | type[nn.LSTM]) -> None:
        super().__init__()
        self.embedding = Embedding(sizes.vocabulary, sizes.embedding)
        self.reader = BiRNN(cell, sizes.embedding, sizes.hidden)
        self.gaussian = nn.Linear(sizes.hidden, 2 * sizes.latent)
        units = (sizes.rectified, nn.ReLU) if sizes.rectified else (64, nn.Tanh)
        self.attributes = nn.ModuleList(mlp(sizes.latent, units[0], labels, units[1]) for labels in classes)
        self.length = mlp(sizes.latent, 64, 1)
        self.content = mlp(sizes.latent, sizes.hidden, sizes.embedding)
        self.content_bias = nn.Parameter(torch.zeros(sizes.outputs))

    def read(self, ids: Tensor) -> Tensor:  # [batch, time] -> [batch, time, hidden]
        return self.reader(self.embedding(ids), present(ids))

    def posterior(self, states: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Mean and log-variance of q(z|x), from the states that `read` gave for `ids`."""
        mean, log_variance = self.gaussian(max_pool(states, present(ids))).chunk(2, dim=-1)
        return mean, log_variance

    def encode(self, ids: Tensor) -> Tensor:  # [batch, latent]
        return self.posterior(self.read(ids), ids)[0]

    def content_loss(self, latent: Tensor, ids: Tensor) -> Tensor:  # [batch]
        """-log p(x_bow|z) of equation 8: each word is a draw from one softmax."""
        log_probs = self.embedding.logits(self.content(latent), self.content_bias).log_softmax(-1)
        counted = (ids != PAD) & (ids != EOS)
        return -(log_probs.gather(1, within(ids, len(self.content_bias))) * counted).sum(dim=1)

    def predicted_length(self, latent: Tensor) -> Tensor:  # [batch], in tokens
        return (self.length(latent)[:, 0] + 2) * LENGTH_UNIT

    def predictors(self, card: Card, classify: Callable[[Tensor, int], Tensor]) -> Predictors:
        """`classify` gives an attribute's logits for ids: it is what reads decoded text."""
        encode, device = Vocabulary(card.vocabulary).encode, self.content_bias.device

        def read(attribute: int, sentences: Sentences) -> Tensor:
            return by_length(
                lambda rows: classify(ended(rows, device), attribute), list(map(encode, sentences))
            )

        attributes = [
            Attribute(name, labels, self.attributes[at], partial(read, at))
            for at, (name, labels) in enumerate(card.attributes.items())
        ]
        return Predictors(
            attributes, lambda rows: pad(list(map(encode, rows)), device), self.content_loss, self.length_loss
        )

    def length_loss(self, latent: Tensor, lengths: Tensor) -> Tensor:  # [batch], equation 5
        return ((self.predicted_length(latent) - lengths) / LENGTH_UNIT).square()


def sample(mean: Tensor, log_variance: Tensor) -> Tensor:
    return mean + torch.randn_like(mean) * (0.5 * log_variance).exp()


def kl_from_prior(mean: Tensor, log_variance: Tensor) -> Tensor:  # [batch]
    return 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=-1)


def predictor_terms(
    space: LatentSpace, latent: Tensor, ids: Tensor, style: Tensor, config: LatentConfig
) -> Terms:
    length = space.length_loss(latent, (ids > 0).sum(dim=1) - 1).mean()
    content = space.content_loss(latent, ids).mean()
    loss = config.attribute_weight * (style + length) + config.bow_weight * content
    return {"loss": loss, "style": style, "length": length, "bag_of_words": content}
