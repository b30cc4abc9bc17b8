"""What is decided for a user who trains on their own corpus."""

from typing import Any

import pandas as pd

from restyle.core.errors import UserError, listed
from restyle.core.layers import pick_device
from restyle.core.runs import RunFolder
from restyle.data.corpus import attributes_of
from restyle.experiments.parameters import Params
from restyle.methods.pairing import sentiment
from restyle.methods.registry import RECIPES

SENTENCES_A_MINUTE = 7000  # how much of a corpus a minute can make use of
PAIRS_A_MINUTE, MOST_PAIRS = 500, 40_000  # likewise, for `fluent` on a CPU
FLUENT_MINUTES = 5  # from which `fluent` does better than `best` on confounded sentiment
# Rewriting is slow, so its sliders are not tuned; its lessons put the defaults at a usual pair.
FLUENT = {"batch_size": 16, "epochs": 8, "sliders": {"lambda_c": 1.5, "beta": 0.8}}
GUIDED = {"reconstruction_noise": 0.15, "back_translation_weight": 4}  # short runs lose the content without
# β is not tuned here: the judge and dev share the confounder, so they would settle for too little.
DECONFOUNDED = {
    "sliders": {"beta": 0.99, "step_size": 0.5, "hold": 1.5},
    "search": {"already": 5.0, "fluency": 0.8, "leftover": 2.0, "unease": 0.8, "lean": 2.0},
}


def default_recipe(corpus: pd.DataFrame, folder: RunFolder, confounded: bool, minutes: float | None) -> str:
    """For labels alone. A run that was begun keeps its own."""
    if begun := [recipe for recipe in RECIPES if recipe != "paper" and folder.inputs(f"models/{recipe}")]:
        return begun[0]
    return (
        "fluent"
        if confounded and (minutes or 0) >= FLUENT_MINUTES and sentiment.styles_of(corpus)
        else "best"
    )


def require_two_styles(corpus: pd.DataFrame) -> None:
    (name, styles), *others = attributes_of(corpus).items()
    if others or len(styles) != 2:
        found = "several style columns" if others else f'{listed(styles)} in "{name}"'
        raise UserError(
            f"The fluent recipe moves between two styles, and this corpus has {found}. "
            "Keep two with --map, or use --recipe best."
        )


def chosen_for(corpus: pd.DataFrame, given: dict[str, Any], begun_with: dict[str, Any]) -> dict[str, Any]:
    """All that the user is not asked. A run that an earlier version began keeps that version's choices."""
    if given.get("recipe") == "fluent":
        hurried = given.get("minutes") and pick_device(given.get("device", "auto")).type == "cpu"
        most = min(MOST_PAIRS, int(PAIRS_A_MINUTE * max(10, given["minutes"]))) if hurried else MOST_PAIRS
        return FLUENT | {"max_sentences": begun_with.get("max_sentences", most)}
    chosen = _sized_for(corpus, given)
    if given["method"] == "guided":
        chosen |= GUIDED
    elif "dataset" in corpus and given.get("recipe") != "paper":
        # Few rows leave wide error bars, so the screen asks for less of a gap than it does by default.
        chosen |= {"half_flips": True, "screen_threshold": 0.3}
    if begun_with:
        defaults = Params().model_dump()
        chosen = {key: begun_with.get(key, defaults[key]) for key in chosen}
    return chosen | (DECONFOUNDED if chosen.get("half_flips") else {})


def _sized_for(corpus: pd.DataFrame, given: dict[str, Any]) -> dict[str, Any]:
    """Sizes that the rows can fill and the time can train."""
    rows, minutes = int((corpus.split == "train").sum()), given.get("minutes")
    passes = round(min(8.0, max(2.0, 60_000 / rows)), 1)
    sizes: dict[str, Any] = {
        "classifier_epochs": passes,
        "language_epochs": passes,
        "retrain_samples": min(30_000, rows),
    }
    if minutes:  # the clock ends each long phase, before these counts can
        sizes |= {
            "max_sentences": max(4000, int(SENTENCES_A_MINUTE * minutes)),
            "epochs": 1e5,
            "transfer_steps": 10**7,
        }
        sizes |= {"retrain_samples": int(min(30_000, 200 + 1500 * minutes))}
    if rows < 10_000 or (minutes and minutes < 10):
        sizes |= {"embedding": 64, "hidden": 128, "latent": 32, "outputs": 1500, "batch_size": 32}
    return sizes
