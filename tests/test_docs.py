"""The docs against the metrics and the code."""

import json
import re
from pathlib import Path

import pytest
import results

import restyle
from restyle import lab
from restyle.experiments.notebooks import notebooks_of
from restyle.experiments.parameters import Params, read_params

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("page", results.PAGES, ids=lambda page: page.name)
def test_tables_match_the_committed_metrics(page):
    text = page.read_text(encoding="utf-8")
    assert "<!-- table:" in text and results.filled(text) == text, "run `make results`"


def test_the_readmes_example_prints_what_it_says(capsys):
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


def test_every_parameter_and_public_name_is_documented():
    for page, names in (("parameters", Params.model_fields), ("notebooks", lab.__all__)):
        text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
        assert [name for name in names if not re.search(rf"`{name}[`(]", text)] == []


@pytest.mark.parametrize("path", sorted((ROOT / "params").glob("*.yaml")), ids=lambda path: path.stem)
def test_no_default_of_a_notebook_overrides_a_preset_of_its_params_file(path):
    given = {key: value for key, value in read_params(path).items() if key != "grid"}
    preset = {key for values in given.get("presets", {}).values() for key in values} - set(given)
    for notebook in notebooks_of(given, ROOT / "notebooks"):
        cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
        (cell,) = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        assert preset.isdisjoint(re.findall(r"^(\w+) =", "".join(cell["source"]), re.MULTILINE))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_have_no_outputs_and_use_only_the_public_surface(path):
    cells = [
        cell for cell in json.loads(path.read_text(encoding="utf-8"))["cells"] if cell["cell_type"] == "code"
    ]
    code = "\n".join("".join(cell["source"]) for cell in cells)
    assert not any(cell["outputs"] for cell in cells) and "._" not in code
    assert set(re.findall(r"^(?:import|from) .*", code, re.MULTILINE)) <= {
        "import numpy as np",
        "import pandas as pd",
        "import plotly.express as px",
        "import restyle",
        "import torch",
        "from restyle import lab",
    }
    assert set(re.findall(r"\blab\.(\w+)", code)) <= set(lab.__all__)
    assert set(re.findall(r"\brestyle\.(\w+)", code)) <= set(restyle.__all__)
