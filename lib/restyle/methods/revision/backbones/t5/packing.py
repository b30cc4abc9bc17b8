"""Products with no waste: tokens without their padding, and frozen weights in half precision."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

ROUND_ROWS = 64  # each new shape compiles a bfloat16 kernel, so spare rows make shapes recur


class Packing:
    """Between [batch, time, width] and the rows [tokens, width] that are not padding."""

    def __init__(self, mask: Tensor) -> None:
        self.mask = mask
        self._places = self._taken = None if mask.all() else mask.flatten().nonzero()[:, 0]
        if self._places is not None and torch.is_autocast_enabled(mask.device.type):
            self._taken = nn.functional.pad(self._places, (0, -len(self._places) % ROUND_ROWS))

    def pack(self, padded: Tensor) -> Tensor:
        rows = padded.flatten(0, 1)
        return rows if self._taken is None else rows.index_select(0, self._taken)

    def unpack(self, rows: Tensor) -> Tensor:
        if self._places is not None:
            blank = rows.new_zeros(self.mask.numel(), rows.shape[1])
            rows = blank.index_copy_(0, self._places, rows[: len(self._places)])
        return rows.view(*self.mask.shape, -1)

    def heads(self, rows: Tensor, count: int) -> Tensor:  # [batch, heads, time, head]
        return self.unpack(rows).unflatten(2, (count, -1)).transpose(1, 2)


def packed_product(weight: Tensor, bias: Tensor | None = None) -> Callable[[Tensor], Tensor] | None:
    """Rows times a frozen matrix that is held in half precision, where torch has x86's kernel for it.

    Decoding one sentence is bound by reading the weights, and this is four times as quick.
    """
    if not weight.is_cpu or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return None
    packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
    return lambda rows: torch.ops.quantized.linear_dynamic_fp16(rows, packed)


class Linear(nn.Module):
    """Left unset, since drawing 44 million numbers would slow every start."""

    def __init__(self, inputs: int, outputs: int, biased: bool = False) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, inputs))
        self.bias = nn.Parameter(torch.zeros(outputs)) if biased else None
        self.packed: Callable[[Tensor], Tensor] | None = None

    def forward(self, rows: Tensor) -> Tensor:
        return self.packed(rows) if self.packed else nn.functional.linear(rows, self.weight, self.bias)
