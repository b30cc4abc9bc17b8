"""T5 (Raffel et al. 2020) and BART (Lewis et al. 2020), with one addition: a `shift`.

The shift is a vector for each token that every layer sees beside its input. Tokens are packed into
one matrix between attentions, so that no product is spent on padding.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from restyle.methods.revision.backbones.t5.packing import Linear, Packing

HIDDEN = -1e9  # the attention score of what may not be seen
PLACES = 256  # that BART tells apart
GATED_T5, FIRST_T5, BART, MBART = range(1, 5)

KeysValues = tuple[Tensor, Tensor]  # each [batch, heads, time, head]


@dataclass
class Sizes:
    vocabulary: int
    width: int
    inner: int  # of the feed-forward layers
    heads: int
    layers: int  # of the encoder, and of the decoder unless it has its own
    latent: int
    bag: int  # the commonest pieces, which the content predictor knows
    decoder_layers: int = 0
    head: int = 64  # its width
    buckets: int = 32  # of T5's relative positions
    farthest: int = 128
    layout: int = GATED_T5

    def __post_init__(self) -> None:
        self.decoder_layers = self.decoder_layers or self.layers

    @property
    def is_bart(self) -> bool:
        return self.layout in (BART, MBART)


class Norm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, rows: Tensor, shift: Tensor) -> Tensor:
        scale = rows.square().mean(dim=1, keepdim=True).add(1e-6).rsqrt()
        return torch.addcmul(shift, rows, scale) * self.weight

    def after(self, rows: Tensor) -> Tensor:
        return rows


class BartNorm(nn.LayerNorm):
    """BART normalises after each part, and mBART before."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes.width)
        self.before = sizes.layout == MBART

    def forward(self, rows: Tensor, shift: Tensor) -> Tensor:  # type: ignore[override]
        return (super().forward(rows) if self.before else rows) + shift

    def after(self, rows: Tensor) -> Tensor:
        return rows if self.before else super().forward(rows)


def _norm(sizes: Sizes) -> Norm | BartNorm:
    return BartNorm(sizes) if sizes.is_bart else Norm(sizes.width)


class Attention(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.norm, self.heads, inner = _norm(sizes), sizes.heads, sizes.heads * sizes.head
        self.q, self.k, self.v = (Linear(sizes.width, inner, sizes.is_bart) for _ in range(3))
        self.o = Linear(inner, sizes.width, sizes.is_bart)

    def offer(self, rows: Tensor, packing: Packing) -> KeysValues:
        return packing.heads(self.k(rows), self.heads), packing.heads(self.v(rows), self.heads)

    def forward(self, rows: Tensor, packing: Packing, offered: KeysValues, bias: Tensor) -> Tensor:
        queries, (keys, values) = packing.heads(self.q(rows), self.heads), offered
        if queries.requires_grad:  # on a CPU the fused kernel's backward pass is slow in bfloat16
            read = (queries @ keys.mT + bias).softmax(dim=-1) @ values
        else:
            read = nn.functional.scaled_dot_product_attention(queries, keys, values, bias, scale=1)
        return self.o(packing.pack(read.transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.norm, self.layout = _norm(sizes), sizes.layout
        self.wi_0 = Linear(sizes.width, sizes.inner, sizes.is_bart)
        self.wi_1 = Linear(sizes.width, sizes.inner) if sizes.layout == GATED_T5 else None
        self.wo = Linear(sizes.inner, sizes.width, sizes.is_bart)

    def forward(self, rows: Tensor, shift: Tensor) -> Tensor:
        rows = self.norm(rows, shift)
        inner = self.wi_0(rows)
        if self.wi_1:
            return self.wo(nn.functional.gelu(inner, approximate="tanh") * self.wi_1(rows))
        return self.wo(inner.relu() if self.layout == FIRST_T5 else nn.functional.gelu(inner))


class Stack(nn.Module):
    """The encoder or, when `causal`, the decoder."""

    positions: Tensor
    own: Any  # lists of parts, whose methods a ModuleList hides from the type checker
    cross: Any
    feed: Any

    def __init__(self, sizes: Sizes, *, causal: bool) -> None:
        super().__init__()
        self.sizes, self.causal = sizes, causal
        layers = sizes.decoder_layers if causal else sizes.layers
        self.own = nn.ModuleList(Attention(sizes) for _ in range(layers))
        self.cross = nn.ModuleList(Attention(sizes) for _ in range(layers * causal))
        self.feed = nn.ModuleList(FeedForward(sizes) for _ in range(layers))
        self.norm, self.first_norm = _norm(sizes), nn.LayerNorm(sizes.width) if sizes.is_bart else None
        shape = (PLACES, sizes.width) if sizes.is_bart else (sizes.buckets, sizes.heads)
        self.register_buffer("positions", torch.zeros(shape))

    def forward(
        self,
        rows: Tensor,  # [tokens, width]
        shift: Tensor,  # [tokens, width]
        packing: Packing,
        memory: tuple[list[KeysValues], Tensor] | None = None,  # for each layer; and [batch, time, source]
        past: list[KeysValues] | None = None,  # of earlier tokens; the new ones are added to it
    ) -> Tensor:  # [tokens, width]
        start = past[0][0].shape[2] if past else 0
        places = torch.arange(start + packing.mask.shape[1], device=rows.device)
        ahead = places - places[start:, None]
        if self.first_norm:
            own_places = packing.pack(places[start:].clamp(max=PLACES - 1).expand_as(packing.mask))
            rows, bias = self.first_norm(rows + self.positions[own_places]), 0.0 * ahead[None, None]
        else:
            bias = self._relative(ahead)
        bias = bias.masked_fill(ahead > 0 if self.causal else ~packing.mask[:, None, None], HIDDEN)
        unseen = HIDDEN * ~memory[1][:, None] if memory else None
        for at, (own, feed) in enumerate(zip(self.own, self.feed, strict=True)):
            normed = own.norm(rows, shift)
            keys, values = own.offer(normed, packing)
            if past:
                keys, values = past[at] = (
                    torch.cat([past[at][0], keys], 2),
                    torch.cat([past[at][1], values], 2),
                )
            rows = own.norm.after(rows + own(normed, packing, (keys, values), bias))
            if memory:
                cross = self.cross[at]
                rows = cross.norm.after(rows + cross(cross.norm(rows, shift), packing, memory[0][at], unseen))
            rows = feed.norm.after(rows + feed(rows, shift))
        return self.norm(rows, shift)

    def _relative(self, ahead: Tensor) -> Tensor:  # [1, heads, new, all]
        """Near offsets have a bucket each, and far ones share buckets of growing size."""
        each_way = self.sizes.buckets if self.causal else self.sizes.buckets // 2
        distance, exact = ahead.abs(), each_way // 2
        far = distance.clamp(min=1).div(exact).log() / math.log(self.sizes.farthest / exact) * exact
        buckets = torch.where(distance < exact, distance, (exact + far.long()).clamp(max=each_way - 1))
        if not self.causal:
            buckets = buckets + each_way * (ahead > 0)
        return self.positions[buckets].permute(2, 0, 1)[None]
