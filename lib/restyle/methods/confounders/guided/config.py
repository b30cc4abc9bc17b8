"""What a guided model depends on. Its variants share the phases that depend on `Shared` alone."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from restyle.methods.config import MethodConfig


class Shared(MethodConfig):
    language_epochs: PositiveFloat = 2
    reconstruction_noise: float = Field(default=0, ge=0, le=1)
    blend: NonNegativeInt = 0  # units that mix the decoder's state with the word that it attends to
    classifier: Literal["bag", "cnn"] = "cnn"
    penalties: list[NonNegativeFloat] = Field(default=[10, 100, 1000], min_length=1)
    irm_steps: PositiveInt = 600


class Config(Shared):
    guide: Literal["invariant", "style", "erm", "language", "paraphrase"] = "invariant"
    oracle: Literal["none", "style", "both"] = "none"  # which of C_s and C_o learn from uncoupled data
    transfer_steps: PositiveInt = 800
    style_weight: NonNegativeFloat = 4
    orthogonal_weight: NonNegativeFloat = 1
    language_weight: NonNegativeFloat = 1
    back_translation_weight: NonNegativeFloat = 1
    paraphrases: PositiveInt = 2000


_PUBLISHED = {"irm_steps": 300_000, "penalties": [1000, 3000, 5000], "transfer_steps": 30_000}
_BRIEF = {"irm_steps": 150, "penalties": [100], "transfer_steps": 150}
FORMER_PRESETS: dict[str, dict[str, Any]] = {
    "all": {"vocabulary": 4000, "embedding": 80, "hidden": 160, "epochs": 1, "language_epochs": 1},
    "full": {**_PUBLISHED, "language_epochs": 5, "paraphrases": 200_000},
    "smoke": {**_BRIEF, "epochs": 4, "language_epochs": 2, "classifier": "bag", "paraphrases": 20},
}
_BLEND = {"all": 160, "full": 512, "smoke": 48}
PRESETS = {scale: preset | {"blend": _BLEND[scale]} for scale, preset in FORMER_PRESETS.items()}
