"""Seeing a confounder at work: words coloured by classifier, and two models side by side."""

from collections.abc import Mapping
from typing import Any

import ipywidgets as widgets
import torch
from torch import nn

from restyle.core.layers import device_of, ended
from restyle.core.model import Model
from restyle.experiments.loading import load
from restyle.text.tokens import tokenise
from restyle.text.vocabulary import UNK, Vocabulary
from restyle.views.controls import SLIDERS, example_for
from restyle.views.drawing import latent_picture
from restyle.views.html import Html, block, paragraph, safe, table
from restyle.views.panel import WIDE, Panel, explained
from restyle.views.paths import LatentMap, plot_path
from restyle.views.verdict import describe

TOY = "This dress is awful and I hate it."
REVIEW = "I just opened this package of socks."
TINTS = ("213, 94, 0", "0, 114, 178")


def colour_words(text: str, vocabulary: Vocabulary, classifiers: Mapping[str, nn.Module]) -> Html:
    """Blue words pull a classifier toward the second style and orange toward the first.

    A word's pull is how far the log-odds move when it alone is hidden.
    """
    words = tokenise(text)
    ids = vocabulary.encode(words)
    hidden = [ids, *([*ids[:at], UNK, *ids[at + 1 :]] for at in range(len(ids)))]
    rows = []
    for name, classifier in classifiers.items():
        with torch.no_grad():
            odds = classifier(ended(hidden, device_of(classifier))).diff(dim=1)[:, 0]
        pulls = odds[0] - odds[1:]
        shades = (pulls / pulls.abs().max().clamp(min=1e-6)).tolist()
        spans = [
            f'<span style="background: rgba({TINTS[shade > 0]}, {0.6 * abs(shade):.2f})">{safe(word)}</span>'
            for word, shade in zip(words, shades, strict=True)
        ]
        rows.append([name, Html(" ".join(spans)), f"{odds[0].sigmoid():.2f}"])
    return table(["classifier", "words", "p(second style)"], rows)


class ConfounderPanel(Panel):
    """One sentence under a naive model and a deconfounded one, with the latter's path. Both ship."""

    def __init__(self, naive: Model | None = None, deconfounded: Any = None, text: str | None = None) -> None:
        super().__init__()
        self.naive, self.deconfounded = naive or load("categories-erm"), deconfounded or load("categories")
        text, styles = text or (TOY if deconfounded else REVIEW), self.naive.styles
        self.text = widgets.Text(text, description="sentence", continuous_update=False, layout=WIDE)
        self.style = widgets.Dropdown(options=styles, value=styles[-1], description="style")
        usual = self.deconfounded.sliders().hold
        self.hold = widgets.FloatSlider(
            usual, max=max(1.0, usual), step=0.05, description="hold", continuous_update=False
        )
        self.map = LatentMap(self.deconfounded, confounder=self._has_axis)
        self.result, self.picture = widgets.HTML(), widgets.HTML()
        choices = widgets.HBox([self.style, self.button("Draw a real review", self.draw_example)])
        hold = explained(self.hold, SLIDERS["hold"][-1])
        self.widget = widgets.VBox([self.text, choices, hold, self.error, self.result, self.picture])
        self.watch(self.update, self.text, self.style, self.hold)
        self.update()

    @property
    def _has_axis(self) -> bool:
        return self.deconfounded.predictors.confounder is not None

    def draw_example(self) -> None:
        self.text.value = example_for(self.deconfounded, self.style.value)

    @property
    def figure(self) -> Any:
        return plot_path(self.deconfounded, self.rewrite, confounder=self._has_axis)

    def update(self) -> None:
        self.result.value = self.picture.value = ""
        asked = {"to": self.style.value}
        held = asked | {"hold": self.hold.value}
        self.rewrite = self.deconfounded.transfer(self.text.value, **held)
        naive = describe(self.naive.transfer(self.text.value, **asked), self.naive, asked)
        self.comparison = table(
            ["guided by an ordinary classifier (ERM)", f"deconfounded, with hold = {self.hold.value:g}"],
            [[naive, describe(self.rewrite, self.deconfounded, held)]],
        )
        self.result.value = block(self.comparison)
        self.picture.value = block(latent_picture(self.map, self.rewrite.steps))

    def still(self) -> list[Any]:
        return [paragraph(self.text.value, "quiet"), self.comparison, self.figure]
