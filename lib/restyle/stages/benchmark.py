"""Speed beside what a user would pick instead: one run, the same sentences, the same threads."""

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

from restyle.data.known import read_splits
from restyle.data.typed import plain_text
from restyle.evaluation.pretrained import hub_model
from restyle.evaluation.scoring import Benchmark, score
from restyle.nets.editor import Edit
from restyle.parameters import Params
from restyle.reviser.anchored_training import Pair, editor_loss
from restyle.stages.evaluating import open_judges
from restyle.stages.experiment import Experiment
from restyle.stages.loading import load
from restyle.stages.tuning import rewrite_all

RIVAL = "google/flan-t5-base"
PROMPT = "Rewrite this review so that it is {style}: {text}"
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


def prompt_rival(benchmark: Benchmark, device: torch.device) -> list[str]:
    """Greedy, up to 24 new tokens, in batches of like length."""
    tokeniser, model = hub_model(RIVAL, "AutoModelForSeq2SeqLM")
    prompts = [
        PROMPT.format(style=style, text=plain_text(text.split()))
        for text, style in zip(benchmark.sources, benchmark.targets, strict=True)
    ]
    ordered = sorted(set(prompts), key=len)
    written: dict[str, str] = {}
    for start in range(0, len(ordered), 64):
        batch = ordered[start : start + 64]
        ids = model.to(device).generate(
            **tokeniser(batch, padding=True, return_tensors="pt").to(device), max_new_tokens=24
        )
        written.update(zip(batch, tokeniser.batch_decode(ids, skip_special_tokens=True), strict=True))
    return [written[prompt] for prompt in prompts]


def measure_speed(run: Experiment) -> pd.DataFrame:
    """Record each comparison as a setting, with `ours`, `theirs` and their `ratio`.

    The rival is a download, so the `smoke` scale leaves it out.
    """
    full, device = run.params.scale != "smoke", run.params.device
    best, paper = load("yelp", device), load("yelp-paper", device)
    judges = open_judges("yelp")
    benchmark = Benchmark.of("yelp", read_splits("yelp", ("test",)), "test", run.params.test_rows)
    singles = [
        Benchmark("one", [text], [to]) for text, to in zip(benchmark.sources, benchmark.targets, strict=True)
    ]
    few = singles[:: max(1, len(singles) // (20 if full else 2))]

    def record(setting: str, ours: float, theirs: float, **more: float) -> None:
        run.folder.record(
            "restyle", 0, "test", setting, {"ours": ours, "theirs": theirs, "ratio": theirs / ours, **more}
        )

    def each(rewrite: Callable[[Benchmark], Any]) -> float:
        rewrite(few[0])
        return 1000 * statistics.median(seconds(partial(rewrite, one)) for one in few)

    def whole(rewrite: Callable[[Benchmark], list[str]]) -> tuple[float, float]:
        outputs: list[str] = []
        return seconds(lambda: outputs.extend(rewrite(benchmark))), score(outputs, benchmark, judges).metrics[
            "g"
        ]

    one_ms, (batch_s, g) = each(partial(rewrite_all, best)), whole(partial(rewrite_all, best))
    if full:
        rival = partial(prompt_rival, device=best._device)
        record("one-sentence", one_ms, each(rival))
        rival_s, rival_g = whole(rival)
        record("batch", batch_s, rival_s, ours_g=g, theirs_g=rival_g)
        tenfold = Benchmark("tenfold", benchmark.sources * 10, benchmark.targets * 10)
        record("tenfold", *(seconds(partial(rewrite_all, best, lines)) for lines in (tenfold, benchmark)))
        record("tenfold-memory", peak_megabytes(tenfold.sources), peak_megabytes(benchmark.sources))
    paper_s, paper_g = whole(partial(rewrite_all, paper))
    looped = (
        sum(seconds(partial(rewrite_all, paper, one)) for one in singles[::5])
        * len(singles)
        / len(singles[::5])
    )
    record("paper-batch", paper_s, looped, ours_g=paper_g)
    record("training-step", *_training_seconds(load("yelp", device), benchmark))
    record("start-up", *_start_up_seconds(3 if full else 1))
    return run.table("ours", "theirs", "ratio", "ours_g", "theirs_g")


def _training_seconds(model: Any, benchmark: Benchmark) -> tuple[float, float]:
    """Milliseconds for a step of the editor, and for as many operations in one large matrix product."""
    network, device = model._network.requires_grad_(True).train(), model._device
    rows = sorted((model._vocabulary.encode(words) for words in benchmark.tokens), key=len)
    middle = rows[len(rows) // 2 :][: Params().batch_size]
    batch = [Pair(Edit(ids, [*ids[:-2], ids[0], ids[-1]]), torch.zeros(4, device=device)) for ids in middle]
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)

    def step() -> None:
        optimiser.zero_grad()
        editor_loss(network, batch, Params(), 1.0)["loss"].backward()
        optimiser.step()

    with FlopCounterMode(display=False) as counter:
        step()
    square = torch.randn(1024, 1024, device=device)
    rate = 2 * 1024**3 / min(seconds(lambda: square @ square) for _ in range(10))
    return 1000 * statistics.median(seconds(step) for _ in range(10)), 1000 * counter.get_total_flops() / rate


def _start_up_seconds(repeats: int) -> tuple[float, float]:
    commands = [*TRANSFER, "The soup was cold."], [sys.executable, "-c", "import torch"]
    launch = partial(subprocess.run, check=True, capture_output=True)
    ours, torch_alone = (min(seconds(partial(launch, c)) for _ in range(repeats)) for c in commands)
    return ours, torch_alone
