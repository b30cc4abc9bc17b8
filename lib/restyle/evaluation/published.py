"""Outputs that other systems' authors released: where they are, and how each file is laid out."""

import csv
import hashlib
import json
from pathlib import Path
from typing import Any

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.data import download
from restyle.data.known import BENCHMARKS, read_splits
from restyle.data.lines import read_lines
from restyle.text.tokens import fingerprint

# Lines, counted from 1, that the released files lack. The source sentence stands in for each.
GAPS = {("amazon", "delete_only"): (401, 781), ("yelp", "chatgpt_zeroshot"): (879,)}
SPLIT_LINES = {("yelp", "chatgpt_zeroshot"): 852}  # an output that the released file has on two lines


def catalogue(task: str) -> pd.DataFrame:
    """A row for each system. Its `pretrained_` scores were measured once, with the pretrained judges."""
    systems = pd.read_csv(
        Path(__file__).with_name("published.csv"), keep_default_na=False, dtype={"digest": str}
    )
    return systems[systems.task == task].set_index("system")


def published_outputs(task: str, system: str) -> list[str]:
    """A system's rewrites in test order, from the data folder or else from its authors' repository."""
    systems = catalogue(task)
    if system not in systems.index:
        raise UserError(
            f'No published {task} system is called "{system}". Some are: {listed(systems.index)}.'
        )
    path, entry = (
        download.data_folder() / "published" / task / "systems" / f"{system}.txt",
        systems.loc[system],
    )
    if not path.exists():
        urls = [f"{download.GITHUB}/{entry.repository}/{entry.commit}/{file}" for file in entry.files.split()]
        names = [f"published/originals/{entry.repository}/{file}" for file in entry.files.split()]
        originals = [download.fetch(name, url, lambda _: True) for name, url in zip(names, urls, strict=True)]
        # The hash is of the extracted text, so it checks the download and our reading of it at once.
        try:
            lines = _aligned(
                task, system, entry, [line for file in originals for line in _extract(file, entry.layout)]
            )
        except (ValueError, LookupError):
            lines = []
        if digest(lines) != entry.digest:
            for original in originals:
                original.unlink()
            raise UserError(
                f"The text of {system} from {urls[0]} does not have the expected hash, and was not kept."
            )
        storage.write_text(path, "".join(f"{line}\n" for line in lines))
    return read_lines(path)


def digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(map(fingerprint, lines)).encode()).hexdigest()[:16]


def _extract(path: Path, layout: str) -> list[str]:
    kind, _, detail = layout.partition(":")
    lines = read_lines(path)
    if kind == "column":
        return [line.split("\t")[int(detail) - 1] for line in lines if "\t" in line]
    if kind == "csv":
        return [row[detail] for row in csv.DictReader(lines)]
    if kind == "prefix":
        return [line.removeprefix(detail) for line in lines if line.startswith(detail)]
    if kind == "json":
        return [record[detail] for record in map(json.loads, lines)]
    if kind == "prompted":
        return [
            record["output"][0][len(record["prompt"]) :].split("}")[0] for record in map(json.loads, lines)
        ]
    return lines


def _aligned(task: str, system: str, entry: Any, lines: list[str]) -> list[str]:
    sources = read_splits(task, ("test",)).text.tolist()
    lines = [" ".join(line.split()) for line in lines]
    if at := SPLIT_LINES.get((task, system)):
        lines[at - 1 : at + 1] = [" ".join(lines[at - 1 : at + 1])]
    for at in GAPS.get((task, system), ()):
        lines.insert(at - 1, sources[at - 1])
    if entry.reordered:  # released in the order of the reference files
        order = [
            line.split("\t")[0].strip()
            for code in "01"
            for line in read_lines(BENCHMARKS / task / f"reference.{code}")
        ]
        by_source = dict(zip(order, lines, strict=True))
        return [by_source[source] for source in sources]
    return lines
