"""The test set and the judges of a task or of a run folder."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from restyle.core import storage
from restyle.core.errors import UserError
from restyle.core.runs import RunFolder
from restyle.data.download import cache_folder
from restyle.data.known import TASKS, load_task, read_splits, tasks_with
from restyle.evaluation.judges import Judges
from restyle.evaluation.pretrained import PretrainedJudges
from restyle.evaluation.scoring import Benchmark
from restyle.experiments.fitting import Fitter
from restyle.experiments.parameters import Params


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
    if (run / "sound" / "judge.json").exists():
        return PretrainedJudges(folder=run)
    if (run / "judges").is_dir():
        return Judges.open(run / "judges")
    if (record := _test_record(run))["shipped_judges"]:
        return open_judges(record["benchmark"]["name"].rpartition("-")[0])
    raise UserError(f"{run} has no judges.")


def _test_record(run: Path) -> dict[str, Any]:
    if not (run / "test.json").exists():
        raise UserError(f"{run} is not a finished run folder: it has no test.json.")
    return storage.read_record(run / "test.json")


def run_benchmark(run: Path) -> Benchmark:
    with storage.reading(run / "test.json"):
        return Benchmark(**_test_record(run)["benchmark"])
