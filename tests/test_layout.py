"""Imports run one way, and objects keep out of each other's private parts."""

import ast
from pathlib import Path

import restyle

PACKAGE = Path(restyle.__file__).parent
LAYERS = ["text", "core", "data", "nets", "methods", "evaluation", "experiments", "views"]
NODES = [
    (path.relative_to(PACKAGE), node)
    for path in sorted(PACKAGE.rglob("*.py"))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
]


def depth(part):
    return LAYERS.index(part) if part in LAYERS else len(LAYERS)  # the public faces come last


def imports():
    for path, node in NODES:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((path, f"{prefix}{alias.name}".split(".")) for alias in node.names)


def test_each_layer_imports_only_from_those_before_it():
    ours = [
        (path, name[1])
        for path, name in imports()
        if name[0] == "restyle" and name[1:] not in ([], ["__version__"])
    ]
    assert (
        len(ours) > 100 and [(path, part) for path, part in ours if depth(part) > depth(path.parts[0])] == []
    )


def test_model_code_imports_no_plotting_or_widgets():
    heavy = [path for path, name in imports() if name[0] in ("plotly", "ipywidgets", "IPython")]
    assert {path.parts[0] for path in heavy} == {"views"}


def test_few_places_reach_into_private_parts():
    reaches = [
        f"{path}: {ast.unparse(node)}"
        for path, node in NODES
        if isinstance(node, ast.Attribute)
        and node.attr[0] == "_" != node.attr[1]
        and ast.unparse(node.value) not in ("self", "cls", "super()")
        and node.attr not in ("_fields", "_asdict")  # a named tuple's public names
    ]
    assert len(reaches) <= 5, reaches
