"""The decoder as the beam search sees it. `batch.surprises` is the plain form of the same scores."""

from dataclasses import dataclass

import torch
from torch import Tensor

from restyle.core.search import NEVER, State
from restyle.methods.revision.backbones.t5.network import FluentNetwork, Steering
from restyle.methods.revision.backbones.t5.pieces import RESERVED
from restyle.methods.revision.backbones.t5.transformer import KeysValues
from restyle.text.vocabulary import BOS, EOS, PAD, UNK

SOURCE = -1  # in `owners`, a piece of the source; padding is lower still


@dataclass
class FluentStepper:
    """Keywords are written in order: the decoder chooses where each begins, and then must finish it."""

    network: FluentNetwork
    steering: Steering
    offered: list[KeysValues]  # of each source, followed by its keywords
    owners: Tensor  # [batch, source]: for a keyword's pieces, the place in `script` where it begins
    script: Tensor  # [batch, most + 1]: the keywords' pieces, then padding
    counts: Tensor  # [3, batch]: the length in tokens, or -1; the most pieces; the slots in use
    opens: Tensor  # [vocab], the tokens that each piece begins

    def __post_init__(self) -> None:
        self.lengths, self.limits, slots = self.counts
        places = torch.arange(self.script.shape[1], device=self.script.device)
        self._begins = (self.owners[:, :, None] == places).any(dim=1)
        self._constrained = bool((self.lengths >= 0).any() or (self.script != PAD).any())
        self._barred = torch.arange(len(RESERVED), device=places.device) > UNK + slots[:, None]
        self._barred[:, [PAD, BOS, UNK]] = True

    def start(self) -> State:
        zeros, sizes = torch.zeros_like(self.lengths), self.network.sizes
        nothing = self.steering.shift.new_zeros(len(zeros), sizes.heads, 0, sizes.head)
        state = {
            "row": torch.arange(len(zeros), device=zeros.device),
            "piece": zeros + BOS,
            "ended": zeros > 0,
        }
        return (
            state
            | {"placed": zeros, "written": zeros}
            | {str(at): nothing for at in range(2 * len(self.offered))}
        )

    def expand(self, state: State, time: int, width: int, room: Tensor) -> tuple[Tensor, Tensor]:
        rows, placed = state["row"], state["placed"]
        next_piece, begins, sized = (
            self.script[rows, placed],
            self._begins[rows, placed],
            self.lengths[rows] >= 0,
        )
        left, owners = self.lengths[rows] - state["written"], self.owners[rows]
        seen = (owners == SOURCE) | (owners == placed[:, None])
        offered = [
            (keys.index_select(0, rows), values.index_select(0, rows)) for keys, values in self.offered
        ]
        past = [(state[str(2 * at)], state[str(2 * at + 1)]) for at in range(len(offered))]
        log_probs = self.network.logits(
            state["piece"][:, None],
            Steering(self.steering.shift[rows], self.steering.favour[rows]),
            left.clamp(min=0).where(sized, -1)[:, None],
            (next_piece * begins)[:, None],
            (offered, seen[:, None]),
            past,
        ).log_softmax(dim=1)
        state.update((str(at), tensor) for at, tensor in enumerate(part for pair in past for part in pair))

        log_probs[:, : len(RESERVED)].masked_fill_(self._barred[rows], NEVER)
        pieces_due = (self.script[rows] != PAD).sum(dim=1) - placed
        forced = (time + pieces_due >= self.limits[rows]) | ((pieces_due > 0) & ~begins)
        choice = next_piece.where(pieces_due > 0, EOS)[:, None]
        price = log_probs.gather(1, choice) * (begins | (pieces_due == 0))[:, None]
        log_probs[:, EOS].masked_fill_((pieces_due > 0) | (left > 1) | (time == 0), NEVER)
        if self._constrained:
            forced |= sized & (pieces_due > 0) & (left < pieces_due)
            barred = (sized[:, None] & (self.opens > (left[:, None] + 1).clamp(min=0))) | (
                state["ended"][:, None] & (self.opens == 0)
            )
            log_probs[:, EOS + 1 :].masked_fill_(barred[:, EOS + 1 :], NEVER)
        best, choices = log_probs.topk(min(width, log_probs.shape[1]))
        only = torch.full_like(best, NEVER).index_copy(1, rows.new_zeros(1), price)
        return only.where(forced[:, None], best), choice.where(forced[:, None], choices)

    def advance(self, state: State, choices: Tensor) -> None:
        rows = state["row"]
        followed = choices == self.script[rows, state["placed"]]
        placed = state["placed"] = state["placed"] + followed
        state["ended"] = followed & (self._begins[rows, placed] | (self.script[rows, placed] == PAD))
        state["piece"], state["written"] = choices, state["written"] + self.opens[choices]
