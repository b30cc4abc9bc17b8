"""An experiment's keys: its own, and those of every method's config. docs/parameters.md lists every key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import (
    Field,
    FiniteFloat,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    TypeAdapter,
    ValidationError,
    create_model,
)

from restyle.core.errors import UserError, listed
from restyle.core.options import Sliders, check_option
from restyle.core.runs import outputs_folder
from restyle.data.known import TASKS
from restyle.methods.registry import FAMILIES, METHODS, RECIPES, Method

SCALES = ("smoke", "cpu", "full")
NAME = r"^\w[\w.+-]*$"
Overrides = dict[str, Any]
_Configs: Any = create_model("Configs", __base__=tuple(method.module("config").Config for method in METHODS))


class Params(_Configs):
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
    search: dict[str, bool | int | FiniteFloat] = {}  # settings and weights of costs
    settings: dict[str, Overrides] = {}  # further slider positions to score
    seeds: PositiveInt = 3  # for the invariant classifiers
    presets: dict[str, Overrides] = {}
    variants: dict[str, Overrides] = {}  # further models, each stating what differs

    task: Literal[*TASKS] = "yelp"  # type: ignore[valid-type]
    method: Literal[*FAMILIES] = "reviser"  # type: ignore[valid-type]
    recipe: Literal[*RECIPES] = "best"  # type: ignore[valid-type]
    scale: Literal[*SCALES] = "smoke"  # type: ignore[valid-type]
    _former: Overrides = PrivateAttr({})  # what earlier releases gave the keys that were left unstated

    def as_begun(self, inputs: Mapping[str, Any]) -> Self:
        """A model that was begun under earlier defaults keeps them, unless it is to be overwritten."""
        same = all(inputs.get(key, value) == value for key, value in self._former.items())
        return self.model_copy(update=self._former) if inputs and same and not self.overwrite else self

    @property
    def declared(self) -> Method:
        """Of this family, the method with this recipe or else the first."""
        family = [method for method in METHODS if method.family == self.method]
        return next((method for method in family if method.recipe == self.recipe), family[0])

    @property
    def config(self) -> Any:
        """All that a trained model depends on, beside its data."""
        config = self.declared.module("config").Config
        return config(**self.model_dump(include=set(config.model_fields)))

    @property
    def folder(self) -> Path:
        name = self.name if self.scale == "cpu" else f"{self.name}-{self.scale}"
        return Path(self.out).expanduser() if self.out else outputs_folder() / name


# For every method. They override its own "all" preset, and its own for the scale overrides them.
SCALED: dict[str, Overrides] = {
    "full": {
        "max_sentences": 2_000_000,
        "vocabulary": 20_000,
        "embedding": 128,
        "hidden": 512,
        "batch_size": 256,
        "learning_rate": 2e-3,
    },
    "smoke": {
        "embedding": 24,
        "hidden": 48,
        "latent": 16,
        "epochs": 5,
        "learning_rate": 1.5e-2,
        "test_rows": 100,
        "seeds": 1,
    },
}


def resolve(given: Mapping[str, Any]) -> Params:
    """Check parameters and fill them in: built-in presets, then the file's, then plain keys."""
    asked = _validate(given)
    recipe, config = asked.declared.recipe, asked.declared.module("config")
    if recipe != given.get("recipe", recipe):
        raise UserError(
            f'The {asked.method} method has the "{recipe}" recipe only; for the others, use the reviser.'
        )
    stated: Overrides = {}
    for name, preset in asked.presets.items():
        if not set(name.split("/")) <= {*FAMILIES, *RECIPES, *SCALES}:
            raise UserError(f'Unknown preset "{name}". Join a method, recipe or scale with "/".')
        _validate(preset)
        if set(name.split("/")) <= {asked.method, recipe, asked.scale}:
            stated |= preset
    stated |= dict(given) | {"recipe": recipe}

    def under(own: dict[str, Overrides]) -> Params:
        return _validate(own.get("all", {}) | SCALED.get(asked.scale, {}) | own.get(asked.scale, {}) | stated)

    params, former = under(config.PRESETS), under(getattr(config, "FORMER_PRESETS", config.PRESETS))
    params._former = {key: value for key, value in former if value != getattr(params, key)}
    for options in (params.sliders, *params.settings.values()):
        for name, value in options.items():
            if name not in vars(Sliders()):
                raise UserError(f'Unknown slider "{name}". The sliders are {listed(vars(Sliders()))}.')
            check_option(name, value)
    if params.search:
        _check_search(params.search)
    return params


def _check_search(search: Overrides) -> None:
    """Now, and not when training has ended."""
    from restyle.methods.revision.reviser import Settings, tunable

    recipes = [method.module("model") for method in METHODS if method.family == "reviser"]
    known = {name for r in recipes for name in tunable(r.TERMS, r.COSTS, Settings, r.Backbone)}
    try:
        if unknown := search.keys() - known:
            raise ValueError(f"{listed(unknown)} is none of {listed(sorted(known))}.")
        TypeAdapter(Settings).validate_python(search)
    except ValueError as error:
        raise UserError(f"Bad search parameters: {error}") from None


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
