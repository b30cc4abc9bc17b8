"""The controls that a model honours, and the arguments of `transfer` that they stand for."""

import random
from typing import Any

import ipywidgets as widgets

from restyle.core.errors import UserError
from restyle.core.model import Model
from restyle.text.typed import plain_text
from restyle.views.panel import explained

# Option -> its label, lowest value, step, and what it trades.
SLIDERS = {
    "beta": ("β", 0.5, 0.005, "Higher is stronger."),
    "lambda_c": ("λc", 0.0, 0.01, "Higher keeps more of your words."),
    "hold": ("hold", 0.0, 0.1, "Higher holds the topic more firmly."),
    "step_size": ("step size", 0.05, 0.05, "Longer steps can overshoot."),
    "rounds": ("rounds", 1, 1, "The most steps that it may take."),
}
NOUNS_ONLY = "Higher pulls toward your nouns, at the cost of other words."
ADVANCED = ("step_size", "rounds")
HIGHEST_BETA = 0.995
AS_IT_IS = "(as it is)"


class Controls:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.styles = {
            name: widgets.Dropdown(
                options=[*labels, AS_IT_IS], value=AS_IT_IS if at else labels[-1], description=name
            )
            if labels
            else widgets.Text(description=name, placeholder="a number", continuous_update=False)
            for at, (name, labels) in enumerate(model.attributes.items())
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
        self.all = [*self.styles.values(), *self.sliders.values(), self.length, self.keywords]
        for control in self.all:
            control.layout.width = "95%"

    def options(self) -> dict[str, Any]:
        to = {
            name: control.value if self.model.attributes[name] else _number(name, control.value)
            for name, control in self.styles.items()
            if control.value not in (AS_IT_IS, "")
        }
        keywords = [word.strip() for word in self.keywords.value.split(",") if word.strip()]
        options = {
            "to": next(iter(to.values()), None) if len(self.styles) == 1 else to,
            "keywords": keywords or None,
            "length_ratio": None if abs(self.length.value - 1) < 0.01 else round(self.length.value, 2),
            **{name: round(slider.value, 4) for name, slider in self.sliders.items()},
        }
        return {name: value for name, value in options.items() if value is not None}

    def laid_out(self) -> list[widgets.Widget]:
        hints = {name: its[-1] for name, its in SLIDERS.items()}
        if self.model.card.defaults.get("content") == "nouns":
            hints["lambda_c"] = NOUNS_ONLY
        sliders = {name: explained(slider, hints[name]) for name, slider in self.sliders.items()}
        advanced = [sliders.pop(name) for name in ADVANCED if name in sliders]
        wording = [self.length, self.keywords] * self.model.controls_wording
        more = [widgets.Accordion([widgets.VBox(advanced)], titles=["advanced"])] if advanced else []
        return [*self.styles.values(), *sliders.values(), *wording, *more]

    def _slider(self, name: str) -> widgets.Widget:
        (text, low, step, _), default = SLIDERS[name], self.model.card.defaults[name]
        high = min(500 if name == "rounds" else 10, 6 * (default or 0.5))
        high = {"beta": HIGHEST_BETA, "hold": 1.5}.get(name, high)  # more hold only stops the flip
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


def example_for(model: Model, target: object) -> str:
    """One of the model's dev sentences that lacks the style, as a person would type it."""
    if not (examples := [text for text, style in model.card.examples if style != target]):
        raise UserError("This model has no examples.")
    text = plain_text(random.choice([text for text in examples if "_num_" not in text] or examples).split())
    return text[0].upper() + text[1:]


def _number(name: str, typed: str) -> float:
    try:
        return float(typed)
    except ValueError:
        raise UserError(f'{name} takes a number, not "{typed}".') from None
