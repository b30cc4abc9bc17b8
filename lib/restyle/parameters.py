"""The one schema for experiments. docs/parameters.md lists every key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from restyle.errors import UserError, listed
from restyle.options import Search, Sliders, check_option

SCALES = ("smoke", "cpu", "full")
RECIPES = ("best", "paper")
NAME = r"^\w[\w.+-]*$"
Overrides = dict[str, Any]


class Params(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # What to run, and where. None of these changes what a model learns.
    name: str = Field(default="toy", pattern=NAME)
    notebooks: list[str] = ["10_data", "20_train", "30_revise"]
    out: str | None = None
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    overwrite: bool = False
    shipped: bool = False  # score the shipped model, not one trained in the run
    pretrained_accuracy: bool = False  # also score style with the pretrained judge
    pretrained_ppl: list[str] = []  # settings whose fluency it scores too, which is slower
    judge_minutes: PositiveFloat | None = None
    split: Literal["dev", "test"] = "test"
    test_rows: PositiveInt = 1000
    sliders: Overrides = {}  # the model's defaults; those of λc and β that are absent are tuned on dev
    search: Overrides = {}
    settings: dict[str, Overrides] = {}  # further slider positions to score
    seeds: PositiveInt = 3  # for the invariant classifiers
    presets: dict[str, Overrides] = {}
    variants: dict[str, Overrides] = {}  # further models, each stating what differs

    task: Literal["yelp", "amazon", "gender", "shakespeare", "punctuation", "categories"] = "yelp"
    method: Literal["reviser", "guided"] = "reviser"
    recipe: Literal["best", "paper"] = "best"
    scale: Literal["smoke", "cpu", "full"] = "smoke"
    seed: NonNegativeInt = 0

    max_sentences: int = Field(default=170_000, ge=100)
    vocabulary: int = Field(default=7000, ge=20, le=100_000)
    outputs: int = Field(default=2500, ge=20)
    embedding: int = Field(default=96, ge=4, le=2048)
    hidden: int = Field(default=192, ge=8, le=4096, multiple_of=2)
    latent: int = Field(default=48, ge=2, le=2048)
    epochs: PositiveFloat = 2
    minutes: PositiveFloat | None = None
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 4e-3
    classifier_epochs: PositiveFloat = 2
    language_epochs: PositiveFloat = 2

    kl_weight: NonNegativeFloat = 0.12  # 0 makes a plain autoencoder
    bow_weight: NonNegativeFloat = 0.3
    attribute_weight: NonNegativeFloat = 4
    retrain_samples: NonNegativeInt = 30_000
    redraft_rounds: NonNegativeInt = 1
    redraft_sentences: PositiveInt = 30_000
    distil: bool = True
    half_flips: bool = False
    teacher: str | None = None
    teacher_sentences: PositiveInt = 18_000
    deconfound: bool = True
    screen_threshold: PositiveFloat = 0.4

    guide: Literal["invariant", "style", "erm", "language", "paraphrase"] = "invariant"
    classifier: Literal["bag", "cnn"] = "cnn"
    penalties: list[NonNegativeFloat] = Field(default=[10, 100, 1000], min_length=1)
    irm_steps: PositiveInt = 600
    reconstruction_noise: float = Field(default=0, ge=0, le=1)
    transfer_steps: PositiveInt = 800
    style_weight: NonNegativeFloat = 4
    orthogonal_weight: NonNegativeFloat = 1
    language_weight: NonNegativeFloat = 1
    back_translation_weight: NonNegativeFloat = 1
    paraphrases: PositiveInt = 2000

    def for_training(self) -> dict[str, Any]:
        """The parameters that a trained model depends on."""
        own = _GUIDED if self.method == "guided" else _PAPER if self.recipe == "paper" else _BEST
        return self.model_dump(include={*_COMMON.split(), *own.split()})


_COMMON = (
    "method recipe seed max_sentences vocabulary embedding hidden epochs minutes batch_size learning_rate"
)
_PAPER = "latent classifier_epochs kl_weight bow_weight attribute_weight retrain_samples"
_BEST = (
    "latent classifier_epochs kl_weight bow_weight attribute_weight outputs language_epochs "
    "redraft_rounds redraft_sentences distil half_flips teacher teacher_sentences deconfound screen_threshold"
)
GUIDE_ONLY = (
    "guide transfer_steps paraphrases style_weight orthogonal_weight language_weight back_translation_weight"
)
_GUIDED = f"language_epochs reconstruction_noise classifier penalties irm_steps {GUIDE_ONLY}"


# Later entries win. A preset applies when every part of its name is the run's method, recipe or scale.
PRESETS: dict[str, Overrides] = {
    "paper": {
        "vocabulary": 4000,
        "embedding": 128,
        "hidden": 256,
        "latent": 128,
        "epochs": 2.5,
        "classifier_epochs": 1,
        "kl_weight": 0.1,
    },
    "guided": {"embedding": 80, "hidden": 160, "epochs": 1, "language_epochs": 1},
    "full": {
        "max_sentences": 2_000_000,
        "vocabulary": 20_000,
        "outputs": 8000,
        "embedding": 128,
        "hidden": 512,
        "batch_size": 256,
        "learning_rate": 2e-3,
    },
    "best/full": {"epochs": 6, "redraft_sentences": 150_000, "latent": 64},
    "paper/full": {
        "epochs": 35,
        "latent": 512,
        "retrain_samples": 400_000,
        "kl_weight": 0.02,
        "classifier_epochs": 3,
    },
    "guided/full": {
        "epochs": 1,
        "language_epochs": 5,
        "irm_steps": 300_000,
        "penalties": [1000, 3000, 5000],
        "transfer_steps": 30_000,
        "paraphrases": 200_000,
    },
    "smoke": {
        "embedding": 24,
        "hidden": 48,
        "latent": 16,
        "epochs": 5,
        "learning_rate": 1.5e-2,
        "classifier_epochs": 5,
        "language_epochs": 2,
        "retrain_samples": 1000,
        "redraft_sentences": 500,
        "test_rows": 100,
        "seeds": 1,
    },
    "paper/smoke": {"epochs": 12, "kl_weight": 0.03, "bow_weight": 1, "classifier_epochs": 2},
    "guided/smoke": {
        "epochs": 4,
        "classifier": "bag",
        "penalties": [100],
        "irm_steps": 150,
        "transfer_steps": 150,
        "paraphrases": 20,
    },
}


def resolve(given: Mapping[str, Any]) -> Params:
    """Check parameters and fill them in: built-in presets, then the file's, then plain keys."""
    asked = _validate(given)
    recipe = "paper" if asked.method == "guided" else asked.recipe
    if recipe != given.get("recipe", recipe):
        raise UserError('The guided method has the "paper" recipe only; its "best" is the reviser.')
    values: Overrides = {}
    for name, preset in [*PRESETS.items(), *asked.presets.items()]:
        if not set(name.split("/")) <= {"reviser", "guided", *RECIPES, *SCALES}:
            raise UserError(f'Unknown preset "{name}". Join a method, recipe or scale with "/".')
        _validate(preset)
        if set(name.split("/")) <= {asked.method, recipe, asked.scale}:
            values |= preset
    params = _validate(values | dict(given) | {"recipe": recipe})
    for options in (params.sliders, *params.settings.values()):
        for name, value in options.items():
            if name not in vars(Sliders()):
                raise UserError(f'Unknown slider "{name}". The sliders are {listed(vars(Sliders()))}.')
            check_option(name, value)
    try:
        TypeAdapter(Search).validate_python(vars(Search(**params.search)))
    except (TypeError, ValidationError) as error:
        raise UserError(f"Bad search parameters: {error}") from None
    return params


def variants_of(given: Mapping[str, Any]) -> dict[str, Params]:
    """Every model of a run by its name: the recipe's own first, then its variants."""
    params = resolve(given)
    for name in [*params.variants, *params.settings]:
        _validate({"name": name})
    return {params.recipe: params} | {
        name: resolve({**given, **changes}) for name, changes in params.variants.items()
    }


def read_params(path: Path) -> Overrides:
    try:
        given = yaml.safe_load(path.read_text(encoding="utf-8"))
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(given, dict):
        raise UserError(f"{path} must hold lines of the form `key: value`.")
    return given


def _validate(values: Mapping[str, Any]) -> Params:
    try:
        return Params.model_validate(values)
    except ValidationError as error:
        problems = [
            f'unknown parameter "{problem["loc"][0]}"'
            if problem["type"] == "extra_forbidden"
            else f"{'.'.join(map(str, problem['loc']))}={problem['input']!r}: {problem['msg']}"
            for problem in error.errors()
        ]
        raise UserError(f"Bad parameters: {'; '.join(problems)}.") from None
