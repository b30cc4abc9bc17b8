"""`restyle.train`: from a corpus to a run folder, with its progress shown and a report."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from restyle.core import storage
from restyle.core.errors import UserError
from restyle.core.layers import pick_device
from restyle.core.runs import RunFolder
from restyle.data.columns import Columns, Source
from restyle.data.own import read_corpus
from restyle.data.table import Layout
from restyle.experiments.own_run import OwnRun
from restyle.experiments.parameters import resolve
from restyle.views.progress import Progress, progress_here
from restyle.views.report import findings, training_report

DEFAULT_MINUTES = 10.0


def train(
    path: Source,
    *,
    out: str | Path,
    text: str | None = None,
    style: str | Sequence[str] | None = None,
    source: str | None = None,
    split: str | None = None,
    reference: str | None = None,
    pairs: Sequence[str] | None = None,
    labels: Mapping[Any, str] | None = None,
    encoding: str = "utf-8",
    header: bool = True,
    method: str = "reviser",
    recipe: str | None = None,
    backbone: str | Path | None = None,
    teacher: str | Path | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    seed: int = 0,
    device: str = "auto",
    _progress: Progress | None = None,
) -> Any:
    """Train on a file, a folder or a frame, write the run folder `out`, and return the model.

    The same call resumes an interrupted run. docs/your-corpus.md describes the arguments.
    """
    started = time.monotonic()
    if minutes is not None and epochs is not None:
        raise UserError("Give minutes or epochs, not both.")
    if pairs and teacher:
        raise UserError("A teacher writes pairs, and this corpus has its own. Give --pairs or --teacher.")
    if method == "reviser" and (pairs or teacher or backbone):
        recipe = recipe or "fluent"
    if (teacher or backbone) and recipe != "fluent":
        raise UserError("--teacher and --backbone belong to the fluent recipe.")
    minutes = DEFAULT_MINUTES if minutes is None and epochs is None else minutes
    asked = {"method": method, "recipe": recipe, "backbone": backbone and str(backbone), "seed": seed}
    asked |= {"scale": "cpu", "minutes": minutes, "epochs": epochs, "device": device}  # type: ignore[dict-item]
    given = {name: value for name, value in asked.items() if value is not None}
    pick_device(resolve(given).device)
    folder = RunFolder(Path(out).expanduser())
    if not folder.manifest["stages"] and any(
        (folder.path / name).exists() for name in ("report.html", "metrics.csv", "pairs.csv")
    ):
        raise UserError(
            f"{out} is not a run folder, and has files that training would replace. Choose another."
        )

    columns = Columns(text, style, source, split, reference, pairs, labels, Layout(encoding, header))
    corpus, progress = read_corpus(path, columns, seed), _progress or progress_here()
    with progress.watching(minutes and 60 * minutes, started):
        named = str(teacher) if teacher else None
        result = OwnRun(
            corpus, folder, given, bool(pairs), named, started, progress, progress.say
        ).carry_out()
        storage.write_text(folder.path / "report.html", training_report(result))
        for line in (*findings(result), f"Report: {folder.path / 'report.html'}"):
            progress.say(line)
    return result.model
