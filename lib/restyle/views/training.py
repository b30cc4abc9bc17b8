"""`restyle.train`: from a corpus to a run folder, with progress bars and a report."""

import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError
from restyle.core.runs import RunFolder
from restyle.data.columns import Columns, Source
from restyle.data.examples import training_set
from restyle.data.own import read_corpus, summary
from restyle.data.table import Layout
from restyle.evaluation.judges import Judges
from restyle.evaluation.scoring import Benchmark, score
from restyle.experiments.fitting import Fitter
from restyle.experiments.opening import store_benchmark
from restyle.experiments.own_corpus import chosen_for, verdict_on
from restyle.experiments.parameters import Params, resolve
from restyle.experiments.tuning import rewrite_all
from restyle.methods.confounders.screen import require_variation
from restyle.methods.material import Material
from restyle.views.progress import ProgressBars
from restyle.views.report import training_report

DEFAULT_MINUTES = 10.0
JUDGES_SHARE = 0.08  # of the time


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
    minutes: float | None = None,
    epochs: float | None = None,
    seed: int = 0,
) -> Any:
    """Train on a file, a folder or a frame, write the run folder `out`, and return the model.

    The same call resumes an interrupted run. docs/your-corpus.md describes the arguments.
    """
    started = time.monotonic()
    if minutes is not None and epochs is not None:
        raise UserError("Give minutes or epochs, not both.")
    given = {
        "method": method,
        "recipe": recipe,
        "seed": seed,
        "scale": "cpu",
        "minutes": minutes,
        "epochs": epochs,
    }
    given = {name: value for name, value in given.items() if value is not None}
    if epochs is None:
        given.setdefault("minutes", DEFAULT_MINUTES)
    if resolve(given).declared.paired:
        raise UserError(
            f"The {recipe} recipe learns from the pairs that ship, and cannot take a corpus of yours."
        )
    folder = RunFolder(Path(out).expanduser())
    if not folder.manifest["stages"] and any(
        (folder.path / name).exists() for name in ("report.html", "metrics.csv")
    ):
        raise UserError(
            f"{out} is not a run folder, and has files that training would replace. Choose another."
        )

    columns = Columns(text, style, source, split, reference, pairs, labels, Layout(encoding, header))
    corpus = read_corpus(path, columns, seed)
    _say(summary(corpus))
    name = (recipe or "best") if method == "reviser" else "guided"
    params = resolve(chosen_for(corpus, given, folder.inputs(f"models/{name}")) | given)
    fitter = Fitter(folder, params, [ProgressBars()])
    if method == "guided" and not source:
        raise UserError("The guided method learns from how sources differ. Name their column with --source.")
    if source:
        require_variation(training_set(corpus, vocabulary=20, limit=5000, seed=0))  # before the judges train

    with folder.locked():
        budget = params.minutes and 60 * params.minutes
        judges = fitter.judges(corpus, budget and JUDGES_SHARE * budget)
        # What is left, less the time to tune the sliders and score the test rows.
        left = budget and max(1.0, budget - (time.monotonic() - started) - min(22.0, 0.15 * budget))
        model = fitter.model(name, Material(corpus), judges, left)
        store_benchmark(folder.path, Benchmark.of("own", corpus, "test"))
        _report(folder, name, model, corpus, judges, params)
    return model


def _report(
    folder: RunFolder, name: str, model: Any, corpus: pd.DataFrame, judges: Judges, params: Params
) -> None:
    benchmark = Benchmark.of("own", corpus, "test", int(min(600, 40 + 60 * (params.minutes or 10))))
    rewrites = rewrite_all(model, benchmark)
    scores = {
        name: score(rewrites, benchmark, judges),
        "input copy": score(benchmark.sources, benchmark, judges),
    }
    for system, scored in scores.items():
        folder.record(system, params.seed, "test", "default", scored.with_intervals())
    verdict = verdict_on(scores[name].metrics, judges)
    notes = [summary(corpus), verdict]
    if benchmark.nouns is None:
        notes.append("The noun tagger knows English only, so nouns are not scored.")
    curves = pd.read_csv(folder.path / "curves" / f"{name}.csv")
    storage.write_text(
        folder.path / "report.html", training_report(notes, scores, curves, benchmark, rewrites, model)
    )
    _say(*notes[1:], f"Report: {folder.path / 'report.html'}")


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
