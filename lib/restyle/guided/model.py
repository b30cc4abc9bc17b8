"""The guided transfer model in use: greedy decoding, as in the paper."""

from typing import ClassVar

import torch
from torch import nn

from restyle.data.vocabulary import NUM, UNK
from restyle.guided.network import GuidedNetwork, GuidedSizes, as_condition
from restyle.model import Outcome, Request
from restyle.nets.decoder import DecoderStepper
from restyle.nets.layers import ended
from restyle.nets.search import beam_search
from restyle.neural import NeuralModel
from restyle.options import Sliders


class GuidedModel(NeuralModel):
    """It has no verifier, so it misses its style only where it returns its input."""

    _architecture = "guided-1"
    _first_defaults: ClassVar = {"beam": 1}

    @classmethod
    def _blank_network(cls, sizes: dict[str, int], classes: list[int]) -> nn.Module:
        return GuidedNetwork(GuidedSizes(**sizes))

    def _rewrite_batch(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        (attribute,), device = self.attributes, self._device
        sources = [request.words for request in requests]
        if self._notes.get("paraphrases_first"):
            from restyle.guided.paraphrase import paraphrase

            sources = paraphrase(sources)
        rows = [self._vocabulary.encode(words) for words in sources]
        styles = torch.tensor(
            [self.styles.index(request.to[attribute]) for request in requests], device=device
        )
        counts = torch.tensor(
            [[ids.count(UNK), ids.count(NUM), 0, len(ids) + 6] for ids in rows], device=device
        )
        stepper = DecoderStepper(self._network.decoder, self._network.read(ended(rows, device)))
        state = stepper.start(as_condition(styles), counts[:, :2], counts[:, 2], counts[:, 3])
        found = beam_search(stepper, state, sliders.beam)
        written = [
            self._vocabulary.decode(best[0][0], words) for best, words in zip(found, sources, strict=True)
        ]
        return [
            Outcome(words, [attribute] * (words == r.words))
            for words, r in zip(written, requests, strict=True)
        ]
