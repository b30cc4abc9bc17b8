"""The run folder, through which stages talk to each other. docs/formats.md describes it."""

import os
import platform
import shutil
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from restyle import __version__
from restyle.core import storage
from restyle.core.errors import UserError

KEYS = ["system", "seed", "split", "setting", "metric"]
HASHED = ("data", "pairs", "model", "code")  # inputs of a stage whose values would tell a reader nothing


def finished_runs() -> list[Path]:
    """Run folders with a model, among the outputs and in the working folder."""
    found = (path for home in (outputs_folder(), Path()) for path in home.glob("*/models/*/model.json"))
    return sorted({path.parents[2].resolve() for path in found})


def outputs_folder() -> Path:
    """`RESTYLE_OUTPUTS`, or else outputs/ of the checkout, or of the folder that notebooks/ is in."""
    if chosen := os.environ.get("RESTYLE_OUTPUTS"):
        return Path(chosen)
    if (checkout := storage.bundled("notebooks").parent) != storage.PACKAGE:
        return checkout / "outputs"
    here = Path.cwd()
    return (here.parent if here.name == "notebooks" else here) / "outputs"


def begun_runs() -> list[Path]:
    """Finished or not."""
    found = (path for home in (outputs_folder(), Path()) for path in home.glob("*/manifest.json"))
    return sorted(
        {path.parent.resolve() for path in found if (path.parent / "cache").is_dir()} | {*finished_runs()}
    )


def ratings_folder(mode: str = "revision") -> Path:
    """Beside the outputs, which look disposable. Ratings that a notebook once left there are copied."""
    folder = outputs_folder().parent / "ratings" / mode
    for earlier in outputs_folder().glob("toy*/ratings/[!.]*.json") if mode == "revision" else ():
        if not (folder / earlier.name).exists():
            storage.write_text(folder / earlier.name, earlier.read_text(encoding="utf-8"))
    return folder


def hardware() -> str:
    import torch

    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    instructions = torch.backends.cpu.get_cpu_capability()
    return f"{platform.machine()} CPU ({instructions}), threads: {torch.get_num_threads()}"


def read_metrics(path: Path) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame(columns=[*KEYS, "value"])
    with storage.reading(path):
        return pd.read_csv(path, dtype={"system": str, "setting": str})[[*KEYS, "value"]]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = filelock.FileLock(path / "cache" / "lock", timeout=0)
        self._mentioned: set[str] = set()  # stages that the user has seen made, or been told of

    @property
    def manifest(self) -> dict[str, Any]:
        path = self.path / "manifest.json"
        return storage.read_record(path) if path.exists() else {"stages": {}}

    def update_manifest(self, **fields: Any) -> None:
        storage.write_record(self.path / "manifest.json", self.manifest | fields | {"restyle": __version__})

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The operating system holds the lock, so a killed process leaves none behind."""
        (self.path / "cache").mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise UserError(
                f"Another process is working in {self.path}. Wait for it, or use another folder."
            ) from None
        try:
            yield
        finally:
            self._lock.release()

    def inputs(self, stage: str) -> dict[str, Any]:
        """What a stage was begun with, or nothing if it never was."""
        return self.manifest["stages"].get(stage, {}).get("inputs", {})

    def cache(self, stage: str) -> Path:
        return self.path / "cache" / stage.replace("/", "-")

    @contextmanager
    def stage(
        self,
        name: str,
        inputs: Mapping[str, Any],
        product: str,
        *,
        overwrite: bool,
        defaults: Mapping[str, Any] | None = None,
    ) -> Iterator[bool]:
        """Yield whether the stage still has to run. `product` is the file that it writes last.

        An input that a later version added has its value from `defaults` in an older folder.
        """
        with self.locked():
            before = self.manifest["stages"].get(name, {})
            made_with = {**(defaults or {}), **before["inputs"]} if before else inputs
            changed = {key: made_with.get(key) for key in inputs if made_with.get(key) != inputs[key]}
            told, self._mentioned = name in self._mentioned, self._mentioned | {name}
            if changed:
                self._discard(name, product, changed, inputs, overwrite)
            elif "seconds" in before and (self.path / product).exists():
                if not told:
                    print(f"Reusing {name}, which {self.path} has already.", file=sys.stderr)
                yield False
                return
            self._note(name, {"inputs": inputs})
            started = time.monotonic()
            yield True
            self._note(
                name, {"inputs": inputs, "seconds": round(time.monotonic() - started), "hardware": hardware()}
            )

    @property
    def metrics(self) -> pd.DataFrame:
        return read_metrics(self.path / "metrics.csv")

    def record(self, system: str, seed: int, split: str, setting: str, values: Mapping[str, float]) -> None:
        self.merge(
            [
                (system, seed, split, setting, metric, round(float(value), 3))
                for metric, value in values.items()
            ]
        )

    def merge(self, rows: Iterable[Iterable[Any]]) -> None:
        with self.locked():
            table = pd.DataFrame([*self.metrics.to_numpy().tolist(), *rows], columns=[*KEYS, "value"])
            table = table.drop_duplicates(KEYS, keep="last").sort_values(KEYS)
            storage.write_text(self.path / "metrics.csv", table.to_csv(index=False, lineterminator="\n"))

    def _note(self, name: str, entry: dict[str, Any]) -> None:
        self.update_manifest(stages=self.manifest["stages"] | {name: entry})

    def _discard(
        self, name: str, product: str, changed: dict[str, Any], inputs: Mapping[str, Any], overwrite: bool
    ) -> None:
        differences = ", ".join(
            f"the {key} changed" if key in HASHED else f"{key} was {old} and is now {inputs[key]}"
            for key, old in changed.items()
        )
        message = f"{name} in {self.path} was made with other parameters: {differences}."
        if not ((self.path / product).exists() or self.cache(name).exists()):
            return
        if not overwrite:
            raise UserError(
                f"{message} Choose another folder with --out; "
                "in an experiment, `overwrite: true` replaces it."
            )
        warnings.warn(f"{message} Making it again.", stacklevel=2)
        shutil.rmtree(self.cache(name), ignore_errors=True)
        (self.path / product).unlink(missing_ok=True)
