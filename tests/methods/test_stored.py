"""Stored models and run folders."""

import json
import shutil
from pathlib import Path

import pytest

import restyle
from restyle.core import storage
from restyle.core.errors import UserError
from restyle.core.runs import RunFolder
from restyle.methods.registry import ARCHITECTURES

ROOT = Path(__file__).parents[2]

STORED = ROOT / "tests" / "stored" / "format-1"


@pytest.mark.parametrize(
    "architecture", [name for name, method in ARCHITECTURES.items() if not method.paired]
)
def test_a_stored_model_of_each_released_architecture_opens(architecture):
    model = restyle.load(STORED / "models" / architecture)
    assert (
        json.loads((STORED / "models" / architecture / "model.json").read_text())["architecture"]
        == architecture
    )
    words = model.transfer("this dress is very awful .", to="positive").text.split()
    assert {"good", "great", "sturdy", "lovely", "love", "like"} & set(words)


def test_a_stored_run_folder_opens_whole():
    assert restyle.load(STORED).styles == ["negative", "positive"]
    table = restyle.evaluate(STORED / "rewrites" / "best.txt", run=STORED)
    recorded = RunFolder(STORED).metrics.query("system == 'best' and metric == 'accuracy'").value.iloc[0]
    assert table.accuracy.iloc[0] == pytest.approx(recorded)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.json", lambda text: text.replace(b'"format": 1', b'"format": 99'), "newer restyle"),
        ("model.json", lambda text: text.replace(b"guided-1", b"os.system"), "unknown architecture"),
        ("model.json", lambda text: text[:100], "damaged"),
        ("model.json", lambda text: text.replace(b'"hidden": ', b'"hidden": 999'), "damaged"),
        ("weights.safetensors", lambda content: content[:-50], "damaged"),
    ],
)
def test_damaged_and_newer_folders_name_the_cause(tmp_path, file, damage, message):
    folder = shutil.copytree(STORED / "models" / "guided-1", tmp_path / "model")
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(UserError, match=message):
        restyle.load(folder)


def test_shipped_weights_stay_small():
    sizes = {
        folder.name: sum(file.stat().st_size for file in folder.iterdir())
        for folder in storage.PRETRAINED.iterdir()
    }
    assert sizes.pop("reviews") <= 60e6 and max(sizes.values()) <= 12e6 and sum(sizes.values()) <= 45e6


def test_a_stored_fluent_model_opens_and_reads_as_it_did():
    model = restyle.load(STORED / "models" / "reviser-t5-1")
    expected = json.loads((STORED / "models" / "reviser-t5-1" / "latent.json").read_text())
    assert model.encode("the food was terrible.")[0].tolist() == pytest.approx(expected, abs=0.02)
