"""T5 with a latent: z is pooled from the encoder, and the decoder reads where revision took it."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from restyle.core.layers import max_pool
from restyle.methods.revision.backbones.t5.packing import Linear, Packing, packed_product
from restyle.methods.revision.backbones.t5.pieces import RESERVED
from restyle.methods.revision.backbones.t5.transformer import KeysValues, Sizes, Stack
from restyle.text.vocabulary import PAD

# The predictors of style and length are linear, and have an axis of z each. The rest is content.
ODDS_UNIT, LENGTH_UNIT, USUAL_LENGTH = 2.0, 10.0, 12.0
STRONGEST = 6.0  # log-odds, past which no wording is stronger
KINDS = OPINION, MIXED, NONE = range(3)
ODDS_RAMPS = 8  # by which the decoder sees the style
COUNTDOWN = 40  # how far the decoder can count
# The walk that the decoder is taught to read: η, and the weights of the content and keyword terms.
STEP_SIZE, CONTENT_WEIGHT, KEYWORD_WEIGHT = 0.1875, 0.3, 0.1
STRIDE = STEP_SIZE * ODDS_UNIT**2  # the log-odds gained by a step


@dataclass
class Steering:
    """What the decoder takes from a point of the path."""

    shift: Tensor  # [batch, width]
    favour: Tensor  # [batch, bag]: how the walk changed the content predictor's logits


class FluentNetwork(nn.Module):
    inputs: Tensor
    outputs: Tensor
    quantised = True  # stored in a byte a number

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        # Buffers, so that pieces which the pairs lack keep their pretrained sense.
        self.register_buffer("inputs", torch.empty(sizes.vocabulary, sizes.width))
        self.register_buffer("outputs", torch.empty(sizes.vocabulary, sizes.width))
        self.encoder, self.decoder = Stack(sizes, causal=False), Stack(sizes, causal=True)
        self.name = nn.Parameter(torch.zeros(sizes.width))
        self.features = nn.Linear(sizes.width, sizes.width // 2)
        self.pool = nn.Linear(sizes.width, sizes.latent)
        self.kind = nn.Linear(sizes.latent, len(KINDS))
        self.content = nn.Linear(sizes.latent - 2, sizes.bag)
        self.steer = nn.Sequential(nn.Linear(sizes.latent + 14, 128), nn.GELU(), nn.Linear(128, sizes.width))
        self.count = nn.Linear(12, sizes.width, bias=False)
        self.due = nn.Parameter(torch.zeros(sizes.width))
        self.point = nn.Linear(sizes.width, 1)
        self.heed = nn.Parameter(torch.tensor([0.3]))
        self._packed: Callable[[Tensor], Tensor] | None = None

    def pack(self) -> None:
        """For use, once training is over."""
        self._packed = packed_product(self.outputs)
        for part in self.modules():
            if isinstance(part, Linear):
                part.packed = packed_product(part.weight, part.bias)

    def read(self, ids: Tensor, names: Tensor) -> Tensor:  # [batch, time, width]
        packing = Packing(ids != PAD)
        shift = packing.pack(names)[:, None] * self.name
        return packing.unpack(self.encoder(self.inputs[packing.pack(ids)], shift, packing))

    def latent(self, states: Tensor, mask: Tensor) -> Tensor:  # [batch, latent]
        features = self.features(nn.functional.layer_norm(states, states.shape[-1:])).relu()
        mean = (features * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        return self.pool(torch.cat([mean, max_pool(features, mask) / 2], dim=1)).float()

    def odds(self, latent: Tensor) -> Tensor:  # [batch], of the second style against the first
        return latent[:, 0] * ODDS_UNIT

    def length_loss(self, latent: Tensor, lengths: Tensor) -> Tensor:  # [batch]
        return (latent[:, 1] - (lengths - USUAL_LENGTH) / LENGTH_UNIT).square()

    def content_loss(self, latent: Tensor, ids: Tensor) -> Tensor:  # [batch]
        """-log p(x_bow|z) for each piece that the predictor knows."""
        counted = (ids >= len(RESERVED)) & (ids < self.sizes.bag)
        log_probs = self.content(latent[:, 2:]).log_softmax(dim=1).gather(1, ids * counted)
        return -(log_probs * counted).sum(dim=1) / counted.sum(dim=1).clamp(min=1)

    def steering(self, latent: Tensor, start: Tensor, ids: Tensor) -> Steering:
        """Read `latent`, which was walked from `start`, the latent of the source `ids`."""
        with torch.inference_mode(False), torch.enable_grad():
            origin = start.detach().clone().requires_grad_()
            (slope,) = torch.autograd.grad(self.content_loss(origin, ids.clone()).sum(), origin)
        moved, odds = latent - start.detach(), self.odds(latent).clamp(-STRONGEST, STRONGEST)
        # How far the walk went toward the source's words, for each step that it took toward a style.
        # The slope's own size is divided out, so this is near λc for every sentence.
        steps = 1 + self.odds(moved).abs() / STRIDE
        pull = -(moved * slope).sum(dim=1) / (slope.square().sum(dim=1) * STEP_SIZE * CONTENT_WEIGHT + 1e-6)
        closeness = (pull / steps).clamp(0, 10).add(0.1).log()
        seen = [
            _ramps(odds, -STRONGEST, STRONGEST, ODDS_RAMPS),
            _ramps(closeness, -2.3, 1.7, 5),
            moved[:, 1:2],
        ]
        shift = self.steer(torch.cat([*seen, latent.clamp(-4, 4) / 4], dim=1))
        return Steering(shift, self.heed * nn.functional.linear(moved[:, 2:], self.content.weight.detach()))

    def remember(self, states: Tensor, mask: Tensor) -> list[KeysValues]:
        packing = Packing(mask)
        return [cross.offer(packing.pack(states), packing) for cross in self.decoder.cross]

    def logits(
        self,
        previous: Tensor,  # [batch, time]
        steering: Steering,
        left: Tensor,  # [batch, time]: tokens still to write, or -1 where the length is free
        due: Tensor,  # [batch, time]: the first piece of a keyword still to place, or padding
        memory: tuple[list[KeysValues], Tensor],
        past: list[KeysValues] | None = None,
    ) -> Tensor:  # [tokens, vocab], packed
        packing = Packing(previous != PAD)
        rows = packing.pack(torch.arange(len(previous), device=previous.device)[:, None].expand_as(previous))
        left, due = packing.pack(left), packing.pack(due)
        counts = _ramps(left.clamp(0, COUNTDOWN).log1p(), -0.3, 3.7, 12) * (left >= 0)[:, None]
        shift = steering.shift.index_select(0, rows) + self.count(counts) + (due != PAD)[:, None] * self.due
        states = self.decoder(self.inputs[packing.pack(previous)], shift, packing, memory, past)
        logits = self._packed(states) if self._packed else nn.functional.linear(states, self.outputs).float()
        logits[:, : self.sizes.bag] += steering.favour.index_select(0, rows)
        urge = self.point(nn.functional.layer_norm(states, states.shape[-1:])).float()
        return logits.scatter_add_(1, due[:, None], urge * (due != PAD)[:, None])


def _ramps(values: Tensor, low: float, high: float, count: int) -> Tensor:  # [batch] -> [batch, count]
    """A number as a row of ramps from -1 to 1, each of which rises over its own part of the range."""
    places = (values[:, None] - low) / (high - low) * count - torch.arange(count, device=values.device)
    return 2 * places.clamp(0, 1) - 1
