"""How candidates are ranked: by a weighted sum of named costs, the cheapest first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from restyle.core.rewrite import Request
from restyle.methods.revision import faults
from restyle.methods.revision.settings import Settings
from restyle.methods.revision.walk import Goals
from restyle.text.wording import only_adds_at_ends


@dataclass
class Candidate:
    """A wording that a backbone proposes. The reviser fills in the rest."""

    words: list[str]
    likelihood: float = 0.0  # its log-probability under the backbone
    request: Request = field(default_factory=lambda: Request([], {}))
    step: int = 0  # the point of the path that decoded to it
    cost: float = 0.0
    odds: dict[str, float] = field(default_factory=dict)  # of each asked style, read from the text
    again: bool = False  # a cost asks for another pass

    def unmet(self, required: float) -> list[str]:
        return [name for name, odds in self.odds.items() if odds < required]

    def faults(self, required: float) -> set[str]:
        """The styles, length, keywords and kept tokens that it lacks."""
        return {*self.unmet(required), *self.request.misses(self.words), *self.request.lost(self.words)}


@dataclass
class Pool:
    """Candidates for many sentences, so that a cost can read them in one batch."""

    candidates: list[Candidate]
    goals: Goals  # a row for each candidate
    settings: Settings
    backbone: Any

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.candidates)

    @cached_property
    def odds(self) -> Tensor:  # [candidates, attribute]
        return self.goals.text_odds([candidate.words for candidate in self])

    @property
    def short(self) -> Tensor:  # [candidates, attribute]
        """The log-odds under β for an asked style, and under the source's own for any other."""
        goals = self.goals
        required = self.settings.required(goals.sliders)
        return torch.where(goals.asked, required, goals.source_odds.clamp(max=1.0)) - self.odds


@dataclass(frozen=True)
class Cost:
    measure: Callable[[Pool], Sequence[float] | Tensor]  # a number for each candidate
    weight: float = 1.0
    slow: bool = False  # so it reads the shortlist alone
    again_above: float = float("inf")  # the measure at which a sentence is revised once more


def rank(
    found: list[list[Candidate]], goals: Goals, costs: Mapping[str, Cost], settings: Settings, backbone: Any
) -> list[list[Candidate]]:
    """Each sentence's best distinct candidates, cheapest first."""
    pools = list(map(_distinct if settings.rerank else _likeliest_at_end, found))
    for slow in (False, True):
        owners = [at for at, pool in enumerate(pools) for _ in pool]
        flat = Pool([candidate for pool in pools for candidate in pool], goals[owners], settings, backbone)
        for cost in costs.values():
            if cost.weight and cost.slow == slow:
                values = cost.measure(flat)
                for candidate, value in zip(
                    flat, values.tolist() if isinstance(values, Tensor) else values, strict=True
                ):
                    candidate.cost += cost.weight * value
                    candidate.again |= value > cost.again_above
        pools = [sorted(pool, key=lambda candidate: candidate.cost) for pool in pools]
        if not slow:
            names = [attribute.name for attribute in goals.predictors.attributes]
            for candidate, row in zip(flat, flat.odds.tolist(), strict=True):
                candidate.odds = {name: row[names.index(name)] for name in candidate.request.to}
            # Keywords and lengths strain the language most, so there every candidate stays.
            pools = [
                pool if request.keywords or request.length else pool[: settings.shortlist]
                for request, pool in zip(goals.requests, pools, strict=True)
            ]
    return pools


def _distinct(pool: list[Candidate]) -> list[Candidate]:
    """Each wording once, at the step where it is likeliest."""
    ordered = sorted(pool, key=lambda candidate: candidate.likelihood)
    return list({tuple(candidate.words): candidate for candidate in ordered}.values())


def _likeliest_at_end(pool: list[Candidate]) -> list[Candidate]:
    return [max(pool, key=lambda candidate: (candidate.step, candidate.likelihood))]


def likelihood(pool: Pool) -> list[float]:
    return [-candidate.likelihood for candidate in pool]


def change(pool: Pool) -> list[float]:
    return [pool.goals.sliders.lambda_c * faults.changes(c.request.words, c.words) for c in pool]


def shortening(pool: Pool) -> list[float]:
    return [max(0, (c.request.length or len(c.request.words)) - len(c.words)) for c in pool]


def off_length(pool: Pool) -> list[float]:
    return [abs(len(c.words) - (c.request.length or len(c.words))) for c in pool]


def lacking(pool: Pool) -> list[float]:
    """Keywords that are absent."""
    return [len(c.request.lacking(c.words)) for c in pool]


def lost(pool: Pool) -> list[float]:
    """Links, and spans to keep, that did not survive."""
    return [len(c.request.lost(c.words)) for c in pool]


def names(pool: Pool) -> list[float]:
    """Words with a capital that were dropped, where a backbone reads names."""
    return [sum(word.istitle() and word not in c.words for word in c.request.words) for c in pool]


def slips(pool: Pool) -> list[float]:
    """Broken or repeated words, beyond the input's own."""
    return [max(0.0, faults.slips(c.words) - faults.slips(c.request.words)) for c in pool]


def tacked_on(pool: Pool) -> list[float]:
    return [
        not (c.request.length or c.request.keywords) and only_adds_at_ends(c.request.words, c.words)
        for c in pool
    ]


def ending(pool: Pool) -> list[float]:
    """Another closing mark than the input's."""
    ends = [(c.words[-1], c.request.words[-1]) for c in pool]
    return [new != old and not (new.isalnum() and old.isalnum()) for new, old in ends]


def shortfall(pool: Pool) -> Tensor:
    return pool.short.relu().sum(dim=1)


def doubt(pool: Pool) -> Tensor:
    """A verifier overrates what was picked to please it, so log-odds still count for a way past β."""
    return ((pool.short + pool.settings.headroom).relu() * pool.goals.asked).sum(dim=1)
