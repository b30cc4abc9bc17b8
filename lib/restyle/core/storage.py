"""Files that outlive a process: written whole or not at all, versioned, and never unpickled."""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from restyle.core.errors import UserError

FORMAT_VERSION = 1
PACKAGE = Path(__file__).parents[1]
PRETRAINED = PACKAGE / "pretrained"
_SIGNS_OF_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


def bundled(name: str) -> Path:
    """A top-level folder of the project: inside the package once installed, else the checkout's."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parents[1] / name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")  # each writer has its own
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT_VERSION, **record}, ensure_ascii=False, indent=1))


def read_record(path: Path) -> dict[str, Any]:
    with reading(path):
        record = json.loads(path.read_text(encoding="utf-8"))
        if record["format"] > FORMAT_VERSION:
            raise UserError(
                f"{path} has format {record['format']}, from a newer restyle; this one reads "
                f"format {FORMAT_VERSION}. Upgrade restyle."
            )
    return record


@contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Report whatever goes wrong while `path` is read as damage to it."""
    from safetensors import SafetensorError

    signs: tuple[type[Exception], ...] = (*_SIGNS_OF_DAMAGE, SafetensorError, *also)
    try:
        yield
    except UserError:
        raise
    except signs as error:
        raise UserError(
            f"{path} is damaged or incomplete ({type(error).__name__}: {str(error)[:200]}). "
            "Copy it again, or train again."
        ) from error


def write_tensors(path: Path, tensors: Mapping[str, Any], metadata: object = None) -> None:
    from safetensors.torch import save

    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as scratch:
        scratch.write_bytes(save(plain, {"json": json.dumps(metadata)}))


def read_tensors(path: Path) -> tuple[dict[str, Any], Any]:
    from safetensors import safe_open

    with reading(path), safe_open(path, framework="pt") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return tensors, json.loads(file.metadata()["json"])


def write_weights(path: Path, module: Any) -> None:
    """Store a module in half precision; or, if it is `quantised`, its large matrices in a byte a number."""
    tensors = {}
    for name, tensor in module.state_dict().items():
        if getattr(module, "quantised", False) and tensor.ndim == 2 and tensor.numel() > 100_000:
            scale = tensors[f"{name}:scale"] = tensor.abs().amax(dim=1, keepdim=True).clamp(min=1e-8) / 127
            tensor = (tensor / scale).round().char()
        tensors[name] = tensor.half() if tensor.is_floating_point() else tensor
    write_tensors(path, tensors)


def read_weights(path: Path, module: Any) -> None:
    with reading(path):
        tensors = read_tensors(path)[0]
        scales = {name.removesuffix(":scale"): tensors.pop(name) for name in list(tensors) if ":" in name}
        module.load_state_dict(tensors)
        for name, tensor in module.state_dict().items():
            if name in scales:
                tensor.mul_(scales[name])
    module.eval().requires_grad_(False)
