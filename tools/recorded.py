"""The committed test metrics, as figures and as cells of a Markdown table."""

import functools
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from restyle.core.runs import read_metrics

ROOT = Path(__file__).parent.parent
NOT_RUN = "not run"
Figures = dict[str, float]


@functools.cache
def metrics(run: str) -> pd.DataFrame:
    return read_metrics(ROOT / "outputs" / run / "metrics.csv").query("split == 'test'")


def seeds(run: str, system: str, setting: str) -> pd.DataFrame:
    """With the variants that differ from `system` in their seed alone."""
    rows = metrics(run)
    return rows[
        (rows.system.str.replace(r"-seed-\d+$", "", regex=True) == system) & (rows.setting == setting)
    ]


def measured(run: str, system: str, setting: str = "default") -> Figures:
    return seeds(run, system, setting).groupby("metric").value.mean().to_dict()


def cell(figures: Figures, metric: str) -> str:
    if metric not in figures:
        return "–"
    return f"{figures[metric]:.0f}" if "ppl" in metric else f"{figures[metric]:.1f}"


def cells(figures: Figures, names: Iterable[str], absent: str = NOT_RUN) -> list[str]:
    found = [cell(figures, name) for name in names]
    return found if set(found) != {"–"} else [absent, *[""] * (len(found) - 1)]


def interval(figures: Figures, metric: str) -> str:
    low, high = (cell(figures, f"{metric}_{end}") for end in ("low", "high"))
    return f"{cell(figures, metric)} ({low} to {high})" if metric in figures else "–"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
