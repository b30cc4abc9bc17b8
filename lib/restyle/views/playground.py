"""The playground: type a sentence, move a slider, and watch the rewrite and its path."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import ipywidgets as widgets
from IPython import get_ipython

from restyle.core.errors import UserError
from restyle.core.model import Model
from restyle.core.rewrite import Rewrite, Step
from restyle.core.runs import finished_runs
from restyle.experiments.loading import load, shipped_models
from restyle.views.controls import HIGHEST_BETA, Controls, example_for
from restyle.views.drawing import ladder, latent_picture
from restyle.views.html import Html, block, marked, paragraph, safe, table
from restyle.views.panel import Panel
from restyle.views.paths import LatentMap, plot_path, plot_trajectory
from restyle.views.pins import Pins
from restyle.views.verdict import describe

GRID_BETAS = (0.6, 0.9, 0.99)
MOST_LINES = 20
NONE = "(none)"


def _loadable_as(model: Model) -> str:
    """The name that opens this very model, if any: an added attribute is not stored."""
    return model.card.origin if model.attributes == model.card.attributes else ""


class Playground(Panel):
    """Works with any model, and shows the controls that the model honours."""

    def __init__(self, model: Model, text: str = "The soup was cold and the waiter was rude.") -> None:
        super().__init__()
        own = _loadable_as(model) or "your model"
        self._open = cache(lambda name: model if name == own else load(name))
        self._maps, self._farthest = cache(LatentMap), lru_cache(MOST_LINES)(self._farthest_path)
        names = list(dict.fromkeys([own, *shipped_models(), *map(str, finished_runs())]))
        self.menu = widgets.Dropdown(options=names, description="model")
        self.beside = widgets.Dropdown(options=[NONE, *names], description="beside it")
        self.text = widgets.Textarea(
            text,
            description="sentence",
            rows=2,
            continuous_update=False,
            layout=widgets.Layout(flex="1 1 auto"),
        )
        self.choice = widgets.Dropdown(description="alternatives", layout=widgets.Layout(width="98%"))
        self.result, self.other, self.path, self.picture, self.code, self.grid = (
            widgets.HTML() for _ in range(6)
        )
        self.rewrites: list[Rewrite] = []
        self._pins, self._side = Pins(), widgets.VBox()
        self.pins, self.pinned = self._pins.view, self._pins.rows
        self.widget = self._lay_out()
        self.watch(self.switch, self.menu)
        self.watch(self.update, self.text, self.beside)
        self.watch(self.pick, self.choice)
        self.switch()

    @property
    def rewrite(self) -> Rewrite:
        """Of the first line."""
        return self.rewrites[0] if self.rewrites else Rewrite("", "", [], False)

    @property
    def figures(self) -> list[Any]:
        return [plot_path(self.model, self.rewrite), plot_trajectory(self.rewrite)] if self.map else []

    def switch(self) -> None:
        self._clear()
        self.model = model = self._open(self.menu.value)
        self.map = self._maps(model) if hasattr(model, "encode") and model.card.examples else None
        controls = Controls(model)
        self.options, self.styles, self.sliders = controls.options, controls.styles, controls.sliders
        self.length, self.keywords = controls.length, controls.keywords
        self._side.children = controls.laid_out()
        self.watch(self.update, *controls.all)
        self.update()

    def call(self) -> str:
        """The line of Python that gives the current rewrite."""
        model, lines = self.model, self._lines()
        if origin := _loadable_as(model):
            name = f"restyle.load({origin!r})"
        else:
            variables = getattr(get_ipython(), "user_ns", {}).items()
            name = next((name for name, value in variables if value is model and name[0] != "_"), "model")
        shown = [f"{option}={value!r}" for option, value in self.options().items()]
        return f"{name}.transfer({', '.join([repr(lines[0] if len(lines) == 1 else lines), *shown])})"

    def update(self) -> None:
        self._clear()
        lines, options = self._lines(), self.options()
        if len(lines) > MOST_LINES:
            raise UserError(f"The playground takes up to {MOST_LINES} lines. For more, call model.transfer.")
        # As many as the model's own beam holds, so that the first is what the printed call gives.
        self.rewrites = self.model.transfer(lines, n=self.model.card.defaults.get("beam", 1), **options)
        self.result.value = block(*(describe(rewrite, self.model, options) for rewrite in self.rewrites))
        self.code.value = block(f"<code>{safe(self.call())}</code>")
        if len(lines) == 1 and len(self.rewrite.alternatives) > 1:
            self.choice.options, self.choice.layout.display = self.rewrite.alternatives, None
            self.choice.index = 0
        steady = tuple((name, repr(value)) for name, value in options.items() if name != "beta")
        self.path.value = block(
            *(ladder(r.steps, self._farthest(self.model, r.source, steady)) for r in self.rewrites)
        )
        if self.map:
            self.picture.value = block(
                latent_picture(self.map, [step for r in self.rewrites for step in r.steps])
            )
        if self.beside.value != NONE:
            other = self._open(self.beside.value)
            asked = {name: value for name, value in options.items() if name not in self.sliders}
            theirs = (describe(rewrite, other, asked) for rewrite in other.transfer(lines, **asked))
            self.other.value = block(paragraph(f"{self.beside.value}, at its defaults:", "quiet"), *theirs)

    def pick(self) -> None:
        if self.choice.value in (None, self.rewrite.text):
            return
        self.rewrites = [replace(self.rewrite, text=self.choice.value)]
        if self.choice.index:  # the confidence and the notes are the first one's alone
            self.result.value = block(
                paragraph(marked(self.rewrite.text, self.rewrite.source), "big rewrite")
            )
        else:
            self.result.value = block(describe(self.rewrite, self.model, self.options()))

    def draw_example(self) -> None:
        target = next(iter(self.styles.values())).value
        self.text.value = example_for(self.model, target)

    def pin(self) -> None:
        if not (rewrites := [rewrite for rewrite in self.rewrites if rewrite.source.strip()]):
            raise UserError("There is no rewrite to pin.")
        for rewrite in rewrites:
            self._pins.add(rewrite.source, rewrite.text, ", ".join(rewrite.missed) or "none", self.call())

    def slider_grid(self) -> Html:
        if "lambda_c" not in self.sliders:
            raise UserError("This model has no λc or β.")

        def cell(lambda_c: float, beta: float) -> Html:
            rewrite = self.model.transfer(
                self._lines()[0], **self.options() | {"lambda_c": lambda_c, "beta": beta}
            )
            return marked(rewrite.text, rewrite.source)

        usual = self.model.card.defaults["lambda_c"] or 0.1
        weights = [min(10.0, round(factor * usual, 2)) for factor in (0, 1, 2, 6)]
        rows = [[f"λc = {weight:g}", *(cell(weight, beta) for beta in GRID_BETAS)] for weight in weights]
        return table(["", *(f"β = {beta}" for beta in GRID_BETAS)], rows)

    def still(self) -> list[Any]:
        source = paragraph(marked(self.rewrite.source, self.rewrite.text, "del"), "quiet")
        return [Html(source + describe(self.rewrite, self.model, self.options())), *self.figures]

    def _retry(self) -> None:
        """A click takes the focus from the box, which sends its text. So only a failure is left to redo."""
        if not self.rewrites:
            self.update()

    def _lines(self) -> list[str]:
        return self.text.value.strip().split("\n")

    def _farthest_path(self, model: Model, line: str, _steady: object) -> list[Step]:
        """Remembered while β alone moves."""
        return (
            model.transfer(line, **self.options() | {"beta": HIGHEST_BETA}).steps
            if "beta" in self.sliders
            else []
        )

    def _clear(self) -> None:
        self.rewrites, self.choice.options, self.choice.layout.display = [], [], "none"
        for view in (self.result, self.other, self.path, self.picture, self.code, self.grid):
            view.value = ""

    def _lay_out(self) -> widgets.Widget:
        def show_grid() -> None:
            self.grid.value = block(self.slider_grid())

        typing = [self.text, self.button("Rewrite", self._retry, button_style="primary")]
        buttons = [
            self.button("Draw an example", self.draw_example),
            self.button("Pin this try", self.pin),
            self.button("λc × β grid", show_grid),
        ]
        shown = widgets.VBox([self.error, self.result, self.choice, self.other, self.path])
        halves = widgets.Layout(grid_template_columns="320px minmax(0, 1fr)", grid_gap="0 16px")
        for menu in (self.menu, self.beside):
            menu.layout.width = "15em"
        return widgets.VBox(
            [
                widgets.HBox([self.menu, self.beside, *buttons], layout=widgets.Layout(flex_flow="row wrap")),
                widgets.HBox(typing),
                widgets.GridBox([widgets.VBox([self._side, self.picture]), shown], layout=halves),
                self.code,
                self.grid,
                self._pins.widget,
            ]
        )
