"""The one training loop. It is silent: progress bars and live plots attach as callbacks."""

import json
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from restyle.core import storage
from restyle.core.errors import UserError
from restyle.core.layers import has_bfloat16

Item = TypeVar("Item", bound=Sized)
Result = TypeVar("Result")
Row = dict[str, Any]  # phase, step, progress and the mean of each loss term since the last row
Callback = Callable[[Row], None]
Terms = dict[str, Tensor]  # "loss" is minimised; the others are only logged

LOG_EVERY = 20  # steps
CHECKPOINT_EVERY = 20.0  # seconds, or as many times as long as it takes to write one
WARM_UP = 30  # steps


class Watcher:
    """A callback that also hears of every step, and of what was done before. It may raise to stop a run."""

    def __call__(self, row: Row) -> None: ...

    def begin(self, stage: str, state: str) -> None:
        """`state` is "new", "resumed" or "finished"."""

    def recall(self, rows: list[Row]) -> None: ...

    def tick(self, phase: str, progress: float, spent: float) -> None:
        """`spent` counts the seconds of earlier runs too."""


def watchers(callbacks: Sequence[Callback]) -> list[Watcher]:
    return [callback for callback in callbacks if isinstance(callback, Watcher)]


@dataclass
class Trainer:
    """Runs the named phases of one model. Run again, it skips or resumes each of them."""

    cache: Path
    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    callbacks: Sequence[Callback] = ()
    seconds: float | None = None  # for all phases together
    shares: Mapping[str, float] = field(default_factory=dict)  # of the time left, by a pattern of phases
    curves: list[Row] = field(default_factory=list)
    _started: float = field(default_factory=time.monotonic)

    def fit(
        self,
        phase: str,
        module: nn.Module,
        examples: Sequence[Item],
        loss: Callable[[list[Item], float], Terms],  # a batch, and progress from 0 to 1
        *,
        epochs: float,
        batch_size: int = 64,
        learning_rate: float | Callable[[Tensor], float] = 3e-3,  # one for all, or each tensor's own
        by_length: bool = True,
        wide: bool = False,  # its time goes into products of large matrices
    ) -> None:
        """Train `module` for `epochs`, or for its share of the time if that ends first."""
        module.to(self.device).requires_grad_(True).train()
        groups = (
            [{"params": [tensor], "peak": learning_rate(tensor)} for tensor in module.parameters()]
            if callable(learning_rate)
            else [{"params": list(module.parameters()), "peak": learning_rate}]
        )
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        path = self.cache / f"{phase}.safetensors"
        state = self._resume(path, module, optimiser) or {"step": 0, "progress": 0.0, "rows": []}
        steps = max(1.0, epochs * len(examples) / batch_size)
        begun, head_start = time.monotonic(), state["progress"]
        allowance, due, recent = self._allowance(phase), begun + CHECKPOINT_EVERY, []
        halved = self._gains_from_bfloat16(module, wide)
        batches = islice(
            _batches(examples, batch_size, f"{self.seed} {phase}", by_length), state["step"], None
        )
        for watcher in watchers(self.callbacks):
            watcher.recall(state["rows"])
        try:
            while state["progress"] < 1:
                self._tick(phase, state["progress"])
                batch = next(batches)
                # Seeded by step, so that a resumed run draws the noise that an unbroken one would.
                random.seed(f"{self.seed} {phase} {state['step']}")
                torch.manual_seed(random.getrandbits(32))
                schedule = min((state["step"] + 1) / WARM_UP, 1.0, 2.02 - 2 * state["progress"])
                for group in optimiser.param_groups:
                    group["lr"] = group["peak"] * schedule
                recent.append(self._step(module, optimiser, loss, batch, state["progress"], halved))
                state["step"] += 1
                now = time.monotonic()
                by_clock = head_start + (1 - head_start) * (now - begun) / allowance
                state["progress"] = min(1.0, max(state["step"] / steps, by_clock))
                if state["step"] % LOG_EVERY == 0 or state["progress"] >= 1:
                    self._log(phase, state, recent)
                if now > due or state["progress"] >= 1:
                    self._checkpoint(path, module, optimiser, state)
                    due = now + CHECKPOINT_EVERY * max(1.0, time.monotonic() - now)
        except KeyboardInterrupt:
            self._checkpoint(path, module, optimiser, state)
            raise
        self.curves += state["rows"]
        module.eval().requires_grad_(False)

    def once(self, name: str, compute: Callable[[], Result]) -> Result:
        """The JSON-able result of a slow step, computed on the first run only."""
        path = self.cache / f"{name}.json"
        if not path.exists():
            random.seed(f"{self.seed} {name}")
            torch.manual_seed(random.getrandbits(32))
            storage.write_text(path, json.dumps(compute()))
        with storage.reading(path):
            return json.loads(path.read_text(encoding="utf-8"))

    def paced(self, phase: str, work: Iterable[Result], at_least: int = 1) -> Iterator[Result]:
        """The items of `work`, until the phase's time is up."""
        begun, allowance = time.monotonic(), self._allowance(phase)
        for done, item in enumerate(work, 1):
            yield item
            self._tick(phase, progress := (time.monotonic() - begun) / allowance)
            if done >= at_least and progress > 1:
                return

    def _tick(self, phase: str, progress: float) -> None:
        for watcher in watchers(self.callbacks):
            watcher.tick(phase, min(1.0, progress), self._spent())

    def _allowance(self, phase: str) -> float:
        if self.seconds is None:
            return float("inf")
        share = next((share for pattern, share in self.shares.items() if fnmatchcase(phase, pattern)), 1.0)
        return max(share * (self.seconds - self._spent()), 0.5)

    def _spent(self) -> float:
        return time.monotonic() - self._started

    def _step(
        self,
        module: nn.Module,
        optimiser: torch.optim.Optimizer,
        loss: Callable[[list[Item], float], Terms],
        batch: list[Item],
        progress: float,
        halved: bool,
    ) -> Terms:
        try:
            with torch.autocast(self.device.type, torch.bfloat16, enabled=halved):
                terms = loss(batch, progress)
            optimiser.zero_grad()
            terms["loss"].backward()
        except torch.OutOfMemoryError as error:
            raise UserError(f"Out of memory. Lower batch_size (now {len(batch)}).") from error
        nn.utils.clip_grad_norm_(module.parameters(), 5.0, foreach=True)
        optimiser.step()
        return {name: term.detach() for name, term in terms.items()}

    def _gains_from_bfloat16(self, module: nn.Module, wide: bool) -> bool:
        """On a CPU only wide networks, LSTMs and convolutions are measurably quicker for it."""
        suited = wide or any(isinstance(part, nn.LSTM | nn.Conv1d) for part in module.modules())
        return (suited or self.device.type == "cuda") and has_bfloat16(self.device)

    def _log(self, phase: str, state: Row, recent: list[Terms]) -> None:
        means = {name: torch.stack([t[name] for t in recent]).mean().item() for name in recent[0]}
        recent.clear()
        row = {"phase": phase, "step": state["step"], "progress": state["progress"], **means}
        state["rows"].append(row)
        for callback in self.callbacks:
            callback(row)

    def _checkpoint(
        self, path: Path, module: nn.Module, optimiser: torch.optim.Optimizer, state: Row
    ) -> None:
        tensors = {f"module/{name}": tensor for name, tensor in module.state_dict().items()}
        if state["progress"] < 1:
            for at, moments in optimiser.state_dict()["state"].items():
                tensors |= {f"{at}/{name}": tensor for name, tensor in moments.items()}
        storage.write_tensors(path, tensors, state | {"spent": self._spent()})

    def _resume(self, path: Path, module: nn.Module, optimiser: torch.optim.Optimizer) -> Row:
        if not path.exists():
            return {}
        tensors, state = storage.read_tensors(path)
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            owner, name = key.split("/", 1)
            parts.setdefault(owner, {})[name] = tensor
        with storage.reading(path):
            module.load_state_dict(parts.pop("module"))
            moments = {int(at): part for at, part in parts.items()}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        self._started = min(self._started, time.monotonic() - state["spent"])
        return state


def _batches(examples: Sequence[Item], size: int, seed: str, by_length: bool) -> Iterator[list[Item]]:
    """Shuffled batches without end; sentences of a like length go together, to spare padding."""
    for epoch in count():
        rng = random.Random(f"{seed} {epoch}")
        order = rng.sample(examples, len(examples))
        if by_length:
            order.sort(key=len)
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        rng.shuffle(batches)
        yield from batches
