"""Revision as published: step until the predictors are sure, then decode with a beam."""

from functools import partial
from typing import ClassVar

import torch
from torch import Tensor, nn

from restyle.data.vocabulary import NUM, PAD, UNK
from restyle.model import Outcome, Request, Step
from restyle.nets.decoder import DecoderStepper
from restyle.nets.search import beam_search
from restyle.options import Sliders
from restyle.reviser.base import Reviser
from restyle.reviser.latent import Sizes
from restyle.reviser.paper_network import PaperNetwork
from restyle.reviser.revision import Goals, revision_step

LOOK_EVERY = 6  # rounds between looks at the decoded text, when length or keywords are asked
KEYWORD_WEIGHT = 1.0  # of a keyword's term in L_BOW, which λc does not scale
BEAM_MARGIN = 6.0  # nats


class PaperReviser(Reviser):
    _architecture = "reviser-paper-1"
    _first_defaults: ClassVar = {
        "lambda_c": 0.01,
        "beta": 0.99,
        "step_size": 1.0,
        "rounds": 30,
        "beam": 5,
        "content": "all",
    }
    _batch = 256

    @classmethod
    def _blank_network(cls, sizes: dict[str, int], classes: list[int]) -> nn.Module:
        return PaperNetwork(Sizes(**sizes), classes)

    def _text_logits(self, attribute: int, ids: Tensor) -> Tensor:
        return self._network.labellers[attribute](ids)

    def _generate(self, latents: Tensor) -> list[list[str]]:
        return self._spell(latents, [Request([], {})] * len(latents), beam=1)

    def _rewrite_batch(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        goals = self._goals(requests, sliders.content)
        # A sentence that already meets its targets is not passed through the lossy VAE at all.
        unmet = self._unmet(goals, goals.source_odds, sliders.required_odds)
        moving = [at for at, r in enumerate(requests) if unmet[at] or r.misses(r.words)]
        path, stops = self._walk(requests, goals, moving, sliders)
        sentences = [request.words for request in requests]
        decoded = self._spell(path[moving, stops[moving]], [requests[at] for at in moving], sliders.beam)
        for at, words in zip(moving, decoded, strict=True):
            sentences[at] = words
        # β binds the predictor on z here; the text has met a style when it is the likeliest.
        missed = self._unmet(goals, self._text_odds(sentences, goals), 0.0)
        return [
            Outcome(
                words, missed[at], partial(self._trace, path[at, : stop + 1].clone(), requests[at], words)
            )
            for at, (words, stop) in enumerate(zip(sentences, stops.tolist(), strict=True))
        ]

    def _loss(self, latent: Tensor, goals: Goals, lambda_c: float) -> Tensor:
        """Σj L_attr,j + λc L_BOW, with keywords counted among the words to predict."""
        style = nn.functional.softplus(-goals.latent_odds(self._steered, latent)).sum(dim=1)
        length = self._space.length_loss(latent, goals.lengths) * (goals.lengths > 0)
        words = torch.cat([goals.content, goals.keywords], dim=1)
        weights = torch.cat(
            [
                torch.full_like(goals.content, lambda_c, dtype=torch.float),
                torch.full_like(goals.keywords, KEYWORD_WEIGHT, dtype=torch.float),
            ],
            dim=1,
        )
        return style + length + self._space.content_loss(latent, words, weights)

    def _walk(
        self, requests: list[Request], goals: Goals, moving: list[int], sliders: Sliders
    ) -> tuple[Tensor, Tensor]:
        """Each sentence's path [batch, rounds + 1, latent], and the round at which it stopped."""
        latent = self._space.encode(self._ids([request.words for request in requests]))
        path = latent[:, None].repeat(1, sliders.rounds + 1, 1)
        stops = torch.zeros(len(requests), dtype=torch.long, device=self._device)
        live = torch.tensor(moving, dtype=torch.long, device=self._device)
        worded = (goals.lengths > 0) | (goals.keywords != PAD).any(dim=1)
        for step in range(1, sliders.rounds + 1):
            if not len(live):
                break
            theirs = goals[live]
            loss = partial(self._loss, goals=theirs, lambda_c=sliders.lambda_c)
            latent = revision_step(path[live, step - 1], loss, sliders.step_size)
            path[live, step], stops[live] = latent, step
            sure = theirs.probability(theirs.latent_odds(self._steered, latent)) > sliders.beta
            done = sure & ~worded[live]
            if step % LOOK_EVERY == 0:
                looking = ((sure | ~theirs.asked.any(dim=1)) & worded[live]).nonzero()[:, 0]
                asking = [requests[at] for at in live[looking].tolist()]
                decoded = self._spell(latent[looking], asking, sliders.beam)
                met = [not request.misses(words) for request, words in zip(asking, decoded, strict=True)]
                done[looking] = torch.tensor(met, dtype=torch.bool, device=self._device)
            live = live[~done]
        return path, stops

    def _spell(self, latents: Tensor, requests: list[Request], beam: int) -> list[list[str]]:
        """Decode. Unknown-word slots take the keywords outside the vocabulary, then the input's."""
        if not requests:
            return []
        encode = self._vocabulary.encode
        foreign = [[word for word in r.keywords if encode([word]) == [UNK]] for r in requests]
        sources = [
            extra + [w for w in r.words if w not in extra] for extra, r in zip(foreign, requests, strict=True)
        ]
        counts = torch.tensor(
            [
                [
                    encode(source).count(UNK),
                    encode(source).count(NUM),
                    len(extra),
                    max(len(r.words), r.length or 0, 12) + 8,
                ]
                for source, extra, r in zip(sources, foreign, requests, strict=True)
            ],
            device=self._device,
        )
        stepper = DecoderStepper(self._network.decoder)
        found = beam_search(
            stepper, stepper.start(latents, counts[:, :2], counts[:, 2], counts[:, 3]), beam, BEAM_MARGIN
        )
        return [
            self._vocabulary.decode(best[0][0], source) for best, source in zip(found, sources, strict=True)
        ]

    @torch.no_grad()
    def _trace(self, path: Tensor, request: Request, result: list[str]) -> list[Step]:
        sentences = [*self._spell(path[:-1], [request] * (len(path) - 1), beam=1), result]
        return self._describe(path, sentences, request, len(path) - 1)
