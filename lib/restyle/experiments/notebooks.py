"""Running an experiment's notebooks headlessly: a thin loop over papermill."""

import logging
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import papermill
import yaml

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.core.kernel import prefer_own_kernel
from restyle.experiments.parameters import Overrides, read_params, resolve, variants_of

LESSON = "lesson"  # the tag of cells that teach on a shipped model, and have no part in a run


def parameters_from(path: Path, changes: Sequence[str], out: Path | None) -> tuple[Overrides, Path]:
    """A params file with `key=value` changes, and the folder of notebooks that goes with it."""
    given = read_params(path)
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise UserError(f'--set takes key=value, not "{change}".')
        try:
            given[key.strip()] = yaml.safe_load(value)
        except yaml.YAMLError as error:
            raise UserError(f'The value of --set "{change}" is not valid YAML.') from error
    if out:
        given["out"] = str(out.resolve())
    beside = path.resolve().parent.parent / "notebooks"
    return given, beside if (beside / "00_playground.ipynb").exists() else storage.bundled("notebooks")


def notebooks_of(given: Mapping[str, Any], folder: Path) -> list[Path]:
    """Check all parameters, before anything trains, and find the notebooks that they name."""
    variants_of(given)
    paths = [folder / f"{name.removesuffix('.ipynb')}.ipynb" for name in resolve(given).notebooks]
    if missing := [path.stem for path in paths if not path.exists()]:
        raise UserError(f"There is no notebook {listed(missing)} in {folder}.")
    return paths


def run_experiment(given: Mapping[str, Any], notebooks: Path, *, quiet: bool = False) -> Path:
    paths, params = notebooks_of(given, notebooks), resolve(given)
    folder = params.folder.resolve()
    # Spelled out, so that a notebook's own defaults never stand in for keys that the file omits.
    fixed = params.model_dump(include={"name", "task", "method", "scale", "variants", "overwrite"})
    for path in paths:
        execute(
            path,
            folder / "cache" / "notebooks" / path.name,
            fixed | dict(given) | {"out": str(folder)},
            quiet=quiet,
        )
    return folder


def execute(notebook: Path, output: Path, parameters: Mapping[str, Any], *, quiet: bool = False) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)  # our schema judges the keys, not its guess
    os.environ["RESTYLE_HEADLESS"] = "1"
    prefer_own_kernel()
    if not quiet:
        print(f"Running {notebook.name}", file=sys.stderr)
    try:
        papermill.execute_notebook(
            notebook, output, dict(parameters), kernel_name="python3", progress_bar=False,
            store_widget_state=False, skip_cells_with_tag=LESSON,
            extra_arguments=["--IPKernelApp.log_level=ERROR"],
            stderr_file=None if quiet else sys.stderr,
        )  # fmt: skip
    except papermill.PapermillExecutionError as error:
        if error.ename == UserError.__name__:
            raise UserError(error.evalue) from error
        raise
    finally:
        os.environ.pop("RESTYLE_HEADLESS", None)
