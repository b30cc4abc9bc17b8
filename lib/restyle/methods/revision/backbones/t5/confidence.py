"""The chance that a reader accepts a rewrite: a logistic regression on blind verdicts."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from restyle.core.storage import bundled
from restyle.methods.revision.backbones.t5.backbone import Backbone
from restyle.methods.revision.backbones.t5.network import MIXED, OPINION
from restyle.methods.revision.costs import Candidate

LEVEL = 0.7  # below which `reached` is false


def signs(backbone: Backbone, candidates: list[Candidate]) -> dict[str, Tensor]:
    """What is known of each rewrite without reading it again."""
    network, requests = backbone.network, [c.request for c in candidates]
    new, old = backbone.encode([c.words for c in candidates]), backbone.encode([r.words for r in requests])
    return {
        "surprise": new.new_tensor([math.log1p(-c.likelihood) for c in candidates]),
        "style": new.new_tensor([min([4.0, *c.odds.values()]) for c in candidates]),
        "opinion": network.kind(new).softmax(dim=1)[:, OPINION].logit(1e-3),
        "source_strength": network.odds(old).abs(),
        "source_mixed": network.kind(old).softmax(dim=1)[:, MIXED],
        "source_length": new.new_tensor([math.log(len(r.words)) for r in requests]),
        "sized": new.new_tensor([bool(r.length) for r in requests]),
        "keyed": new.new_tensor([bool(r.keywords) for r in requests]),
    }


def confidences(backbone: Backbone, weights: Mapping[str, float], candidates: list[Candidate]) -> list[float]:
    terms = [weights[name] * values for name, values in signs(backbone, candidates).items()]
    return (torch.stack(terms).sum(dim=0) + weights["bias"]).sigmoid().tolist()


def calibration() -> dict[str, float]:
    """The weight of each sign. A verdict is the mean of two readers, so it counts on both sides."""
    import pandas as pd
    from sklearn.linear_model import LogisticRegression

    rows = pd.read_csv(bundled("pairs") / "verdicts.csv")
    sound = rows.pop("sound")
    fitted = LogisticRegression(max_iter=1000).fit(
        pd.concat([rows, rows]), [1] * len(rows) + [0] * len(rows), pd.concat([sound, 1 - sound])
    )
    weights = dict(zip([*rows, "bias"], [*fitted.coef_[0], *fitted.intercept_], strict=True))
    return {name: round(float(weight), 3) for name, weight in weights.items()} | {"level": LEVEL}
