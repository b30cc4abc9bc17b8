"""Small learned judges: low-rank changes to one public encoder, and a linear head (Hu et al. 2022)."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from restyle.core import storage
from restyle.core.hub import hub_model
from restyle.core.layers import by_length, has_bfloat16, pad, sent
from restyle.core.trainer import Terms, Trainer

ENCODER = "FacebookAI/roberta-base"
LONGEST = 512  # pieces that the encoder reads
Input = tuple[str] | tuple[str, str]
Error = Callable[[Tensor, Tensor], Tensor]  # of log-odds and answers


@dataclass
class Lesson:
    ids: list[int]
    answers: list[float]

    def __len__(self) -> int:
        return len(self.ids)


class Encoder:
    """Frozen, and shared by every judge that adapts it."""

    def __init__(self, name: str = ENCODER, device: torch.device | None = None) -> None:
        self.name, self.device = name, device or torch.device("cpu")
        self.tokeniser, model = hub_model(name, "AutoModel")
        dtype = torch.bfloat16 if has_bfloat16(self.device) else torch.float32
        self.model = model.to(self.device, dtype).requires_grad_(False)

    def ids(self, inputs: Sequence[Input]) -> list[list[int]]:
        return self.tokeniser(
            *map(list, zip(*inputs, strict=True)), truncation=True, max_length=LONGEST
        ).input_ids

    def linears(self, layers: int) -> list[nn.Linear]:
        return [part for part in self.model.encoder.layer[-layers:].modules() if isinstance(part, nn.Linear)]


class Adapted(nn.Module):
    """Answers yes-or-no questions about a text or two. Its own weights are all that it stores."""

    def __init__(self, encoder: Encoder, questions: int, layers: int, rank: int) -> None:
        super().__init__()
        self.encoder, self.sizes = encoder, {"questions": questions, "layers": layers, "rank": rank}
        self._linears = encoder.linears(layers)
        self.down = nn.ParameterList(
            torch.randn(rank, linear.in_features) / linear.in_features**0.5 for linear in self._linears
        )
        self.up = nn.ParameterList(torch.zeros(linear.out_features, rank) for linear in self._linears)
        self.head = nn.Linear(2 * encoder.model.config.hidden_size, questions)
        self.to(encoder.device)

    def forward(self, rows: Sequence[list[int]]) -> Tensor:  # [batch, questions] of log-odds
        padding = self.encoder.tokeniser.pad_token_id
        ids = pad(rows, self.encoder.device, padding)
        mask = ids != padding
        with self._attached():
            states = self.encoder.model(ids, attention_mask=mask).last_hidden_state.float()
        mean = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        return self.head(torch.cat([states[:, 0], mean], dim=1))

    def read(self, inputs: Sequence[Input]) -> Tensor:  # [inputs, questions] of log-odds
        return by_length(self, self.encoder.ids(inputs), 64, 1500).cpu()

    def fit(
        self, trainer: Trainer, inputs: Sequence[Input], answers: np.ndarray, error: Error, epochs: float
    ) -> None:
        def loss(batch: list[Lesson], _: float) -> Terms:
            logits = self([lesson.ids for lesson in batch]).float()
            with torch.autocast(logits.device.type, enabled=False):
                return {"loss": error(logits, sent([lesson.answers for lesson in batch], logits.device))}

        lessons = list(map(Lesson, self.encoder.ids(inputs), answers.astype(float).tolist()))
        trainer.fit("judge", self, lessons, loss, epochs=epochs, batch_size=16, learning_rate=6e-4, wide=True)

    def begin_as(self, other: "Adapted") -> None:
        """Take over what `other` has learnt in the layers and ranks that both have."""
        with torch.no_grad():
            for mine, its in zip(reversed(self.down), reversed(other.down), strict=False):
                mine[: len(its)] = its
            for mine, its in zip(reversed(self.up), reversed(other.up), strict=False):
                mine[:, : its.shape[1]] = its

    def save(self, folder: Path) -> None:
        storage.write_weights(folder / "weights.safetensors", self)
        storage.write_record(folder / "judge.json", {"encoder": self.encoder.name, "sizes": self.sizes})

    @classmethod
    def open(cls, folder: Path, encoder_named: Callable[[str], Encoder]) -> "Adapted":
        record = storage.read_record(folder / "judge.json")
        encoder = encoder_named(record["encoder"])
        with storage.reading(folder):
            judge = cls(encoder, **record["sizes"])
        storage.read_weights(folder / "weights.safetensors", judge)
        return judge

    @staticmethod
    def name_of(folder: Path) -> str:
        """The encoder, and a hash of the changes to it."""
        with storage.reading(folder):
            digest = hashlib.sha256((folder / "weights.safetensors").read_bytes()).hexdigest()
            return f"{storage.read_record(folder / 'judge.json')['encoder']},{digest[:8]}"

    @contextmanager
    def _attached(self) -> Iterator[None]:
        def change(down: Tensor, up: Tensor, _: nn.Module, inputs: Any, output: Tensor) -> Tensor:
            narrow = nn.functional.linear(inputs[0], down.to(output.dtype))
            return output + nn.functional.linear(narrow, up.to(output.dtype))

        with ExitStack() as hooks:
            for linear, down, up in zip(self._linears, self.down, self.up, strict=True):
                hooks.enter_context(linear.register_forward_hook(functools.partial(change, down, up)))
            yield
