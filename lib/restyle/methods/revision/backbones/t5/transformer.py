"""T5 (Raffel et al. 2020), as much of it as rewriting needs, with one addition: a `shift`.

The shift is a vector for each token that every layer sees beside its input. Tokens are packed into
one matrix between attentions, so that no product is spent on padding.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

HEAD = 64  # the width of an attention head
BUCKETS, FARTHEST = 32, 128  # of relative positions
ROUND_ROWS = 64  # each new shape compiles a bfloat16 kernel, so spare rows make shapes recur
HIDDEN = -1e9  # the attention score of what may not be seen

KeysValues = tuple[Tensor, Tensor]  # each [batch, heads, time, HEAD]


@dataclass(frozen=True)
class Sizes:
    vocabulary: int
    width: int
    inner: int  # of the feed-forward layers
    heads: int
    layers: int  # in each of the encoder and the decoder
    latent: int
    bag: int  # the commonest pieces, which the content predictor knows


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

    def heads(self, rows: Tensor) -> Tensor:  # [batch, heads, time, HEAD]
        return self.unpack(rows).unflatten(2, (-1, HEAD)).transpose(1, 2)


def packed_product(weight: Tensor) -> Callable[[Tensor], Tensor] | None:
    """Rows times a frozen matrix that is held in half precision, where torch has x86's kernel for it.

    Decoding one sentence is bound by reading the weights, and this is four times as quick.
    """
    if not weight.is_cpu or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return None
    packed = torch.ops.quantized.linear_prepack_fp16(weight, None)
    return lambda rows: torch.ops.quantized.linear_dynamic_fp16(rows, packed)


class Linear(nn.Module):
    """Left unset, since drawing 44 million numbers would slow every start."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, inputs))
        self.packed: Callable[[Tensor], Tensor] | None = None

    def forward(self, rows: Tensor) -> Tensor:
        return self.packed(rows) if self.packed else nn.functional.linear(rows, self.weight)


class Norm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, rows: Tensor, shift: Tensor) -> Tensor:
        scale = rows.square().mean(dim=1, keepdim=True).add(1e-6).rsqrt()
        return torch.addcmul(shift, rows, scale) * self.weight


class Attention(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.norm = Norm(sizes.width)
        self.q, self.k, self.v = (Linear(sizes.width, sizes.heads * HEAD) for _ in range(3))
        self.o = Linear(sizes.heads * HEAD, sizes.width)

    def offer(self, rows: Tensor, packing: Packing) -> KeysValues:
        return packing.heads(self.k(rows)), packing.heads(self.v(rows))

    def forward(self, rows: Tensor, packing: Packing, offered: KeysValues, bias: Tensor) -> Tensor:
        queries, (keys, values) = packing.heads(self.q(rows)), offered
        if queries.requires_grad:  # on a CPU the fused kernel's backward pass is slow in bfloat16
            read = (queries @ keys.mT + bias).softmax(dim=-1) @ values
        else:
            read = nn.functional.scaled_dot_product_attention(queries, keys, values, bias, scale=1)
        return self.o(packing.pack(read.transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.norm = Norm(sizes.width)
        self.wi_0, self.wi_1 = Linear(sizes.width, sizes.inner), Linear(sizes.width, sizes.inner)
        self.wo = Linear(sizes.inner, sizes.width)

    def forward(self, rows: Tensor, shift: Tensor) -> Tensor:
        rows = self.norm(rows, shift)
        return self.wo(nn.functional.gelu(self.wi_0(rows), approximate="tanh") * self.wi_1(rows))


class Stack(nn.Module):
    """The encoder or, when `causal`, the decoder."""

    positions: Tensor
    own: Any  # lists of Attention, whose methods a ModuleList hides from the type checker
    cross: Any

    def __init__(self, sizes: Sizes, *, causal: bool) -> None:
        super().__init__()
        self.causal = causal
        self.own = nn.ModuleList(Attention(sizes) for _ in range(sizes.layers))
        self.cross = nn.ModuleList(Attention(sizes) for _ in range(sizes.layers * causal))
        self.feed = nn.ModuleList(FeedForward(sizes) for _ in range(sizes.layers))
        self.norm = Norm(sizes.width)
        self.register_buffer("positions", torch.zeros(BUCKETS, sizes.heads))

    def forward(
        self,
        rows: Tensor,  # [tokens, width]
        shift: Tensor,  # [tokens, width]
        packing: Packing,
        memory: tuple[list[KeysValues], Tensor] | None = None,  # for each layer; and [batch, time, source]
        past: list[KeysValues] | None = None,  # of earlier tokens; the new ones are added to it
    ) -> Tensor:  # [tokens, width]
        start = past[0][0].shape[2] if past else 0
        bias = self._bias(start, start + packing.mask.shape[1])
        if not self.causal:
            bias = bias.masked_fill(~packing.mask[:, None, None], HIDDEN)
        unseen = HIDDEN * ~memory[1][:, None] if memory else None
        for at, (own, feed) in enumerate(zip(self.own, self.feed, strict=True)):
            normed = own.norm(rows, shift)
            keys, values = own.offer(normed, packing)
            if past:
                keys, values = past[at] = (
                    torch.cat([past[at][0], keys], 2),
                    torch.cat([past[at][1], values], 2),
                )
            rows = rows + own(normed, packing, (keys, values), bias)
            if memory:
                cross = self.cross[at]
                rows = rows + cross(cross.norm(rows, shift), packing, memory[0][at], unseen)
            rows = rows + feed(rows, shift)
        return self.norm(rows, shift)

    def _bias(self, start: int, end: int) -> Tensor:  # [1, heads, end - start, end]
        """Near offsets have a bucket each, and far ones share buckets of growing size."""
        places = torch.arange(end, device=self.positions.device)
        ahead, each_way = places - places[start:, None], BUCKETS if self.causal else BUCKETS // 2
        distance, exact = ahead.abs(), each_way // 2
        far = exact + (distance.clamp(min=1).div(exact).log() / math.log(FARTHEST / exact) * exact).long()
        buckets = torch.where(distance < exact, distance, far.clamp(max=each_way - 1))
        if self.causal:
            return self.positions[buckets].permute(2, 0, 1).masked_fill(ahead > 0, HIDDEN)[None]
        return self.positions[buckets + each_way * (ahead > 0)].permute(2, 0, 1)[None]
