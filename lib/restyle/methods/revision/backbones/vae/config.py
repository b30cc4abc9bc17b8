"""What a `paper` model depends on."""

from pydantic import NonNegativeInt

from restyle.methods.revision.config import LatentConfig


class Config(LatentConfig):
    retrain_samples: NonNegativeInt = 30_000


_SIZES = {"vocabulary": 4000, "embedding": 128, "hidden": 256, "latent": 128}
FORMER_PRESETS = {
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
# The authors' reconstruction is a mean over tokens. Against our sum, their other terms weigh this much.
_AUTHORS = {"kl_weight": 4, "bow_weight": 10, "attribute_weight": 90}
# So brief a training needs them lighter, or z loses the nouns.
_BRIEF = {"kl_weight": 1.5, "bow_weight": 5, "attribute_weight": 30}
PRESETS = FORMER_PRESETS | {
    "cpu": {**_BRIEF, "epochs": 2, "batch_size": 128, "learning_rate": 6e-3},
    "full": FORMER_PRESETS["full"] | _AUTHORS,
}
