"""A grid of parameters and seeds as papermill runs on Dask. Results travel back as values."""

import math
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError
from restyle.core.hub import install
from restyle.core.runs import RunFolder, outputs_folder, read_metrics
from restyle.experiments.notebooks import notebooks_of, parameters_from, run_experiment
from restyle.experiments.parameters import Overrides, resolve

MOST_RUNS = 2000


@dataclass
class SweepResult:
    folder: Path
    done: list[str]  # by this call
    failed: dict[str, str]


def grid_points(given: Overrides) -> dict[str, Overrides]:
    """The parameters of each run, by a label such as "kl_weight=0.1,seed=0"."""
    base, grid = {key: value for key, value in given.items() if key != "grid"}, given.get("grid")
    if not isinstance(grid, dict) or not grid or not all(isinstance(v, list) and v for v in grid.values()):
        raise UserError("A sweep needs a `grid` of lists, such as grid: {seed: [0, 1]}.")
    if (size := math.prod(map(len, grid.values()))) > MOST_RUNS:
        raise UserError(f"The grid has {size:,} runs; the limit is {MOST_RUNS:,}.")
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return {
        ",".join(f"{key}={value}" for key, value in sorted(point.items())): base | point for point in points
    }


def run_sweep(
    path: Path, scheduler: str | None = None, out: Path | None = None, report: Callable[[str], Any] = print
) -> SweepResult:
    """Do the runs that the folder lacks. One that fails is reported, and stops no other."""
    given, notebooks = parameters_from(path, [], out)
    points = grid_points(given)
    texts = {
        file.name: file.read_text(encoding="utf-8")
        for point in points.values()
        for file in notebooks_of(point, notebooks)
    }
    folder = RunFolder(resolve(next(iter(points.values()))).folder)
    result = SweepResult(folder.path, [], {})
    with folder.locked():
        finished = folder.manifest.get("sweep", {})
        for label, point in points.items():
            if finished.get(label, _identity(point)) != _identity(point):
                raise UserError(
                    f"{label} in {folder.path} was run with other parameters. Choose another --out."
                )
        missing = [label for label in points if label not in finished]
        report(f"{len(points) - len(missing)} of {len(points)} runs are done already.")
        if not missing:
            return result
        with _client(scheduler, len(missing)) as client:
            from distributed import as_completed

            futures = {client.submit(run_point, points[label], texts, pure=False): label for label in missing}
            for future in as_completed(futures):
                label = futures[future]
                try:
                    rows = future.result()
                except Exception as error:
                    result.failed[label] = f"{type(error).__name__}: {getattr(error, 'evalue', error)}"
                    report(f"failed  {label}: {result.failed[label]}")
                    continue
                varied = ",".join(part for part in label.split(",") if not part.startswith("seed="))
                folder.merge([f"{system} {varied}".strip(), *rest] for system, *rest in rows)
                finished[label] = _identity(points[label])
                folder.update_manifest(sweep=finished)
                result.done.append(label)
                report(f"done    {label}")
    return result


def run_point(given: Overrides, notebooks: dict[str, str]) -> list[list[Any]]:
    """On a worker: run the caller's notebooks in a scratch folder, and give back the metrics."""
    import torch
    from distributed import get_worker

    name = get_worker().name
    if given.get("device", "auto") == "auto" and torch.cuda.device_count() > 1 and isinstance(name, int):
        given = given | {"device": f"cuda:{name % torch.cuda.device_count()}"}
    with tempfile.TemporaryDirectory() as scratch:
        for file, text in notebooks.items():
            (Path(scratch) / file).write_text(text, encoding="utf-8")
        folder = run_experiment(given | {"out": f"{scratch}/run"}, Path(scratch), quiet=True)
        return read_metrics(folder / "metrics.csv").to_numpy().tolist()


def sweep_metrics(name: str) -> pd.DataFrame:
    """A sweep's metrics, from its folder, from outputs/, or from the results that ship."""
    for folder in (Path(name), outputs_folder() / name, storage.bundled("outputs") / name):
        if (folder / "metrics.csv").exists():
            return read_metrics(folder / "metrics.csv")
    raise UserError(f'There is no sweep "{name}". Make it with `restyle sweep`.')


def summarise(metrics: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The mean over seeds of each system and setting, with Student's 95% interval. One seed gives none."""
    from scipy import stats

    rows = metrics[metrics.metric == metric]
    values = rows.groupby(rows.system + (" / " + rows.setting).replace(" / default", "")).value
    table = values.agg(["mean", "count"]).rename(columns={"count": "seeds"})
    reach = values.sem() * stats.t.ppf(0.975, table.seeds - 1)
    return table.assign(low=table["mean"] - reach, high=table["mean"] + reach)


def _identity(point: Overrides) -> Overrides:
    return {key: value for key, value in point.items() if key not in ("out", "device", "name")}


@contextmanager
def _client(scheduler: str | None, runs: int) -> Iterator[Any]:
    try:
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise UserError(f"Sweeps need Dask: {install('dask[distributed]')}") from error
    if scheduler:
        try:
            client = Client(scheduler, timeout=15)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        with client:
            yield client
        return
    import torch

    workers = min(runs, torch.cuda.device_count() or os.cpu_count() or 1)
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        yield client
