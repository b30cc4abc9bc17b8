"""Equation 12: gradient steps on the latent, and what they aim at."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.reviser.attributes import Attribute

LatentLoss = Callable[[Tensor], Tensor]  # [batch, latent] -> [batch]


@dataclass
class Goals:
    """What is asked of a batch of sentences. Index it to take some rows."""

    targets: Tensor  # [batch, attribute]: the label asked for, or else the sentence's own
    asked: Tensor  # [batch, attribute]
    source_odds: Tensor  # [batch, attribute], of the targets, for the input text
    content: Tensor  # [batch, time]: the words to hold on to
    keywords: Tensor  # [batch, time]: the words to bring in
    lengths: Tensor  # [batch], -1 where free

    def __getitem__(self, rows: Tensor | list[int]) -> "Goals":
        return Goals(*(tensor[rows] for tensor in vars(self).values()))

    def odds(self, attributes: list[Attribute], outputs: list[Tensor]) -> Tensor:  # [batch, attribute]
        columns = zip(attributes, outputs, self.targets.T, strict=True)
        return torch.stack([attribute.odds(output, target) for attribute, output, target in columns], 1)

    def latent_odds(self, attributes: list[Attribute], latent: Tensor) -> Tensor:
        return self.odds(attributes, [attribute.predict(latent) for attribute in attributes])

    def probability(self, odds: Tensor) -> Tensor:  # [batch]
        """Of the weakest target that was asked for, or of keeping the style if none was."""
        counted = self.asked | ~self.asked.any(dim=1, keepdim=True)
        return odds.masked_fill(~counted, torch.inf).amin(dim=1).sigmoid()


@torch.enable_grad()  # callers decode under no_grad
def revision_step(latent: Tensor, loss: LatentLoss, step_size: float, *, unit: bool = False) -> Tensor:
    """z' = z - η ∇z L. With `unit`, the gradient gives the direction only, and η the distance."""
    latent = latent.detach().requires_grad_()
    # Sum, not mean: a sentence's step must not shrink as the batch grows.
    (gradient,) = torch.autograd.grad(loss(latent).sum(), latent)
    return latent.detach() - step_size * (nn.functional.normalize(gradient, dim=1) if unit else gradient)
