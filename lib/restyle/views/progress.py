"""Training as it goes: one bar with the time left, and whether the run is new, resumed or finished."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from restyle.core.errors import Stopped
from restyle.core.trainer import Watcher

STATES = {"new": "a new run", "resumed": "resumed from its checkpoint", "finished": "finished already"}


class Progress(Watcher):
    """In a terminal. With a budget, the bar is the whole run's; without, it is each phase's in turn."""

    def __init__(self) -> None:
        self.going_on = "Run it again to go on from there."
        self.redraw_every = 1.0 if sys.stderr.isatty() else 20.0  # seconds; a log keeps every drawing
        self.stopping = False  # another thread may set it
        self._bar: Any = None

    @contextmanager
    def watching(self, seconds: float | None = None, started: float | None = None) -> Iterator[None]:
        self._seconds, self._started, self._drawn = seconds, started or time.monotonic(), 0.0
        self._phase = ("", 0.0, 0.0)  # its name, when it was first seen, and how far on
        try:
            yield
        except KeyboardInterrupt:
            self.end(message := f"Stopped, and a checkpoint is saved. {self.going_on}")
            raise Stopped(message) from None
        except Exception:
            self.end("Training did not finish.")
            raise
        self.end("")

    def begin(self, stage: str, state: str) -> None:
        if state != "finished":  # the run folder says what it reuses
            self.say(f"Training {stage.removeprefix('models/')}: {STATES[state]}.")

    def tick(self, phase: str, progress: float, spent: float) -> None:
        if self.stopping:
            raise KeyboardInterrupt
        now = time.monotonic()
        if phase != self._phase[0]:
            self._phase = phase, now, progress
        if now - self._drawn < self.redraw_every:
            return
        self._drawn, (_, seen, head_start) = now, self._phase
        if self._seconds:
            spent = min(self._seconds, max(spent, now - self._started))
            self.show(spent / self._seconds, f"{phase}, {tqdm.format_interval(self._seconds - spent)} left")
        elif progress > head_start:
            left = (now - seen) * (1 - progress) / (progress - head_start)
            self.show(progress, f"{phase}, {tqdm.format_interval(left)} left in this phase")
        else:
            self.show(progress, phase)

    def say(self, line: str) -> None:
        tqdm.write(line, file=sys.stderr)

    def show(self, share: float, words: str) -> None:
        if self._bar is None:
            self._bar = tqdm(total=1.0, bar_format="{percentage:3.0f}%|{bar:30}| {desc}", leave=False)
        self._bar.n = share
        self._bar.set_description_str(words)

    def end(self, words: str) -> None:
        """`words` is empty if all went well."""
        if self._bar is not None:
            self._bar.close()


def progress_here() -> Progress:
    """In a notebook that someone is watching, a panel that is already on show."""
    if "ipykernel" in sys.modules:
        from IPython import get_ipython
        from IPython.display import display

        from restyle.views.live import LiveProgress
        from restyle.views.panel import headless

        if hasattr(get_ipython(), "kernel") and not headless():
            display((live := LiveProgress()).widget)
            return live
    return Progress()
