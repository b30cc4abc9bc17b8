"""The playground: type a sentence, move a slider, and watch the rewrite and its path."""

import random
from typing import Any

import ipywidgets as widgets
import plotly.graph_objects as go

from restyle.core.model import Model
from restyle.core.rewrite import Rewrite
from restyle.text.typed import plain_text
from restyle.views.html import Html, block, marked, paragraph, safe, table
from restyle.views.panel import Panel, columns, explained
from restyle.views.paths import LatentMap, draw_progress, plot_path, plot_trajectory, progress_figure

# Option -> its label, lowest value, step, and what it trades.
SLIDERS = {
    "lambda_c": ("λc", 0.0, 0.01, "Higher keeps more of your words; lower changes the style more freely."),
    "beta": (
        "β",
        0.5,
        0.005,
        "The walk stops once the text has the new style this surely. Higher is stronger.",
    ),
    "hold": ("hold", 0.0, 0.1, "Higher holds the topic more firmly, at some cost in style."),
    "step_size": ("step size", 0.05, 0.05, "Longer steps reach a stronger style, but can overshoot."),
    "rounds": ("rounds", 1, 1, "More steps go farther, and take longer."),
}
ADVANCED = ("step_size", "rounds")
ADVICE = {
    "length": "The length was not reached. Ask for one nearer the input's, or raise rounds.",
    "keywords": "A keyword is missing. Allow a longer sentence, lower λc, or drop a keyword.",
}
GRID_BETAS = (0.6, 0.9, 0.99)
FIGURE_WIDTH = 470  # pixels; a figure widget does not shrink to its column
AS_IT_IS = "(as it is)"


def describe(rewrite: Rewrite) -> Html:
    """The rewrite with its changes marked, and what to try for each target that it missed."""
    if not rewrite.source.strip():
        return paragraph("Type a sentence, or draw an example.", "quiet")
    style = "The {} was not reached. Lower λc or β, or raise the step size."
    notes = [ADVICE.get(name, style.format(name)) for name in rewrite.missed]
    if not rewrite.reached and not rewrite.steps:
        notes = [
            "The model knows no word of this text or its language, or it is too long, so it is unchanged."
        ]
    elif rewrite.confidence == 0 and rewrite.text == rewrite.source:
        notes = ["The model finds no opinion here, so it is unchanged."]
    elif not (rewrite.reached or notes):
        notes = ["The model is unsure of this rewrite: read it before you use it."]
    parts = [
        paragraph(marked(rewrite.source, rewrite.text, "del"), "quiet"),
        paragraph(marked(rewrite.text, rewrite.source), "big rewrite"),
    ]
    if rewrite.reached and rewrite.text == rewrite.source:
        parts.append(paragraph("It already meets the targets, so it is unchanged.", "quiet"))
    elif rewrite.confidence:
        parts.append(paragraph(f"Confidence that a reader accepts it: {rewrite.confidence:.0%}", "quiet"))
    return Html("".join(parts + [paragraph(note, "warn") for note in notes]))


class Playground(Panel):
    """Works with any model, and shows the controls that the model honours."""

    def __init__(self, model: Model, text: str = "The soup was cold and the waiter was rude.") -> None:
        super().__init__()
        self.model, self.rewrite = model, Rewrite("", "", [], False)
        self.text = widgets.Text(
            text, description="sentence", continuous_update=False, layout=widgets.Layout(flex="1 1 auto")
        )
        self.styles = {
            name: widgets.Dropdown(
                options=[*labels, AS_IT_IS], value=labels[-1] if at == 0 else AS_IT_IS, description=name
            )
            for at, (name, labels) in enumerate(model.attributes.items())
            if labels
        }
        self.sliders = {name: self._slider(name) for name in SLIDERS if name in model.card.defaults}
        self.length = widgets.FloatSlider(
            1.0,
            min=0.4,
            max=2.5,
            step=0.1,
            description="length ×",
            continuous_update=False,
            readout_format=".1f",
        )
        self.keywords = widgets.Text(
            description="keywords", placeholder="noodles, patio", continuous_update=False
        )
        self.result, self.code, self.grid, self.pins = (widgets.HTML() for _ in range(4))
        self.pinned: list[list[object]] = []
        self.map = LatentMap(model) if hasattr(model, "encode") and model.card.examples else None
        self.figures = (
            [go.FigureWidget(self.map.figure()), go.FigureWidget(progress_figure())] if self.map else []
        )
        for figure in self.figures:
            figure.layout.width = FIGURE_WIDTH
        self.widget = self._lay_out()
        self.watch(
            self.update, self.text, self.length, self.keywords, *self.styles.values(), *self.sliders.values()
        )
        self.update()

    def options(self) -> dict[str, Any]:
        """The arguments of `transfer` that the controls stand for."""
        to = {name: menu.value for name, menu in self.styles.items() if menu.value != AS_IT_IS}
        keywords = [word.strip() for word in self.keywords.value.split(",") if word.strip()]
        options = {
            "to": next(iter(to.values()), None) if len(self.model.attributes) == 1 else to,
            "keywords": keywords or None,
            "length_ratio": None if abs(self.length.value - 1) < 0.01 else round(self.length.value, 2),
            **{name: round(slider.value, 3) for name, slider in self.sliders.items()},
        }
        return {name: value for name, value in options.items() if value is not None}

    def call(self) -> str:
        """The line of Python that gives the current rewrite."""
        model = f"restyle.load({self.model.card.origin!r})" if self.model.card.origin else "model"
        shown = [f"{name}={value!r}" for name, value in self.options().items()]
        return f"{model}.transfer({', '.join([repr(self.text.value), *shown])})"

    def update(self) -> None:
        self.result.value = self.grid.value = ""
        self.rewrite = self.model.transfer(self.text.value, **self.options())
        self.result.value = block(describe(self.rewrite))
        self.code.value = block(f"<code>{safe(self.call())}</code>")
        if self.map:
            self.map.draw(self.figures[0], self.rewrite)
            draw_progress(self.figures[1], self.rewrite)

    def draw_example(self) -> None:
        target = next(iter(self.styles.values())).value
        examples = [text for text, style in self.model.card.examples if style != target]
        text = plain_text(
            random.choice([text for text in examples if "_num_" not in text] or examples).split()
        )
        self.text.value = text[0].upper() + text[1:]

    def pin(self) -> None:
        settings = ", ".join(f"{name}={value}" for name, value in self.options().items())
        rewrite = self.rewrite
        self.pinned.append(
            [
                rewrite.source,
                marked(rewrite.text, rewrite.source),
                ", ".join(rewrite.missed) or "none",
                settings,
            ]
        )
        self.pins.value = block(table(["input", "rewrite", "missed", "settings"], self.pinned))

    def slider_grid(self) -> Html:
        def cell(lambda_c: float, beta: float) -> Html:
            rewrite = self.model.transfer(
                self.text.value, **self.options() | {"lambda_c": lambda_c, "beta": beta}
            )
            return marked(rewrite.text, rewrite.source)

        weights = [
            min(10.0, round(factor * (self.model.card.defaults["lambda_c"] or 0.1), 2))
            for factor in (0, 1, 2, 6)
        ]
        rows = [[f"λc = {weight:g}", *(cell(weight, beta) for beta in GRID_BETAS)] for weight in weights]
        return table(["", *(f"β = {beta}" for beta in GRID_BETAS)], rows)

    def still(self) -> list[Any]:
        figures = [plot_path(self.model, self.rewrite), plot_trajectory(self.rewrite)] if self.map else []
        return [describe(self.rewrite), *figures]

    def _slider(self, name: str) -> widgets.Widget:
        (text, low, step, _), default = SLIDERS[name], self.model.card.defaults[name]
        high = 0.995 if name == "beta" else min(500 if name == "rounds" else 10, 6 * (default or 0.5))
        kind, digits = (widgets.IntSlider, "d") if name == "rounds" else (widgets.FloatSlider, ".3g")
        return kind(
            default,
            min=min(low, default),
            max=max(high, default),
            step=step,
            description=text,
            continuous_update=False,
            readout_format=digits,
        )

    def _lay_out(self) -> widgets.Widget:
        sliders = {name: explained(slider, SLIDERS[name][-1]) for name, slider in self.sliders.items()}
        controls = [explained(menu, "The style to rewrite it in.") for menu in self.styles.values()]
        controls += [control for name, control in sliders.items() if name not in ADVANCED]
        if self.model.controls_wording:
            controls.append(
                explained(self.length, "Shorter drops content, and longer invents some. At 1.0 it is free.")
            )
            controls.append(
                explained(
                    self.keywords, "Words that must appear, with commas between. Each costs some fluency."
                )
            )
        advanced = [control for name, control in sliders.items() if name in ADVANCED]
        buttons = [self.button("Pin this try", self.pin)]
        if "lambda_c" in sliders:
            buttons.append(
                self.button(
                    "Show the λc × β grid", lambda: setattr(self.grid, "value", block(self.slider_grid()))
                )
            )
        example = [self.button("Draw an example", self.draw_example)] if self.map else []
        return widgets.VBox(
            [
                widgets.HBox([self.text, *example]),
                columns(*controls),
                *([widgets.Accordion([columns(*advanced)], titles=["advanced"])] if advanced else []),
                self.error,
                self.result,
                columns(*self.figures, least=FIGURE_WIDTH),
                self.code,
                widgets.HBox(buttons),
                self.grid,
                self.pins,
            ]
        )
