"""Where a reviser looks along its path, and when it stops."""

import math
from dataclasses import dataclass

from torch import Tensor

from restyle.core.options import Sliders


@dataclass(frozen=True)
class Settings:
    """Levels are log-odds of the asked style."""

    stop: bool = True  # at the first point that passes β; False walks every round, and looks once
    verify: bool = True  # the text must pass β too, and not only the predictor on z
    lead: float = 0.0  # how far short of β that predictor may be (below 0: how far past it must be)
    look_every: int = 1  # rounds between looks, when a length or keywords are asked for
    floor: float = -math.inf  # the least that β asks for
    horizon: float = math.inf  # at which the path ends, so that more rounds cannot overshoot
    reach: float = math.inf  # the distance from its start at which it ends, likewise
    already: float = math.inf  # at which an input has the style, however high β is
    enough: float = math.inf  # at which a rewrite has it, likewise
    neutral: float = 1.0  # the chance of having no style at all, above which a sentence is left alone
    points: int = 1  # of the path so far, from which each look decodes
    passes: int = 1  # a sentence that falls short is revised again
    shortlist: int = 50  # candidates that slow costs read
    headroom: float = 0.0  # of the cost `doubt`
    sketch: int = 0  # the beam of a path's unvisited points and of `decode`; 0 is a usual one
    gradient: bool = True  # False walks in random directions instead
    rerank: bool = True  # False takes the backbone's likeliest sentence

    def required(self, sliders: Sliders) -> float:
        beta = min(max(sliders.beta, 1e-6), 1 - 1e-6)
        return max(self.floor, math.log(beta / (1 - beta)))

    def ends(self, odds: Tensor, distances: Tensor) -> Tensor:  # [batch]
        """Whether a path ends at this point. With no style asked for, the odds are infinite."""
        return (odds.isfinite() & (odds > self.horizon)) | (distances > self.reach)

    def looks(self, odds: list[float], sliders: Sliders, worded: bool) -> list[int]:
        """The steps at which to decode, from the predictor's log-odds at each. The last is the path's end."""
        end, every, least = (
            len(odds) - 1,
            self.look_every if worded else 1,
            self.required(sliders) - self.lead,
        )
        return [step for step in range(every, end, every) if self.stop and odds[step] > least] + [end]

    def spread(self, step: int) -> list[int]:
        """A look's points: evenly over the second half of the path, since the first changes little."""
        shares = (1 - at / (2 * max(1, self.points - 1)) for at in range(self.points))
        return sorted({max(1, round(step * share)) for share in shares})
