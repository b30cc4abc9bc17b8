"""The chance that a reader accepts a rewrite: a logistic regression on blind verdicts."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from restyle.methods.revision.backbones.t5.backbone import Backbone
from restyle.methods.revision.backbones.t5.network import OPINION
from restyle.methods.revision.costs import Candidate
from restyle.methods.revision.faults import changes

LEVEL = 0.7  # below which `reached` is false


def signs(backbone: Backbone, candidates: list[Candidate]) -> dict[str, Tensor]:
    """What is known of each rewrite without reading it again."""
    network, sources = backbone.network, [c.request.words for c in candidates]
    new, old = backbone.encode([c.words for c in candidates]), backbone.encode(sources)
    return {
        "surprise": new.new_tensor([math.log1p(-c.likelihood) for c in candidates]),
        "changes": new.new_tensor([math.log1p(changes(c.request.words, c.words)) for c in candidates]),
        "style": new.new_tensor([min([4.0, *c.odds.values()]) for c in candidates]),
        "source_opinion": network.kind(old).softmax(dim=1)[:, OPINION],
    }


def confidences(backbone: Backbone, weights: Mapping[str, float], candidates: list[Candidate]) -> list[float]:
    terms = [weights[name] * values for name, values in signs(backbone, candidates).items()]
    return (torch.stack(terms).sum(dim=0) + weights["bias"]).sigmoid().tolist()


def calibration() -> dict[str, float]:
    return {
        "surprise": -1.0,
        "changes": 0.0,
        "style": 0.5,
        "source_opinion": 0.0,
        "bias": 1.0,
        "level": LEVEL,
    }
