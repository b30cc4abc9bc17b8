"""A panel for one's own corpus: choose a file and its columns, audit it, train on it, and come back to it."""

import base64
import threading
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

import ipywidgets as widgets

from restyle.core import storage
from restyle.core.errors import Stopped, UserError
from restyle.core.runs import RunFolder, begun_runs
from restyle.data.columns import USUAL_STYLE_COLUMNS, open_source
from restyle.data.formats import KINDS
from restyle.data.table import cell_text, plain
from restyle.experiments.auditing import audit
from restyle.experiments.loading import load
from restyle.views.audit import show_audit
from restyle.views.html import block, paragraph, safe
from restyle.views.live import LiveProgress
from restyle.views.panel import WIDE, Panel, columns
from restyle.views.playground import Playground
from restyle.views.training import train

USUAL_NAMES = {
    "text": ("text", "review", "sentence"),
    "style": USUAL_STYLE_COLUMNS,
    "source": ("source", "category"),
    "split": ("split",),
    "reference": ("reference",),
    "paired with": (),  # the column that has each text in the other style
}
NONE = "(none)"
SETTINGS = "panel.json"  # in a run folder


class CorpusPanel(Panel):
    """After training, `model` holds the result and a playground opens below."""

    controls: ClassVar = {role: f"the {role} menu" for role in USUAL_NAMES} | {
        "pairs": "the “paired with” menu",
        "out": "the run folder box",
    }

    def __init__(self, folder: str | Path = ".", out: str | Path = "my-run") -> None:
        super().__init__()
        self.model: Any = None
        self.progress: LiveProgress | None = None  # while it trains
        self.path = widgets.Text(
            str(Path(folder).resolve()), description="path", continuous_update=False, layout=WIDE
        )
        self.files = widgets.Select(rows=5, description="choose", layout=WIDE)
        self.menus = {role: widgets.Dropdown(options=[NONE], description=role) for role in USUAL_NAMES}
        self.minutes = widgets.BoundedFloatText(10, min=0.1, max=1440, description="minutes")
        self.out = widgets.Text(str(out), description="run folder")
        self.runs = widgets.Dropdown(description="Open a run")
        self.result, self.link, self.log = widgets.HTML(), widgets.HTML(), widgets.VBox()
        self.buttons = {
            "Audit": self.button("Audit", self.audit),
            "Train": self.button("Train", self.start, button_style="primary"),
            "Stop": self.button("Stop", self.stop),
            "Train longer": self.button(
                "Train longer", self.train_longer, tooltip="Anew, for twice as long, in another folder"
            ),
        }
        settings = columns(*self.menus.values(), self.minutes, self.out, self.runs, least=300)
        buttons = widgets.HBox(list(self.buttons.values()))
        self.widget = widgets.VBox(
            [self.path, self.files, settings, buttons, self.error, self.result, self.link, self.log]
        )
        self.watch(self.open, self.path)
        self.watch(self.choose, self.files)
        self.watch(self._forget_audit, *self.menus.values())
        self.watch(self.open_run, self.runs)
        self._refresh()
        self.open()

    def choose(self) -> None:
        if self.files.value:
            self.path.value = str(self.files.value)

    def open(self) -> None:
        """List a folder, or offer a file's columns. A folder of .txt files is a corpus too."""
        path = Path(self.path.value).expanduser()
        self._offer([])
        self._forget_audit()
        if not self.progress:
            self.link.value, self.log.children = "", []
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
                self._offer([cell_text(name) for name in table.header if plain(name)])

    def chosen(self, *roles: str) -> dict[str, Any]:
        return {role: self.menus[role].value for role in roles if self.menus[role].value != NONE}

    def audit(self) -> None:
        self._forget_audit()
        self.result.value = block(
            show_audit(audit(self.path.value, **self._columns("source", "split")), self.controls)
        )

    def start(self) -> None:
        """In a thread, so that Stop can be heard."""
        if not self.progress:
            threading.Thread(target=self.guard(self.train), daemon=True).start()

    def stop(self) -> None:
        if self.progress:
            self.progress.stopping = True

    def train(self) -> None:
        if not (out := self.out.value.strip()):
            raise UserError("Name a run folder.")
        path, minutes, folder = self.path.value, self.minutes.value, Path(out).expanduser()
        settings = {
            "path": str(Path(path).expanduser().resolve()),
            "minutes": minutes,
            "menus": self.chosen(*USUAL_NAMES),
        }
        self.progress = LiveProgress("Press Train to go on from there.", self.controls)
        self.model, self.link.value, self.log.children = None, "", [self.progress.widget]
        self.progress.on_begin = lambda: storage.write_record(folder / SETTINGS, settings)
        self._refresh()
        try:
            train(
                path,
                out=folder,
                minutes=minutes,
                **self._columns("source", "split", "reference"),
                _progress=self.progress,
            )
            self._show(folder)
        except Stopped:
            pass  # the progress panel says so
        except Exception:
            self.log.children = []
            raise
        finally:
            self.progress = None
            self._refresh()

    def train_longer(self) -> None:
        """A model's size depends on its minutes, so a longer run starts anew. The shorter one is kept."""
        self.minutes.value *= 2
        names = (f"{self.out.value.strip()}-{at}" for at in count(2))
        self.out.value = next(name for name in names if not Path(name).expanduser().exists())
        self.start()

    def open_run(self) -> None:
        """Bring back its model and report, and the settings that it was trained with."""
        if not (folder := self.runs.value):
            return
        self.runs.value, self.out.value, self.model = None, str(folder), None
        if (folder / SETTINGS).exists():
            settings = storage.read_record(folder / SETTINGS)
            self.path.value, self.minutes.value = settings["path"], settings["minutes"]
            for role, menu in self.menus.items():
                menu.value = name if (name := settings["menus"].get(role)) in menu.options else NONE
        self.link.value, self.log.children = "", []
        if "default_model" in RunFolder(folder).manifest:
            self._show(folder)
        else:
            self.link.value = block(
                paragraph("This run was stopped. Press Train to go on from its checkpoint.", "warn")
            )
        self._refresh()

    def _columns(self, *roles: str) -> dict[str, Any]:
        if (paired := self.menus["paired with"].value) == NONE:
            return self.chosen("text", "style", *roles)
        if self.menus["text"].value == NONE:
            raise UserError("Choose the first column of each pair in the text menu.")
        return self.chosen(*set(roles) - {"reference"}) | {"pairs": [self.menus["text"].value, paired]}

    def _show(self, folder: Path) -> None:
        self.model = load(folder)
        if (
            report := folder / "report.html"
        ).exists():  # in the link itself, since the server may not see the folder
            address = f"data:text/html;base64,{base64.b64encode(report.read_bytes()).decode()}"
            link = f'<a download="report.html" href="{address}"><u>Get the report</u></a>'
            self.link.value = block(f"{link}, which is kept at {safe(report)}")
        text, _ = min(self.model.card.examples, key=lambda example: example[1] == self.model.styles[-1])
        self.log.children = [*self.log.children, Playground(self.model, text).widget]

    def _offer(self, names: list[str]) -> None:
        for role, menu in self.menus.items():
            menu.options = [NONE, *names]
            menu.value = next((name for name in names if plain(name) in USUAL_NAMES[role]), NONE)

    def _forget_audit(self) -> None:
        self.result.value = ""

    def _refresh(self) -> None:
        busy, own = self.progress is not None, Path(self.out.value).expanduser().resolve()
        folders = dict.fromkeys([*begun_runs(), *[own] * (own / "manifest.json").exists()])
        self.runs.options = [("", None), *((folder.name, folder) for folder in folders)]
        self.runs.disabled = self.buttons["Train"].disabled = busy
        self.buttons["Stop"].disabled, self.buttons["Train longer"].disabled = (
            not busy,
            busy or not self.model,
        )
