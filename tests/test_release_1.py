"""What was written against release 1 still works. tests/stored/release-1 has its files, unchanged."""

import ast
import json
import shutil
from pathlib import Path

import pytest

import restyle
from restyle.experiments.notebooks import execute, notebooks_of, parameters_from, run_experiment
from restyle.experiments.opening import task_benchmark
from restyle.experiments.parameters import read_params
from restyle.experiments.sweep import grid_points

RELEASE = Path(__file__).parent / "stored" / "release-1"
ROOT = Path(__file__).parents[1]


def statements_of(notebook):
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    return set(map(ast.unparse, ast.parse(code).body))


@pytest.mark.parametrize("name", ["yelp", "categories"])  # `yelp-paper` has been replaced by a better one
def test_its_models_write_what_they_did(name):
    model, test = restyle.load(name), task_benchmark("yelp")
    model = model.tuned(stop=False) if name == "yelp" else model  # it has since been given the stop rule
    again = [rewrite.text for rewrite in model.transfer(test.sources[::10], test.targets[::10])]
    # Another processor may round a near tie the other way.
    assert sum(map(str.__eq__, again, json.loads((RELEASE / "rewrites.json").read_text("utf-8"))[name])) >= 98


@pytest.mark.parametrize("path", sorted(RELEASE.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_its_notebooks_run(path, tmp_path):
    if statements_of(path) <= statements_of(ROOT / "notebooks" / path.name):
        pytest.skip("nbval runs this very code in notebooks/")
    execute(path, tmp_path / path.name, {}, quiet=True)
    assert all(
        cell["execution_count"]
        for cell in json.loads((tmp_path / path.name).read_text("utf-8"))["cells"]
        if cell["cell_type"] == "code"
    )


@pytest.mark.parametrize("path", sorted(RELEASE.glob("params/*.yaml")), ids=lambda path: path.stem)
def test_its_params_files_are_valid_at_every_scale(path):
    given = read_params(path)
    for point in grid_points(given).values() if "grid" in given else [given]:
        for scale in ("smoke", "cpu", "full"):
            assert notebooks_of(point | {"scale": scale}, RELEASE / "notebooks")


def test_its_params_file_and_notebook_go_on_from_its_run_folder(tmp_path):
    folder = shutil.copytree(RELEASE.parent / "format-1", tmp_path / "run")
    shutil.copytree(folder / "models/reviser-anchored-1", folder / "models/best")
    weights = (folder / "models/best/weights.safetensors").read_bytes()
    changes = ["scale=smoke", "notebooks=[30_revise]", "settings={}"]
    run_experiment(*parameters_from(RELEASE / "params/yelp.yaml", changes, folder), quiet=True)
    assert (folder / "models/best/weights.safetensors").read_bytes() == weights
    assert "copy,0,test,default,accuracy" in (folder / "metrics.csv").read_text()
