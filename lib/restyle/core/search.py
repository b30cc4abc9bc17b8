"""The one beam search. Finished and hopeless hypotheses leave the batch at once."""

from typing import Protocol

import torch
from torch import Tensor

from restyle.text.vocabulary import EOS, PAD

State = dict[str, Tensor]  # every tensor has a row for each live hypothesis
Hypothesis = tuple[list[int], float]  # the choices before the end token, and their log-probability
NEVER = float("-inf")


class Stepper(Protocol):
    def expand(self, state: State, time: int, width: int, room: Tensor) -> tuple[Tensor, Tensor]:
        """Update `state`; give the log-probabilities and ids of the best next choices.

        `room` is how many nats each hypothesis can lose and still be in its beam.
        """

    def advance(self, state: State, choices: Tensor) -> None:
        """Record in `state` the choice that each hypothesis made."""


@torch.inference_mode()
def beam_search(
    stepper: Stepper, state: State, beam: int, margin: float = float("inf")
) -> list[list[Hypothesis]]:
    """The best hypotheses for each row of `state`, best first. The stepper must force an end.

    A hypothesis that falls `margin` nats behind the best of its beam is dropped.
    """
    first = next(iter(state.values()))
    groups, device = len(first), first.device
    starts = torch.arange(groups, device=device) * beam
    scores = torch.full((groups * beam,), NEVER, device=device).index_fill(0, starts, 0.0)
    history = torch.zeros(groups * beam, 0, dtype=torch.long, device=device)
    live = starts
    while len(live):
        ranked = scores.view(groups, beam)
        room = (ranked - ranked[:, -1:].maximum(ranked[:, :1] - margin)).flatten()[live]
        log_probs, choices = stepper.expand(state, history.shape[1], beam, room)
        width = choices.shape[1]
        table = scores.new_full((len(scores), width), NEVER)
        table[:, 0] = scores  # a finished hypothesis keeps its place, and chooses padding
        table[live] = scores[live, None] + log_probs
        options = torch.full_like(table, PAD, dtype=torch.long).index_copy_(0, live, choices)
        best, picks = table.view(groups, -1).topk(beam)
        scores = best.masked_fill(best < best[:, :1] - margin, NEVER).flatten()
        parents = (picks // width + starts[:, None]).flatten()
        chosen = options.view(groups, -1).gather(1, picks).flatten()
        history = torch.cat([history[parents], chosen[:, None]], dim=1)
        going = ((chosen > EOS) & (scores > NEVER)).nonzero()[:, 0]
        rows = torch.searchsorted(live, parents[going])
        state = {name: tensor.index_select(0, rows) for name, tensor in state.items()}
        stepper.advance(state, chosen[going])
        live = going
    found = list(zip(history.tolist(), scores.tolist(), strict=True))
    return [
        [(path[: path.index(EOS)], score) for path, score in found[at : at + beam] if score > NEVER]
        for at in starts.tolist()
    ]
