"""Rewriting a benchmark, and choosing slider positions on dev without references."""

from collections.abc import Collection
from itertools import product
from typing import Any

import pandas as pd

from restyle.core.line import Line
from restyle.core.model import Model
from restyle.core.options import resolve_targets
from restyle.evaluation.judges import Panel
from restyle.evaluation.scoring import Benchmark, score

CONTENT_FACTORS = (0.3, 1.0, 2.5)  # of the recipe's own λc
BETAS = (0.7, 0.9, 0.98)


def rewrite_all(model: Model, benchmark: Benchmark, flip: bool = True, **options: Any) -> list[str]:
    """Without `flip`, only the benchmark's keywords and lengths are asked for."""
    size = len(benchmark.sources)
    lines = [
        Line(
            text,
            resolve_targets(target if flip else None, model.attributes),
            [keyword] if keyword else [],
            length or None,
        )
        for text, target, keyword, length in zip(
            benchmark.sources,
            benchmark.targets,
            benchmark.keywords or [""] * size,
            benchmark.lengths or [0] * size,
            strict=True,
        )
    ]
    return [rewrite.text for rewrite in model.rewrite_lines(lines, model.sliders(**options))]


def sweep_sliders(
    model: Model, benchmark: Benchmark, judges: Panel, grid: dict[str, Collection[Any]]
) -> pd.DataFrame:
    """The metrics at every combination of slider positions."""
    settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return pd.DataFrame(
        [
            setting | score(rewrite_all(model, benchmark, **setting), benchmark, judges).metrics
            for setting in settings
        ]
    )


def tune(model: Model, dev: Benchmark, judges: Panel, free: Collection[str]) -> dict[str, float]:
    """The positions that maximise accuracy² × self-BLEU. Squared, or copying would win."""
    grid = {
        "lambda_c": [round(model.card.defaults["lambda_c"] * f, 3) for f in CONTENT_FACTORS],
        "beta": BETAS,
    }
    table = sweep_sliders(model, dev, judges, {name: grid[name] for name in grid if name in free})
    best = table.iloc[(table.accuracy**2 * table.self_bleu).argmax()]
    return {name: float(best[name]) for name in free}
