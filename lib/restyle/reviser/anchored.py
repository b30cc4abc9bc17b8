"""The `best` reviser: walk the latent, let the editor rewrite the input from points on the path,
and keep the sentence that the verifier likes best."""

import random
import unicodedata
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any, ClassVar, Self

import torch
from torch import Tensor, nn

from restyle.data.vocabulary import NUM, PAD, UNK
from restyle.model import Outcome, Request, Step
from restyle.nets.editor_search import EditorStepper
from restyle.nets.layers import pad
from restyle.nets.search import beam_search
from restyle.options import Search, Sliders
from restyle.reviser.anchored_network import AnchoredNetwork
from restyle.reviser.base import Reviser
from restyle.reviser.faults import FAULT
from restyle.reviser.latent import Sizes
from restyle.reviser.ranker import Candidate, Ranker
from restyle.reviser.revision import Goals, revision_step

if TYPE_CHECKING:
    from restyle.data.examples import TrainingSet

CONTENT_PULL = 0.1  # of λc · L_BOW in the gradient
HELD_WORD = 4.0  # nats, times `hold`, to drop or write a confounding word
NAME = 6.0  # nats to drop an unknown word or a number, which is most often a name or a fact
SYMBOL = 8.0  # and to drop an emoji, a currency sign or a tag
# Where a new model's search departs from `Search`, whose defaults are those of the first stored models.
FIRST_SEARCH = {"headroom": 6.0, "leftover": 0.5, "unease": 0.5, "shortening": 3.5, "clause": 2.5}


@dataclass
class Pass:
    """One revision of a sentence: the draft, its path, and the sentence chosen on it."""

    draft: list[str]
    path: Tensor  # [rounds + 1, latent]
    chosen: Candidate


class AnchoredReviser(Reviser):
    _architecture = "reviser-anchored-1"
    _first_defaults: ClassVar = {
        "lambda_c": 0.9,
        "beta": 0.95,
        "step_size": 0.35,
        "rounds": 6,
        "beam": 5,
        "content": "all",
    }

    @classmethod
    def _trained(cls, network: Any, data: "TrainingSet") -> Self:
        model = super()._trained(network, data)
        model._notes["search"] = dict(FIRST_SEARCH)
        if network.verifier.confounding.any():
            model._defaults["hold"] = 1.0
        return model

    @classmethod
    def _blank_network(cls, sizes: dict[str, int], classes: list[int]) -> nn.Module:
        return AnchoredNetwork(Sizes(**sizes), classes)

    @property
    def _search(self) -> Search:
        return Search(**self._notes.get("search", {}))

    def _text_logits(self, attribute: int, ids: Tensor) -> Tensor:
        return self._network.verifier(ids, attribute)

    def _generate(self, latents: Tensor) -> list[list[str]]:
        nothing = [Request([], {})] * len(latents)
        found = self._decode(nothing, [[]] * len(latents), latents[:, None], [0], Sliders(beam=3))
        return [candidates[0].words for candidates in found]

    def _rewrite_batch(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        search, goals = self._search, self._goals(requests, sliders.content)
        unmet = self._unmet(goals, goals.source_odds, min(sliders.required_odds, search.already))
        best = [
            Candidate(r.words, 0, 0.0, torch.inf, tuple(names))
            for r, names in zip(requests, unmet, strict=True)
        ]
        passes: list[list[Pass]] = [[] for _ in requests]
        todo = [
            at
            for at, r in enumerate(requests)
            if unmet[at] or r.lacking(r.words) or r.length not in (None, len(r.words))
        ]
        for _ in range(search.passes):
            if not todo:
                break
            asking, drafts = [requests[at] for at in todo], [best[at].words for at in todo]
            paths, found = self._propose(asking, drafts, goals[todo], sliders)
            ranked = Ranker(self, search, sliders).rank(asking, found, goals[todo])
            improved = []
            for at, draft, path, candidates in zip(todo, drafts, paths, ranked, strict=True):
                if candidates and candidates[0].cost < best[at].cost - 1e-3:
                    best[at] = candidates[0]
                    passes[at].append(Pass(draft, path, best[at]))
                    improved.append(at)
            todo = [at for at in improved if best[at].unmet or best[at].half_flipped]
        return [
            Outcome(chosen.words, list(chosen.unmet), partial(self._trace, request, made, sliders))
            for request, chosen, made in zip(requests, best, passes, strict=True)
        ]

    def _propose(
        self, requests: list[Request], drafts: list[list[str]], goals: Goals, sliders: Sliders
    ) -> tuple[Tensor, list[list[Candidate]]]:
        """Each draft's path, and the candidates decoded along it."""
        steps, paths = self._search.steps(sliders.rounds), self._walk(drafts, goals, sliders)
        return paths, self._decode(requests, drafts, paths[:, steps], steps, sliders)

    def _walk(
        self, drafts: list[list[str]], goals: Goals, sliders: Sliders
    ) -> Tensor:  # [batch, rounds + 1, latent]
        path = [self._space.encode(self._ids(drafts))]
        if not self._search.gradient:
            return self._wander(path[0], drafts, sliders)
        weights = torch.cat(
            [(goals.content != PAD) * CONTENT_PULL * sliders.lambda_c, (goals.keywords != PAD) * 0.3], 1
        )
        words = torch.cat([goals.content, goals.keywords], dim=1)
        confounder = self._network.confounder(path[0]).log_softmax(dim=1)
        sized = bool((goals.lengths > 0).any())

        def loss(latent: Tensor) -> Tensor:
            odds = goals.latent_odds(self._steered, latent)
            # An asked style is climbed for as long as the path lasts; any other is only defended.
            total = torch.where(goals.asked, -odds, nn.functional.softplus(-odds)).sum(dim=1)
            total = total + self._space.content_loss(latent, words, weights)
            if sized:
                total = total + self._space.length_loss(latent, goals.lengths) * (goals.lengths > 0)
            if sliders.hold:
                drift = self._network.confounder(latent).log_softmax(dim=1) - confounder
                total = total + sliders.hold * drift.square().sum(dim=1)
            return total

        for _ in range(sliders.rounds):
            path.append(revision_step(path[-1], loss, sliders.step_size, unit=True))
        return torch.stack(path, dim=1)

    def _wander(self, start: Tensor, drafts: list[list[str]], sliders: Sliders) -> Tensor:
        """The ablation's path: each point as far from the start as revision's, in a random direction."""
        seeds = [random.Random(f"{sliders.seed} {words}").getrandbits(32) for words in drafts]
        shape = (sliders.rounds + 1, start.shape[1])
        noise = torch.stack(
            [torch.randn(shape, generator=torch.Generator().manual_seed(seed)) for seed in seeds]
        )
        offsets = nn.functional.normalize(noise, dim=2) * torch.arange(shape[0])[:, None] * sliders.step_size
        return start[:, None] + offsets.to(start.device)

    def _decode(
        self,
        requests: list[Request],
        drafts: list[list[str]],
        points: Tensor,
        steps: list[int],
        sliders: Sliders,
    ) -> list[list[Candidate]]:
        """A beam of rewrites of each draft from each of its `points` [batch, step, latent]."""
        network, search, device = self._network, self._search, self._device
        drafts = drafts if search.anchor else [[] for _ in drafts]
        ids = self._ids(drafts)
        states = network.editor.from_draft(self._space.read(ids))
        due = [request.lacking(draft) for request, draft in zip(requests, drafts, strict=True)]
        # A phrase fills one place in the search, and is known to the editor by its last word.
        keywords = [
            [self._vocabulary.encode(phrase.split())[-1] for phrase in phrases] + [PAD] for phrases in due
        ]
        lengths = [
            max(len(phrases), request.length - sum(phrase.count(" ") for phrase in phrases))
            if request.length
            else -1
            for request, phrases in zip(requests, due, strict=True)
        ]
        held = HELD_WORD * sliders.hold * network.verifier.confounding
        drop_costs = held[ids] + self._drop_costs(requests, drafts, ids, sliders.lambda_c)

        def spread(tensor: Tensor) -> Tensor:
            return tensor.repeat_interleave(len(steps), dim=0)

        stepper = EditorStepper(
            network.editor,
            self._space.embedding,
            network.draft(spread(ids), spread(states), points.flatten(0, 1)),
            spread(pad(keywords, device)),
            spread(torch.tensor(lengths, device=device)),
            spread(drop_costs),
            held[: network.sizes.outputs],
        )
        beams = iter(beam_search(stepper, stepper.start(), sliders.beam, search.margin))
        return [
            [
                Candidate(stepper.spell(choices, self._vocabulary.words, draft, phrases), step, score)
                for step in steps
                for choices, score in next(beams)
            ]
            for draft, phrases in zip(drafts, due, strict=True)
        ]

    def _drop_costs(
        self, requests: list[Request], drafts: list[list[str]], ids: Tensor, lambda_c: float
    ) -> Tensor:
        """What the search pays for leaving out each word of a draft. An old style's words pay it back."""
        verifier, names = self._network.verifier, list(self._trained_attributes)

        def cost(word: str, known: int, keywords: str) -> float:
            if f" {word} " in keywords:
                return FAULT
            if unicodedata.category(word[0]) in ("Sc", "Sm", "So"):
                return SYMBOL
            return 0.5 * lambda_c + NAME * (known in (UNK, NUM))

        costs = [
            [*map(cost, draft, row, repeat(f" {' '.join(request.keywords)} ")), 0.0]
            for request, draft, row in zip(requests, drafts, ids.tolist(), strict=True)
        ]
        total = pad(costs, self._device, 0.0)
        for name, first in zip(names, verifier.first_labels, strict=True):
            labels = [self.attributes[name].index(r.to[name]) if name in r.to else -1 for r in requests]
            rows = ids.new_tensor(labels)[:, None]
            total -= self._search.unease * verifier.foreignness[first + rows, ids] * (rows >= 0)
        return total

    @torch.no_grad()
    def _trace(self, request: Request, passes: list[Pass], sliders: Sliders) -> list[Step]:
        """The best sentence at every step. A second pass goes on from the first one's choice."""
        goals = self._goals([request], sliders.content)
        points, sentences, chosen = [self._space.encode(self._ids([request.words]))], [request.words], 0
        for made in passes:
            last = len(made.path) - 1 if made is passes[-1] else made.chosen.step
            steps = list(range(1, last + 1))
            (found,) = self._decode([request], [made.draft], made.path[None, steps], steps, sliders)
            pools = [[candidate for candidate in found if candidate.step == step] for step in steps]
            ranked = Ranker(self, self._search, sliders).rank([request] * last, pools, goals[[0] * last])
            chosen = len(sentences) + made.chosen.step - 1
            points.append(made.path[steps])
            sentences += [pool[0].words for pool in ranked]
            sentences[chosen] = made.chosen.words
        return self._describe(torch.cat(points), sentences, request, chosen)
