"""The panel in which a person rates rewrites, without seeing which system made them."""

import ipywidgets as widgets

from restyle.core.errors import UserError
from restyle.evaluation.ratings import CRITERIA, Item, Study
from restyle.evaluation.sheets import NO, QUESTIONS, YES, spelt
from restyle.views.html import block, paragraph
from restyle.views.panel import Panel


class RatingPanel(Panel):
    def __init__(self, study: Study) -> None:
        super().__init__()
        self.study = study
        self.item: Item | None = None
        self.rater = widgets.Text(
            description="your name", continuous_update=False, placeholder="the same name resumes"
        )
        self.question = widgets.HTML()
        reading = study.mode == "reading"
        options = {"yes": YES, "no": NO} if reading else [1, 2, 3, 4, 5]
        self.scales = {
            name: widgets.ToggleButtons(options=options, value=None, style={"button_width": "3.5em"})
            for name in CRITERIA
        }
        rows = [
            widgets.VBox([widgets.Label(QUESTIONS[name] + " 5 is best." * (not reading)), scale])
            for name, scale in self.scales.items()
        ]
        save = self.button("Save and go on", self.save, button_style="primary")
        self.widget = widgets.VBox([self.rater, self.question, *rows, widgets.HBox([save]), self.error])
        self.watch(self.ask, self.rater)

    def ask(self) -> None:
        self.item = None
        remaining = self.study.remaining(self.rater.value)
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
        if self.item is None:
            raise UserError("There is nothing to rate. Enter your name first.")
        if any(scale.value is None for scale in self.scales.values()):
            raise UserError("Answer all three questions.")
        self.study.rate(
            self.rater.value, self.item, **{name: scale.value for name, scale in self.scales.items()}
        )
        self.ask()
