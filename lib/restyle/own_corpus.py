"""`restyle.train`: from a user's corpus to a run folder with a model, judges and a report."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from restyle import storage
from restyle.confounders.screen import require_variation
from restyle.data.examples import training_set
from restyle.data.own import Columns, Source, read_corpus, summary
from restyle.errors import UserError
from restyle.evaluation.judges import Judges
from restyle.evaluation.scoring import Benchmark, score
from restyle.parameters import Params, resolve
from restyle.runs import RunFolder
from restyle.stages.evaluating import store_benchmark, with_intervals
from restyle.stages.fitting import Fitter
from restyle.stages.tuning import rewrite_all
from restyle.views.progress import ProgressBars
from restyle.views.report import training_report

DEFAULT_MINUTES = 10.0
SENTENCES_A_MINUTE = 7000  # how much of a corpus a minute can make use of
JUDGES_SHARE = 0.08  # of the time
POOR_ACCURACY, POOR_SELF_BLEU = 60, 30
GUIDED = {"reconstruction_noise": 0.15, "back_translation_weight": 4}  # short runs lose the content without
# β is not tuned here: the judge and dev share the confounder, so they would settle for too little.
DECONFOUNDED = {
    "sliders": {"beta": 0.99, "step_size": 0.5, "hold": 1.5},
    "search": {"already": 5.0, "fluency": 0.8, "leftover": 2.0, "unease": 0.8},
}


def train(
    path: Source,
    *,
    out: str | Path,
    text: str | None = None,
    style: str | Sequence[str] | None = None,
    source: str | None = None,
    split: str | None = None,
    reference: str | None = None,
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
    resolve(given)
    folder = RunFolder(Path(out).expanduser())
    if not folder.manifest["stages"] and any(
        (folder.path / name).exists() for name in ("report.html", "metrics.csv")
    ):
        raise UserError(
            f"{out} is not a run folder, and has files that training would replace. Choose another."
        )

    corpus = read_corpus(path, Columns(text, style, source, split, reference), seed)
    _say(summary(corpus))
    name = (recipe or "best") if method == "reviser" else "guided"
    params = resolve(_chosen_for(corpus, given, folder.inputs(f"models/{name}")) | given)
    fitter = Fitter(folder, corpus, params, [ProgressBars()])
    if method == "guided" and not source:
        raise UserError("The guided method learns from how sources differ. Name their column with --source.")
    if source:
        require_variation(training_set(corpus, vocabulary=20, limit=5000, seed=0))  # before the judges train

    with folder.locked():
        budget = params.minutes and 60 * params.minutes
        judges = fitter.judges(corpus, budget and JUDGES_SHARE * budget)
        # What is left, less the time to tune the sliders and score the test rows.
        left = budget and max(1.0, budget - (time.monotonic() - started) - min(22.0, 0.15 * budget))
        model = fitter.model(name, judges, left)
        store_benchmark(folder.path, Benchmark.of("own", corpus, "test"))
        _report(folder, name, model, corpus, judges, params)
    return model


def _chosen_for(corpus: pd.DataFrame, given: dict[str, Any], begun_with: dict[str, Any]) -> dict[str, Any]:
    """All that the user is not asked. A run that an earlier version began keeps that version's choices."""
    chosen = _sized_for(corpus, given)
    if given["method"] == "guided":
        chosen |= GUIDED
    elif "dataset" in corpus and given.get("recipe") != "paper":
        # Few rows leave wide error bars, so the screen asks for less of a gap than it does by default.
        chosen |= {"half_flips": True, "screen_threshold": 0.3}
    if begun_with:
        defaults = Params().model_dump()
        chosen = {key: begun_with.get(key, defaults[key]) for key in chosen}
    return chosen | (DECONFOUNDED if chosen.get("half_flips") else {})


def _sized_for(corpus: pd.DataFrame, given: dict[str, Any]) -> dict[str, Any]:
    """Sizes that the rows can fill and the time can train."""
    rows, minutes = int((corpus.split == "train").sum()), given.get("minutes")
    passes = round(min(8.0, max(2.0, 60_000 / rows)), 1)
    sizes: dict[str, Any] = {
        "classifier_epochs": passes,
        "language_epochs": passes,
        "retrain_samples": min(30_000, rows),
    }
    if minutes:  # the clock ends each long phase, before these counts can
        sizes |= {
            "max_sentences": max(4000, int(SENTENCES_A_MINUTE * minutes)),
            "epochs": 1e5,
            "transfer_steps": 10**7,
        }
        sizes |= {"retrain_samples": int(min(30_000, 200 + 1500 * minutes))}
    if rows < 10_000 or (minutes and minutes < 10):
        sizes |= {"embedding": 64, "hidden": 128, "latent": 32, "outputs": 1500, "batch_size": 32}
    return sizes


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
        folder.record(system, params.seed, "test", "default", with_intervals(scored))
    verdict = _verdict(scores[name].metrics, judges)
    notes = [summary(corpus), verdict]
    if benchmark.nouns is None:
        notes.append("The noun tagger knows English only, so nouns are not scored.")
    curves = pd.read_csv(folder.path / "curves" / f"{name}.csv")
    storage.write_text(
        folder.path / "report.html", training_report(notes, scores, curves, benchmark, rewrites, model)
    )
    _say(*notes[1:], f"Report: {folder.path / 'report.html'}")


def _verdict(metrics: dict[str, float], judges: Judges) -> str:
    attribute, held_out = next(iter(judges.facts["accuracy"].items()))
    chance = 100 / len(judges.attributes[attribute])
    figures = (
        f"{metrics['accuracy']:.0f}% of test rewrites have the new style, "
        f"with self-BLEU {metrics['self_bleu']:.0f}. "
        f"The judge is right on {held_out:.0f}% of held-out rows."
    )
    if held_out < chance + 10:
        return f"The styles cannot be told apart, so the rewrites and their scores mean little. {figures}"
    if metrics["accuracy"] < POOR_ACCURACY or metrics["self_bleu"] < POOR_SELF_BLEU:
        return f"The result is poor: {figures} More minutes or more rows usually help."
    return figures


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
