"""The panel in which people rate rewrites, without seeing which system made them."""

from typing import Any

import ipywidgets as widgets
from IPython import get_ipython

from restyle.core.errors import UserError
from restyle.evaluation.ratings import CRITERIA, Item, Study
from restyle.evaluation.sheets import NO, QUESTIONS, YES, spelt
from restyle.views.html import block, paragraph, safe
from restyle.views.panel import Panel

# Every browser on a server sees the same widgets, but each keeps for itself which <details> are open.
FOLDING = "<style>.restyle-desk:has(details:not([open])) > :not(:first-child) {display: none}</style>"


def _browser() -> str:
    """Which browser tab sent the click that is being handled."""
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent().get("header", {}).get("session", "") if kernel else ""


class Desk(Panel):
    """One rater's questions. Only the browser that gave the name can answer them."""

    def __init__(self, study: Study, rater: str) -> None:
        super().__init__()
        self.study, self.rater, self.browser = study, rater, ""
        self.item: Item | None = None
        self.question, reading = widgets.HTML(), study.mode == "reading"
        options = {"yes": YES, "no": NO} if reading else [1, 2, 3, 4, 5]
        self.scales = {
            name: widgets.ToggleButtons(options=options, value=None, style={"button_width": "3.5em"})
            for name in CRITERIA
        }
        rows = [
            widgets.VBox([widgets.Label(QUESTIONS[name] + " 5 is best." * (not reading)), scale])
            for name, scale in self.scales.items()
        ]
        title = widgets.HTML(
            block(FOLDING, f"<details open><summary><b>{safe(rater)}</b></summary></details>")
        )
        save = self.button(f"Save as {rater}, and go on", self.save, button_style="primary")
        self.widget = widgets.VBox([title, self.question, *rows, widgets.HBox([save]), self.error])
        self.widget.add_class("restyle-desk")

    def ask(self) -> None:
        self.item, self.browser = None, _browser()
        remaining = self.study.remaining(self.rater)
        for scale in self.scales.values():
            scale.value = None
        if not remaining:
            self.question.value = block(paragraph("All done. Thank you.", "big"))
            return
        self.item = item = remaining[0]
        self.question.value = block(
            paragraph(f"{len(remaining)} to go. Target style: {item.target}", "quiet"),
            paragraph(f"Input: {spelt(item.source)}"),
            paragraph(spelt(item.text), "big"),
        )

    def save(self) -> None:
        if _browser() != self.browser:
            raise UserError(f"These questions are for {self.rater}. Enter your own name at the top.")
        if self.item is None:
            raise UserError("There is nothing left to rate.")
        if any(scale.value is None for scale in self.scales.values()):
            raise UserError("Answer all three questions.")
        self.study.rate(self.rater, self.item, **{name: scale.value for name, scale in self.scales.items()})
        self.ask()


class RatingPanel(Panel):
    """Each name gets a desk. `question`, `scales`, `item` and `save` are those of the last name given."""

    def __init__(self, study: Study) -> None:
        super().__init__()
        self.study, self._desks = study, {}  # type: ignore[var-annotated]
        self._desk, self._shown = Desk(study, ""), widgets.VBox()
        self.rater = widgets.Text(
            description="your name", continuous_update=False, placeholder="the same name resumes"
        )
        hint = "Each rater on this server has their own questions. Click another's name to fold theirs away."
        self.widget = widgets.VBox(
            [
                widgets.HBox([self.rater, self.button("Start", self.ask)]),
                widgets.HTML(block(paragraph(hint, "quiet"))),
                self.error,
                self._shown,
            ]
        )
        self.watch(self.ask, self.rater)

    def __getattr__(self, name: str) -> Any:
        if name in ("question", "scales", "item", "save"):
            return getattr(self._desk, name)
        raise AttributeError(name)

    def ask(self) -> None:
        name = self.rater.value.strip()
        desk = self._desks.get(name.casefold()) or Desk(self.study, name)
        desk.ask()
        self._desk = self._desks[name.casefold()] = desk
        self._shown.children = [its.widget for its in self._desks.values()]
