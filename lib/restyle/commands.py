"""What each command does. Imports are late, so that a command pays only for what it uses."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import restyle
from restyle.core import storage
from restyle.core.errors import UserError
from restyle.core.kernel import prefer_own_kernel


def lab(folder: Path | None) -> None:
    home = storage.bundled("notebooks").parent
    folder = (folder or (Path("restyle-lab") if home == storage.PACKAGE else home)).resolve()
    for name in ("notebooks", "params"):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for file in storage.bundled(name).iterdir():
            if file.is_file() and not (folder / name / file.name).exists():
                shutil.copyfile(file, folder / name / file.name)
    os.environ.setdefault("RESTYLE_OUTPUTS", str(folder / "outputs"))
    prefer_own_kernel()
    os.chdir(folder)
    start = "--LabApp.default_url=/lab/tree/notebooks/00_playground.ipynb"
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", start])


def transfer(
    text: str | None,
    path: str | None,
    column: str | None,
    output: Path | None,
    model: str,
    device: str,
    to: list[str],
    as_json: bool,
    encoding: str,
    header: bool,
    **options: Any,
) -> None:
    from restyle.data.formats import is_table
    from restyle.data.lines import stream_lines
    from restyle.data.new_column import add_column, chunks, refuse_same_file
    from restyle.data.table import Layout

    if column and not (path and output):
        raise UserError("--column needs --input for the table and --output for its copy.")
    if path and not column and is_table(Path(path)):
        raise UserError(f"{path} is a table: say which column to rewrite with --column.")
    if options["n"] > 1 and (column or not as_json):
        raise UserError("Alternatives are printed as JSON only: with -n, give --json and no --column.")
    loaded = restyle.load(model, device)
    options["to"] = _targets(to, loaded.attributes)
    loaded.transfer([], **options)  # checks the options before anything is read or written

    with ExitStack() as stack:
        bar = stack.enter_context(_progress_bar()) if output else None

        def rewrite(texts: list[str]) -> list[Any]:
            rewrites = loaded.transfer(texts, **options)
            if bar is not None:
                bar.update(len(texts))
            return rewrites

        if column and path and output:
            add_column(
                Path(path),
                column,
                output,
                lambda texts: [r.text for r in rewrite(texts)],
                Layout(encoding, header),
            )
            return
        file = sys.stdout
        if output:
            refuse_same_file(Path(path or ""), output)
            file = stack.enter_context(
                stack.enter_context(storage.replacing(output)).open("w", encoding="utf-8")
            )
        for texts in chunks(stream_lines(path, encoding) if path else (text or "").split("\n")):
            print(*_printed(rewrite(texts), as_json), sep="\n", file=file, flush=True)


def _targets(asked: list[str], attributes: dict[str, list[Any]]) -> dict[str, Any]:
    from restyle.core.options import resolve_targets

    targets: dict[str, Any] = {}
    for item in asked:
        name, pair, label = item.partition("=")
        found = resolve_targets({name: label} if pair else item, attributes)
        if any(targets.get(name, label) != label for name, label in found.items()):
            raise UserError(f'--to asks for two styles of "{next(iter(found))}". Choose one.')
        targets |= found
    return targets


def _printed(rewrites: Iterable[Any], as_json: bool) -> Iterator[str]:
    for r in rewrites:
        fields = {
            name: getattr(r, name)
            for name in ("source", "text", "reached", "missed", "confidence", "alternatives")
        }
        yield json.dumps(fields, ensure_ascii=False) if as_json else r.text


def _progress_bar() -> Any:
    from tqdm import tqdm

    return tqdm(desc="rewriting", unit=" rows")


def run(params: Path, changes: list[str], out: Path | None) -> None:
    from restyle.experiments.notebooks import parameters_from, run_experiment

    print(run_experiment(*parameters_from(params, changes, out)))


def _meanings(groups: list[str]) -> dict[str, str]:
    meanings: dict[str, str] = {}
    for group in groups:
        labels, _, style = group.rpartition("=")
        if not (labels.strip() and style.strip()):
            raise UserError(f'--map takes labels and their style, such as 1,2=negative, not "{group}".')
        for label in map(str.strip, labels.split(",")):
            if meanings.setdefault(label, style.strip()) != style.strip():
                raise UserError(f'--map gives the label "{label}" two styles.')
    return meanings


def train(path: Path, labels: list[str], **options: Any) -> None:
    restyle.train(path, labels=_meanings(labels), **options)


def audit(path: Path, labels: list[str], as_json: bool, **columns: Any) -> None:
    found = restyle.audit(path, labels=_meanings(labels), **columns)
    print(json.dumps(found.to_dict(), ensure_ascii=False) if as_json else found)


def evaluate(files: list[Path], to: str | None, labels: list[str], form: str | None, **options: Any) -> None:
    from restyle.data.outputs import parts_of
    from restyle.evaluation.tables import render

    if form == "latex" and options["per_sentence"]:
        raise UserError("--per-sentence is printed as --csv or --json.")
    options["intervals"] |= form == "latex"
    target = Path(to) if to and all(map(os.path.isfile, parts_of(to))) else to
    print(render(restyle.evaluate(files, to=target, labels=_meanings(labels), **options), form or "text"))


def sweep(params: Path, scheduler: str | None, out: Path | None) -> int:
    from restyle.experiments.sweep import run_sweep

    result = run_sweep(params, scheduler, out, report=lambda line: print(line, file=sys.stderr))
    print(result.folder / "metrics.csv")
    return 1 if result.failed else 0
