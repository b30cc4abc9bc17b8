"""The `best` recipe: an editor rewrites the input from points on the path, and a verifier chooses."""

import unicodedata
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from restyle.core.card import Card
from restyle.core.layers import device_of, ended, pad
from restyle.core.options import Sliders
from restyle.core.rewrite import Request
from restyle.core.search import beam_search
from restyle.methods.revision import walk
from restyle.methods.revision.backbones.editor.costs import COSTS
from restyle.methods.revision.backbones.editor.network import AnchoredNetwork
from restyle.methods.revision.backbones.editor.stepper import EditorStepper
from restyle.methods.revision.costs import Candidate
from restyle.methods.revision.faults import FAULT
from restyle.methods.revision.latent import Sizes
from restyle.methods.revision.predictors import Sentences
from restyle.methods.revision.reviser import Reviser
from restyle.methods.revision.settings import Settings
from restyle.methods.revision.walk import Term
from restyle.text.vocabulary import NUM, PAD, UNK, Vocabulary

HELD_WORD = 4.0  # nats, times `hold`, to drop or write a confounding word
NAME = 6.0  # nats to drop an unknown word or a number, which is most often a name or a fact
SYMBOL = 8.0  # and to drop an emoji, a currency sign or a tag

DEFAULTS = {"lambda_c": 0.9, "beta": 0.95, "step_size": 0.35, "rounds": 6, "beam": 5, "content": "all"}
TERMS = {
    "style": Term(walk.climb),
    "content": Term(walk.content, 0.1),
    "keywords": Term(walk.keywords, 0.3),
    "length": Term(walk.length),
    "hold": Term(walk.hold),
}
# These and COSTS are those of the first stored models. A new model's card has FIRST_SEARCH.
SETTINGS = Settings(stop=False, already=2.2, points=3, passes=2, shortlist=6, headroom=3.3)
FIRST_SEARCH = {"headroom": 6.0, "leftover": 0.5, "unease": 0.5, "shortening": 3.5, "clause": 2.5}


@dataclass(frozen=True)
class Backbone:
    network: AnchoredNetwork
    vocabulary: Vocabulary
    attributes: dict[str, list[str]]
    margin: float = 7.0  # nats behind the best at which a hypothesis is dropped
    unease: float = 0.8  # paid for copying a word, for each nat by which it belongs to another style
    token_allowance: float = 0.7  # nats that any token may cost, or deleting would pass for fluency
    lean: float = 0.0  # how far C_o steers too while `hold` is under 1; it also weighs the cost of that name
    anchor: bool = True  # False decodes from an empty draft

    def ids(self, sentences: Sentences) -> Tensor:
        return ended(list(map(self.vocabulary.encode, sentences)), device_of(self.network))

    def encode(self, sentences: Sentences) -> Tensor:
        return self.network.space.encode(self.ids(sentences))

    def propose(self, requests: list[Request], latents: Tensor, sliders: Sliders) -> list[list[Candidate]]:
        network, device = self.network, latents.device
        drafts = requests if self.anchor else [replace(request, words=[]) for request in requests]
        ids = self.ids([draft.words for draft in drafts])
        distinct, rows = ids.unique(dim=0, return_inverse=True)  # a draft comes once for each point
        states = network.editor.from_draft(network.space.read(distinct))[rows]
        due = [draft.lacking(draft.words) for draft in drafts]
        # A phrase fills one place in the search, and is known to the editor by its last word.
        keywords = [[self.vocabulary.encode(phrase.split())[-1] for phrase in its] + [PAD] for its in due]
        lengths = [
            max(len(its), draft.length - sum(phrase.count(" ") for phrase in its)) if draft.length else -1
            for draft, its in zip(drafts, due, strict=True)
        ]
        held = HELD_WORD * sliders.hold * network.verifier.confounding
        pull = self._pull(drafts, sliders)
        stepper = EditorStepper(
            network.editor,
            network.space.embedding,
            network.draft(ids, states, latents),
            pad(keywords, device),
            torch.tensor(lengths, device=device),
            held[ids]
            + pull.gather(1, ids).clamp(min=-HELD_WORD)
            + self._drop_costs(drafts, ids, sliders.lambda_c),
            (held - pull)[:, : network.sizes.outputs],
        )
        beams = beam_search(stepper, stepper.start(), sliders.beam, self.margin)
        return [
            [
                Candidate(stepper.spell(path, self.vocabulary.words, draft.words, its), score)
                for path, score in beam
            ]
            for beam, draft, its in zip(beams, drafts, due, strict=True)
        ]

    def _pull(self, drafts: list[Request], sliders: Sliders) -> Tensor:  # [batch, vocab]
        """The nats by which each confounding word speaks for a draft's target, where that counts."""
        (name, labels), orthogonal = next(iter(self.attributes.items())), self.network.verifier.orthogonal
        weights = orthogonal.bag.embedding.weight.T * orthogonal.allowed
        toward = torch.cat([2 * (weights - weights.mean(dim=0)), 0 * weights[:1]])
        rows = [labels.index(draft.to[name]) if name in draft.to else -1 for draft in drafts]
        return self.lean * walk.naivety(sliders) * toward[rows]

    def _drop_costs(self, drafts: list[Request], ids: Tensor, lambda_c: float) -> Tensor:
        """What the search pays for leaving out each word of a draft. An old style's words pay it back."""

        def cost(word: str, known: int, draft: Request) -> float:
            if word in draft.kept or any(word in phrase.split() for phrase in draft.keywords):
                return FAULT
            if unicodedata.category(word[0]) in ("Sc", "Sm", "So"):
                return SYMBOL
            return 0.5 * lambda_c + NAME * (known in (UNK, NUM))

        costs = [
            [*(cost(word, known, draft) for word, known in zip(draft.words, row, strict=False)), 0.0]
            for draft, row in zip(drafts, ids.tolist(), strict=True)
        ]
        total, verifier = pad(costs, ids.device, 0.0), self.network.verifier
        for (name, labels), first in zip(self.attributes.items(), verifier.first_labels, strict=True):
            rows = ids.new_tensor([labels.index(d.to[name]) if name in d.to else -1 for d in drafts])[:, None]
            total -= self.unease * verifier.foreignness[first + rows, ids] * (rows >= 0)
        return total


def blank(card: Card) -> AnchoredNetwork:
    return AnchoredNetwork(Sizes(**card.sizes), card.classes)


def assemble(card: Card, network: AnchoredNetwork) -> Reviser:
    predictors = replace(network.space.predictors(card, network.verifier), confounder=network.confounder)
    backbone = Backbone(network, Vocabulary(card.vocabulary), card.attributes)
    terms = TERMS | {"lean": Term(walk.lean)} if card.search.get("lean") else TERMS
    return Reviser(backbone, predictors, terms, COSTS, walk.stride, SETTINGS, card=card).tuned(**card.search)
