"""What a `paper` model depends on."""

from pydantic import NonNegativeInt

from restyle.methods.revision.config import LatentConfig


class Config(LatentConfig):
    retrain_samples: NonNegativeInt = 30_000


_SIZES = {"vocabulary": 4000, "embedding": 128, "hidden": 256, "latent": 128}
PRESETS = {
    "all": {**_SIZES, "epochs": 2.5, "classifier_epochs": 1, "kl_weight": 0.1},
    "full": {
        "epochs": 35,
        "latent": 512,
        "retrain_samples": 400_000,
        "kl_weight": 0.02,
        "classifier_epochs": 3,
    },
    "smoke": {
        "epochs": 12,
        "kl_weight": 0.03,
        "bow_weight": 1,
        "classifier_epochs": 2,
        "retrain_samples": 1000,
    },
}
