"""The `fluent` recipe: the reviser on a pretrained T5, whose predictors also read the decoded text."""

from functools import lru_cache, partial

import torch
from torch import Tensor

from restyle.core.card import Card
from restyle.methods.revision import costs, walk
from restyle.methods.revision.backbones.t5.backbone import Backbone
from restyle.methods.revision.backbones.t5.confidence import confidences
from restyle.methods.revision.backbones.t5.network import (
    CONTENT_WEIGHT,
    KEYWORD_WEIGHT,
    NONE,
    OPINION,
    STEP_SIZE,
    STRONGEST,
    FluentNetwork,
)
from restyle.methods.revision.backbones.t5.pieces import Pieces
from restyle.methods.revision.backbones.t5.transformer import Sizes
from restyle.methods.revision.costs import Cost, Pool
from restyle.methods.revision.faults import FAULT
from restyle.methods.revision.predictors import Attribute, Predictors, Sentences
from restyle.methods.revision.reviser import Reviser
from restyle.methods.revision.settings import Settings
from restyle.methods.revision.walk import Goals, Term

DEFAULTS = {"lambda_c": 1.5, "beta": 0.8, "step_size": STEP_SIZE, "rounds": 24, "beam": 4, "content": "all"}
TERMS = {
    "style": Term(walk.climb),
    "content": Term(walk.content, CONTENT_WEIGHT),
    "keywords": Term(walk.keywords, KEYWORD_WEIGHT),
    "length": Term(walk.length),
}
COSTS = {
    "likelihood": Cost(costs.likelihood),
    "shortfall": Cost(costs.shortfall, 2.0),
    "change": Cost(costs.change, 0.05),
    "shortening": Cost(costs.shortening, 0.0),
    "slips": Cost(costs.slips, 0.3),
    "names": Cost(costs.names, 5.0),
    "off_length": Cost(costs.off_length),
    "lacking": Cost(costs.lacking, FAULT),
    "lost": Cost(costs.lost, FAULT),
}
SETTINGS = Settings(lead=-0.6, floor=0.1, horizon=STRONGEST, already=0.8, enough=1.0, neutral=0.25, sketch=1)


def blank(card: Card) -> FluentNetwork:
    return FluentNetwork(Sizes(**card.sizes))


def assemble(card: Card, network: FluentNetwork) -> Reviser:
    network.pack()
    backbone = Backbone(network, Pieces(list(card.pieces), list(card.pieces.values())))

    def as_logits(odds: Tensor) -> Tensor:
        return torch.stack([-odds / 2, odds / 2], dim=1)

    def read(sentences: Sentences) -> Tensor:
        """A mixed or neutral sentence has neither style, however it leans."""
        latents = backbone.encode(sentences)
        return as_logits(network.odds(latents) * network.kind(latents).softmax(dim=1)[:, OPINION])

    def neutral(sentences: Sentences) -> list[float]:
        return network.kind(backbone.encode(sentences)).softmax(dim=1)[:, NONE].tolist()

    ((name, labels),) = card.attributes.items()
    style = Attribute(name, labels, lambda latent: as_logits(network.odds(latent)), read)
    predictors = Predictors([style], backbone.ids, network.content_loss, network.length_loss, neutral=neutral)
    confidence = partial(confidences, backbone, card.calibration) if card.calibration else None
    term, cost = _holding(frozenset(card.held), predictors)
    terms, weighed = (TERMS | {"hold": term}, COSTS | {"hold": cost}) if card.held else (TERMS, COSTS)
    model = Reviser(backbone, predictors, terms, weighed, walk.descend, SETTINGS, confidence, card=card)
    return model.tuned(**card.search)


def _holding(held: frozenset[str], predictors: Predictors) -> tuple[Term, Cost]:
    """`hold` pulls z toward the source's confounding words, and charges for each one dropped or added."""

    def among(words: list[str]) -> frozenset[str]:
        return held.intersection(map(str.lower, words))

    ids = lru_cache(1)(lambda rows: predictors.ids(list(map(sorted, rows))))  # every step asks again

    def pull(latent: Tensor, goals: Goals) -> Tensor:
        rows = tuple(among(request.words) for request in goals.requests)
        return goals.sliders.hold * predictors.content_loss(latent, ids(rows))

    def moved(pool: Pool) -> list[float]:
        return [pool.goals.sliders.hold * len(among(c.words) ^ among(c.request.words)) for c in pool]

    return Term(pull, KEYWORD_WEIGHT), Cost(moved)
