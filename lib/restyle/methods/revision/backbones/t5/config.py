"""What a `fluent` model depends on."""

from typing import Any

from pydantic import Field

from restyle.methods.config import MethodConfig


class Config(MethodConfig):
    backbone: str | None = "google/flan-t5-small"  # None starts a tiny network from nothing
    latent: int = Field(default=48, ge=2, le=2048)


PRESETS: dict[str, dict[str, Any]] = {
    "all": {"vocabulary": 13_500, "latent": 64, "batch_size": 32, "learning_rate": 2.5e-3, "epochs": 2},
    "full": {"vocabulary": 13_500, "learning_rate": 2e-3, "epochs": 6},
    "smoke": {
        "backbone": None,
        "max_sentences": 300,
        "vocabulary": 300,
        "hidden": 48,
        "epochs": 4,
        "learning_rate": 3e-2,
    },
}
