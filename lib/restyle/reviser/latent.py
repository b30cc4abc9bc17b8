"""The latent space that both recipes revise in: encoder and predictors (equations 1 and 4 to 9)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.data.vocabulary import EOS, PAD
from restyle.nets.layers import BiRNN, Embedding, max_pool, mlp, present, within

LENGTH_UNIT = 5.0  # tokens; keeps the length loss near the others in size


@dataclass(frozen=True)
class Sizes:
    vocabulary: int  # words that can be read
    outputs: int  # the commonest of them, which can also be written
    embedding: int
    hidden: int
    latent: int


class LatentSpace(nn.Module):
    def __init__(self, sizes: Sizes, classes: list[int], cell: type[nn.GRU] | type[nn.LSTM]) -> None:
        super().__init__()
        self.embedding = Embedding(sizes.vocabulary, sizes.embedding)
        self.reader = BiRNN(cell, sizes.embedding, sizes.hidden)
        self.gaussian = nn.Linear(sizes.hidden, 2 * sizes.latent)
        self.attributes = nn.ModuleList(mlp(sizes.latent, 64, labels) for labels in classes)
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

    def content_loss(self, latent: Tensor, ids: Tensor, weights: Tensor | float = 1.0) -> Tensor:  # [batch]
        """-log p(x_bow|z) of equation 8: each word is a draw from one softmax."""
        log_probs = self.embedding.logits(self.content(latent), self.content_bias).log_softmax(-1)
        counted = ((ids != PAD) & (ids != EOS)) * weights
        return -(log_probs.gather(1, within(ids, len(self.content_bias))) * counted).sum(dim=1)

    def predicted_length(self, latent: Tensor) -> Tensor:  # [batch], in tokens
        return (self.length(latent)[:, 0] + 2) * LENGTH_UNIT

    def length_loss(self, latent: Tensor, lengths: Tensor) -> Tensor:  # [batch], equation 5
        return ((self.predicted_length(latent) - lengths) / LENGTH_UNIT).square()


def sample(mean: Tensor, log_variance: Tensor) -> Tensor:
    return mean + torch.randn_like(mean) * (0.5 * log_variance).exp()


def kl_from_prior(mean: Tensor, log_variance: Tensor) -> Tensor:  # [batch]
    return 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=-1)


def log_odds(logits: Tensor, labels: Tensor) -> Tensor:  # [batch]
    """Of each row's label against all others. Unlike a probability, it never flattens out."""
    others = logits.scatter(1, labels[:, None], float("-inf"))
    return logits.gather(1, labels[:, None])[:, 0] - others.logsumexp(dim=1)
