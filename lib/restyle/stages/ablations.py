"""What each part of `best`'s search is worth: the same weights, with one part switched off."""

from typing import Any

import pandas as pd

from restyle.stages.experiment import Experiment

ABLATIONS: dict[str, dict[str, Any]] = {
    "no-gradient": {"gradient": False},
    "no-anchor": {"anchor": False},
    "no-reranking": {"rerank": False, "passes": 1},
    "one-point": {"points": 1, "passes": 1},
    "no-leftover-check": {"leftover": 0.0},
    "no-clause-check": {"clause": 0.0},
    "free-shortening": {"shortening": 0.0},
}


def score_ablations(run: Experiment) -> pd.DataFrame:
    for name, change in {"default": {}, **ABLATIONS}.items():
        model = run.model()
        model._notes["search"] = model._notes.get("search", {}) | change
        run.revise(setting=name, model=model)
    return (
        run.table("accuracy", "self_bleu", "bleu", "g", "g_low", "g_high")
        .loc[run.params.recipe]
        .loc[["default", *ABLATIONS]]
    )
