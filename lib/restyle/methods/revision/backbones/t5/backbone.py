"""T5 behind the reviser's seam: words in, latents and candidates out."""

from dataclasses import dataclass, field
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from restyle.core.layers import device_of, pad
from restyle.core.options import Sliders
from restyle.core.rewrite import Request
from restyle.core.search import beam_search
from restyle.methods.revision.backbones.t5.network import FluentNetwork
from restyle.methods.revision.backbones.t5.pieces import Pieces
from restyle.methods.revision.backbones.t5.stepper import SOURCE, FluentStepper
from restyle.methods.revision.costs import Candidate
from restyle.methods.revision.predictors import Sentences
from restyle.text.vocabulary import PAD, Ids

REMEMBERED = 2000  # sentences; so a slider move, or a second look, encodes nothing again
HYPOTHESES = 256  # searched together


@dataclass(frozen=True)
class Encoded:
    ids: Ids
    states: Tensor  # [time, width]
    latent: Tensor


@dataclass(frozen=True)
class Backbone:
    network: FluentNetwork
    pieces: Pieces
    margin: float = 4.0  # nats behind the best at which a hypothesis is dropped
    _read: dict[tuple[tuple[int, bool], ...], Encoded] = field(default_factory=dict, repr=False)

    reads_names = True

    def encode(self, sentences: Sentences) -> Tensor:
        return torch.stack([found.latent for found in self.read(sentences)])

    def ids(self, sentences: Sentences) -> Tensor:
        rows = [self.pieces.encode(words, self.pieces.opaque(words))[0] for words in sentences]
        return pad(rows, device_of(self.network))

    @torch.no_grad()
    def read(self, sentences: Sentences, opaque: list[list[str]] | None = None) -> list[Encoded]:
        """`opaque` has the words that get a slot in each sentence, if not its own."""
        slotted = zip(sentences, opaque or map(self.pieces.opaque, sentences), strict=True)
        keys = [tuple(zip(*self.pieces.encode(words, its), strict=True)) for words, its in slotted]
        if len(self._read) > REMEMBERED:
            self._read.clear()
        new = sorted(dict.fromkeys(key for key in keys if key not in self._read), key=len)
        for batch in (new[start : start + 64] for start in range(0, len(new), 64)):
            ids, names = (
                pad([[piece[at] for piece in key] for key in batch], device_of(self.network)) for at in (0, 1)
            )
            states = self.network.read(ids, names.float())
            for key, its, latent in zip(batch, states, self.network.latent(states, ids != PAD), strict=True):
                self._read[key] = Encoded([piece for piece, _ in key], its[: len(key)], latent)
        return [self._read[key] for key in keys]

    def propose(self, requests: list[Request], latents: Tensor, sliders: Sliders) -> list[list[Candidate]]:
        size = max(1, HYPOTHESES // sliders.beam)
        parts = [slice(start, start + size) for start in range(0, len(requests), size)]
        return [beam for part in parts for beam in self._search(requests[part], latents[part], sliders.beam)]

    def _search(self, requests: list[Request], latents: Tensor, beam: int) -> list[list[Candidate]]:
        device, due = latents.device, [[phrase.split() for phrase in r.lacking(r.words)] for r in requests]
        opaque = [
            self.pieces.opaque([*r.words, *(word for phrase in its for word in phrase)])
            for r, its in zip(requests, due, strict=True)
        ]
        sources = self.read([request.words for request in requests])
        memories, owners, scripts, limits = [], [], [], []
        for request, source, phrases, slotted in zip(requests, sources, due, opaque, strict=True):
            keywords = self.read(phrases, [slotted] * len(phrases))
            begins = accumulate((len(keyword.ids) - 1 for keyword in keywords), initial=0)
            memories.append(torch.cat([part.states for part in (source, *keywords)]))
            owners.append(
                [SOURCE] * len(source.ids)
                + [at for at, k in zip(begins, keywords, strict=False) for _ in k.ids]
            )
            scripts.append([piece for keyword in keywords for piece in keyword.ids[:-1]] + [PAD])
            limits.append(len(scripts[-1]) + 12 + 2 * max(len(source.ids), request.length or 0))
        owned = pad(owners, device, SOURCE - 1)
        starts, ids = torch.stack([s.latent for s in sources]), pad([s.ids for s in sources], device)
        counts = pad([[r.length or -1 for r in requests], limits, list(map(len, opaque))], device)
        stepper = FluentStepper(
            self.network,
            self.network.steering(latents, starts, ids),
            self.network.remember(pad_sequence(memories, batch_first=True), owned >= SOURCE),
            owned,
            pad(scripts, device),
            counts,
            torch.tensor(self.pieces.opens, device=device),
        )
        worded = any(due) or any(request.length for request in requests)  # these must pass unlikely pieces
        beams = beam_search(stepper, stepper.start(), beam, self.margin * (1 + worded))
        return [
            [
                Candidate(self.pieces.decode(path, slotted, request.words) or request.words, score)
                for path, score in found
            ]
            for found, request, slotted in zip(beams, requests, opaque, strict=True)
        ]
