"""Which of a notebook's variables are its parameters. papermill only warns of a mistyped one."""

import ast
from collections.abc import Mapping
from typing import Any

from restyle.experiments.parameters import Params

KERNEL_NAMES = {"In", "Out", "exit", "quit", "open", "get_ipython"}
PLAIN = (str, int, float, list, dict, type(None))


def parameters_in(namespace: Mapping[str, Any], again: bool) -> dict[str, Any]:
    """Every known parameter, and whatever else the parameters cell last set, so that it can be refused.

    With no such cell, that is every plain variable, unless the notebook has been run before (`again`).
    """
    typed = _last_typed(namespace.get("In", [])[:-1])
    suspects = typed or (() if again else namespace.keys() - KERNEL_NAMES)
    # A toy takes seconds to train, so a notebook may change its parameters and simply run again.
    toy = {"overwrite": True} if "In" in namespace and namespace.get("scale", "smoke") == "smoke" else {}
    return toy | {
        name: value
        for name, value in namespace.items()
        if isinstance(value, PLAIN) and (name in Params.model_fields or (name in suspects and name[0] != "_"))
    }


def _last_typed(cells: list[str]) -> set[str]:
    """A cell of settings counts if it has just been run, or names a parameter."""
    for ago, names in enumerate(map(_set_by, reversed(cells))):
        if names and (ago == 0 or not names.isdisjoint(Params.model_fields)):
            return names
    return set()


def _set_by(cell: str) -> set[str]:
    """The names that a cell sets, if it does nothing else."""
    try:
        tree = ast.parse(cell)
    except SyntaxError:
        return set()
    nodes = list(ast.walk(tree))
    if any(isinstance(node, ast.Call) for node in nodes) or not all(
        isinstance(line, ast.Assign) for line in tree.body
    ):
        return set()
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
