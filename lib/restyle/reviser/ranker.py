"""The last step of `best`: a cost for each candidate, from its style, its wording and its fluency."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from restyle.model import Request
from restyle.nets.layers import by_length, ended, pad
from restyle.options import Search, Sliders
from restyle.reviser.faults import FAULT, changes, clauses, faults
from restyle.reviser.latent import log_odds
from restyle.reviser.revision import Goals

if TYPE_CHECKING:
    from restyle.reviser.base import Reviser

# In log-odds of the old style, for one clause read alone.
NEUTRAL = 4.0  # a plain phrase such as "the staff" leans this far
MOST_RELAPSE = 6.0  # that one clause can count for, beyond that
HALF_FLIPPED = 2.0  # the relapse at which a sentence is revised again


@dataclass
class Candidate:
    words: list[str]
    step: int  # the point of the path that decoded to it
    likelihood: float
    cost: float = 0.0
    unmet: tuple[str, ...] = ()
    half_flipped: bool = False


Pool = list[Candidate]


@dataclass
class Ranker:
    model: "Reviser"
    search: Search
    sliders: Sliders

    def rank(self, requests: list[Request], found: list[Pool], goals: Goals) -> list[Pool]:
        """Each sentence's best distinct candidates, cheapest first."""
        pools = list(map(_distinct if self.search.rerank else _likeliest_at_end, found))
        for request, pool in zip(requests, pools, strict=True):
            for candidate in pool:
                candidate.cost = self._wording_cost(request, candidate)
        self._charge_for_style(*_flat(pools, goals))
        # Keywords and lengths strain the language most, so there the language model reads every candidate.
        pools = [
            pool if request.keywords or request.length else _by_cost(pool)[: self.search.shortlist]
            for request, pool in zip(requests, pools, strict=True)
        ]
        self._charge_for_fluency(*_flat(pools, goals))
        return list(map(_by_cost, pools))

    def _wording_cost(self, request: Request, candidate: Candidate) -> float:
        search, source, words = self.search, request.words, candidate.words
        return (
            search.change * self.sliders.lambda_c * changes(source, words)
            + search.shortening * max(0, (request.length or len(source)) - len(words))
            - search.likelihood * candidate.likelihood
            + faults(source, words, not request.length and not request.keywords)
            + FAULT * len(request.lacking(words))
        )

    def _charge_for_style(self, candidates: Pool, goals: Goals) -> None:
        model, search, required = self.model, self.search, self.sliders.required_odds
        sentences, trained = [candidate.words for candidate in candidates], len(model._trained_attributes)
        odds = model._text_odds(sentences, goals)
        short = torch.where(goals.asked, required, goals.source_odds.clamp(max=1.0)) - odds
        costs = (search.shortfall * short.relu() + (short + search.headroom).relu() * goals.asked).sum(dim=1)
        labels, asked = goals.targets[:, :trained].long(), goals.asked[:, :trained]
        leftovers = (model._network.verifier.leftovers(model._ids(sentences), labels) * asked).sum(dim=1)
        relapses = self._relapses(sentences, goals)
        costs += search.leftover * leftovers + search.clause * relapses
        verdicts = zip(costs.tolist(), model._unmet(goals, odds, required), relapses.tolist(), strict=True)
        for candidate, (cost, unmet, relapse) in zip(candidates, verdicts, strict=True):
            candidate.cost += cost
            candidate.unmet, candidate.half_flipped = tuple(unmet), relapse > HALF_FLIPPED

    def _relapses(self, sentences: list[list[str]], goals: Goals) -> Tensor:  # [batch]
        """How far each sentence's clauses still have a style that was to go.

        Read whole, "rude and helpful" is a clear complaint: one strong word decides.
        """
        total = goals.source_odds.new_zeros(len(sentences))
        parts = [(at, clause) for at, words in enumerate(sentences) for clause in clauses(words)]
        if not (parts and self.search.clause):
            return total
        distinct = {clause: at for at, clause in enumerate(dict.fromkeys(clause for _, clause in parts))}
        owners = torch.tensor([at for at, _ in parts], device=total.device)
        rows, theirs = [distinct[clause] for _, clause in parts], goals[owners]
        for at, attribute in enumerate(self.model._steered[: len(self.model._trained_attributes)]):
            logits = attribute.read(list(map(list, distinct)))[rows, :-1]  # less "mixed"
            against = -log_odds(logits, theirs.targets[:, at].long())
            total.index_add_(0, owners, (against - NEUTRAL).clamp(0, MOST_RELAPSE) * theirs.asked[:, at])
        return total

    def _charge_for_fluency(self, candidates: Pool, goals: Goals) -> None:
        """Add each candidate's surprise under a language model of the target style."""
        language, search, device = self.model._network.verifier.language, self.search, self.model._device
        split, encode = len(language.classes), self.model._vocabulary.encode
        labels = goals.targets[:, :split].long().tolist()
        rows = [its + encode(candidate.words) for candidate, its in zip(candidates, labels, strict=True)]

        def log_likelihood(batch: list[list[int]]) -> Tensor:
            return language(
                ended([row[split:] for row in batch], device), pad([row[:split] for row in batch], device)
            )

        for candidate, score in zip(candidates, by_length(log_likelihood, rows, 64).tolist(), strict=True):
            candidate.cost -= search.fluency * (score + search.token_allowance * len(candidate.words))


def _flat(pools: list[Pool], goals: Goals) -> tuple[Pool, Goals]:
    owners = [at for at, pool in enumerate(pools) for _ in pool]
    return [candidate for pool in pools for candidate in pool], goals[owners]


def _by_cost(pool: Pool) -> Pool:
    return sorted(pool, key=lambda candidate: candidate.cost)


def _distinct(pool: Pool) -> Pool:
    """Each wording once, at the step where it is likeliest."""
    ordered = sorted(pool, key=lambda candidate: candidate.likelihood)
    return list({tuple(candidate.words): candidate for candidate in ordered}.values())


def _likeliest_at_end(pool: Pool) -> Pool:
    return [max(pool, key=lambda candidate: (candidate.step, candidate.likelihood))]
