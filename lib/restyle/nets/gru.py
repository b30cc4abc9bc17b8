"""A GRU that trains faster on a CPU than torch's, which has no fused kernel there."""

from typing import Any

import torch
from torch import Tensor, nn


class GRU(nn.GRU):
    """One layer, batch first, from a zero state. Its weights and results are `nn.GRU`'s."""

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        if vectors.device.type != "cpu" or not (torch.is_grad_enabled() and self.training):
            return super().forward(vectors)
        into, recurrent, into_bias, recurrent_bias = self.parameters()
        gates = nn.functional.linear(vectors.transpose(0, 1), into, into_bias)
        with torch.autocast("cpu", enabled=False):
            states = _Recurrence.apply(gates.float(), recurrent, recurrent_bias)
        return states.transpose(0, 1), states[-1:]


class _Recurrence(torch.autograd.Function):
    """The backward pass does three operations a step, and all else once for the whole sequence."""

    @staticmethod
    def forward(ctx: Any, gates: Tensor, weight: Tensor, bias: Tensor) -> Tensor:  # [time, batch, hidden]
        steps, batch, size = len(gates), gates.shape[1], weight.shape[1]
        states, proposed = gates.new_zeros(steps + 1, batch, size), gates.new_empty(steps, batch, size)
        recalled = torch.empty_like(gates)  # ends as the reset gate, the update gate, and what is reset
        for at in range(steps):
            torch.addmm(bias, states[at], weight.T, out=recalled[at])
            recalled[at, :, : 2 * size].add_(gates[at, :, : 2 * size]).sigmoid_()
            reset, update, memory = recalled[at].chunk(3, dim=1)
            torch.addcmul(gates[at, :, 2 * size :], reset, memory, out=proposed[at]).tanh_()
            torch.lerp(proposed[at], states[at], update, out=states[at + 1])
        ctx.save_for_backward(weight, states, proposed, recalled)
        return states[1:].clone()

    @staticmethod
    def backward(ctx: Any, given: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weight, states, proposed, recalled = ctx.saved_tensors
        reset, update, memory = recalled.chunk(3, dim=2)
        by_proposal = (1 - update) * (1 - proposed.square())
        by_memory = by_proposal * reset
        by_update = (states[1:] - proposed) * (1 - update)
        slopes = torch.stack([by_memory * memory * (1 - reset), by_update, by_memory], dim=2)
        flowing = given.clone(memory_format=torch.contiguous_format)
        for at in reversed(range(len(flowing))):
            step = slopes[at].mul_(flowing[at, :, None]).flatten(1)
            if at:
                flowing[at - 1].addcmul_(flowing[at], update[at]).addmm_(step, weight)
        flat = slopes.flatten(2).flatten(0, 1)
        of_weight, of_bias = flat.T @ states[:-1].flatten(0, 1), flat.sum(dim=0)
        slopes[:, :, 2] = by_proposal * flowing
        return slopes.flatten(2), of_weight, of_bias
