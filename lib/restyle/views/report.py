"""The page that `restyle train` leaves in its run folder. It opens with no network."""

from collections.abc import Mapping

import pandas as pd

from restyle.core.model import Model
from restyle.evaluation.metrics import added
from restyle.evaluation.scoring import Benchmark, Scores
from restyle.views.figures import plot_curves
from restyle.views.html import block, paragraph, rewrites_table, table

METRICS = ["accuracy", "self_bleu", "bleu", "overlap", "noun", "ppl", "success", "copies", "adds_at_ends"]
EXAMPLES = 30


def training_report(
    notes: list[str],
    scores: Mapping[str, Scores],
    curves: pd.DataFrame,
    benchmark: Benchmark,
    rewrites: list[str],
    model: Model,
) -> str:
    first = next(iter(scores.values()))
    shown = [metric for metric in (*METRICS, *added()) if metric in first.metrics]
    every = max(1, len(rewrites) // EXAMPLES)
    sliders = ", ".join(f"{name} = {value}" for name, value in model.card.defaults.items())
    body = block(
        "<h1>Training report</h1>",
        *map(paragraph, notes),
        "<h2>Scores on the test split</h2>",
        table(["system", *shown], [[name, *map(found.metrics.get, shown)] for name, found in scores.items()]),
        paragraph(first.signature, "quiet"),
        paragraph(f"Default options, chosen on dev: {sliders}"),
        "<h2>Examples, evenly spaced and not picked</h2>",
        rewrites_table(benchmark.sources[::every], rewrites[::every]),
        "<h2>Curves</h2>",
        plot_curves(curves).to_html(full_html=False, include_plotlyjs=True),
    )
    look = "font-family: sans-serif; max-width: 65em; margin: 2em auto"
    head = '<!doctype html><meta charset="utf-8"><title>Training report</title>'
    return f'{head}<body style="{look}">{body}</body>'
