"""A model's metadata: all that its folder stores beside the weights."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Card:
    attributes: dict[str, list[Any]]  # each with its labels
    defaults: dict[str, Any] = field(default_factory=dict)  # the sliders that it honours
    architecture: str = ""
    recipe: str = ""
    origin: str = ""  # what `restyle.load` was given
    sizes: dict[str, int] = field(default_factory=dict)
    search: dict[str, Any] = field(default_factory=dict)  # weights and settings that differ from the recipe's
    paraphrases_first: bool = False
    calibration: dict[str, float] = field(default_factory=dict)  # the weights of its confidence
    vocabulary: list[str] = field(default_factory=list, repr=False)
    pieces: dict[str, float] = field(default_factory=dict, repr=False)  # a subword tokeniser's scores
    held: list[str] = field(default_factory=list, repr=False)  # words that only mark a source
    examples: list[list[str]] = field(default_factory=list, repr=False)  # dev sentences and their styles

    @property
    def classes(self) -> list[int]:
        return [len(labels) for labels in self.attributes.values()]
