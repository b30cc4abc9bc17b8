"""Revision in continuous space: encode, walk, propose, rank, and stop at β. Recipes differ in parts alone."""

import dataclasses
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, Protocol, Self

import torch
from torch import Tensor

from restyle.core.errors import UserError
from restyle.core.layers import by_length
from restyle.core.model import Model
from restyle.core.options import MAX_LENGTH, Sliders
from restyle.core.rewrite import Outcome, Request, Step
from restyle.methods.revision.costs import Candidate, Cost, rank
from restyle.methods.revision.passes import Pass
from restyle.methods.revision.predictors import Predictors, Sentences, learn_attribute
from restyle.methods.revision.settings import Settings
from restyle.methods.revision.walk import Goals, Term, Update, descend, gradient_of, wander
from restyle.text.nouns import looks_english
from restyle.text.tokens import TOKEN, fold_but_names
from restyle.text.typed import plain_text


class Backbone(Protocol):
    """It owns its tokeniser: words cross the seam, not ids. With `reads_names`, names keep a capital."""

    def encode(self, sentences: Sentences) -> Tensor:  # [batch, latent]
        """Each sentence's point in the latent space."""

    def propose(self, requests: list[Request], latents: Tensor, sliders: Sliders) -> list[list[Candidate]]:
        """One or more wordings of each request, from its row of `latents`."""


@dataclass(eq=False, repr=False)
class Reviser(Model):
    backbone: Backbone
    predictors: Predictors
    terms: dict[str, Term]
    costs: dict[str, Cost]
    update: Update = descend
    settings: Settings = field(default_factory=Settings)
    confidence: Callable[[list[Candidate]], list[float]] | None = None

    controls_wording = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.terms, self.costs = dict(self.terms), dict(self.costs)  # so that no two models share them

    @property
    def attributes(self) -> dict[str, list[Any]]:
        return {attribute.name: attribute.labels for attribute in self.predictors.attributes}

    def replace(self, **parts: Any) -> Self:
        """A copy with other `terms`, `costs`, `update`, `settings`, `backbone` or `predictors`."""
        parts.setdefault("card", replace(self.card, origin=""))
        return replace(self, **parts)

    def tuned(self, **changes: Any) -> Self:
        """A copy with other default sliders, settings, or weights of costs and terms, each by its name.

        A term's name is followed by "_term", as in `tuned(keywords_term=0.1)`.
        """
        terms = {
            name: replace(term, weight=changes.get(f"{name}_term", term.weight))
            for name, term in self.terms.items()
        }
        costs = {
            name: replace(cost, weight=changes.get(name, cost.weight)) for name, cost in self.costs.items()
        }
        settings, knobs = (
            {k: v for k, v in changes.items() if k in knobs_of(part)}
            for part in (self.settings, self.backbone)
        )
        search = {name: value for name, value in changes.items() if name in self.tunable}
        model = super().tuned(**{name: value for name, value in changes.items() if name not in search})
        return model.replace(
            card=replace(model.card, search=self.card.search | search),
            terms=terms,
            costs=costs,
            settings=replace(self.settings, **settings),
            backbone=replace(self.backbone, **knobs) if knobs else self.backbone,  # type: ignore[type-var]
        )

    @property
    def tunable(self) -> list[str]:
        return tunable(self.terms, self.costs, self.settings, self.backbone)

    def sliders(self, **options: Any) -> Sliders:
        sliders = super().sliders(**options)
        if sliders.content == "nouns" and not looks_english(self.card.vocabulary):
            raise UserError('content="nouns" needs English, and this corpus is not. Use "all".')
        return sliders

    def encode(self, texts: str | Iterable[str]) -> Tensor:  # [batch, latent]
        """The mean of each text's posterior."""
        lines = [texts] if isinstance(texts, str) else texts
        sentences = [self._fold(TOKEN.findall(text)[:MAX_LENGTH]) for text in lines]
        return by_length(self.backbone.encode, sentences or [["."]])[: len(sentences)]

    @torch.no_grad()
    def decode(self, latents: Any) -> list[str]:
        """A sentence for each latent, from the latent alone."""
        like, sliders = self.encode([]), Sliders(beam=self.settings.sketch or 3)
        points = torch.atleast_2d(torch.as_tensor(latents, dtype=torch.float, device=like.device))
        if points.shape[1:] != like.shape[1:] or not points.isfinite().all():
            raise UserError(
                f"Latents must be finite and of shape [n, {like.shape[1]}], not {list(points.shape)}."
            )
        parts = [part for part in points.split(256) if len(part)]
        found = [self.backbone.propose([Request([], {})] * len(part), part, sliders) for part in parts]
        return [plain_text(pool[0].words) for pools in found for pool in pools]

    def add_attribute(self, name: str, labeller: Callable[[str], Any], texts: Iterable[str]) -> None:
        """Learn a predictor of `labeller` on the frozen backbone; `name` is then usable in `to`.

        `labeller` maps one text to a label, or to a float for a scalar. It also checks each
        candidate rewrite, which it sees in lower case. The attribute is not stored with the model.
        """
        if name in self.card.attributes or name in ("length", "keywords"):
            raise UserError(f'This model already has "{name}". Choose another name.')
        texts = list(texts)
        attribute = learn_attribute(name, [labeller(text) for text in texts], self.encode(texts), labeller)
        others = [known for known in self.predictors.attributes if known.name != name]
        self.predictors = replace(self.predictors, attributes=[*others, attribute])

    @torch.no_grad()
    def _rewrite_batch(self, requests: list[Request], sliders: Sliders) -> list[Outcome]:
        settings, goals = self.settings, Goals.of(requests, self.predictors, sliders)
        required, names = settings.required(sliders), list(self.attributes)
        best = [
            Candidate(r.words, 0.0, r, cost=math.inf, odds={name: odds[names.index(name)] for name in r.to})
            for r, odds in zip(requests, goals.source_odds.tolist(), strict=True)
        ]
        worded = [bool(r.lacking(r.words)) or r.length not in (None, len(r.words)) for r in requests]
        unmet = [source.unmet(min(required, settings.already)) for source in best]
        neutral = self.predictors.neutral([request.words for request in requests])
        idle = [
            chance > settings.neutral and list(r.to) == names[:1] and not busy
            for r, chance, busy in zip(requests, neutral, worded, strict=True)
        ]
        todo = [at for at in range(len(requests)) if (unmet[at] or worded[at]) and not idle[at]]
        passes: list[list[Pass]] = [[] for _ in requests]
        for _ in range(settings.passes):
            drafts = [replace(requests[at], words=best[at].words) for at in todo]
            made = dict(zip(todo, self._revise(drafts, goals[todo]), strict=True)) if todo else {}
            better = [at for at in todo if made[at].chosen.cost < best[at].cost - 1e-3]
            for at in better:
                best[at] = made[at].chosen
                unmet[at] = best[at].unmet(min(required, settings.enough))
                passes[at].append(made[at])
            todo = [at for at in better if unmet[at] or best[at].again]
        confidences = self._confidences(best, passes, goals)
        return [
            Outcome(
                best[at].words,
                unmet[at],
                partial(self._trace, goals[[at]], made),
                made[-1].runners_up(min(required, settings.enough)) if made else [],
                confidences[at],
                idle[at],
            )
            for at, made in enumerate(passes)
        ]

    def _revise(self, drafts: list[Request], goals: Goals) -> list[Pass]:
        """Walk, then decode at each look in turn, for the sentences that have not stopped."""
        settings, sliders = self.settings, goals.sliders
        paths, odds = self.walk(drafts, goals)
        passes = list(map(Pass, drafts, paths))
        looks = [
            iter(settings.looks(its, sliders, bool(draft.keywords or draft.length)))
            for its, draft in zip(odds, drafts, strict=True)
        ]
        required = settings.required(sliders) if settings.verify else -math.inf
        live = list(range(len(drafts)))
        while due := {at: step for at in live if (step := next(looks[at], 0))}:
            points = [settings.spread(step) for step in due.values()]
            pools = self._look([passes[at] for at in due], points, goals[list(due)], sliders)
            live = [
                at
                for at, pool in zip(due, pools, strict=True)
                if not passes[at].stops_at(due[at], pool, required)
            ]
        return passes

    def walk(self, drafts: list[Request], goals: Goals) -> tuple[Tensor, list[list[float]]]:
        """The paths [batch, steps + 1, latent], and the weakest asked style's log-odds to each one's end."""
        goals = replace(goals, start=self.backbone.encode([draft.words for draft in drafts]))

        def loss(latent: Tensor) -> Tensor:
            terms = [term.weight * term.loss(latent, goals) for term in self.terms.values()]
            return torch.stack(terms).sum(dim=0)

        def weakest(latent: Tensor) -> Tensor:
            return goals.latent_odds(latent).masked_fill(~goals.asked, torch.inf).amin(dim=1)

        update = self.update if self.settings.gradient else wander
        path, odds = [goals.start], [weakest(goals.start)]
        going = torch.ones_like(goals.asked[:, 0])
        ends = 0 * going
        for latent in islice(update(goals.start, partial(gradient_of, loss), goals), goals.sliders.rounds):
            path.append(latent)
            odds.append(weakest(latent))
            ends += going
            going &= ~self.settings.ends(odds[-1], (latent - goals.start).norm(dim=1))
            if not going.any():
                break
        rows = zip(torch.stack(odds, dim=1).tolist(), ends.tolist(), strict=True)
        return torch.stack(path, dim=1), [row[: end + 1] for row, end in rows]

    def _look(
        self, passes: list[Pass], points: list[list[int]], goals: Goals, sliders: Sliders
    ) -> list[list[Candidate]]:
        """For each pass, the ranked candidates from some steps of its path."""
        places = [(at, step) for at, steps in enumerate(points) for step in steps]
        latents = torch.stack([passes[at].path[step] for at, step in places])
        beams = self.backbone.propose([passes[at].draft for at, _ in places], latents, sliders)
        found: list[list[Candidate]] = [[] for _ in passes]
        for (at, step), beam in zip(places, beams, strict=True):
            found[at] += [Candidate(c.words, c.likelihood, goals.requests[at], step) for c in beam]
        return rank(found, goals, self.costs, self.settings, self.backbone)

    def _confidences(self, best: list[Candidate], passes: list[list[Pass]], goals: Goals) -> list[float]:
        """For an input that was left as it is, the chance that it has the style."""
        chances = dict(enumerate(goals.weakest(goals.source_odds).sigmoid().tolist()))
        if self.confidence and (moved := [at for at, made in enumerate(passes) if made]):
            chances |= zip(moved, self.confidence([best[at] for at in moved]), strict=True)
        return list(chances.values())

    @torch.no_grad()
    def _trace(self, goals: Goals, passes: list[Pass]) -> list[Step]:
        """The best sentence at every step. A second pass goes on from the first one's choice."""
        (request,), chosen = goals.requests, 0
        points, sentences = [self.backbone.encode([request.words])], [request.words]
        sliders = replace(goals.sliders, beam=self.settings.sketch or goals.sliders.beam)
        for made in passes:
            last = made.end if made is passes[-1] else made.chosen.step
            texts = {text.step: text.words for text in [*(pool[0] for pool in made.seen), made.chosen]}
            if unseen := [step for step in range(1, last + 1) if step not in texts]:
                each = [made] * len(unseen), [[step] for step in unseen], goals[[0] * len(unseen)]
                texts |= {pool[0].step: pool[0].words for pool in self._look(*each, sliders)}
            chosen = len(sentences) + made.chosen.step - 1
            points.append(made.path[1 : last + 1])
            sentences += [texts[step] for step in range(1, last + 1)]
        path, goals = torch.cat(points), goals[[0] * len(sentences)]
        on_latent = goals.weakest(goals.latent_odds(path)).sigmoid().tolist()
        on_text = goals.weakest(goals.text_odds(sentences)).sigmoid().tolist()
        wanted, keywords = request.length, len(request.keywords)
        return [
            {
                "step": at,
                "words": words,
                "p_target": on_latent[at],
                "p_text": on_text[at],
                "chosen": at == chosen,
                "latent": path[at].cpu().numpy(),
                "p_length": wanted and min(len(words), wanted) / max(len(words), wanted),
                "p_keywords": 1 - len(request.lacking(words)) / keywords if keywords else None,
            }
            for at, words in enumerate(sentences)
        ]

    @torch.no_grad()
    def _other_style(self, attribute: str, sentences: list[list[str]]) -> Any:
        (known,) = [known for known in self.predictors.attributes if known.name == attribute]
        return known.labels[int(known.read(sentences)[:, :2].sum(dim=0).argmin())]

    def _fold(self, typed: list[str]) -> list[str]:
        return fold_but_names(typed) if getattr(self.backbone, "reads_names", False) else super()._fold(typed)

    @torch.no_grad()
    def _affinity(self, keyword: str, words: list[str]) -> float:
        predictors = self.predictors
        return -float(
            predictors.content_loss(self.backbone.encode([words]), predictors.ids([keyword.split()]))
        )


def tunable(terms: Iterable[str], costs: Iterable[str], settings: Any, backbone: Any) -> list[str]:
    return [*(f"{name}_term" for name in terms), *costs, *knobs_of(settings), *knobs_of(backbone)]


def knobs_of(part: Any) -> list[str]:
    """The fields of a dataclass that have a default."""
    fields = dataclasses.fields(part) if dataclasses.is_dataclass(part) else ()
    return [one.name for one in fields if one.default is not dataclasses.MISSING]
