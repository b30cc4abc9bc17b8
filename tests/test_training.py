"""The training loop, run folders, parameters and stored models."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from torch import nn

import restyle
from restyle import storage, training
from restyle.data.corpus import without_leaks
from restyle.data.examples import training_set
from restyle.errors import UserError
from restyle.parameters import read_params, resolve, variants_of
from restyle.runs import RunFolder
from restyle.stages.experiment import Experiment, warn_of_collapse
from restyle.stages.fitting import Fitter
from restyle.stages.loading import ARCHITECTURES
from restyle.stages.notebooks import notebooks_of
from restyle.stages.sweep import grid_points

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "stored" / "format-1"


def fit_noisily(cache, stop_at=None):
    torch.manual_seed(0)
    model, calls = nn.Linear(1, 1), []

    def loss(batch, _):
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        calls.append(batch)
        inputs = torch.tensor(batch, dtype=torch.float)
        return {"loss": (model(inputs + torch.randn_like(inputs)) - 2 * inputs).square().mean()}

    training.Trainer(cache).fit("fit", model, [[n] for n in range(20)], loss, epochs=6, batch_size=4)
    return model.weight.item(), len(calls)


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_EVERY", -1)
    weight, steps = fit_noisily(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        fit_noisily(tmp_path / "broken", stop_at=13)
    assert fit_noisily(tmp_path / "broken") == (weight, steps - 13)
    assert fit_noisily(tmp_path / "broken") == (weight, 0)


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    storage.write_text(tmp_path / "file", "old")
    with pytest.raises(OSError, match="full"), storage.replacing(tmp_path / "file") as scratch:
        scratch.write_text("ha")
        raise OSError("disk full")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "old")]


def test_running_out_of_memory_names_the_setting(tmp_path):
    def loss(*_):
        raise torch.OutOfMemoryError

    with pytest.raises(UserError, match="batch_size"):
        training.Trainer(tmp_path).fit("fit", nn.Linear(1, 1), [[0]], loss, epochs=1)


def test_the_paper_recipe_learns_the_toy_corpus(paper_run):
    metrics = paper_run.revise().metrics
    assert metrics["accuracy"] > 80 and metrics["noun"] > 50
    assert "predictors" in set(paper_run.curves().phase)


def test_a_finished_stage_is_skipped_and_other_parameters_are_refused(paper_run):
    given = paper_run.params.model_dump()
    weights = paper_run.folder.path / "models/paper/weights.safetensors"
    written = weights.stat().st_mtime_ns
    Experiment(given | {"test_rows": 7, "redraft_rounds": 5}).train()
    with pytest.raises(UserError, match=r"kl_weight was .* and is now 0\.5"):
        Experiment(given | {"kl_weight": 0.5}).train()
    assert weights.stat().st_mtime_ns == written


def test_a_missing_stage_names_its_notebook(tmp_path):
    with pytest.raises(UserError, match="20_train"):
        Experiment({"out": str(tmp_path)}).model()


def test_a_folder_in_use_is_refused(tmp_path):
    with (
        RunFolder(tmp_path).locked(),
        pytest.raises(UserError, match="Another process"),
        RunFolder(tmp_path).locked(),
    ):
        pass


def test_collapse_is_warned_of():
    with pytest.warns(UserWarning, match="collapse"):
        warn_of_collapse(pd.DataFrame({"kl": [9.0] + [0.1] * 5, "bag_of_words": 30.0}))


def test_lines_that_match_held_out_ones_are_dropped():
    frame = pd.DataFrame({"text": ["so good !", "So good.", "fine"], "split": ["train", "test", "train"]})
    assert without_leaks(frame).text.tolist() == ["So good.", "fine"]


def test_several_attributes_with_many_labels_are_steered_at_once(toy, tmp_path):
    corpus = toy.drop(columns="references")
    model = Fitter(RunFolder(tmp_path), corpus, resolve({})).model("best", None)
    nouns = {"phone", "charger", "case", "headset", "stylus"}
    texts = [f"{owner} dress is very awful ." for owner in ("the", "my", "this", "our")]
    both = model.transfer(texts, to={"sentiment": "positive", "category": "phones"}, beta=0.7, rounds=10)
    assert sum(bool(nouns & set(r.text.split())) and "awful" not in r.text for r in both) >= 3
    assert all("dress" in r.text for r in model.transfer(texts, to="positive", beta=0.7))


def test_thinning_spares_the_rare_style(toy):
    corpus = pd.concat([toy[toy.sentiment == "positive"], toy[toy.sentiment == "negative"].head(100)])
    data = training_set(corpus, vocabulary=100, limit=400, seed=0)
    rare = sum(example.labels[0] == 0 for example in data.examples)
    assert (len(data.examples), rare) == (
        400,
        len(corpus.query("sentiment == 'negative' and split == 'train'")),
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"epoch": 1}, 'unknown parameter "epoch"'),
        ({"epochs": -1}, "epochs=-1"),
        ({"presets": {"gpu": {}}}, "Unknown preset"),
        ({"variants": {"a": {"hiden": 1}}}, "hiden"),
        ({"sliders": {"beta": 2}}, "beta must be"),
        ({"search": {"pints": 2}}, "pints"),
        ({"method": "guided", "recipe": "best"}, "paper"),
    ],
)
def test_bad_parameters_are_refused(given, message):
    with pytest.raises(UserError, match=message):
        variants_of(given)


def test_plain_keys_beat_presets_and_yaml_floats_are_read():
    params = resolve(
        {
            "scale": "cpu",
            "presets": {"cpu": {"epochs": 7, "hidden": 10}},
            "hidden": 12,
            "learning_rate": "1e-3",
        }
    )
    assert (params.epochs, params.hidden, params.learning_rate) == (7, 12, 0.001)


@pytest.mark.parametrize("path", sorted((ROOT / "params").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_params_file_is_valid_at_every_scale(path):
    given = read_params(path)
    for point in grid_points(given).values() if "grid" in given else [given]:
        for scale in ("smoke", "cpu", "full"):
            assert notebooks_of(point | {"scale": scale}, ROOT / "notebooks")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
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
    sizes = [sum(file.stat().st_size for file in folder.iterdir()) for folder in storage.PRETRAINED.iterdir()]
    assert max(sizes) <= 12e6 and sum(sizes) <= 45e6
