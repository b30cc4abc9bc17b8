"""Equation 12: what a walk aims at, the terms of its loss, and the rules that move the latent."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import torch
from torch import Tensor, nn

from restyle.core.options import Sliders
from restyle.core.rewrite import Request
from restyle.methods.revision.predictors import Predictors, Sentences, log_odds
from restyle.text.nouns import nouns


@dataclass
class Goals:
    """What is asked of a batch of sentences. Index it to take some rows."""

    requests: list[Request]
    predictors: Predictors
    sliders: Sliders
    targets: Tensor  # [batch, attribute]: the label asked for, or else the sentence's own
    asked: Tensor  # [batch, attribute]
    source_odds: Tensor  # [batch, attribute], of the targets, for the input text
    start: Tensor  # [batch, latent], where the walk begins

    @classmethod
    def of(cls, requests: list[Request], predictors: Predictors, sliders: Sliders) -> "Goals":
        attributes = predictors.attributes
        outputs = [attribute.read([request.words for request in requests]) for attribute in attributes]
        own = torch.stack([a.current(output) for a, output in zip(attributes, outputs, strict=True)], 1)
        asked = own.new_tensor([[a.name in r.to for a in attributes] for r in requests]).bool()
        codes = [[a.code(r.to[a.name]) if a.name in r.to else 0.0 for a in attributes] for r in requests]
        goals = cls(requests, predictors, sliders, own.new_tensor(codes).where(asked, own), asked, own, own)
        return replace(goals, source_odds=goals._odds(outputs))

    def __getitem__(self, rows: list[int]) -> "Goals":
        tensors = (tensor[rows] for tensor in (self.targets, self.asked, self.source_odds, self.start))
        return Goals([self.requests[at] for at in rows], self.predictors, self.sliders, *tensors)

    @cached_property
    def content(self) -> Tensor:  # [batch, time]: the words to hold on to
        held = {"all": list, "nouns": nouns}.get(self.sliders.content, lambda _: [])
        return self.predictors.ids([held(request.words) for request in self.requests])  # type: ignore[operator]

    @cached_property
    def keywords(self) -> Tensor:  # [batch, time]: the words to bring in
        return self.predictors.ids([" ".join(r.lacking(r.words)).split() for r in self.requests])

    @cached_property
    def lengths(self) -> Tensor:  # [batch], -1 where free
        return self.targets.new_tensor([request.length or -1 for request in self.requests])

    def latent_odds(self, latent: Tensor) -> Tensor:  # [batch, attribute]
        return self._odds([attribute.predict(latent) for attribute in self.predictors.attributes])

    def text_odds(self, sentences: Sentences) -> Tensor:  # [batch, attribute]
        return self._odds([attribute.read(sentences) for attribute in self.predictors.attributes])

    def weakest(self, odds: Tensor) -> Tensor:  # [batch]
        """Of the targets that were asked for, or of keeping the style if none was."""
        counted = self.asked | ~self.asked.any(dim=1, keepdim=True)
        return odds.masked_fill(~counted, torch.inf).amin(dim=1)

    def _odds(self, outputs: list[Tensor]) -> Tensor:
        columns = zip(self.predictors.attributes, outputs, self.targets.T, strict=True)
        return torch.stack([attribute.odds(output, target) for attribute, output, target in columns], 1)


@dataclass(frozen=True)
class Term:
    """One term of the loss that the walk descends."""

    loss: Callable[[Tensor, Goals], Tensor]  # [batch, latent] -> [batch]
    weight: float = 1.0


def cross_entropy(latent: Tensor, goals: Goals) -> Tensor:
    """Σj L_attr,j, as published."""
    return nn.functional.softplus(-goals.latent_odds(latent)).sum(dim=1)


def climb(latent: Tensor, goals: Goals) -> Tensor:
    """An asked style's log-odds, which never flatten out. Any other style is only defended."""
    odds = goals.latent_odds(latent)
    return torch.where(goals.asked, -odds, nn.functional.softplus(-odds)).sum(dim=1)


def content(latent: Tensor, goals: Goals) -> Tensor:
    """λc · L_BOW."""
    return goals.sliders.lambda_c * goals.predictors.content_loss(latent, goals.content)


def keywords(latent: Tensor, goals: Goals) -> Tensor:
    if not any(request.keywords for request in goals.requests):
        return latent.new_zeros(len(latent))
    return goals.predictors.content_loss(latent, goals.keywords)


def length(latent: Tensor, goals: Goals) -> Tensor:
    return goals.predictors.length_loss(latent, goals.lengths) * (goals.lengths > 0)


def hold(latent: Tensor, goals: Goals) -> Tensor:
    """The drift of the confounder's predictor."""
    if not (goals.sliders.hold and (predict := goals.predictors.confounder)):
        return latent.new_zeros(len(latent))
    drift = predict(latent).log_softmax(dim=1) - predict(goals.start).log_softmax(dim=1)
    return goals.sliders.hold * drift.square().sum(dim=1)


def naivety(sliders: Sliders) -> float:
    """How much of the confounder is taken for style, as by an ordinary classifier: none from hold = 1."""
    return max(0.0, 1 - sliders.hold)


def lean(latent: Tensor, goals: Goals) -> Tensor:
    """The confounder's log-odds of the asked style. Added to the style's own, they make ERM's."""
    if not (naivety(goals.sliders) and (predict := goals.predictors.confounder)):
        return latent.new_zeros(len(latent))
    return -naivety(goals.sliders) * goals.asked[:, 0] * log_odds(predict(latent), goals.targets[:, 0].long())


@torch.enable_grad()  # callers decode under no_grad
def gradient_of(loss: Callable[[Tensor], Tensor], latent: Tensor) -> Tensor:  # [batch, latent]
    latent = latent.detach().requires_grad_()
    # Sum, not mean: a sentence's step must not shrink as the batch grows.
    return torch.autograd.grad(loss(latent).sum(), latent)[0]


Gradient = Callable[[Tensor], Tensor]
Update = Callable[[Tensor, Gradient, Goals], Iterator[Tensor]]  # from a start, each next latent


def descend(latent: Tensor, gradient: Gradient, goals: Goals) -> Iterator[Tensor]:
    """z' = z - η ∇z L."""
    while True:
        latent = latent - goals.sliders.step_size * gradient(latent)
        yield latent


def stride(latent: Tensor, gradient: Gradient, goals: Goals) -> Iterator[Tensor]:
    """The gradient gives the direction only, and η the distance."""
    return descend(latent, lambda point: nn.functional.normalize(gradient(point), dim=1), goals)


def wander(latent: Tensor, gradient: Gradient, goals: Goals) -> Iterator[Tensor]:
    """An ablation: each point as far from the start as `stride` could be, in a random direction."""
    rngs = [random.Random(f"{goals.sliders.seed} {request.words}") for request in goals.requests]
    for step in count(1):
        noise = latent.new_tensor([[rng.gauss() for _ in range(latent.shape[1])] for rng in rngs])
        yield latent + step * goals.sliders.step_size * nn.functional.normalize(noise, dim=1)
