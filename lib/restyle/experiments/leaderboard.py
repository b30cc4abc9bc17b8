"""Our recipes among the published systems, from committed scores, so that it opens offline."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.core.runs import outputs_folder, read_metrics
from restyle.data.known import TASKS, Entry, tasks_with
from restyle.data.lines import read_lines
from restyle.evaluation.metrics import added, tested
from restyle.evaluation.pretrained import PretrainedJudges
from restyle.evaluation.published import catalogue, published_outputs
from restyle.evaluation.scoring import Benchmark, by_sentence, score
from restyle.experiments.evaluating import evaluate
from restyle.experiments.experiment import Experiment
from restyle.experiments.opening import task_benchmark

READERS = ["sound", "j"]  # by the pretrained judges
EVERY = 4  # they are slow, so they read every fourth sentence, the same ones for every row
COLUMNS = ["accuracy", "bleu", "g", "self_bleu", "overlap", "ppl", "adds_at_ends"]
PRETRAINED = ["pretrained_accuracy", "pretrained_g", "pretrained_ppl"]
FIRST = ["rank", *READERS, "pretrained_g", "paper", "pretraining", "pairs"]
BASELINES = {"copy": Entry("input copy", ""), "reference": Entry("reference", "people, for Li 2018")}
YOURS = Entry("yours", "", "not stated", "not stated")


class Leaderboard:
    """`table` is ranked by the column `by`: `sound`, or `g` while a row of yours has no `sound`."""

    def __init__(self, task: str = "yelp") -> None:
        if task not in (ranked := tasks_with("leaderboard")):
            raise UserError(f'Leaderboards exist for {listed(ranked)}, not "{task}".')
        self.task, self.benchmark, systems = task, task_benchmark(task), catalogue(task)
        self.watchers: list[Callable[[], None]] = []  # told when a row comes or goes
        self._results = storage.bundled("outputs") / task
        self._folder = outputs_folder() / "leaderboard" / task
        metrics = read_metrics(self._results / "metrics.csv").query("split == 'test'")
        scores = metrics.pivot_table(index=["setting", "system"], columns="metric", values="value")
        scores = scores.reindex(columns=READERS + COLUMNS + PRETRAINED).rename_axis(columns=None)
        at_hand = {**TASKS[task].leaderboard, **BASELINES}
        entries = {
            str(row.Index): Entry(
                "published" + ", pretrained" * bool(row.pretrained),
                row.paper,
                row.pretrained or "none",
                row.pairs or "none",
            )
            for row in systems.itertuples()
        } | at_hand
        table = scores.loc["default"].reindex(list(entries)).fillna(systems[PRETRAINED])
        if added():  # for the rows that need no download
            table = table.join(evaluate({name: self._known(name) for name in at_hand}, task=task)[[*added()]])
        self._fixed = table.join(pd.DataFrame(entries.values(), list(entries)))
        records = map(storage.read_record, sorted(self._folder.glob("[!.]*.json")))
        self._added: dict[str, dict[str, Any]] = {record["name"]: record for record in records}
        ours = scores.xs("best", level="system")
        self.sweep = ours[ours.index.str.fullmatch("default|.*(content|balanced|style)")].sort_values(
            "accuracy"
        )
        self._rank()

    def outputs(self, system: str) -> list[str]:
        """A row's rewrites. A published system's are downloaded on first use."""
        return self._added[system]["lines"] if system in self._added else self._known(system)

    def add(self, name: str, outputs: str | Path | Sequence[str], *, pretrained: bool = False) -> None:
        """Score a file or list of your own, in test order, and give it a row, which is kept until removed.

        `pretrained` also runs the pretrained judges, and so gives it `sound`.
        """
        if name in self._fixed.index:
            raise UserError(f'The leaderboard has a row "{name}" already. Choose another name.')
        lines = read_lines(outputs) if isinstance(outputs, str | Path) else list(outputs)
        scores = evaluate({name: lines}, task=self.task).iloc[0][[*COLUMNS, *added()]].to_dict()
        if pretrained:
            judges = PretrainedJudges()
            quick = SimpleNamespace(classify=judges.classify, measure=judges.measure)
            outside = score(lines, self.benchmark, quick).metrics
            scores |= {key: outside[key.removeprefix("pretrained_")] for key in PRETRAINED}
            scores |= _as_readers(name, lines, self.benchmark, judges)
        self._added[name] = {"name": name, "scores": scores, "lines": lines}
        storage.write_record(self._path(name), self._added[name])
        self._rank()

    def remove(self, name: str) -> None:
        if self._added.pop(name, None) is None:
            raise UserError(
                f'"{name}" is not a row that you added. Those are: {listed(self._added) or "none"}.'
            )
        self._path(name).unlink(missing_ok=True)
        self._rank()

    def _rank(self) -> None:
        yours = [pd.DataFrame([its["scores"] | YOURS._asdict()], [name]) for name, its in self._added.items()]
        table = pd.concat([self._fixed, *yours])
        self.by = "sound" if table.sound.notna().all() else "g"
        table = table.sort_values(self.by, ascending=False)
        systems = table[self.by][~table.index.isin(BASELINES)]
        table["rank"] = systems.rank(ascending=False, method="min").astype("Int64")
        self.table = table[[*FIRST, *table.columns.drop(FIRST)]].rename_axis(f"ranked by {self.by}")
        for watcher in self.watchers:
            watcher()

    def _path(self, name: str) -> Path:
        return self._folder / f"{hashlib.sha256(name.encode()).hexdigest()[:12]}.json"

    def _known(self, system: str) -> list[str]:
        if system == "copy":
            return self.benchmark.sources
        if system == "reference":
            return [its[0] for its in self.benchmark.references or []]
        if system in TASKS[self.task].leaderboard:
            return read_lines(self._results / "rewrites" / f"{system}.txt")
        return published_outputs(self.task, system)


def score_published(run: Experiment) -> None:
    """Record every published system under the run's judges, and test `best` against the leader by g.

    With `pretrained_accuracy`, every row of the leaderboard gets `sound` and J too.
    """
    task, benchmark = run.params.task, run.benchmark(split="test")
    systems = catalogue(task)
    for system in systems.index:
        scores = score(published_outputs(task, system), benchmark, run.judges)
        kept = [*COLUMNS, "noun", "paper_noun", "paper_ppl", "bleu2", "success", "copies", *added()]
        run.folder.record(system, 0, "test", "default", {name: scores.metrics[name] for name in kept})
    leader, panels = systems.pretrained_g.idxmax(), {"": run.judges}
    if run.params.pretrained_accuracy:
        panels["pretrained_"] = run.pretrained_style
        score_as_readers(run)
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


def score_as_readers(run: Experiment) -> None:
    board = Leaderboard(run.params.task)
    for system in board.table.index[board.table.kind != YOURS.kind]:
        scores = _as_readers(system, board.outputs(system), board.benchmark, run.pretrained)
        run.folder.record(system, 0, "test", "default", scores)


def _as_readers(name: str, lines: list[str], whole: Benchmark, judges: PretrainedJudges) -> dict[str, float]:
    part = Benchmark(whole.name, whole.sources[::EVERY], whole.targets[::EVERY])
    each = by_sentence(lines[::EVERY], part, judges, name)
    return {key: 100 * float(each[key].mean()) for key in READERS}
