"""Tries that a user chose to keep."""

from itertools import count
from pathlib import Path

import ipywidgets as widgets
import pandas as pd

from restyle.core import storage
from restyle.data.table import as_text_cell
from restyle.views.html import block, marked, paragraph, table
from restyle.views.panel import Panel

COLUMNS = ["input", "rewrite", "missed", "call"]


class Pins(Panel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self.view, self.saved = widgets.HTML(), widgets.HTML()
        self.choice = widgets.Dropdown(description="pin", layout=widgets.Layout(width="11em"))
        buttons = [self.button("Remove", self.remove), self.button("Save as CSV", self.save)]
        self.widget = widgets.VBox([self.view, widgets.HBox([self.choice, *buttons, self.saved]), self.error])
        self._show()

    def add(self, *row: str) -> None:
        self.rows.append(list(row))
        self._show()

    def remove(self) -> None:
        del self.rows[self.choice.index]
        self._show()

    def save(self) -> None:
        path = next(path for n in count(1) if not (path := Path(f"pins-{n}.csv")).exists())
        storage.write_text(
            path, pd.DataFrame(self.rows, columns=COLUMNS).map(as_text_cell).to_csv(index=False)
        )
        self.saved.value = block(paragraph(f"Saved as {path.resolve()}", "quiet"))

    def _show(self) -> None:
        rows = [
            [at, source, marked(text, source), *rest] for at, (source, text, *rest) in enumerate(self.rows, 1)
        ]
        self.view.value, self.saved.value = block(table(["", *COLUMNS], rows)), ""
        self.choice.options = range(1, len(rows) + 1)
        self.choice.value = len(rows) or None
        self.widget.layout.display = None if rows else "none"
