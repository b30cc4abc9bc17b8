"""Revision as published: step until the predictors on z are sure, then decode from z alone."""

from dataclasses import dataclass

import torch
from torch import Tensor

from restyle.core.card import Card
from restyle.core.layers import device_of, ended
from restyle.core.options import Sliders
from restyle.core.rewrite import Request
from restyle.core.search import beam_search
from restyle.methods.revision import costs, walk
from restyle.methods.revision.backbones.vae.network import PaperNetwork
from restyle.methods.revision.costs import Candidate, Cost
from restyle.methods.revision.latent import Sizes
from restyle.methods.revision.predictors import Sentences
from restyle.methods.revision.reviser import Reviser
from restyle.methods.revision.settings import Settings
from restyle.methods.revision.walk import Term
from restyle.nets.decoder import DecoderStepper
from restyle.text.vocabulary import NUM, UNK, Vocabulary

DEFAULTS = {"lambda_c": 0.03, "beta": 0.98, "step_size": 0.3, "rounds": 100, "beam": 5, "content": "all"}
# At a weight of 1, a keyword pushes the input's nouns out, and a long sentence falls short.
SEARCH = {"keywords_term": 0.08, "length_term": 4.0}
TERMS = {
    "style": Term(walk.cross_entropy),
    "content": Term(walk.content),
    "keywords": Term(walk.keywords),
    "length": Term(walk.length),
}
COSTS = {"likelihood": Cost(costs.likelihood), "lost": Cost(costs.lost, 25)}
# β binds the predictor on z here; the text has met a style when it is the likeliest.
SETTINGS = Settings(verify=False, enough=0.0, look_every=6, sketch=1)


@dataclass(frozen=True)
class Backbone:
    network: PaperNetwork
    vocabulary: Vocabulary
    margin: float = 6.0  # nats behind the best at which a hypothesis is dropped

    def encode(self, sentences: Sentences) -> Tensor:
        ids = ended(list(map(self.vocabulary.encode, sentences)), device_of(self.network))
        return self.network.space.encode(ids)

    def propose(self, requests: list[Request], latents: Tensor, sliders: Sliders) -> list[list[Candidate]]:
        """Unknown-word slots take the keywords and kept tokens outside the vocabulary, then the input's."""
        encode = self.vocabulary.encode
        owed = [[word for word in (*r.keywords, *r.kept) if encode([word]) == [UNK]] for r in requests]
        sources = [due + [w for w in r.words if w not in due] for due, r in zip(owed, requests, strict=True)]
        rows = [
            [ids.count(UNK), ids.count(NUM), len(due), max(len(r.words), r.length or 0, 12) + 8]
            for ids, due, r in zip(map(encode, sources), owed, requests, strict=True)
        ]
        stepper, counts = DecoderStepper(self.network.decoder), torch.tensor(rows, device=latents.device)
        state = stepper.start(latents, counts[:, :2], counts[:, 2], counts[:, 3])
        return [
            [Candidate(self.vocabulary.decode(ids, source), score) for ids, score in beam]
            for beam, source in zip(
                beam_search(stepper, state, sliders.beam, self.margin), sources, strict=True
            )
        ]


def blank(card: Card) -> PaperNetwork:
    return PaperNetwork(Sizes(**card.sizes), card.classes)


def assemble(card: Card, network: PaperNetwork) -> Reviser:
    predictors = network.space.predictors(card, lambda ids, at: network.labellers[at](ids))
    backbone = Backbone(network, Vocabulary(card.vocabulary))
    return Reviser(backbone, predictors, TERMS, COSTS, walk.descend, SETTINGS, card=card).tuned(**card.search)
