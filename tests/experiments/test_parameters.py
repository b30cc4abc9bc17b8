"""Parameters and their files."""

from pathlib import Path

import pytest

from restyle.core.errors import UserError
from restyle.experiments.notebooks import notebooks_of
from restyle.experiments.parameters import read_params, resolve, variants_of
from restyle.experiments.sweep import grid_points

ROOT = Path(__file__).parents[2]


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


def test_a_model_begun_under_former_defaults_keeps_them_unless_told_otherwise():
    given, stored = {"recipe": "paper", "scale": "cpu"}, {"kl_weight": 0.1, "epochs": 2.5}
    assert resolve(given).kl_weight == resolve(given).as_begun({}).kl_weight == 1.5
    assert resolve(given).as_begun(stored).kl_weight == 0.1
    assert resolve(given | {"overwrite": True}).as_begun(stored).kl_weight == 1.5
    assert resolve(given | {"kl_weight": 2}).as_begun(stored).kl_weight == 2
