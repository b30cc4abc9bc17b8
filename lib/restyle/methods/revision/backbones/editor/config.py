"""What a `best` model depends on."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from restyle.methods.config import SCREEN_THRESHOLD
from restyle.methods.revision.config import LatentConfig


class Config(LatentConfig):
    outputs: int = Field(default=2500, ge=20)
    language_epochs: PositiveFloat = 2
    redraft_rounds: NonNegativeInt = 1
    redraft_sentences: PositiveInt = 30_000
    distil: bool = True
    half_flips: bool = False
    teacher: str | None = None
    teacher_sentences: PositiveInt = 18_000
    deconfound: bool = True
    screen_threshold: PositiveFloat = SCREEN_THRESHOLD


PRESETS = {
    "full": {"outputs": 8000, "epochs": 6, "redraft_sentences": 150_000, "latent": 64},
    "smoke": {"classifier_epochs": 5, "redraft_sentences": 500},
}
