"""Better drafts from the model itself: back-translation, and distillation of the ranker's choices."""

import random
import time

from restyle.data.examples import TrainingSet
from restyle.model import Request
from restyle.parameters import Params
from restyle.reviser.anchored import AnchoredReviser
from restyle.reviser.anchored_network import AnchoredNetwork
from restyle.reviser.drafts import Triple, other_label
from restyle.reviser.ranking import changes

CHUNK = 1000
MOST_CHANGED = 0.9  # changes for each token, past which a rewrite is another sentence


def verified_drafts(
    network: AnchoredNetwork, data: TrainingSet, params: Params, seconds: float
) -> list[Triple]:
    """Rewrite training sentences, and keep those that the verifier passes.

    Each gives a draft for its real sentence and, with `distil`, is a target for it too.
    """
    deadline, vocabulary = time.monotonic() + seconds, data.vocabulary
    model = AnchoredReviser._trained(network, data)
    sliders, names = model._sliders(beta=0.9, beam=4), list(data.attributes)
    by_labels: dict[tuple[int, ...], list[int]] = {}
    for at, example in enumerate(data.examples):
        by_labels.setdefault(example.labels, []).append(at)
    chosen = random.sample(range(len(data.examples)), min(len(data.examples), params.redraft_sentences))
    triples: list[Triple] = []
    for start in range(0, len(chosen), CHUNK):
        requests, styles = [], []
        for at in chosen[start : start + CHUNK]:
            example = data.examples[at]
            attribute, label = other_label(data, example)
            name = names[attribute]
            requests.append(Request(vocabulary.decode(example.ids), {name: data.attributes[name][label]}))
            styles.append((*example.labels[:attribute], label, *example.labels[attribute + 1 :]))
        outcomes = model._rewrite(requests, sliders)
        for at, request, style, outcome in zip(chosen[start:], requests, styles, outcomes, strict=False):
            if outcome.missed or not 0 < changes(request.words, outcome.words) <= 3 + MOST_CHANGED * len(
                request.words
            ):
                continue
            real, rewrite = data.examples[at].ids, vocabulary.encode(outcome.words)
            triples.append((rewrite, real, at))
            if params.distil and style in by_labels:
                triples.append((real, rewrite, random.choice(by_labels[style])))
        if time.monotonic() > deadline:
            break
    return triples
