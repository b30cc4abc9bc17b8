"""The costs of `best`, three of which need its verifier."""

import torch
from torch import Tensor

from restyle.core.layers import by_length, ended, pad
from restyle.methods.revision import costs
from restyle.methods.revision.costs import Cost, Pool
from restyle.methods.revision.faults import FAULT, clauses
from restyle.methods.revision.predictors import log_odds
from restyle.methods.revision.walk import naivety

# In log-odds of the old style, for one clause read alone.
NEUTRAL = 4.0  # a plain phrase such as "the staff" leans this far
MOST_RELAPSE = 6.0  # that one clause can count for, beyond that


def leftover(pool: Pool) -> Tensor:
    """The nats by which words belong to another style."""
    goals, editor = pool.goals, pool.backbone
    trained, ids = len(editor.attributes), editor.ids([candidate.words for candidate in pool])
    found = editor.network.verifier.leftovers(ids, goals.targets[:, :trained].long())
    return (found * goals.asked[:, :trained]).sum(dim=1)


def clause(pool: Pool) -> Tensor:
    """How far clauses still have a style that was to go. Read whole, "rude and helpful" is a complaint."""
    total = pool.goals.targets.new_zeros(len(pool.candidates))
    if not (parts := [(at, part) for at, candidate in enumerate(pool) for part in clauses(candidate.words)]):
        return total
    distinct = {part: at for at, part in enumerate(dict.fromkeys(part for _, part in parts))}
    owners, rows = [at for at, _ in parts], [distinct[part] for _, part in parts]
    goals, places = pool.goals[owners], torch.tensor(owners, device=total.device)
    for at, attribute in enumerate(goals.predictors.attributes[: len(pool.backbone.attributes)]):
        logits = attribute.read(list(distinct))[rows, :-1]  # less "mixed"
        against = -log_odds(logits, goals.targets[:, at].long())
        total.index_add_(0, places, (against - NEUTRAL).clamp(0, MOST_RELAPSE) * goals.asked[:, at])
    return total


def lean(pool: Pool) -> Tensor:
    """How far the confounding words still speak for another style, where `hold` lets them count."""
    goals, editor = pool.goals, pool.backbone
    logits = editor.network.verifier.orthogonal(editor.ids([candidate.words for candidate in pool]))
    return (
        naivety(goals.sliders)
        * goals.asked[:, 0]
        * (NEUTRAL - log_odds(logits, goals.targets[:, 0].long())).relu()
    )


def fluency(pool: Pool) -> list[float]:
    """Surprise under a language model of the target style."""
    editor, device = pool.backbone, pool.goals.targets.device
    language, split = editor.network.verifier.language, len(editor.attributes)
    labels = pool.goals.targets[:, :split].long().tolist()
    rows = [
        its + editor.vocabulary.encode(candidate.words) for candidate, its in zip(pool, labels, strict=True)
    ]

    def log_likelihood(batch: list[list[int]]) -> Tensor:
        return language(
            ended([row[split:] for row in batch], device), pad([row[:split] for row in batch], device)
        )

    scores = zip(pool, by_length(log_likelihood, rows, 64).tolist(), strict=True)
    return [-score - editor.token_allowance * len(candidate.words) for candidate, score in scores]


COSTS = {
    "change": Cost(costs.change, 3.0),
    "shortening": Cost(costs.shortening, 0.0),
    "likelihood": Cost(costs.likelihood, 0.4),
    "slips": Cost(costs.slips),
    "tacked_on": Cost(costs.tacked_on, FAULT),
    "ending": Cost(costs.ending, 2.0),
    "lacking": Cost(costs.lacking, FAULT),
    "lost": Cost(costs.lost, FAULT),
    "shortfall": Cost(costs.shortfall, 0.7),
    "doubt": Cost(costs.doubt),
    "leftover": Cost(leftover),
    "clause": Cost(clause, 0.0, again_above=2.0),
    "lean": Cost(lean, 0.0),
    "fluency": Cost(fluency, slow=True),
}
