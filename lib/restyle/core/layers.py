"""Devices, padding, embeddings and the bidirectional reader that the networks share."""

import math
from collections.abc import Callable, Sequence, Sized
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from restyle.core.errors import UserError
from restyle.text.vocabulary import EOS, PAD, UNK, Ids


class Soft(NamedTuple):
    """Relaxed tokens: each position is a mixture of a few words, the likeliest first."""

    ids: Tensor  # [batch, time, mixture]
    weights: Tensor  # [batch, time, mixture]


Tokens = Tensor | Soft


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind = name.partition(":")[0]
    if kind != "cpu" and not (kind == "cuda" and torch.cuda.is_available()):
        raise UserError(f'Device "{name}" is not available here. Use "cpu" or "auto".')
    try:
        torch.ones(1, device=name).add(1).item()  # torch sees GPUs that it has no kernels for
    except RuntimeError as error:
        raise UserError(
            f"This torch cannot compute on {name}: {str(error).splitlines()[0]}. Install a build that suits "
            "the GPU, or use the processor: `device: cpu` in a params file, or --device cpu."
        ) from error
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def sent(values: Sequence[Any], device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """`torch.tensor(values, device=device)`, which would first wait for all of a GPU's queued work."""
    return torch.tensor(values, dtype=dtype, device="cpu").to(device, non_blocking=True)


def pad(rows: Sequence[Sequence[float]], device: torch.device, value: float = PAD) -> Tensor:
    width = max(1, *map(len, rows))
    return sent([[*row, *[value] * (width - len(row))] for row in rows], device)


def ended(rows: Sequence[Ids], device: torch.device) -> Tensor:
    """Sentences as networks read them: closed by the end token, then padded."""
    return pad([[*row, EOS] for row in rows], device)


def present(tokens: Tokens) -> Tensor:  # [batch, time]
    return (tokens.ids[..., 0] if isinstance(tokens, Soft) else tokens) != PAD


def within(ids: Tensor, size: int) -> Tensor:
    """Words past the `size` commonest become unknown."""
    return ids.masked_fill(ids >= size, UNK)


def drop_words(ids: Tensor, rate: float) -> Tensor:
    dropped = (torch.rand(ids.shape, device=ids.device) < rate) & (ids > UNK)
    return ids.masked_fill(dropped, UNK)


def swap_words(ids: Tensor, rate: float) -> Tensor:
    """Replace some words by those at the same place in other rows."""
    others = ids.gather(0, torch.randint(len(ids), ids.shape, device=ids.device))
    swapped = (torch.rand(ids.shape, device=ids.device) < rate) & (ids > EOS) & (others > EOS)
    return torch.where(swapped, others, ids)


def max_pool(states: Tensor, mask: Tensor) -> Tensor:  # [batch, time, width] -> [batch, width]
    return states.masked_fill(~mask[..., None], -1e4).max(dim=1).values


def mlp(inputs: int, hidden: int, outputs: int, unit: type[nn.Module] = nn.Tanh) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), unit(), nn.Linear(hidden, outputs))


@torch.no_grad()
def by_length(
    function: Callable[[list[Any]], Tensor], rows: Sequence[Sized], size: int = 192, padded: float = math.inf
) -> Tensor:
    """Apply `function` to batches of like length, and give its results in the order of `rows`.

    A batch has at most `size` rows, and fewer if its longest row would pad it to over `padded` items.
    """
    order = sorted(range(len(rows)), key=lambda at: len(rows[at]))
    batches: list[list[Any]] = []
    for row in (rows[at] for at in order):
        if not batches or len(batches[-1]) == size or (len(batches[-1]) + 1) * len(row) > padded:
            batches.append([])
        batches[-1].append(row)
    results = torch.cat([function(batch) for batch in batches])
    return results[torch.tensor(order, device=results.device).argsort()]


class Embedding(nn.Module):
    """Reads hard or relaxed tokens, and scores words with the same table."""

    def __init__(self, vocabulary: int, width: int, scale: float = 0.3) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(vocabulary, width) * scale)

    def forward(self, tokens: Tokens) -> Tensor:  # [batch, time, width]
        if isinstance(tokens, Soft):
            return (self(tokens.ids) * tokens.weights[..., None]).sum(dim=-2)
        return nn.functional.embedding(tokens, self.weight)

    def logits(self, queries: Tensor, bias: Tensor) -> Tensor:  # [..., width] -> [..., len(bias)]
        return nn.functional.linear(queries, self.weight[: len(bias)], bias)


class BiRNN(nn.Module):
    """Two one-way networks. Padding never reaches a real position, and nothing has to be packed."""

    def __init__(self, cell: type[nn.GRU] | type[nn.LSTM], inputs: int, outputs: int) -> None:
        super().__init__()
        self.rightward = cell(inputs, outputs // 2, batch_first=True)
        self.leftward = cell(inputs, outputs // 2, batch_first=True)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:  # [batch, time, outputs]
        time = torch.arange(mask.shape[1], device=mask.device)
        mirror = (mask.sum(dim=1, keepdim=True) - 1 - time) % mask.shape[1]
        rows = torch.arange(len(mask), device=mask.device)[:, None]
        flat = (rows * mask.shape[1] + mirror).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, flat).view_as(states)

        backward = reverse(self.leftward(reverse(vectors))[0].contiguous())
        return torch.cat([self.rightward(vectors)[0], backward], dim=-1)
