"""A table of any format: a header, and rows that are read one at a time."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from restyle.core.errors import UserError, listed
from restyle.data.lines import UTF_8

HEADER_WITHIN = 30  # rows

Row = Sequence[Any]


@dataclass(frozen=True)
class Layout:
    """What a file cannot say of itself."""

    encoding: str = UTF_8
    header: bool = True  # without one, columns are named by number from 1


USUAL = Layout()


@dataclass
class Table:
    name: str
    header: list[Any]
    rows: Iterator[Row]
    above: list[Row] = field(default_factory=list)  # the rows before the data: a title, and the header
    dialect: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, rows: Iterator[Row], wanted: Sequence[str], layout: Layout) -> "Table":
        top = list(islice(rows, HEADER_WITHIN))
        (_, width), at = header_at(top, wanted)
        if not width:
            raise UserError(f"{name} is empty.")
        if not layout.header:
            return cls(name, [str(n + 1) for n in range(max(map(len, top)))], chain(top, rows))
        return cls(name, list(top[at]), chain(top[at + 1 :], rows), top[: at + 1])

    def column(self, wanted: str, flag: str) -> int:
        """Where a column is, whatever its case and outer spaces."""
        exact = [at for at, name in enumerate(self.header) if name == wanted]
        found = exact or [at for at, name in enumerate(self.header) if plain(name) == plain(wanted)]
        if len(found) > 1:
            raise UserError(f'{self.name} has {len(found)} columns named "{wanted}". Rename all but one.')
        if not found:
            headless = " If that row is data, add --no-header, and name columns by number." * bool(self.above)
            raise UserError(
                f'{self.name} has no column "{wanted}". Its columns are '
                f"{listed(name for name in self.header if cell_text(name))}. "
                f"Name the right one with {flag}.{headless}"
            )
        return found[0]

    def cells(self, places: Sequence[int]) -> Iterator[list[str]]:
        """Those columns of each row that is not empty."""
        for row in self.rows:
            if any(cell_text(cell).strip() for cell in row):
                yield [cell_text(row[at]).strip() if at < len(row) else "" for at in places]


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):  # spreadsheets turn the label 1 into 1.0, and a gap into NaN
        return "" if cell != cell else str(int(cell) if cell.is_integer() else cell)
    return "" if cell is None else str(cell)


def plain(cell: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell_text(cell)).split()).casefold()


def meaning_of(label: Any, meanings: Mapping[Any, str]) -> str | None:
    """What --map makes of a label, whatever its case. 1 and 1.0 are one label."""

    def spelt(name: Any) -> str:
        return re.sub(r"(?<=\d)\.0+$", "", plain(name))

    return next((new for old, new in meanings.items() if spelt(old) == spelt(label)), None)


def as_text_cell(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text in a CSV file as a formula."""
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") else text


def header_at(top: list[Row], wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How much a row looks like the header, and which row that is."""
    names = set(map(plain, wanted))
    widths = [sum(bool(plain(cell)) for cell in row) for row in top]
    usual = max(Counter(filter(None, widths)).most_common(1), default=(0, 0))[0]
    merits = [
        (len(names.intersection(map(plain, row))), min(width, usual))
        for row, width in zip(top, widths, strict=True)
    ]
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0
