"""Training in a notebook: one bar, and one figure that grows."""

from collections.abc import Callable, Mapping

import ipywidgets as widgets
import pandas as pd

from restyle.core.errors import without_flags
from restyle.core.trainer import Row
from restyle.views.curves import curves_picture
from restyle.views.html import block, paragraph
from restyle.views.progress import STATES, Progress


class LiveProgress(Progress):
    def __init__(
        self,
        going_on: str = "Run this cell again to go on from there.",
        controls: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        self.going_on, self.redraw_every, self._controls = going_on, 1.0, controls
        self.on_begin: Callable[[], None] = lambda: None  # once the folder has accepted the run
        self.status, self.notes, self.curves = (widgets.HTML() for _ in range(3))
        self.bar = widgets.FloatProgress(0, max=1, layout=widgets.Layout(width="16em", flex="0 0 auto"))
        self.widget = widgets.VBox([widgets.HBox([self.bar, self.status]), self.notes, self.curves])
        self._title, self._lines, self._rows = "Starting", [], []  # type: ignore[var-annotated]
        self._trained = False
        self.show(0, "")

    def __call__(self, row: Row) -> None:
        self._rows.append(row)

    def begin(self, stage: str, state: str) -> None:
        self._title = f"{stage.removeprefix('models/')}: {STATES[state]}"
        self.on_begin()
        if state != "finished":
            self._rows, self._trained = [], True
        self.show(self.bar.value, "")

    def recall(self, rows: list[Row]) -> None:
        self._rows += rows

    def say(self, line: str) -> None:
        self._lines.append(paragraph(without_flags(line, self._controls), "quiet"))
        self.notes.value = block(*self._lines)

    def show(self, share: float, words: str) -> None:
        self.bar.value = share
        self.status.value = block(paragraph(" · ".join(filter(None, [self._title, words])), "status"))
        self.curves.value = block(curves_picture(pd.DataFrame(self._rows))) if self._rows else ""

    def end(self, words: str) -> None:
        self._title = words or ("Finished." if self._trained else "Finished already, so nothing was trained.")
        self.bar.bar_style = "warning" if words else "success"
        self.show(self.bar.value if words else 1, "")
