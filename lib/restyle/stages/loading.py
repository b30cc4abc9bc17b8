"""From a name or a folder to a ready model."""

import importlib
from pathlib import Path
from typing import Any

from restyle import storage
from restyle.errors import UserError, listed
from restyle.nets.layers import pick_device

ARCHITECTURES = {
    "reviser-anchored-1": ("restyle.reviser.anchored", "AnchoredReviser"),
    "reviser-paper-1": ("restyle.reviser.paper", "PaperReviser"),
    "guided-1": ("restyle.guided.model", "GuidedModel"),
}


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in storage.PRETRAINED.glob("*/model.json"))


def load(name: str | Path = "yelp", device: str = "cpu") -> Any:
    """Open a shipped model, a model folder or a run folder. Nothing in a folder is run as code."""
    folder = _model_folder(name)
    record = storage.read_record(folder / "model.json")
    with storage.reading(folder):
        if record["architecture"] not in ARCHITECTURES:
            raise UserError(
                f'{folder} has the unknown architecture "{record["architecture"]}". Upgrade restyle.'
            )
        module, kind = ARCHITECTURES[record["architecture"]]
        model = getattr(importlib.import_module(module), kind)._open(folder, record, pick_device(device))
    model._origin = str(name)
    return model


def _model_folder(name: str | Path) -> Path:
    if name in shipped_models():
        return storage.PRETRAINED / name
    folder = Path(name).expanduser()
    if (folder / "model.json").exists():
        return folder
    if not (folder / "manifest.json").exists():
        found = "has neither model.json nor manifest.json" if folder.is_dir() else "is not a folder"
        raise UserError(
            f'"{name}" {found}. Give a run folder, a model folder or one of {listed(shipped_models())}.'
        )
    default = storage.read_record(folder / "manifest.json").get("default_model")
    if default is None:
        raise UserError(f"Training in {folder} has not finished. Run the same command again to resume it.")
    return folder / "models" / Path(str(default)).name
