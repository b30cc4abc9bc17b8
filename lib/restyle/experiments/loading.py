"""From a name or a folder to a ready model."""

from pathlib import Path
from typing import Any

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.core.layers import pick_device
from restyle.methods.stored import open_model


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in storage.PRETRAINED.glob("*/model.json"))


def load(name: str | Path = "reviews", device: str = "cpu") -> Any:
    """Open a shipped model, a model folder or a run folder. Nothing in a folder is run as code."""
    return open_model(_model_folder(name), pick_device(device), str(name))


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
