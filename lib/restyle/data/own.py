"""A user's file, folder or frame as a corpus: labels tidied, duplicates dropped, splits made."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from restyle.core.errors import UserError, listed
from restyle.core.options import MAX_CHARACTERS
from restyle.data.corpus import RESERVED
from restyle.data.lines import stream_lines
from restyle.data.tables import Table, cell_text, open_table, plain
from restyle.text.tokens import fingerprint

MAX_ROWS = 3_000_000
MAX_STYLES = 20
FEWEST_OF_A_STYLE = 20  # training rows
MAX_SOURCES, FEWEST_OF_A_SOURCE = 50, 30  # smaller sources are pooled
HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 2000  # of each style, for dev and again for test
SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ["dev", "development", "val", "valid", "validation"], "dev"
)
USUAL_STYLE_COLUMNS = ("style", "label", "sentiment")

Source: TypeAlias = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Columns:
    text: str | None = None
    style: str | Sequence[str] | None = None
    source: str | None = None
    split: str | None = None
    reference: str | None = None

    @property
    def styles(self) -> list[str]:
        return [self.style] if isinstance(self.style, str) else list(self.style or ())


def read_corpus(source: Source, columns: Columns, seed: int = 0) -> pd.DataFrame:
    """`attrs["dropped"]` of the result counts the rows left out, by reason."""
    wanted = [columns.text or "text", *(columns.styles or USUAL_STYLE_COLUMNS)]
    with open_source(source, wanted) as table:
        frame, attributes = _pick(table, columns)
    dropped: Counter[str] = Counter()

    def drop(rows: pd.DataFrame, unwanted: pd.Series, reason: str) -> pd.DataFrame:
        dropped[reason] += int(unwanted.sum())
        return rows[~unwanted]

    frame = drop(frame, frame.text == "", "no text")
    frame = drop(frame, frame.text.str.len() > MAX_CHARACTERS, f"over {MAX_CHARACTERS} characters")
    for name in attributes:
        frame = drop(frame.assign(**{name: _one_spelling(frame[name])}), frame[name] == "", f"no {name}")
    if frame.empty:
        raise UserError(f"{table.name} has no rows with both a text and a style.")
    for name in attributes:
        _check_styles(frame[name], name)
    frame = frame.assign(split=_given_splits(frame), print=frame.text.map(fingerprint))
    if "dataset" in frame:
        frame["dataset"] = _sources(frame["dataset"])

    # A user's own dev and test rows are kept, even where they repeat each other.
    free = frame.split == "train"
    frame = drop(frame, free & frame["print"].isin(frame["print"][~free]), "matches a dev or test line")
    frame = drop(frame, (frame.split == "train") & frame.duplicated(["print", *attributes]), "duplicate")
    frame = drop(
        frame, (frame.split == "train") & frame.duplicated("print", keep=False), "same text in several styles"
    )
    corpus = _fill_splits(frame.drop(columns="print").reset_index(drop=True), attributes, seed)
    corpus.attrs["dropped"] = dict(+dropped)
    return corpus


def summary(corpus: pd.DataFrame) -> str:
    splits = ", ".join(f"{count:,} {split}" for split, count in corpus.split.value_counts().items())
    dropped = {reason: count for reason, count in corpus.attrs.get("dropped", {}).items() if count}
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
    return f"{len(corpus):,} rows ({splits}). Dropped {sum(dropped.values()):,}" + (
        f": {reasons}." if reasons else "."
    )


def open_source(source: Source, wanted: Sequence[str]) -> AbstractContextManager[Table]:
    if isinstance(source, pd.DataFrame):
        cells = source.astype(object).where(source.notna(), None)
        return nullcontext(
            Table("The frame", list(map(str, source.columns)), cells.itertuples(index=False, name=None))
        )
    path = Path(source).expanduser()
    return nullcontext(_folder(path)) if path.is_dir() else open_table(path, wanted)


def _folder(path: Path) -> Table:
    """One file for each style: formal.txt, or formal.train.txt, formal.dev.txt and so on."""
    files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".txt" and file.name[0] != ".")
    if not files:
        raise UserError(f"{path} has no .txt files. A folder needs one for each style, such as formal.txt.")

    def label_and_split(file: Path) -> tuple[str, str]:
        label, _, split = file.stem.rpartition(".")
        return (label, split) if label and split.lower() in SPLIT_NAMES else (file.stem, "")

    rows = (
        (line, *named) for file in files for named in [label_and_split(file)] for line in stream_lines(file)
    )
    return Table(
        str(path),
        ["text", "label", "split"],
        (row for row in rows if row[0].strip()),
        dialect={"split": "split"},
    )


def _pick(table: Table, columns: Columns) -> tuple[pd.DataFrame, list[str]]:
    usual = [name for name in USUAL_STYLE_COLUMNS if name in map(plain, table.header)]
    places = {"text": table.column(columns.text or "text", "--text")}
    attributes = []
    for name in columns.styles or usual[:1] or ["style"]:
        place = table.column(name, "--style")
        attributes.append(f"{name}_label" if name in (*RESERVED, "print") else name)
        places[attributes[-1]] = place
    optional = {
        "dataset": ("--source", columns.source),
        "references": ("--reference", columns.reference),
        "split": ("--split", columns.split or table.dialect.get("split")),
    }
    places |= {role: table.column(name, flag) for role, (flag, name) in optional.items() if name}
    if len(set(places.values())) < len(places):
        raise UserError("One column is named for two purposes. Text, style, source and split must differ.")
    cells: dict[str, list[str]] = {role: [] for role in places}
    labels: dict[str, str] = {}  # one copy of each, for millions of rows
    for row in islice(filter(lambda row: any(map(cell_text, row)), table.rows), MAX_ROWS + 1):
        for role, at in places.items():
            cell = cell_text(row[at]).strip() if at < len(row) else ""
            cells[role].append(
                " ".join(cell.split()) if role in ("text", "references") else labels.setdefault(cell, cell)
            )
    if len(cells["text"]) > MAX_ROWS:
        raise UserError(f"{table.name} has over {MAX_ROWS:,} rows, which is the limit. Take a sample.")
    frame = pd.DataFrame(cells, dtype=str)
    frame = frame[
        frame.text != cell_text(table.header[places["text"]])
    ]  # the header again, where files were joined
    if "references" in frame:
        frame["references"] = [[text] if text else None for text in frame["references"]]
    return frame, attributes


def _one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ only in case or spaces take the commonest of their spellings."""
    spellings: dict[str, str] = {}
    seen = labels.value_counts().index
    for label in seen:
        spellings.setdefault("".join(plain(label).split()), " ".join(label.split()))
    return labels.map({label: spellings["".join(plain(label).split())] for label in seen})


def _check_styles(labels: pd.Series, name: str) -> None:
    found = labels.unique()
    if len(found) == 1:
        raise UserError(f'"{name}" has a single style, "{found[0]}". Style transfer needs at least two.')
    if len(found) > MAX_STYLES:
        raise UserError(
            f'"{name}" has {len(found):,} different values in {len(labels):,} rows, so it looks like ids or '
            f"free text, not styles (the limit is {MAX_STYLES}). Name another column with --style."
        )


def _sources(labels: pd.Series) -> pd.Series:
    labels = _one_spelling(labels).replace("", "(none)")
    counts = labels.value_counts().head(MAX_SOURCES)
    large = counts.index[counts >= FEWEST_OF_A_SOURCE]
    if large.empty:
        raise UserError(f"No source has {FEWEST_OF_A_SOURCE} rows, so --source looks like a column of ids.")
    return labels.where(labels.isin(large), "(other)")


def _given_splits(frame: pd.DataFrame) -> pd.Series | str:
    if "split" not in frame:
        return "train"
    names = {name: SPLIT_NAMES.get(plain(name) or "train") for name in frame.split.unique()}
    if unknown := [name for name, split in names.items() if split is None]:
        raise UserError(f"The split column holds {listed(unknown)}. Use train, dev and test.")
    return frame.split.map(names)


def _fill_splits(corpus: pd.DataFrame, attributes: list[str], seed: int) -> pd.DataFrame:
    """Take whichever of dev and test is missing out of train, from every style alike."""
    for name in attributes:
        counts = (
            corpus[corpus.split == "train"][name].value_counts().reindex(corpus[name].unique(), fill_value=0)
        )
        if len(counts) < 2 or counts.min() < FEWEST_OF_A_STYLE:
            sizes = ", ".join(f'"{label}" has {count}' for label, count in counts.items())
            raise UserError(
                f'"{name}" needs two styles with {FEWEST_OF_A_STYLE} different training rows each, '
                f"but {sizes or 'none is left'}."
            )
    rng, splits = np.random.default_rng(seed), corpus.split.to_numpy(dtype=object, copy=True)
    for split in ("test", "dev"):
        if split not in splits:
            for rows in corpus.groupby(attributes[0]).indices.values():
                free = rows[splits[rows] == "train"]
                size = int(np.clip(HELD_OUT_SHARE * len(rows), 3, MOST_HELD_OUT))
                splits[rng.choice(free, size, replace=False)] = split
    return corpus.assign(split=splits)
