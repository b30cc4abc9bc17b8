"""Files of rewrites as people publish them: lines or columns, in one file or in several."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from restyle.core.errors import UserError
from restyle.data.formats import is_table, open_table, suffix_of
from restyle.data.lines import read_lines
from restyle.data.table import Layout, Table
from restyle.text.tokens import fingerprint
from restyle.text.wording import normalise


@dataclass
class Written:
    texts: list[str]
    sources: list[str] | None = None  # where the file has a column of them

    def answering(self, sources: Sequence[str]) -> list[str]:
        """In the order of `sources` if the file names every one of them, and otherwise in its own."""
        waiting = defaultdict(list)
        for source, text in zip(self.sources or [], self.texts, strict=False):
            waiting[fingerprint(normalise(source))].append(text)
        try:
            return [waiting[fingerprint(normalise(source))].pop(0) for source in sources]
        except IndexError:
            return self.texts


def parts_of(name: str | Path) -> list[str]:
    """A+B names two files, unless one has that name."""
    return [str(name)] if os.path.isfile(name) else str(name).split("+")


def plain_lines(name: str | Path, layout: Layout) -> list[str]:
    return [line for part in _existing(name) for line in read_lines(part, layout.encoding)]


def read_written(name: str | Path, columns: Sequence[str | int] | None, layout: Layout) -> Written:
    """`columns` are the source's and the rewrite's, or the rewrite's alone. Plain lines are read whole."""
    picked = [str(column).strip() for column in columns or ()]
    if len(picked) > 2 or "0" in picked:
        raise UserError("--columns takes the source's and the rewrite's, by name or from 1, such as 1,2.")
    rows = [row for part in _existing(name) for row in _rows(Path(part), picked, layout)]
    sourced = bool(rows) and all(len(row) == 2 for row in rows)
    return Written([row[-1] for row in rows], [row[0] for row in rows] if sourced else None)


def _existing(name: str | Path) -> list[str]:
    for part in (parts := parts_of(name)):
        if part != "-" and not os.path.isfile(part):
            raise UserError(f"{part or name} does not exist.")
    return parts


def _rows(path: Path, columns: list[str], layout: Layout) -> list[list[str]]:
    numbered = all(map(str.isdecimal, columns))
    if columns and is_table(path) and not (numbered and suffix_of(path) == ".tsv"):
        with open_table(path, columns, Layout(layout.encoding, layout.header and not numbered)) as table:
            return list(table.cells([table.column(name, "--columns") for name in columns]))
    lines = read_lines(str(path), layout.encoding)
    rows = [line.split("\t") for line in lines if line.strip()]
    if 2 * sum(sum(map(bool, row)) > 1 for row in rows) <= len(rows):
        return [[line] for line in lines]
    if not columns:
        raise UserError(
            f"{path} has columns, separated by tabs, so its lines are more than rewrites. "
            "Pick the source's and the rewrite's with --columns, such as --columns 1,2."
        )
    header = [str(n + 1) for n in range(max(map(len, rows)))] if numbered else rows.pop(0)
    table = Table(str(path), header, iter(rows))
    return list(table.cells([table.column(name, "--columns") for name in columns]))
