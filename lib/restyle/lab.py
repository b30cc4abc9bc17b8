"""What notebooks call. The names in `__all__`, and `restyle` itself, are the whole public surface."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from restyle.data.known import read_splits
from restyle.data.own import summary
from restyle.errors import UserError
from restyle.evaluation.ratings import Study
from restyle.model import FunctionModel
from restyle.parameters import Params
from restyle.runs import RunFolder
from restyle.stages.ablations import score_ablations
from restyle.stages.benchmark import measure_speed
from restyle.stages.confounded import accuracy_by_penalty, score_classifiers, score_transfer
from restyle.stages.control import score_control
from restyle.stages.experiment import Experiment
from restyle.stages.fitting import Fitter
from restyle.stages.leaderboard import Leaderboard, score_published
from restyle.stages.sweep import summarise, sweep_metrics
from restyle.stages.tuning import rewrite_all
from restyle.views.confounders import ConfounderPanel, colour_words
from restyle.views.corpus import CorpusPanel, show_audit
from restyle.views.figures import (
    plot_coupling,
    plot_curves,
    plot_intervals,
    plot_leaderboard,
    plot_lengths,
    plot_lines,
)
from restyle.views.html import rewrites_table
from restyle.views.leaderboard import SystemBrowser
from restyle.views.panel import headless
from restyle.views.paths import plot_path, plot_trajectory
from restyle.views.playground import Playground
from restyle.views.progress import LiveCurves, ProgressBars
from restyle.views.ratings import RatingPanel

__all__ = [
    "ConfounderPanel",
    "CorpusPanel",
    "Leaderboard",
    "Playground",
    "RatingPanel",
    "Study",
    "SystemBrowser",
    "UserError",
    "accuracy_by_penalty",
    "benchmark_sentences",
    "colour_words",
    "experiment",
    "measure_speed",
    "method",
    "plot_coupling",
    "plot_curves",
    "plot_intervals",
    "plot_leaderboard",
    "plot_lengths",
    "plot_lines",
    "plot_path",
    "plot_trajectory",
    "rewrite_all",
    "rewrites_table",
    "score_ablations",
    "score_classifiers",
    "score_control",
    "score_published",
    "score_transfer",
    "show_audit",
    "summarise",
    "summary",
    "sweep_metrics",
    "train",
    "train_judges",
]
_KERNEL_NAMES = {"In", "Out", "exit", "quit", "open", "get_ipython"}


def experiment(namespace: Mapping[str, Any]) -> Experiment:
    """The experiment that a notebook's parameters describe: pass `globals()`, or a dict.

    papermill only warns of an unknown parameter, so every plain variable is checked here. When the
    cell is run again, the notebook's own `run` exists, and other variables are let be.
    """
    again = isinstance(namespace.get("run"), Experiment)
    plain = (str, int, float, list, dict, type(None))
    return Experiment(
        {
            name: value
            for name, value in namespace.items()
            if isinstance(value, plain)
            and (name in Params.model_fields or not (again or name[0] == "_" or name in _KERNEL_NAMES))
        }
    )


def train(run: Experiment) -> None:
    """Train the run's models, with progress bars and live curves."""
    run.train(ProgressBars(), *([] if headless() else [LiveCurves()]))


def train_judges(corpus: pd.DataFrame, folder: str | Path) -> Any:
    """Judges for any corpus, cached in the run folder `folder`."""
    return Fitter(RunFolder(Path(folder)), corpus, Params(), [ProgressBars()]).judges(corpus)


def method(rewrite: Callable[[list[str], str], list[str]], styles: Sequence[str]) -> Any:
    """A model from a function of a sentence's lower-case tokens and the style to reach."""
    return FunctionModel(rewrite, styles)


def benchmark_sentences(task: str, split: str) -> list[str]:
    """The dev or test sentences of "yelp" or "amazon", which ship with the package."""
    return read_splits(task, (split,)).text.tolist()
