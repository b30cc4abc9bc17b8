"""The model's own rewrites as training data: back-translation, and distillation of the ranker."""

import random
import time
from collections.abc import Iterator

import torch

from restyle.data.examples import Labels, TrainingSet
from restyle.data.vocabulary import Ids
from restyle.model import Request
from restyle.parameters import Params
from restyle.reviser.anchored import AnchoredReviser
from restyle.reviser.anchored_network import AnchoredNetwork
from restyle.reviser.drafts import Triple, other_label
from restyle.reviser.faults import changes

CHUNK = 500
MOST_CHANGED = 0.9  # changes for each token, past which a rewrite is another sentence

Flip = tuple[int, Request, Labels]  # a training example, a request to change it, and the labels asked for


def verified_drafts(
    network: AnchoredNetwork, data: TrainingSet, params: Params, seconds: float
) -> list[Triple]:
    """Rewrite training sentences, and keep those that the verifier passes.

    Each gives a draft for its real sentence and, with `distil`, is a target for it too.
    """
    model = _drafter(network, data)
    sliders = model._sliders(beta=0.9, beam=5)
    by_labels: dict[Labels, list[int]] = {}
    for at, example in enumerate(data.examples):
        by_labels.setdefault(example.labels, []).append(at)
    triples: list[Triple] = []
    for flips in random_flips(data, params.redraft_sentences, seconds):
        outcomes = model._rewrite([request for _, request, _ in flips], sliders)
        for (at, request, style), outcome in zip(flips, outcomes, strict=True):
            changed = changes(request.words, outcome.words)
            if outcome.missed or not 0 < changed <= 3 + MOST_CHANGED * len(request.words):
                continue
            real, rewrite = data.examples[at].ids, data.vocabulary.encode(outcome.words)
            triples.append((rewrite, real, at))
            if params.distil and style in by_labels:
                triples.append((real, rewrite, random.choice(by_labels[style])))
    return triples


@torch.no_grad()
def attempts(network: AnchoredNetwork, data: TrainingSet, flips: list[Flip], each: int) -> list[Ids]:
    """A few of the editor's unranked candidates for each flip: good, clumsy and half made."""
    model = _drafter(network, data)
    sliders = model._sliders(beam=4)
    requests = sorted((request for _, request, _ in flips), key=lambda request: len(request.words))
    found: list[Ids] = []
    for start in range(0, len(requests), model._batch):
        batch = requests[start : start + model._batch]
        goals = model._goals(batch, sliders.content)
        for pool in model._propose(batch, [request.words for request in batch], goals, sliders)[1]:
            wordings = sorted({tuple(candidate.words) for candidate in pool})
            found += map(data.vocabulary.encode, random.sample(wordings, min(each, len(wordings))))
    return found


def _drafter(network: AnchoredNetwork, data: TrainingSet) -> AnchoredReviser:
    """Freer to drop words than the finished model is."""
    model = AnchoredReviser._trained(network, data)
    model._notes["search"] = {"clause": 1.0}
    return model


def random_flips(data: TrainingSet, count: int, seconds: float) -> Iterator[list[Flip]]:
    """Chunks of `count` training sentences in all, until the time is up."""
    deadline, names = time.monotonic() + seconds, list(data.attributes)

    def flip(at: int) -> Flip:
        example = data.examples[at]
        attribute, label = other_label(data, example)
        name = names[attribute]
        request = Request(data.vocabulary.decode(example.ids), {name: data.attributes[name][label]})
        return at, request, (*example.labels[:attribute], label, *example.labels[attribute + 1 :])

    chosen = random.sample(range(len(data.examples)), min(len(data.examples), count))
    for start in range(0, len(chosen), CHUNK):
        yield list(map(flip, chosen[start : start + CHUNK]))
        if time.monotonic() > deadline:
            return
