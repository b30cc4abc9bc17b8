"""The training loop, whole-file writes and locks."""

import pytest
import torch
from torch import nn

from restyle.core import storage, trainer
from restyle.core.errors import UserError
from restyle.core.runs import RunFolder


def fit_noisily(cache, stop_at=None):
    torch.manual_seed(0)
    model, calls = nn.Linear(1, 1), []

    def loss(batch, _):
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        calls.append(batch)
        inputs = torch.tensor(batch, dtype=torch.float)
        return {"loss": (model(inputs + torch.randn_like(inputs)) - 2 * inputs).square().mean()}

    trainer.Trainer(cache).fit("fit", model, [[n] for n in range(20)], loss, epochs=6, batch_size=4)
    return model.weight.item(), len(calls)


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_EVERY", -1)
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
        trainer.Trainer(tmp_path).fit("fit", nn.Linear(1, 1), [[0]], loss, epochs=1)


def test_a_folder_in_use_is_refused(tmp_path):
    with (
        RunFolder(tmp_path).locked(),
        pytest.raises(UserError, match="Another process"),
        RunFolder(tmp_path).locked(),
    ):
        pass
