"""What `transfer` is asked for, and the checks on it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from restyle.core.errors import UserError, listed
from restyle.text.tokens import tokenise

MAX_WORDS = 300  # a line; a longer one passes unchanged
MAX_CHARACTERS = 5000
MAX_LENGTH = 600  # tokens that can be asked for
MAX_KEYWORDS = 8
OPPOSITE = "opposite"
CONTENTS = ("all", "nouns", "keywords")
RANGES: dict[str, tuple[float, float]] = {
    "lambda_c": (0, 10),
    "beta": (0, 1),
    "hold": (0, 10),
    "step_size": (0.001, 10),
    "length_ratio": (0.05, 10),
    "length": (1, MAX_LENGTH),
    "rounds": (1, 500),
    "beam": (1, 50),
    "seed": (0, 2**32 - 1),
    "n": (1, 50),
    "min_confidence": (0, 1),
}
_WHOLE = ("length", "rounds", "beam", "seed", "n")

Targets = dict[str, Any]  # attribute -> label, or -> number for a scalar attribute


@dataclass(frozen=True)
class Sliders:
    """A model reads those that it has a default for."""

    lambda_c: float = 0.0
    beta: float = 0.5
    hold: float = 0.0
    step_size: float = 1.0
    rounds: int = 1
    beam: int = 1
    content: str = "all"
    seed: int = 0


def check_option(name: str, value: Any) -> None:
    if name == "content":
        if value not in CONTENTS:
            raise UserError(f"content must be one of {listed(CONTENTS)}, not {value!r}.")
        return
    low, high = RANGES[name]
    kind, described = (Integral, "a whole number") if name in _WHOLE else (Real, "a number")
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= float(value) <= high:
        raise UserError(f"{name} must be {described} from {low} to {high}, not {value!r}.")


def check_phrases(phrases: Any, kind: str, longest: int = MAX_CHARACTERS) -> list[str]:
    given = (
        []
        if phrases is None
        else list(phrases)
        if isinstance(phrases, Iterable) and not isinstance(phrases, str)
        else [phrases]
    )
    if not all(isinstance(text, str) and text.strip() and len(text) <= longest for text in given):
        raise UserError(f"Each {kind} must be a word or a short phrase, and not empty.")
    return given


def check_keywords(keywords: Any, length: int | None) -> list[str]:
    given = check_phrases(keywords, "keyword", 100)
    unique = {tuple(tokenise(word)): " ".join(word.split()) for word in given}
    if len(unique) > MAX_KEYWORDS:
        raise UserError(f"{len(unique)} keywords do not fit: give at most {MAX_KEYWORDS}.")
    needed = sum(map(len, unique))
    if length is not None and needed > length:
        raise UserError(
            f"The keywords take {needed} tokens and do not fit in a length of {length}. "
            "Raise the length or drop a keyword."
        )
    return list(unique.values())


def resolve_targets(to: Any, attributes: Mapping[str, Sequence[Any]]) -> Targets:
    """Attributes and labels as the model spells them, whatever their case."""
    if to is None:
        return {}
    if not isinstance(to, Mapping):
        owners = [name for name, labels in attributes.items() if _find(to, labels)]
        to = {(owners or list(attributes))[0]: to}
    targets: Targets = {}
    for name, label in to.items():
        if not (names := _find(name, list(attributes))):
            raise UserError(f'Unknown attribute "{name}". This model has {listed(attributes)}.')
        labels = attributes[names[0]]
        if not labels and not isinstance(label, Real):
            raise UserError(f'"{name}" is a scalar: ask for a number, not {label!r}.')
        if labels and not _find(label, labels) and _find(label, [OPPOSITE]):
            if len(labels) != 2:
                raise UserError(f'"{OPPOSITE}" needs two styles, and "{name}" has {listed(labels)}.')
            labels = [OPPOSITE]
        if labels and not _find(label, labels):
            raise UserError(f'Unknown style "{label}". The styles of "{name}" are {listed(labels)}.')
        targets[names[0]] = _find(label, labels)[0] if labels else label
    return targets


def _find(wanted: Any, known: Sequence[Any]) -> list[Any]:
    return [name for name in known if str(name).casefold() == str(wanted).strip().casefold()]
