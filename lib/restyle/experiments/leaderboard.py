"""Our recipes among the published systems, from committed scores, so that it opens offline."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.core.runs import read_metrics
from restyle.data.known import TASKS, tasks_with
from restyle.data.lines import read_lines
from restyle.evaluation.metrics import added, tested
from restyle.evaluation.published import catalogue, published_outputs
from restyle.evaluation.scoring import score
from restyle.experiments.evaluating import evaluate
from restyle.experiments.experiment import Experiment
from restyle.experiments.opening import task_benchmark

COLUMNS = ["accuracy", "bleu", "g", "self_bleu", "overlap", "ppl", "adds_at_ends"]
PRETRAINED = ["pretrained_accuracy", "pretrained_g", "pretrained_ppl"]


class Leaderboard:
    def __init__(self, task: str = "yelp") -> None:
        if task not in (ranked := tasks_with("leaderboard")):
            raise UserError(f'Leaderboards exist for {listed(ranked)}, not "{task}".')
        self.task, self.benchmark, self._systems = task, task_benchmark(task), catalogue(task)
        self._results = storage.bundled("outputs") / task
        self._added: dict[str, list[str]] = {}
        metrics = read_metrics(self._results / "metrics.csv").query("split == 'test'")
        scores = metrics.pivot_table(index=["setting", "system"], columns="metric", values="value")
        scores = scores.reindex(columns=COLUMNS + PRETRAINED).rename_axis(columns=None)
        kinds = {
            name: "published, pretrained" if model else "published"
            for name, model in self._systems.pretrained.items()
        }
        at_hand = {**TASKS[task].leaderboard, "copy": "input copy", "reference": "reference"}
        kinds |= at_hand
        table = scores.loc["default"].reindex(list(kinds)).fillna(self._systems[PRETRAINED])
        if added():  # for the rows that need no download
            table = table.join(
                evaluate({name: self.outputs(name) for name in at_hand}, task=task)[[*added()]]
            )
        self.table = table.assign(kind=kinds.values()).sort_values("pretrained_g", ascending=False)
        ours = scores.xs("best", level="system")
        self.sweep = ours[ours.index.str.fullmatch("default|.*(content|balanced|style)")].sort_values(
            "accuracy"
        )

    def outputs(self, system: str) -> list[str]:
        """A row's rewrites. A published system's are downloaded on first use."""
        if system in self._added:
            return self._added[system]
        if system in ("copy", "reference"):
            return (
                self.benchmark.sources
                if system == "copy"
                else [its[0] for its in self.benchmark.references or []]
            )
        if system in TASKS[self.task].leaderboard:
            return read_lines(self._results / "rewrites" / f"{system}.txt")
        return published_outputs(self.task, system)

    def add(self, name: str, outputs: str | Path | Sequence[str], *, pretrained: bool = False) -> None:
        """Score a file or list of your own, in test order, and give it a row."""
        if name in self.table.index and name not in self._added:
            raise UserError(f'The leaderboard has a row "{name}" already. Choose another name.')
        lines = read_lines(outputs) if isinstance(outputs, str | Path) else list(outputs)
        row = evaluate({name: lines}, task=self.task)[[*COLUMNS, *added()]].assign(kind="yours")
        if pretrained:
            row[PRETRAINED] = evaluate({name: lines}, task=self.task, judges="pretrained")[
                ["accuracy", "g", "ppl"]
            ]
        self._added[name] = lines
        self.table = pd.concat([row, self.table.drop(name, errors="ignore")])


def score_published(run: Experiment) -> None:
    """Record every published system under the run's judges, and test `best` against the leader."""
    task, benchmark = run.params.task, run.benchmark(split="test")
    systems = catalogue(task)
    for system in systems.index:
        scores = score(published_outputs(task, system), benchmark, run.judges)
        kept = [*COLUMNS, "noun", "paper_noun", "paper_ppl", "bleu2", "success", "copies", *added()]
        run.folder.record(system, 0, "test", "default", {name: scores.metrics[name] for name in kept})
    leader = systems.pretrained_g.idxmax()
    panels = {"": run.judges} | (
        {"pretrained_": run.pretrained_style} if run.params.pretrained_accuracy else {}
    )
    for prefix, judges in panels.items():
        ours, theirs = (
            score(lines, benchmark, judges)
            for lines in (run.rewrites("best"), published_outputs(task, str(leader)))
        )
        tests = {
            f"{prefix}{metric}_{part}": value
            for metric in tested(ours.metrics)
            for part, value in ours.against(theirs, metric).items()
        }
        run.folder.record("best", run.params.seed, "test", "against-leader", tests)
