"""One test sentence across the systems of a leaderboard."""

from typing import Any

import ipywidgets as widgets

from restyle.experiments.leaderboard import Leaderboard
from restyle.views.html import Html, block, marked, paragraph, table
from restyle.views.panel import WIDE, Panel


class SystemBrowser(Panel):
    def __init__(self, board: Leaderboard) -> None:
        super().__init__()
        self.board = board
        self.sentence = widgets.IntSlider(
            1, min=1, max=len(board.benchmark.sources), description="sentence", layout=WIDE
        )
        self.systems = widgets.SelectMultiple(
            options=list(board.table.index),
            value=["reference", *(name for name in ("fluent", "best", "paper") if name in board.table.index)],
            description="systems",
            rows=8,
        )
        self.view = widgets.HTML()
        hint = widgets.HTML(
            block(paragraph("Ctrl-click to add a system. Its text is downloaded on first use.", "quiet"))
        )
        self.widget = widgets.VBox([self.sentence, self.systems, hint, self.error, self.view])
        self.watch(self.update, self.sentence, self.systems)
        board.watchers.append(self.guard(self.follow))
        self.follow()

    def follow(self) -> None:
        """Rows that were added are offered, and chosen."""
        table = self.board.table
        chosen = [name for name in table.index if name in self.systems.value or table.kind[name] == "yours"]
        self.systems.options = list(table.index)
        self.systems.value = chosen
        self.update()

    def compare(self) -> Html:
        at = self.sentence.value - 1
        source = self.board.benchmark.sources[at]
        return table(
            ["input", source],
            [[name, marked(self.board.outputs(name)[at], source)] for name in self.systems.value],
        )

    def update(self) -> None:
        self.view.value = ""  # a download may fail
        self.view.value = block(self.compare())

    def still(self) -> list[Any]:
        return [self.compare()]
