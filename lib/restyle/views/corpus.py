"""A panel for one's own corpus: choose a file and its columns, audit it, and train on it."""

from pathlib import Path
from typing import Any

import ipywidgets as widgets
from IPython.display import display

from restyle.core.errors import UserError
from restyle.data.columns import USUAL_STYLE_COLUMNS, open_source
from restyle.data.formats import KINDS
from restyle.data.table import cell_text, plain
from restyle.experiments.auditing import audit
from restyle.methods.confounders.audit import Audit
from restyle.views.html import Html, block, frame_table, paragraph
from restyle.views.panel import WIDE, Panel, columns
from restyle.views.playground import Playground
from restyle.views.training import train

USUAL_NAMES = {
    "text": ("text", "review", "sentence"),
    "style": USUAL_STYLE_COLUMNS,
    "source": ("source", "category"),
    "split": ("split",),
    "reference": ("reference",),
}
NONE = "(none)"


def show_audit(found: Audit) -> Html:
    parts = [paragraph(found.summary, "quiet")]
    for kind, title in (
        ("style", "Words that mark the style"),
        ("confounder", "Words that only mark a source"),
    ):
        if len(rows := found.words[found.words.kind == kind]):
            parts += [
                Html(f"<h4>{title}</h4>"),
                paragraph(" ".join(rows.word)),
                frame_table(rows[["word", "style", "example"]].head(5)),
            ]
    habits = frame_table(found.habits.astype(str).rename_axis("mean count in a row").reset_index())
    ending = [
        paragraph(found.leaning),
        paragraph(found.recommendation, "warn"),
        paragraph(found.limits, "quiet"),
    ]
    return Html("".join([*parts, "<h4>Other differences</h4>", habits, *ending]))


class CorpusPanel(Panel):
    """After training, `model` holds the result and a playground opens below."""

    def __init__(self, folder: str | Path = ".", out: str | Path = "my-run") -> None:
        super().__init__()
        self.model: Any = None
        self.path = widgets.Text(
            str(Path(folder).resolve()), description="path", continuous_update=False, layout=WIDE
        )
        self.files = widgets.Select(rows=6, description="choose", layout=WIDE)
        self.menus = {role: widgets.Dropdown(options=[NONE], description=role) for role in USUAL_NAMES}
        self.minutes = widgets.BoundedFloatText(10, min=0.1, max=1440, description="minutes")
        self.out = widgets.Text(str(out), description="run folder")
        self.result, self.log = widgets.HTML(), widgets.Output()
        buttons = widgets.HBox(
            [self.button("Audit", self.audit), self.button("Train", self.train, button_style="primary")]
        )
        settings = columns(*self.menus.values(), self.minutes, self.out)
        self.widget = widgets.VBox(
            [self.path, self.files, settings, buttons, self.error, self.result, self.log]
        )
        self.watch(self.open, self.path)
        self.watch(self.choose, self.files)
        self.open()

    def choose(self) -> None:
        if self.files.value:
            self.path.value = str(self.files.value)

    def open(self) -> None:
        """List a folder, or offer a file's columns. A folder of .txt files is a corpus too."""
        path, names = Path(self.path.value).expanduser(), []
        if path.is_dir():
            entries = [
                p
                for p in sorted(path.iterdir())
                if p.name[0] != "." and (p.is_dir() or p.suffix.lower() in (*KINDS, ".gz"))
            ]
            self.files.index = None
            self.files.options = [("..", path.parent), *((p.name + "/" * p.is_dir(), p) for p in entries)]
        else:
            with open_source(path, [name for usual in USUAL_NAMES.values() for name in usual]) as table:
                names = [cell_text(name) for name in table.header if plain(name)]
        for role, menu in self.menus.items():
            menu.options = [NONE, *names]
            menu.value = next((name for name in names if plain(name) in USUAL_NAMES[role]), NONE)

    def chosen(self, *roles: str) -> dict[str, Any]:
        return {role: self.menus[role].value for role in roles if self.menus[role].value != NONE}

    def audit(self) -> None:
        self.result.value = block(
            show_audit(audit(self.path.value, **self.chosen("text", "style", "source")))
        )

    def train(self) -> None:
        if not self.out.value.strip():
            raise UserError("Name a run folder.")
        self.log.clear_output()
        with self.log:  # an Output widget would swallow the error, so it is carried out by hand
            try:
                self.model = train(
                    self.path.value,
                    out=self.out.value,
                    minutes=self.minutes.value,
                    **self.chosen(*USUAL_NAMES),
                )
                display(Playground(self.model, self.model.card.examples[0][0]))
                return
            except UserError as error:
                failure = error
        raise failure
