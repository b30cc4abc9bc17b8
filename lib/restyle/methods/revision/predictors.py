"""The predictors as revision sees them: losses on a latent, and log-odds for a latent or a text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from restyle.core.errors import UserError
from restyle.core.layers import mlp
from restyle.text.typed import plain_text

Sentences = Sequence[Sequence[str]]
MOST_LABELS = 20
CERTAIN = 12.0  # the logit of a labeller's own verdict


@dataclass
class Attribute:
    name: str
    labels: list[Any]  # empty for a scalar
    predict: Callable[[Tensor], Tensor]  # latents -> [batch, labels], or [batch, 1] for a scalar
    read: Callable[[Sentences], Tensor]  # sentences -> the same
    tolerance: float = 1.0  # how near a scalar must come

    def odds(self, outputs: Tensor, targets: Tensor) -> Tensor:  # [batch]
        if self.labels:
            return log_odds(outputs, targets.long())
        return 6 - 3 * ((outputs[:, 0] - targets) / self.tolerance).square()

    def current(self, outputs: Tensor) -> Tensor:  # [batch]
        return outputs[:, : len(self.labels)].argmax(dim=1).float() if self.labels else outputs[:, 0]

    def code(self, target: Any) -> float:
        return float(self.labels.index(target) if self.labels else target)


@dataclass(frozen=True)
class Predictors:
    attributes: list[Attribute]
    ids: Callable[[Sentences], Tensor] = lambda _: torch.zeros(0)  # words, as `content_loss` takes them
    content_loss: Callable[[Tensor, Tensor], Tensor] = lambda latent, _: 0 * latent[:, 0]  # equation 8
    length_loss: Callable[[Tensor, Tensor], Tensor] = lambda latent, _: 0 * latent[:, 0]  # equation 5
    confounder: Callable[[Tensor], Tensor] | None = None  # C_o's twin on z
    neutral: Callable[[Sentences], list[float]] = lambda sentences: [0.0] * len(sentences)  # has no style


def log_odds(logits: Tensor, labels: Tensor) -> Tensor:  # [batch]
    """Of each row's label against all others. Unlike a probability, it never flattens out."""
    others = logits.scatter(1, labels[:, None], float("-inf"))
    return logits.gather(1, labels[:, None])[:, 0] - others.logsumexp(dim=1)


@torch.enable_grad()
def learn_attribute(
    name: str, values: list[Any], latents: Tensor, labeller: Callable[[str], Any]
) -> Attribute:
    """Fit a predictor to frozen latents: equation 4 for classes, equation 5 for a scalar."""
    distinct, device = set(values), latents.device
    if len(distinct) < 2:
        raise UserError(f'The labeller for "{name}" gave one value only: there is nothing to learn.')
    numeric = all(isinstance(value, int | float) for value in distinct)
    scalar = numeric and (len(distinct) > MOST_LABELS or any(isinstance(v, float) for v in distinct))
    if not scalar and len(distinct) > MOST_LABELS:
        raise UserError(f'"{name}" has {len(distinct)} labels; the limit is {MOST_LABELS}.')
    labels = [] if scalar else sorted(distinct, key=str)

    def as_outputs(found: list[Any]) -> Tensor:
        rows = [[float(v)] if scalar else [CERTAIN * (v == label) for label in labels] for v in found]
        return torch.tensor(rows, device=device)

    wanted = as_outputs(values)
    centre, spread = (wanted.mean(), wanted.std()) if scalar else (0.0, 1.0)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        predictor = mlp(latents.shape[1], 32, wanted.shape[1]).to(device)
    optimiser = torch.optim.AdamW(predictor.parameters(), lr=0.02, weight_decay=0.5)
    for _ in range(200):
        outputs = predictor(latents)
        if scalar:
            loss = nn.functional.mse_loss(outputs, (wanted - centre) / spread)
        else:
            loss = nn.functional.cross_entropy(outputs, wanted.argmax(dim=1), 1 / wanted.sum(dim=0))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    predictor.requires_grad_(False)
    return Attribute(
        name,
        labels,
        lambda latent: predictor(latent) * spread + centre,
        lambda sentences: as_outputs([labeller(plain_text(words).lower()) for words in sentences]),
        float(spread) / 2,
    )
