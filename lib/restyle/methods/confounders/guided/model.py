"""The guided transfer model in use: greedy decoding, as in the paper."""

from dataclasses import dataclass

import torch

from restyle.core.card import Card
from restyle.core.layers import device_of, ended
from restyle.core.model import Model
from restyle.core.options import Sliders
from restyle.core.rewrite import Outcome, Request
from restyle.core.search import beam_search
from restyle.methods.confounders.guided.network import GuidedNetwork, GuidedSizes, as_condition
from restyle.methods.confounders.guided.paraphrase import Paraphraser
from restyle.nets.decoder import DecoderStepper
from restyle.text.vocabulary import NUM, UNK, Vocabulary


@dataclass(eq=False, repr=False)
class GuidedModel(Model):
    """It has no verifier, so it misses its style only where it returns its input."""

    network: GuidedNetwork
    vocabulary: Vocabulary
    paraphrase: Paraphraser | None = None

    @torch.no_grad()
    def _rewrite_batch(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        (attribute,), device = self.attributes, device_of(self.network)
        sources = [request.words for request in requests]
        sources = self.paraphrase(sources) if self.paraphrase else sources
        rows = list(map(self.vocabulary.encode, sources))
        styles = torch.tensor(
            [self.styles.index(request.to[attribute]) for request in requests], device=device
        )
        counts = torch.tensor(
            [[ids.count(UNK), ids.count(NUM), 0, len(ids) + 6] for ids in rows], device=device
        )
        stepper = DecoderStepper(self.network.decoder, self.network.read(ended(rows, device)))
        state = stepper.start(as_condition(styles), counts[:, :2], counts[:, 2], counts[:, 3])
        found = zip(beam_search(stepper, state, sliders.beam), sources, strict=True)
        written = [self.vocabulary.decode(best[0][0], words) for best, words in found]
        return [
            Outcome(words, [attribute] * (words == r.words))
            for words, r in zip(written, requests, strict=True)
        ]


def blank(card: Card) -> GuidedNetwork:
    return GuidedNetwork(GuidedSizes(**card.sizes))


def assemble(card: Card, network: GuidedNetwork) -> GuidedModel:
    paraphrase = Paraphraser() if card.paraphrases_first else None
    return GuidedModel(network, Vocabulary(card.vocabulary), paraphrase, card=card)
