"""Tables as people save them: CSV, TSV, Excel, JSON Lines and Parquet."""

import csv
import gzip
import json
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from restyle.core.errors import UserError, listed
from restyle.data.lines import codec, decoding
from restyle.data.table import HEADER_WITHIN, USUAL, Layout, Row, Table, header_at

KINDS = {
    ".csv": "text",
    ".tsv": "text",
    ".txt": "text",
    ".xlsx": "excel",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".parquet": "parquet",
}
DELIMITERS = "\t,;|"
csv.field_size_limit(1 << 24)


class Record(list):
    """A row of a text file, which also knows how it was written."""

    def __init__(self, cells: Iterable[Any], written: str) -> None:
        super().__init__(cells)
        self.written = written


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_table(path: Path) -> bool:
    return suffix_of(path) in KINDS.keys() - {".txt"}


def kind_of(path: Path) -> str:
    if (suffix := suffix_of(path)) not in KINDS:
        raise UserError(f'Cannot read "{suffix}" files such as {path}. Save it as one of {listed(KINDS)}.')
    return KINDS[suffix]


def open_text(path: Path, encoding: str, mode: str = "rt") -> IO[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding=encoding, newline="")


@contextmanager
def open_table(path: Path, wanted: Sequence[str], layout: Layout = USUAL) -> Iterator[Table]:
    """`wanted` names columns that the header should have, which tells it from a title."""
    if not path.is_file():
        raise UserError(f"{path} does not exist.")
    if path.stat().st_size == 0:
        raise UserError(f"{path} is empty.")
    read = {"text": _delimited, "excel": _excel, "json": _json_lines, "parquet": _parquet}[kind_of(path)]
    try:
        with decoding(path, layout.encoding), read(path, wanted, layout) as table:
            yield table
    except (zipfile.BadZipFile, gzip.BadGzipFile, EOFError) as error:
        raise UserError(f"{path} is damaged, or is not what its name says: {error}") from error


@contextmanager
def _delimited(path: Path, wanted: Sequence[str], layout: Layout) -> Iterator[Table]:
    with open_text(path, codec(layout.encoding)) as file:
        top = list(islice(file, HEADER_WITHIN))

        def merit(delimiter: str) -> Any:
            rows: list[Row] = list(csv.reader(top, delimiter=delimiter))
            if layout.header:
                return header_at(rows, wanted)[0]
            return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

        order = sorted(DELIMITERS, key=",".__ne__) if suffix_of(path) == ".csv" else DELIMITERS
        dialect: dict[str, Any] = {"delimiter": max(order, key=merit)}
        if dialect["delimiter"] == "\t" and not _is_quoted(path, layout):
            dialect |= {"quoting": csv.QUOTE_NONE, "quotechar": None}
        table = Table.of(str(path), _records(path, chain(top, file), dialect), wanted, layout)
        table.dialect = dialect
        table.rows = _no_wider(table, table.rows)
        yield table


def _records(path: Path, lines: Iterable[str], dialect: dict[str, Any]) -> Iterator[Row]:
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(noted(), strict=True, **dialect)
    try:
        for cells in reader:
            yield Record(cells, "".join(taken))
            taken.clear()
    except csv.Error as error:
        raise UserError(
            f"{path}, line {reader.line_num}: a quotation mark is out of place ({error})."
        ) from error


def _no_wider(table: Table, rows: Iterator[Row]) -> Iterator[Row]:
    width = len(table.header)
    for number, row in enumerate(rows, len(table.above) + 1):
        if any(cell.strip() for cell in row[width:]):
            raise UserError(
                f"{table.name}, row {number}: {len(row)} cells in a table of {width} columns. "
                f"Put quotation marks around text that holds {table.dialect['delimiter']!r}."
            )
        yield row


def _is_quoted(path: Path, layout: Layout) -> bool:
    """TSV has no quoting, but pandas and Excel add CSV's. Two stray quotes would swallow tabs."""
    width = 0
    with open_text(path, codec(layout.encoding)) as file:
        try:
            for row in csv.reader(file, delimiter="\t", strict=True):
                width = max(width, len(row))
                if any("\t" in cell and (len(row) < width or "\n" in cell) for cell in row):
                    return False
        except csv.Error:
            return False
    return True


@contextmanager
def _excel(path: Path, wanted: Sequence[str], layout: Layout) -> Iterator[Table]:
    import openpyxl

    with path.open("rb") as file:
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        sheet = max(sheets, key=lambda s: header_at(list(islice(s.values, HEADER_WITHIN)), wanted)[0])
        table = Table.of(str(path), iter(sheet.values), wanted, layout)
        table.dialect = {"sheet": sheet.title}
        yield table


def _json_objects(path: Path, layout: Layout) -> Iterator[tuple[dict[str, Any], str]]:
    with open_text(path, codec(layout.encoding)) as file:
        for number, line in enumerate(file, 1):
            try:
                found = json.loads(line) if line.strip() else {}
            except ValueError:
                found = None
            if not isinstance(found, dict):
                raise UserError(f"{path}, line {number}: not a JSON object. JSON Lines has one on each line.")
            yield found, line


@contextmanager
def _json_lines(path: Path, _: Sequence[str], layout: Layout) -> Iterator[Table]:
    header = list({key: None for found, _line in _json_objects(path, layout) for key in found})
    if not header:
        raise UserError(f"{path} is empty.")

    def whole(cell: Any) -> Any:  # JSON can hold half an emoji, which no text can
        return (
            cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            if isinstance(cell, str)
            else cell
        )

    rows = (Record(map(whole, map(found.get, header)), line) for found, line in _json_objects(path, layout))
    yield Table(str(path), header, rows)


@contextmanager
def _parquet(path: Path, _: Sequence[str], __: Layout) -> Iterator[Table]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
    except pa.ArrowException as error:
        raise UserError(f"{path} is damaged, or is not a Parquet file: {error}") from error
    notes = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    classes = {
        name: dict(enumerate(feature["names"]))
        for name, feature in notes.get("info", {}).get("features", {}).items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }

    def rows() -> Iterator[Row]:
        for batch in file.iter_batches():
            columns = batch.to_pydict().items()
            named = (map(classes[name].get, cells) if name in classes else cells for name, cells in columns)
            yield from zip(*named, strict=True)

    with file:
        yield Table(str(path), file.schema_arrow.names, rows())
