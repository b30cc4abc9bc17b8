"""What is decided for a user who trains on their own corpus, and what they are told of the result."""

from typing import Any

import pandas as pd

from restyle.evaluation.judges import Judges
from restyle.experiments.parameters import Params

SENTENCES_A_MINUTE = 7000  # how much of a corpus a minute can make use of
POOR_ACCURACY, POOR_SELF_BLEU = 60, 30
GUIDED = {"reconstruction_noise": 0.15, "back_translation_weight": 4}  # short runs lose the content without
# β is not tuned here: the judge and dev share the confounder, so they would settle for too little.
DECONFOUNDED = {
    "sliders": {"beta": 0.99, "step_size": 0.5, "hold": 1.5},
    "search": {"already": 5.0, "fluency": 0.8, "leftover": 2.0, "unease": 0.8},
}


def chosen_for(corpus: pd.DataFrame, given: dict[str, Any], begun_with: dict[str, Any]) -> dict[str, Any]:
    """All that the user is not asked. A run that an earlier version began keeps that version's choices."""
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


def verdict_on(metrics: dict[str, float], judges: Judges) -> str:
    attribute, held_out = next(iter(judges.facts["accuracy"].items()))
    chance = 100 / len(judges.attributes[attribute])
    figures = (
        f"{metrics['accuracy']:.0f}% of test rewrites have the new style, "
        f"with self-BLEU {metrics['self_bleu']:.0f}. "
        f"The judge is right on {held_out:.0f}% of held-out rows."
    )
    if held_out < chance + 10:
        return f"The styles cannot be told apart, so the rewrites and their scores mean little. {figures}"
    if metrics["accuracy"] < POOR_ACCURACY or metrics["self_bleu"] < POOR_SELF_BLEU:
        return f"The result is poor: {figures} More minutes or more rows usually help."
    return figures
