"""The CUDA path. Without a GPU, a guard checks that no tensor is made on the default device."""

from functools import partial
from pathlib import Path

import pytest
import torch
from torch.overrides import TorchFunctionMode

import restyle
from restyle.core.errors import UserError
from restyle.data.examples import training_set
from restyle.data.known import load_task, read_splits
from restyle.experiments.notebooks import run_experiment
from restyle.experiments.parameters import read_params, resolve
from restyle.methods.confounders.guided.network import GuidedNetwork, GuidedSizes
from restyle.methods.confounders.guided.training import transfer_loss
from restyle.methods.revision.backbones.editor.network import AnchoredNetwork
from restyle.methods.revision.backbones.editor.noise import Noise
from restyle.methods.revision.backbones.editor.training import Pair, editor_loss
from restyle.methods.revision.backbones.editor.verifier_training import reader_loss
from restyle.methods.revision.backbones.vae.network import PaperNetwork
from restyle.methods.revision.backbones.vae.training import joint_loss
from restyle.methods.revision.latent import Sizes
from restyle.nets.classifiers import TextCNN
from restyle.nets.decoder import LanguageModel

ROOT = Path(__file__).parents[2]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
EXPERIMENTS = [path for path in sorted((ROOT / "params").glob("*.yaml")) if "grid" not in read_params(path)]


def test_a_gpu_too_old_for_this_torch_names_the_way_out(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    with pytest.raises(UserError, match=r"no kernel image.*`device: cpu`"):
        restyle.load("yelp", device="auto")


@pytest.mark.parametrize("name", ["yelp", "yelp-paper", "categories", "reviews"])
def test_revision_makes_its_tensors_on_the_models_device(name):
    """With "meta" as the default device, a tensor made without naming one cannot mix with the model's."""
    model, options = restyle.load(name), {"to": "positive", "keywords": ["Zed"], "length": 12, "rounds": 10}
    expected = model.transfer("The soup was cold. I hate it.", **options)
    with torch.device("meta"):
        rewrite = model.transfer("The soup was cold. I hate it.", **options)
        assert rewrite.text == expected.text and rewrite.trajectory.equals(expected.trajectory)


def training_steps(device):
    """For each method, a function that gives the loss of one batch on `device`."""
    data = training_set(load_task("categories", "smoke"), vocabulary=99, limit=200, seed=0)
    params = resolve({})
    words, batch, noise = len(data.vocabulary), data.examples[:8], Noise(data)
    sizes = Sizes(words, words, 6, 8, 4)
    with torch.device(device):
        paper, anchored, guided = (
            PaperNetwork(sizes, [2]),
            AnchoredNetwork(sizes, [2]),
            GuidedNetwork(GuidedSizes(words, 6, 8)),
        )
        guides, language = (
            {"style": TextCNN(words, 2), "orthogonal": TextCNN(words, 2)},
            LanguageModel(words, 6, 8, []),
        )
        pairs = [
            Pair(noise.edit(example.ids[1:], example.ids, at), torch.zeros(4))
            for at, example in enumerate(batch)
        ]
    return [
        partial(joint_loss, paper, batch, params, 1.0),
        partial(editor_loss, anchored, pairs, params, 1.0),
        partial(reader_loss(anchored.verifier, data, 0, params), batch, 0.5),
        partial(transfer_loss(guided, guides, language, params), batch, 0.5),
    ]


class BlockingCopies(TorchFunctionMode):
    """Counts the transfers for which a GPU would first finish all its queued work."""

    count = 0

    def __torch_function__(self, function, _, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        built = function in (torch.tensor, torch.as_tensor, torch.Tensor.new_tensor)
        moved = function is torch.Tensor.to and args[0].is_cpu and not (kwargs or {}).get("non_blocking")
        self.count += (built or moved) and result.is_meta
        return result


def test_training_steps_make_their_tensors_on_the_models_device_and_never_wait_for_it():
    """A network on "meta" has no values, so a CPU tensor or a wait for a result raises."""
    steps = training_steps("meta")
    with BlockingCopies() as copies:
        assert all(step()["loss"].is_meta for step in steps) and copies.count == 0
        torch.tensor([1], device="meta")
    assert copies.count == 1


@pytest.mark.gpu
@needs_gpu
def test_training_steps_never_wait_for_the_gpu():
    steps = training_steps("cuda")
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [step()["loss"] for step in steps]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.stack(losses).isfinite().all()


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("name", ["yelp", "yelp-paper", "categories", "reviews"])
def test_the_gpu_agrees_with_the_cpu(name):
    texts = read_splits("yelp", ("dev",)).text[:100]
    cpu, gpu = (restyle.load(name, device).transfer(texts, "positive") for device in ("cpu", "cuda"))
    assert sum(a.text == b.text for a, b in zip(cpu, gpu, strict=True)) >= 95


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("path", EXPERIMENTS, ids=lambda path: path.stem)
def test_every_smoke_experiment_runs_on_the_gpu_and_its_models_open_on_the_cpu(path, tmp_path):
    given = read_params(path) | {"scale": "smoke", "device": "cuda", "out": str(tmp_path)}
    assert (run_experiment(given, ROOT / "notebooks") / "metrics.csv").exists()
    for folder in tmp_path.glob("models/*"):
        assert restyle.load(folder, "cpu").transfer("my pan is awful .", "positive").text
