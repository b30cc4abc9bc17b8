"""`restyle.evaluate`: score anyone's outputs."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.core.options import resolve_targets
from restyle.core.runs import RunFolder
from restyle.data.download import cache_folder
from restyle.data.known import TASKS, load_task, read_splits, tasks_with
from restyle.data.lines import read_lines
from restyle.evaluation.judges import Judges, Panel
from restyle.evaluation.metrics import tested
from restyle.evaluation.pretrained import PretrainedJudges
from restyle.evaluation.scoring import Benchmark, score
from restyle.experiments.fitting import Fitter
from restyle.experiments.parameters import Params

Outputs = str | Path | Sequence[str]


def evaluate(
    outputs: Outputs | Sequence[Path] | Mapping[str, Outputs],
    *,
    task: str | None = None,
    run: str | Path | None = None,
    sources: Outputs | None = None,
    to: Any = None,
    references: Outputs | Sequence[Sequence[str]] | None = None,
    judges: Panel | str | Path | None = None,
    intervals: bool = False,
    paired: bool = False,
) -> pd.DataFrame:
    """A row of metrics for each system. docs/evaluation.md defines them.

    `outputs` is a file, a list of files, a list of rewrites, or a mapping from names to either.
    They answer the test set of a `task` or a `run`, or else `sources`, which were to become the
    style `to` (one label, or one for each). `references` has one or several for each source.
    `judges` replaces the task's: "pretrained", a task, a run folder, or an object of your own.
    `paired` tests every system against the first.
    """
    if task and run:
        raise UserError("Give a task or a run, not both.")
    if task is not None and task not in tasks_with("scored"):
        raise UserError(f'Unknown task "{task}". The tasks are {listed(tasks_with("scored"))}.')
    systems = _systems(outputs)
    origin = task or (run and Path(run))
    if sources is None and not origin:
        raise UserError("Say what the outputs answer: a task, a run, or sources.")
    if sources is None:
        benchmark = task_benchmark(task) if task else _run_benchmark(Path(run or ""))
        for name, lines in systems.items():  # before any judge has to train
            benchmark.one_for_each(lines, name)
    panel = open_judges(judges or origin)
    if sources is not None:
        benchmark = _own_benchmark(_lines(sources), to, references, panel)
    if isinstance(panel, PretrainedJudges) and not set(benchmark.targets) <= {"negative", "positive"}:
        raise UserError('The pretrained judge knows the styles "negative" and "positive" only.')
    scored = {name: score(lines, benchmark, panel, name, check_order=True) for name, lines in systems.items()}
    first = next(iter(scored.values()))
    rows = {
        name: (scores.with_intervals() if intervals else scores.metrics)
        | ({f"{m}_p": scores.against(first, m)["p_value"] for m in tested(first.metrics)} if paired else {})
        for name, scores in scored.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("system")
    if isinstance(panel, Judges):
        table["judge_accuracy"] = panel.held_out_accuracy
    table.attrs["signature"] = first.signature
    return table


def task_benchmark(task: str) -> Benchmark:
    return Benchmark.of(task, read_splits(task, ("test",)), "test")


def store_benchmark(folder: Path, benchmark: Benchmark, shipped_judges: bool = False) -> None:
    """So that `evaluate` can score against a run without its data."""
    storage.write_record(
        folder / "test.json", {"benchmark": asdict(benchmark), "shipped_judges": shipped_judges}
    )


def open_judges(origin: Any) -> Any:
    if not isinstance(origin, str | Path):
        if origin is None:
            raise UserError('Name the judges: "yelp", "pretrained", a run folder or your own.')
        return origin
    if origin == "pretrained":
        return PretrainedJudges()
    if origin in tasks_with("judges"):
        return Judges.open(storage.PRETRAINED / TASKS[str(origin)].judges)
    if origin in tasks_with("scored"):
        folder, corpus = RunFolder(cache_folder() / "judges" / origin), load_task(str(origin))
        if not (folder.path / "judges" / "judges.json").exists():
            print(
                f"Training the {origin} judges, once: a few minutes. They are kept in {folder.path}.",
                file=sys.stderr,
            )
        return Fitter(folder, Params(overwrite=True)).judges(corpus)
    run = Path(origin)
    if (run / "judges").is_dir():
        return Judges.open(run / "judges")
    if (record := _test_record(run))["shipped_judges"]:
        return open_judges(record["benchmark"]["name"].rpartition("-")[0])
    raise UserError(f"{run} has no judges.")


def _test_record(run: Path) -> dict[str, Any]:
    if not (run / "test.json").exists():
        raise UserError(f"{run} is not a finished run folder: it has no test.json.")
    return storage.read_record(run / "test.json")


def _run_benchmark(run: Path) -> Benchmark:
    with storage.reading(run / "test.json"):
        return Benchmark(**_test_record(run)["benchmark"])


def _own_benchmark(sources: list[str], to: Any, references: Any, panel: Any) -> Benchmark:
    if to is None or not sources:
        raise UserError("With sources of your own, give at least one, and the style `to` that was asked for.")
    targets = [to] * len(sources) if isinstance(to, str | int) else list(to)
    if isinstance(panel, Judges):
        first = dict([next(iter(panel.attributes.items()))])
        targets = [label for target in targets for label in resolve_targets(target, first).values()]
    if references is not None:
        references = [[its] if isinstance(its, str) else list(its) for its in _lines(references)]
    for name, given in (("to", targets), ("references", references)):
        if given is not None and len(given) != len(sources):
            raise UserError(
                f"{name} has {len(given)} entries for {len(sources)} sources. Give one entry for each source."
            )
    return Benchmark("own", sources, targets, references)


def _lines(given: Any) -> list[Any]:
    if not isinstance(given, str | Path):
        return list(given)
    if given != "-" and not Path(given).is_file():
        raise UserError(f"{given} does not exist.")
    return read_lines(given)


def _systems(outputs: Any) -> dict[str, list[str]]:
    if isinstance(outputs, Mapping):
        return {str(name): _lines(given) for name, given in outputs.items()}
    given = [outputs] if isinstance(outputs, str | Path) else list(outputs)
    files = isinstance(outputs, str) or (
        given and all(isinstance(item, Path) or os.path.isfile(item) for item in given)
    )
    if not files:
        return {"outputs": [str(item) for item in given]}
    stems = [Path(path).stem for path in given]
    return {
        stem if stems.count(stem) == 1 else str(path): _lines(path)
        for stem, path in zip(stems, given, strict=True)
    }
