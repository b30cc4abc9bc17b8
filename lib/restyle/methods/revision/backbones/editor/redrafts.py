"""The model's own rewrites as training data: back-translation, and distillation of the ranker."""

import random
from collections.abc import Callable, Iterator

import torch

from restyle.core.card import Card
from restyle.core.rewrite import Request
from restyle.data.examples import Labels, TrainingSet
from restyle.methods.revision.backbones.editor.config import Config
from restyle.methods.revision.backbones.editor.drafts import Triple, other_label
from restyle.methods.revision.backbones.editor.model import DEFAULTS, assemble
from restyle.methods.revision.backbones.editor.network import AnchoredNetwork
from restyle.methods.revision.faults import changes
from restyle.methods.revision.reviser import Reviser
from restyle.methods.revision.walk import Goals
from restyle.text.vocabulary import Ids

CHUNK = 500
MOST_CHANGED = 0.9  # changes for each token, past which a rewrite is another sentence

Flip = tuple[int, Request, Labels]  # a training example, a request to change it, and the labels asked for


def verified_drafts(
    network: AnchoredNetwork,
    data: TrainingSet,
    config: Config,
    paced: Callable[[Iterator[list[Flip]]], Iterator[list[Flip]]],
) -> list[Triple]:
    """Rewrite training sentences, and keep those that the verifier passes.

    Each gives a draft for its real sentence and, with `distil`, is a target for it too.
    """
    model = _drafter(network, data)
    sliders = model.sliders(beta=0.9, beam=5)
    by_labels: dict[Labels, list[int]] = {}
    for at, example in enumerate(data.examples):
        by_labels.setdefault(example.labels, []).append(at)
    triples: list[Triple] = []
    for flips in paced(random_flips(data, config.redraft_sentences)):
        outcomes = model.rewrite_sentences([request for _, request, _ in flips], sliders)
        for (at, request, style), outcome in zip(flips, outcomes, strict=True):
            changed = changes(request.words, outcome.words)
            if outcome.missed or not 0 < changed <= 3 + MOST_CHANGED * len(request.words):
                continue
            real, rewrite = data.examples[at].ids, data.vocabulary.encode(outcome.words)
            triples.append((rewrite, real, at))
            if config.distil and style in by_labels:
                triples.append((real, rewrite, random.choice(by_labels[style])))
    return triples


@torch.no_grad()
def attempts(network: AnchoredNetwork, data: TrainingSet, flips: list[Flip], each: int) -> list[Ids]:
    """A few of the editor's unranked candidates for each flip: good, clumsy and half made."""
    model = _drafter(network, data)
    sliders = model.sliders(beam=4)
    requests, steps = [request for _, request, _ in flips], model.settings.spread(sliders.rounds)
    points = model.walk(requests, Goals.of(requests, model.predictors, sliders))[0][:, steps].flatten(0, 1)
    beams = iter(model.backbone.propose([request for request in requests for _ in steps], points, sliders))
    pools = [sorted({tuple(candidate.words) for _ in steps for candidate in next(beams)}) for _ in requests]
    return [
        data.vocabulary.encode(words) for pool in pools for words in random.sample(pool, min(each, len(pool)))
    ]


def _drafter(network: AnchoredNetwork, data: TrainingSet) -> Reviser:
    """Freer to drop words than the finished model is."""
    defaults = DEFAULTS | {"hold": float(network.verifier.confounding.any())}
    card = Card(data.attributes, defaults, search={"clause": 1.0}, vocabulary=data.vocabulary.words)
    return assemble(card, network.eval().requires_grad_(False))


def random_flips(data: TrainingSet, count: int) -> Iterator[list[Flip]]:
    """Chunks of `count` training sentences in all."""
    names = list(data.attributes)

    def flip(at: int) -> Flip:
        example = data.examples[at]
        attribute, label = other_label(data, example)
        name = names[attribute]
        request = Request(data.vocabulary.decode(example.ids), {name: data.attributes[name][label]})
        return at, request, (*example.labels[:attribute], label, *example.labels[attribute + 1 :])

    chosen = random.sample(range(len(data.examples)), min(len(data.examples), count))
    for start in range(0, len(chosen), CHUNK):
        yield list(map(flip, chosen[start : start + CHUNK]))
