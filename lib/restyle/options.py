"""What `transfer` is asked for, and the checks on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from restyle.data.tokens import tokenise
from restyle.errors import UserError, listed

MAX_WORDS = 300  # a line; a longer one passes unchanged
MAX_CHARACTERS = 5000
MAX_LENGTH = 600  # tokens that can be asked for
MAX_KEYWORDS = 8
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
}
_WHOLE = ("length", "rounds", "beam", "seed")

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

    @property
    def required_odds(self) -> float:
        beta = min(max(self.beta, 1e-6), 1 - 1e-6)
        return math.log(beta / (1 - beta))


@dataclass(frozen=True)
class Search:
    """How `best` finds and weighs candidates. A model stores its own; ablations change one field."""

    already: float = 2.2  # log-odds (p = 0.9) at which an input has the style, however high β is
    points: int = 3  # of the path, at which to decode
    passes: int = 2  # a sentence that falls short is revised again
    margin: float = 7.0  # nats behind the best at which a hypothesis is dropped
    shortlist: int = 6  # candidates that the language model reads
    shortfall: float = 0.7  # cost for each unit of log-odds under β
    # A verifier overrates what was picked to please it, so this far past β each unit is still worth 1.
    headroom: float = 3.3
    leftover: float = 1.0  # for each nat by which a word belongs to another style
    unease: float = 0.8  # the same, but paid by the decoder's search for copying the word
    clause: float = 0.0  # for each unit of log-odds by which a clause, read alone, has another style
    fluency: float = 1.0  # for each nat of surprise under the language model
    token_allowance: float = 0.7  # nats that any token may cost, or deleting would pass for fluency
    shortening: float = 0.0  # for each token that a rewrite has fewer than its input
    likelihood: float = 0.4  # the editor's own
    change: float = 3.0  # for each unit of `changes`, times λc
    gradient: bool = True  # False walks in random directions instead
    anchor: bool = True  # False decodes from an empty draft
    rerank: bool = True  # False takes the editor's likeliest sentence at the end of the path

    def steps(self, rounds: int) -> list[int]:
        """Where to decode: evenly over the second half of the path, since the first changes little."""
        shares = (1 - at / (2 * max(1, self.points - 1)) for at in range(self.points))
        return sorted({max(1, round(rounds * share)) for share in shares})


def check_option(name: str, value: Any) -> None:
    if name == "content":
        if value not in CONTENTS:
            raise UserError(f"content must be one of {listed(CONTENTS)}, not {value!r}.")
        return
    low, high = RANGES[name]
    kind, described = (Integral, "a whole number") if name in _WHOLE else (Real, "a number")
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= float(value) <= high:
        raise UserError(f"{name} must be {described} from {low} to {high}, not {value!r}.")


def check_keywords(keywords: str | Sequence[str], length: int | None) -> list[str]:
    given = [keywords] if isinstance(keywords, str) else list(keywords)
    if not all(isinstance(word, str) and word.strip() and len(word) <= 100 for word in given):
        raise UserError("Each keyword must be a word or a short phrase, and not empty.")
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
        if labels and not _find(label, labels):
            raise UserError(f'Unknown style "{label}". The styles of "{name}" are {listed(labels)}.')
        targets[names[0]] = _find(label, labels)[0] if labels else label
    return targets


def _find(wanted: Any, known: Sequence[Any]) -> list[Any]:
    return [name for name in known if str(name).casefold() == str(wanted).strip().casefold()]
