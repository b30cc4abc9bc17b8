"""The guided transfer model in use: greedy decoding, as in the paper."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.core.card import Card
from restyle.core.errors import UserError, listed
from restyle.core.layers import device_of, ended, present
from restyle.core.model import Model
from restyle.core.options import Sliders
from restyle.core.rewrite import Outcome, Request
from restyle.core.search import beam_search
from restyle.methods.confounders.guided.losses import classifier_losses
from restyle.methods.confounders.guided.network import GuidedNetwork, GuidedSizes, as_condition
from restyle.methods.confounders.guided.paraphrase import Paraphraser
from restyle.nets.decoder import DecoderStepper
from restyle.text.tokens import tokenise
from restyle.text.vocabulary import NUM, UNK, Vocabulary


@dataclass(eq=False, repr=False)
class GuidedModel(Model):
    """It has no verifier, so it misses its style only where it returns its input."""

    network: GuidedNetwork
    vocabulary: Vocabulary
    paraphrase: Paraphraser | None = None

    @property
    def critics(self) -> dict[str, nn.Module]:
        """What it was trained to please: "style" and "orthogonal" give logits, and "language" log p."""
        if not self.network.critics:
            raise UserError('This model holds no critics. Those trained with guide="invariant" do.')
        return dict(self.network.critics.items())

    def ids(self, texts: Iterable[str]) -> Tensor:  # [batch, time]
        """Texts as the networks read them: closed by an end token, and padded with 0."""
        return ended([self.vocabulary.encode(tokenise(text)) for text in texts], device_of(self.network))

    def surprise(self, target: Tensor, source: Tensor, style: str) -> Tensor:  # [batch]
        """-log p_M(target | source, style) for each word."""
        return self.network.surprise(target, source, self._group(style, source))

    @torch.no_grad()
    def losses(self, source: str, rewrites: list[str], to: str) -> dict[str, Tensor]:  # each [rewrites]
        """The terms of equation 9 for given rewrites. "language" is equation 7 without M's entropy."""
        original, ids = self.ids([source] * len(rewrites)), self.ids(rewrites)
        own = 1 - self._group(to, ids)
        return classifier_losses(self.critics, ids, own) | {
            "language": -self.critics["language"](ids) / present(ids).sum(dim=1),
            "back_translation": self.network.surprise(original, ids, own),
        }

    def _group(self, style: str, ids: Tensor) -> Tensor:  # [batch]
        if style not in self.styles:
            raise UserError(f'Unknown style "{style}". Choose one of {listed(self.styles)}.')
        return ids.new_full((len(ids),), self.styles.index(style))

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
