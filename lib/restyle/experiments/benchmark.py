"""Speed beside what a user would pick instead: one run, the same sentences, the same threads."""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import psutil
import torch
from torch.utils.flop_counter import FlopCounterMode

from restyle.core import storage
from restyle.core.card import Card
from restyle.core.layers import pick_device
from restyle.core.model import Model
from restyle.data.known import read_splits
from restyle.data.pairs import families, read_pairs
from restyle.evaluation.scoring import Benchmark, score
from restyle.experiments.experiment import Experiment
from restyle.experiments.loading import load
from restyle.experiments.opening import open_judges
from restyle.experiments.tuning import rewrite_all
from restyle.methods.prompted import Prompted
from restyle.methods.revision.backbones.t5.model import blank
from restyle.methods.revision.backbones.t5.training import lesson_loss
from restyle.methods.wrapped import TextMethod

SLIDER_MS, MEMORY_MB = 500, 1500  # budgets, for the rows that have no rival
TRANSFER = [sys.executable, "-m", "restyle", "transfer", "--to", "positive"]


def seconds(action: Callable[[], Any]) -> float:
    started = time.perf_counter()
    action()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def peak_megabytes(lines: list[str]) -> float:
    """The resident memory of `restyle transfer` on a file of `lines`, read fifty times a second."""
    peak = 0
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        file.write("\n".join(lines))
        file.seek(0)
        process = psutil.Popen([*TRANSFER, "--input", "-"], stdin=file, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, TRANSFER)
    return peak / 1e6


def measure_speed(run: Experiment) -> pd.DataFrame:
    """Record each comparison as a setting, with `ours`, `theirs` and their `ratio`.

    The rival is a download, so the `smoke` scale leaves it out.
    """
    full, device = run.params.scale != "smoke", run.params.device
    benchmark = Benchmark.of("yelp", read_splits("yelp", ("test",)), "test", run.params.test_rows)
    singles = [
        Benchmark("one", [text], [to]) for text, to in zip(benchmark.sources, benchmark.targets, strict=True)
    ]
    first, *few = singles[:: max(1, len(singles) // (12 if full else 3))]

    def record(setting: str, ours: float, theirs: float, **more: float) -> None:
        run.folder.record(
            "restyle", 0, "test", setting, {"ours": ours, "theirs": theirs, "ratio": theirs / ours, **more}
        )

    def each(model: Model) -> float:
        rewrite_all(model, first)
        return 1000 * statistics.median(seconds(partial(rewrite_all, model, one)) for one in few)

    def whole(name: str, model: Model) -> tuple[float, float]:
        outputs: list[str] = []
        spent = seconds(lambda: outputs.extend(rewrite_all(model, benchmark)))
        storage.write_text(run.folder.path / f"{name}.txt", "".join(f"{text}\n" for text in outputs))
        return spent, score(outputs, benchmark, open_judges("yelp")).metrics["g"]

    ours, paper = load("reviews", device), load("yelp-paper", device)
    one_ms = each(ours)
    record(
        "slider-move", 1000 * statistics.median(seconds(partial(_moved, ours, one)) for one in few), SLIDER_MS
    )
    batch_s, g = whole("reviews", load("reviews", device))  # opened again, so that it remembers no sentence
    if full:
        rival = TextMethod(Prompted(pick_device(device)), card=Card({"style": ours.styles}))
        record("one-sentence", one_ms, each(rival))
        rival_s, rival_g = whole("rival", rival)
        record("batch", batch_s, rival_s, ours_g=g, theirs_g=rival_g)
        record("memory", peak_megabytes(benchmark.sources), MEMORY_MB)
    paper_s, paper_g = whole("yelp-paper", paper)
    looped = statistics.mean(seconds(partial(rewrite_all, paper, one)) for one in singles[::5]) * len(singles)
    record("paper-batch", paper_s, looped, ours_g=paper_g)
    record("training-step", *_training_seconds(ours, pick_device(device), 5 if full else 1))
    record("start-up", *_start_up_seconds(3 if full else 1))
    return run.table("ours", "theirs", "ratio", "ours_g", "theirs_g")


def _moved(model: Model, one: Benchmark) -> object:
    """What the playground waits for: another β, and every sentence on the path."""
    return model.transfer(one.sources[0], one.targets[0], beta=0.95).steps


def _training_seconds(model: Any, device: torch.device, repeats: int) -> tuple[float, float]:
    """Milliseconds for a float32 step of `fluent`, and for as many operations in one large matrix product."""
    network, batch = blank(model.card).to(device), families(read_pairs().sample(32, random_state=0))
    network.load_state_dict(model.backbone.network.state_dict())
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.0, fused=True)

    def step() -> None:
        random.seed(0)
        optimiser.zero_grad()
        lesson_loss(network, model.backbone.pieces, batch)["loss"].backward()
        optimiser.step()

    with FlopCounterMode(display=False) as counter:
        step()
    square = torch.randn(1024, 1024, device=device)
    rate = 2 * 1024**3 / min(seconds(lambda: square @ square) for _ in range(10))
    return 1000 * statistics.median(
        seconds(step) for _ in range(repeats)
    ), 1000 * counter.get_total_flops() / rate


def _start_up_seconds(repeats: int) -> tuple[float, float]:
    commands = [*TRANSFER, "The soup was cold."], [sys.executable, "-c", "import torch"]
    launch = partial(subprocess.run, check=True, capture_output=True)
    ours, torch_alone = (min(seconds(partial(launch, c)) for _ in range(repeats)) for c in commands)
    return ours, torch_alone
