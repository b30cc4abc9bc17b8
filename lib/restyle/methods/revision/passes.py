"""One revision of one sentence: its path, what was seen along it, and the stop rule."""

import math
from dataclasses import dataclass, field

from torch import Tensor

from restyle.core.rewrite import Request
from restyle.methods.revision.costs import Candidate


@dataclass
class Pass:
    draft: Request
    path: Tensor  # [steps + 1, latent]
    end: int = 0  # the step of the last look
    seen: list[list[Candidate]] = field(default_factory=list)  # at each look, ranked
    chosen: Candidate = field(default_factory=lambda: Candidate([], cost=math.inf))

    def stops_at(self, step: int, ranked: list[Candidate], required: float) -> bool:
        """A walk ends at the first look whose text passes. Until one does, the cheapest so far is chosen."""
        self.end = step
        self.seen.append(ranked)
        passed = not ranked[0].faults(required)
        if passed or ranked[0].cost <= self.chosen.cost:
            self.chosen = ranked[0]
        return passed

    def runners_up(self, required: float) -> list[list[str]]:
        """The other wordings that were seen, and meet every target that the chosen one does."""
        seen = sorted((text for pool in self.seen for text in pool), key=lambda text: text.cost)
        fit = [text for text in seen if text.faults(required) <= self.chosen.faults(required)]
        return [
            [*words]
            for words in dict.fromkeys((*text.words,) for text in fit)
            if [*words] != self.chosen.words
        ]
