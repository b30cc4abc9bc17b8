"""Training callbacks: progress bars, and curves that grow in a notebook."""

import time
from typing import Any

import pandas as pd
from tqdm import tqdm

from restyle.core.trainer import Row
from restyle.views.figures import plot_curves

REDRAW_EVERY = 5.0  # seconds


class ProgressBars:
    """A bar for each phase."""

    def __init__(self) -> None:
        self._bars: dict[str, Any] = {}

    def __call__(self, row: Row) -> None:
        if row["phase"] not in self._bars:
            layout = "{desc:<16}{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
            self._bars[row["phase"]] = tqdm(desc=row["phase"], total=1.0, bar_format=layout, mininterval=1)
        bar = self._bars[row["phase"]]
        bar.set_postfix(loss=f"{row['loss']:.2f}", refresh=False)
        bar.update(row["progress"] - bar.n)
        if row["progress"] >= 1:
            self._bars.pop(row["phase"]).close()


class LiveCurves:
    """Redraws one output in place: a plain figure, which adds no widget state to the notebook."""

    def __init__(self) -> None:
        self._rows: list[Row] = []
        self._drawn = time.monotonic()
        self._output: Any = None

    def __call__(self, row: Row) -> None:
        from IPython.display import display

        self._rows.append(row)
        if time.monotonic() - self._drawn > REDRAW_EVERY:
            self._output = self._output or display("", display_id=True)
            if self._output:
                self._output.update(plot_curves(pd.DataFrame(self._rows)))
            self._drawn = time.monotonic()
