"""Every method, declared once. Its package has three modules, each imported when it is first needed:

- `config`: `Config`, whose fields are its parameters and its cache key, `PRESETS`,
  and `FORMER_PRESETS` if a release had others;
- `training`: `train(material, config, trainer)`, which gives a card and a network;
- `model`: `blank(card)`, a network to load weights into, and `assemble(card, network)`, the model.
"""

import importlib
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Method:
    family: str  # a params file's `method`
    recipe: str
    architecture: str  # as stored models name it
    package: str
    paired: bool = False  # it learns from pairs: a corpus's own, or else those that ship

    def module(self, name: str) -> Any:
        return importlib.import_module(f"restyle.methods.{self.package}.{name}")


# The first of a family is its default.
METHODS = [
    Method("reviser", "best", "reviser-anchored-1", "revision.backbones.editor"),
    Method("reviser", "paper", "reviser-paper-1", "revision.backbones.vae"),
    Method("reviser", "fluent", "reviser-t5-1", "revision.backbones.t5", paired=True),
    Method("guided", "paper", "guided-1", "confounders.guided"),
]
FAMILIES = tuple(dict.fromkeys(method.family for method in METHODS))
RECIPES = tuple(dict.fromkeys(method.recipe for method in METHODS))
ARCHITECTURES = {method.architecture: method for method in METHODS}
