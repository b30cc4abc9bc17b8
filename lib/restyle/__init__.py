"""Text style transfer without parallel data.

The public surface is these four functions, what they return, and `restyle.lab` for notebooks.
Every other module is private. Each function is imported on first use, to keep this import quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from restyle.experiments.auditing import audit
    from restyle.experiments.evaluating import evaluate
    from restyle.experiments.loading import load
    from restyle.views.training import train

__version__ = "0.1.0"
__all__ = ["audit", "evaluate", "load", "train"]
_HOMES = {
    "audit": "experiments.auditing",
    "evaluate": "experiments.evaluating",
    "load": "experiments.loading",
    "train": "views.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'restyle' has no attribute {name!r}")
    return getattr(importlib.import_module(f"restyle.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
