"""Tables as people save them, read a row at a time: CSV, TSV, Excel, JSON Lines and Parquet."""

import csv
import gzip
import json
import unicodedata
import zipfile
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from restyle.core.errors import UserError, listed
from restyle.data.lines import decoding

KINDS = {
    ".csv": "text",
    ".tsv": "text",
    ".txt": "text",
    ".xlsx": "excel",
    ".jsonl": "json",
    ".ndjson": "json",
    ".parquet": "parquet",
}
DELIMITERS = "\t,;|"
HEADER_WITHIN = 30  # rows
csv.field_size_limit(1 << 24)

Row = Sequence[Any]


@dataclass
class Table:
    name: str
    header: list[Any]
    rows: Iterator[Row]
    above: list[Row] = field(default_factory=list)  # a title, and whatever else precedes the header
    dialect: dict[str, Any] = field(default_factory=dict)

    def column(self, wanted: str, flag: str) -> int:
        """Where a column is, whatever its case and outer spaces."""
        exact = [at for at, name in enumerate(self.header) if name == wanted]
        found = exact or [at for at, name in enumerate(self.header) if plain(name) == plain(wanted)]
        if len(found) > 1:
            raise UserError(f'{self.name} has {len(found)} columns named "{wanted}". Rename all but one.')
        if not found:
            raise UserError(
                f'{self.name} has no column "{wanted}". Its columns are '
                f"{listed(name for name in self.header if cell_text(name))}. Name the right one with {flag}."
            )
        return found[0]


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):  # spreadsheets turn the label 1 into 1.0, and a gap into NaN
        return "" if cell != cell else str(int(cell) if cell.is_integer() else cell)
    return "" if cell is None else str(cell)


def plain(cell: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell_text(cell)).split()).casefold()


def kind_of(path: Path) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in KINDS:
        raise UserError(f'Cannot read "{suffix}" files such as {path}. Save it as one of {listed(KINDS)}.')
    return KINDS[suffix]


def open_text(path: Path, mode: str = "rt", encoding: str = "utf-8-sig") -> IO[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding=encoding, newline="")


@contextmanager
def open_table(path: Path, wanted: Sequence[str]) -> Iterator[Table]:
    """`wanted` names columns that the header should have, which tells it from a title."""
    if not path.is_file():
        raise UserError(f"{path} does not exist.")
    if path.stat().st_size == 0:
        raise UserError(f"{path} is empty.")
    read = {"text": _delimited, "excel": _excel, "json": _json_lines, "parquet": _parquet}[kind_of(path)]
    try:
        with decoding(path), read(path, wanted) as table:
            yield table
    except (zipfile.BadZipFile, gzip.BadGzipFile, EOFError) as error:
        raise UserError(f"{path} is damaged, or is not what its name says: {error}") from error


def _header_at(top: list[Row], wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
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


def _below_header(path: Path, rows: Iterator[Row], wanted: Sequence[str]) -> Table:
    top = list(islice(rows, HEADER_WITHIN))
    (_, width), at = _header_at(top, wanted)
    if not width:
        raise UserError(f"{path} is empty.")
    return Table(str(path), list(top[at]), chain(top[at + 1 :], rows), top[:at])


@contextmanager
def _delimited(path: Path, wanted: Sequence[str]) -> Iterator[Table]:
    with open_text(path) as file:
        top = list(islice(file, HEADER_WITHIN))
        order = DELIMITERS if ".tsv" in path.name.lower() else sorted(DELIMITERS, key=",".__ne__)
        delimiter = max(order, key=lambda d: _header_at(list(csv.reader(top, delimiter=d)), wanted)[0])
        dialect: dict[str, Any] = {"delimiter": delimiter}
        if delimiter == "\t" and not _quotes_pair_up(path):
            dialect |= {"quoting": csv.QUOTE_NONE, "quotechar": None}
        reader = csv.reader(chain(top, file), strict=True, **dialect)
        width = 0

        def checked() -> Iterator[Row]:
            try:
                yield from reader
            except csv.Error as error:
                raise UserError(
                    f"{path}, line {reader.line_num}: a quotation mark is out of place ({error})."
                ) from error

        def no_wider(rows: Iterator[Row], first: int) -> Iterator[Row]:
            for number, row in enumerate(rows, first):
                if len(row) > width and any(cell.strip() for cell in row[width:]):
                    raise UserError(
                        f"{path}, row {number}: {len(row)} cells under a header of {width}. "
                        f"Put quotation marks around text that holds {delimiter!r}."
                    )
                yield row

        table = _below_header(path, checked(), wanted)
        width, table.dialect = len(table.header), dialect
        table.rows = no_wider(table.rows, len(table.above) + 2)
        yield table


def _quotes_pair_up(path: Path) -> bool:
    """Tab-separated files come both with CSV's quoting and with none."""
    with open_text(path) as file:
        try:
            deque(csv.reader(file, delimiter="\t", strict=True), maxlen=0)
        except csv.Error:
            return False
    return True


@contextmanager
def _excel(path: Path, wanted: Sequence[str]) -> Iterator[Table]:
    import openpyxl

    with path.open("rb") as file:
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        sheet = max(sheets, key=lambda s: _header_at(list(islice(s.values, HEADER_WITHIN)), wanted)[0])
        table = _below_header(path, iter(sheet.values), wanted)
        table.dialect = {"sheet": sheet.title}
        yield table


def json_records(path: Path) -> Iterator[dict[str, Any]]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line) if line.strip() else {}
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise UserError(f"{path}, line {number}: not a JSON object. JSON Lines has one on each line.")
            yield record


@contextmanager
def _json_lines(path: Path, _: Sequence[str]) -> Iterator[Table]:
    header = list({key: None for record in json_records(path) for key in record})
    if not header:
        raise UserError(f"{path} is empty.")
    yield Table(str(path), header, ([record.get(key) for key in header] for record in json_records(path)))


@contextmanager
def _parquet(path: Path, _: Sequence[str]) -> Iterator[Table]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
    except pa.ArrowException as error:
        raise UserError(f"{path} is damaged, or is not a Parquet file: {error}") from error
    with file:
        rows = (row for batch in file.iter_batches() for row in zip(*batch.to_pydict().values(), strict=True))
        yield Table(str(path), file.schema_arrow.names, rows)
