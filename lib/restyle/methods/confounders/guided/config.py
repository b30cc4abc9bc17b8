"""What a guided model depends on. Its variants share the phases that depend on `Shared` alone."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from restyle.methods.config import MethodConfig


class Shared(MethodConfig):
    language_epochs: PositiveFloat = 2
    reconstruction_noise: float = Field(default=0, ge=0, le=1)
    classifier: Literal["bag", "cnn"] = "cnn"
    penalties: list[NonNegativeFloat] = Field(default=[10, 100, 1000], min_length=1)
    irm_steps: PositiveInt = 600


class Config(Shared):
    guide: Literal["invariant", "style", "erm", "language", "paraphrase"] = "invariant"
    transfer_steps: PositiveInt = 800
    style_weight: NonNegativeFloat = 4
    orthogonal_weight: NonNegativeFloat = 1
    language_weight: NonNegativeFloat = 1
    back_translation_weight: NonNegativeFloat = 1
    paraphrases: PositiveInt = 2000


_PUBLISHED = {"irm_steps": 300_000, "penalties": [1000, 3000, 5000], "transfer_steps": 30_000}
_BRIEF = {"irm_steps": 150, "penalties": [100], "transfer_steps": 150}
PRESETS = {
    "all": {"vocabulary": 4000, "embedding": 80, "hidden": 160, "epochs": 1, "language_epochs": 1},
    "full": {**_PUBLISHED, "language_epochs": 5, "paraphrases": 200_000},
    "smoke": {**_BRIEF, "epochs": 4, "language_epochs": 2, "classifier": "bag", "paraphrases": 20},
}
