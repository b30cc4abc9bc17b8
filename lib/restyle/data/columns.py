"""The columns that a user names, taken from a file, a folder or a frame."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from restyle.core.errors import UserError
from restyle.data.corpus import RESERVED
from restyle.data.folders import folder_table
from restyle.data.formats import open_table
from restyle.data.table import USUAL, Layout, Table, cell_text, plain

MAX_ROWS = 3_000_000
USUAL_STYLE_COLUMNS = ("style", "label", "sentiment")

Source: TypeAlias = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Columns:
    text: str | None = None
    style: str | Sequence[str] | None = None
    source: str | None = None
    split: str | None = None
    reference: str | None = None
    pairs: Sequence[str] | None = None  # two columns that hold one text in two styles
    labels: Mapping[Any, str] | None = None  # what each label of the first style column stands for
    layout: Layout = USUAL

    @property
    def styles(self) -> list[str]:
        return [
            str(name) for name in ([self.style] if isinstance(self.style, str | int) else self.style or ())
        ]


def open_source(
    source: Source, wanted: Sequence[str], layout: Layout = USUAL
) -> AbstractContextManager[Table]:
    if isinstance(source, pd.DataFrame):
        cells = source.astype(object).where(source.notna(), None)
        return nullcontext(
            Table("The frame", list(map(str, source.columns)), cells.itertuples(index=False, name=None))
        )
    path = Path(source).expanduser()
    return (
        nullcontext(folder_table(path, wanted, layout)) if path.is_dir() else open_table(path, wanted, layout)
    )


def read_columns(source: Source, columns: Columns) -> tuple[pd.DataFrame, list[str]]:
    """A frame with a corpus's column names, and its attributes. A pair gives two rows, with one `pair`."""
    pairs = columns.pairs
    if pairs is not None and (isinstance(pairs, str) or len(pairs) != 2):
        raise UserError("pairs takes the names of two columns.")
    if pairs and (columns.text or columns.style or columns.reference):
        raise UserError("--pairs names the texts, the styles and the references: give it without those.")
    wanted = pairs or [columns.text or "text", *(columns.styles or USUAL_STYLE_COLUMNS)]
    with open_source(source, wanted, columns.layout) as table:
        places, attributes = _places(table, columns)
        frame = _frame(table, places)
    if pairs:
        first, second = (cell_text(table.header[places[role]]).strip() for role in ("text", "references"))
        frame = frame.assign(style=first, pair=frame.index)
        turned = frame.assign(style=second, text=frame["references"], references=frame.text)
        frame, attributes = pd.concat([frame, turned], ignore_index=True), ["style"]
    if "references" in frame:
        frame["references"] = [[text] if text else None for text in frame["references"]]
    return frame, attributes


def _places(table: Table, columns: Columns) -> tuple[dict[str, int], list[str]]:
    usual = [name for name in USUAL_STYLE_COLUMNS if name in map(plain, table.header)]
    styles = [] if columns.pairs else columns.styles or usual[:1] or ["style"]
    attributes = [
        f"{name}_label" if name in (*RESERVED, "print", "whole", "pair") else name for name in styles
    ]
    text, reference = columns.pairs or (columns.text or "text", columns.reference)
    named = {
        "text": (text, "--pairs" if columns.pairs else "--text"),
        **{attribute: (name, "--style") for attribute, name in zip(attributes, styles, strict=True)},
        "dataset": (columns.source, "--source"),
        "references": (reference, "--pairs" if columns.pairs else "--reference"),
        "split": (columns.split or table.dialect.get("split"), "--split"),
    }
    places = {role: table.column(name, flag) for role, (name, flag) in named.items() if name}
    if len(set(places.values())) < len(places):
        raise UserError("One column is named for two purposes. Text, style, source and split must differ.")
    return places, attributes


def _frame(table: Table, places: dict[str, int]) -> pd.DataFrame:
    cells: dict[str, list[str]] = {role: [] for role in places}
    labels: dict[str, str] = {}  # one copy of each, for millions of rows
    for row in islice(table.cells(list(places.values())), MAX_ROWS + 1):
        for role, cell in zip(places, row, strict=True):
            cells[role].append(
                " ".join(cell.split()) if role in ("text", "references") else labels.setdefault(cell, cell)
            )
    if len(cells["text"]) > MAX_ROWS:
        raise UserError(f"{table.name} has over {MAX_ROWS:,} rows, which is the limit. Take a sample.")
    frame = pd.DataFrame(cells, dtype=str)
    frame.attrs["name"] = table.name
    return frame[frame.text != cell_text(table.header[places["text"]])]  # the header again, in joined files
