"""A reviser around a user's own backbone."""

from collections.abc import Callable, Iterable
from typing import Any

import torch

from restyle.core.card import Card
from restyle.methods.revision import costs, walk
from restyle.methods.revision.costs import Cost
from restyle.methods.revision.predictors import Predictors, learn_attribute
from restyle.methods.revision.reviser import Backbone, Reviser
from restyle.methods.revision.walk import Term
from restyle.text.tokens import tokenise


def reviser(backbone: Backbone, labeller: Callable[[str], Any], texts: Iterable[str]) -> Reviser:
    """Learn a predictor of `labeller` on the latents of `texts`. The labeller also checks each candidate.

    `backbone` has `encode(sentences)` and `propose(requests, latents, sliders)`: see docs/developing.md.
    """
    examples = [[text, labeller(text)] for text in texts]
    with torch.no_grad():
        latents = backbone.encode([tokenise(text) for text, _ in examples])
    style = learn_attribute("style", [label for _, label in examples], latents, labeller)
    stride = round(float((latents - latents.mean(dim=0)).norm(dim=1).mean()) / 10, 3)
    defaults = {"beta": 0.9, "step_size": min(10, max(0.001, stride)), "rounds": 30, "beam": 5}
    card = Card({"style": style.labels}, defaults, examples=examples[:: 1 + len(examples) // 600])
    ranking = {
        name: Cost(getattr(costs, name))
        for name in ("likelihood", "shortfall", "lacking", "lost", "off_length")
    }
    return Reviser(
        backbone, Predictors([style]), {"style": Term(walk.climb)}, ranking, walk.stride, card=card
    )
