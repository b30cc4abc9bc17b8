"""What notebooks call. The names in `__all__`, and `restyle` itself, are the whole public surface."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from restyle.core.card import Card
from restyle.core.errors import UserError
from restyle.core.layers import pick_device
from restyle.core.runs import RunFolder, ratings_folder
from restyle.data.confounded import with_marks
from restyle.data.known import View, read_splits
from restyle.data.own import summary
from restyle.evaluation.metrics import add_metric
from restyle.evaluation.ratings import Study
from restyle.experiments import judging
from restyle.experiments.ablations import score_ablations
from restyle.experiments.benchmark import measure_speed
from restyle.experiments.cells import parameters_in
from restyle.experiments.confounded import accuracy_by_penalty, score_classifiers, score_transfer
from restyle.experiments.control import score_control
from restyle.experiments.experiment import Experiment
from restyle.experiments.fitting import Fitter
from restyle.experiments.judging import check_judges, judge_agreement
from restyle.experiments.leaderboard import Leaderboard, score_published
from restyle.experiments.parameters import Params
from restyle.experiments.sweep import summarise, sweep_metrics
from restyle.experiments.tuning import rewrite_all
from restyle.methods.confounders.irm import risk_and_penalty
from restyle.methods.prompted import RIVAL, SENTIMENTS, Example, Prompted
from restyle.methods.revision.costs import Candidate, Cost
from restyle.methods.revision.own import reviser
from restyle.methods.revision.walk import Term
from restyle.methods.wrapped import TextMethod, TokenMethod
from restyle.views.audit import show_audit
from restyle.views.confounders import ConfounderPanel, colour_words
from restyle.views.corpus import CorpusPanel
from restyle.views.figures import (
    plot_coupling,
    plot_curves,
    plot_intervals,
    plot_leaderboard,
    plot_lengths,
    plot_lines,
    plot_sound,
)
from restyle.views.html import rewrites_table
from restyle.views.leaderboard import SystemBrowser
from restyle.views.paths import plot_path, plot_trajectory
from restyle.views.playground import Playground
from restyle.views.progress import progress_here
from restyle.views.ratings import RatingPanel

__all__ = [
    "Candidate",
    "ConfounderPanel",
    "CorpusPanel",
    "Cost",
    "Leaderboard",
    "Playground",
    "RatingPanel",
    "Study",
    "SystemBrowser",
    "Term",
    "UserError",
    "accuracy_by_penalty",
    "add_metric",
    "benchmark_sentences",
    "check_judges",
    "colour_words",
    "experiment",
    "judge_agreement",
    "marked_reviews",
    "measure_speed",
    "method",
    "plot_coupling",
    "plot_curves",
    "plot_intervals",
    "plot_leaderboard",
    "plot_lengths",
    "plot_lines",
    "plot_path",
    "plot_sound",
    "plot_trajectory",
    "prompted",
    "ratings_folder",
    "reviser",
    "rewrite_all",
    "rewrites_table",
    "risk_and_penalty",
    "score_ablations",
    "score_classifiers",
    "score_control",
    "score_published",
    "score_transfer",
    "show_audit",
    "summarise",
    "summary",
    "sweep_metrics",
    "text_method",
    "train",
    "train_judges",
    "train_learned_judges",
]


def experiment(namespace: Mapping[str, Any]) -> Experiment:
    """The experiment that a notebook's parameters describe: pass `globals()`, or a dict."""
    return Experiment(parameters_in(namespace, again=isinstance(namespace.get("run"), Experiment)))


def train(run: Experiment) -> None:
    """Train those of the run's models that are not trained yet, with a bar and live curves."""
    with (progress := progress_here()).watching():
        run.train(progress)


def train_judges(corpus: pd.DataFrame, folder: str | Path) -> Any:
    """Judges for any corpus, cached in the run folder `folder`."""
    with (progress := progress_here()).watching():
        return Fitter(RunFolder(Path(folder)), Params(), [progress]).judges(corpus)


def train_learned_judges(run: Experiment) -> None:
    """Acceptability and `sound`, into the run's folder. `evaluate(judges=folder)` then uses them."""
    with (progress := progress_here()).watching():
        judging.train_learned_judges(run, [progress])


def method(rewrite: Callable[[list[str], str], list[str]], styles: Sequence[str]) -> Any:
    """A model from a function of a sentence's lower-case tokens and the style to reach."""
    return TokenMethod(rewrite, card=Card({"style": list(styles)}))


def text_method(rewrite: Callable[[list[str], list[str]], Sequence[str]], styles: Sequence[str]) -> Any:
    """A model from a function of a batch of texts, as they were typed, and the style for each to reach."""
    return TextMethod(rewrite, card=Card({"style": list(styles)}))


def prompted(examples: Sequence[Example] = SENTIMENTS, model: str = RIVAL, device: str = "auto") -> Any:
    """A baseline for any task: a local chat model, shown (source, style, rewrite) for each style."""
    if not examples or any(isinstance(example, str) or len(example) != 3 for example in examples):
        raise UserError("Give an example or more for each style: a source, the style, and the rewrite.")
    styles = sorted({style for _, style, _ in examples})
    return text_method(Prompted(pick_device(device), model, examples), styles)


def benchmark_sentences(task: str, split: str) -> list[str]:
    """The dev or test sentences of "yelp" or "amazon", which ship with the package."""
    return read_splits(task, (split,)).text.tolist()


def marked_reviews(view: View = "coupled") -> pd.DataFrame:
    """Yelp's dev sentences, with the closing marks of the punctuation task: "coupled" or "reversed"."""
    reviews = read_splits("yelp", ("dev",)).assign(references=None)
    return with_marks(reviews, view)[["text", "sentiment", "dataset"]]
