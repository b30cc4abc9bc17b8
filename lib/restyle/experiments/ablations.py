"""What each part of revision is worth: the same weights, with one part switched off."""

from typing import Any

import pandas as pd

from restyle.experiments.experiment import Experiment

ABLATIONS: dict[str, dict[str, Any]] = {
    "default": {},
    "no-gradient": {"gradient": False},
    "no-content-term": {},
    "no-anchor": {"anchor": False},
    "no-reranking": {"rerank": False, "passes": 1},
    "no-stop": {"stop": False},
    "one-point": {"points": 1, "passes": 1},
    "no-leftover-check": {"leftover": 0.0},
    "no-clause-check": {"clause": 0.0},
    "free-shortening": {"shortening": 0.0},
}


def score_ablations(run: Experiment) -> pd.DataFrame:
    """Those that the model has a part for."""
    whole = run.model()
    models = {
        name: whole.tuned(**change) for name, change in ABLATIONS.items() if {*change} <= {*whole.tunable}
    }
    if whole.settings.points == 1:
        del models["one-point"]
    if "free-shortening" in models and not whole.costs["shortening"].weight:
        del models["free-shortening"]
    del models["no-content-term"].terms["content"]
    for name, model in models.items():
        run.revise(setting=name, model=model)
    return (
        run.table("accuracy", "self_bleu", "bleu", "g", "g_low", "g_high")
        .loc[run.params.recipe]
        .loc[[*models]]
    )
