"""A copy of a table with one more column, written as it is read. Other cells stay as they were."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from restyle.core.errors import UserError
from restyle.core.storage import replacing
from restyle.data.tables import Row, Table, cell_text, json_records, kind_of, open_table, open_text

CHUNK = 1000  # rows held at a time
Convert = Callable[[list[str]], list[str]]


def chunks(items: Iterable[Any], size: int = CHUNK) -> Iterator[list[Any]]:
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


def as_text_cell(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text in a CSV file as a formula."""
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") else text


def refuse_same_file(source: Path, output: Path) -> None:
    if output.exists() and source.exists() and output.samefile(source):
        raise UserError(f"{output} is the input file, which is never overwritten. Name another.")


def add_column(source: Path, column: str, output: Path, convert: Convert) -> str:
    """Write `source` to `output` with `convert` of a column as its last column; give that one's name."""
    refuse_same_file(source, output)
    if kind_of(output) != kind_of(source):
        raise UserError(f"The output keeps the input's format: end its name in {source.suffix}.")
    write = {"text": _delimited, "excel": _excel, "json": _json_lines, "parquet": _parquet}[kind_of(source)]
    with open_table(source, [column]) as table, replacing(output) as scratch:
        at = table.column(column, "--column")
        name = f"{table.header[at].strip()}_rewritten"
        while name in table.header:
            name += "_again"
        converted = (
            pair
            for rows in chunks(table.rows)
            for pair in zip(
                rows, convert([cell_text(row[at]) if at < len(row) else "" for row in rows]), strict=True
            )
        )
        write(source, table, name, converted, scratch)
    return name


Converted = Iterator[tuple[Row, str]]


def _delimited(source: Path, table: Table, name: str, converted: Converted, output: Path) -> None:
    dialect, width = table.dialect, len(table.header)
    if output.suffix != source.suffix and output.suffix in (".csv", ".tsv"):
        dialect = {"delimiter": "," if output.suffix == ".csv" else "\t"}
    with open_text(source, encoding="utf-8") as original:
        first = original.readline()
    encoding = "utf-8-sig" if first.startswith("\ufeff") else "utf-8"  # Excel needs the mark that it wrote
    with open_text(output, "wt", encoding) as file:
        writer = csv.writer(file, lineterminator="\r\n" if first.endswith("\r\n") else "\n", **dialect)
        writer.writerows([*table.above, [*table.header, as_text_cell(name)]])
        for row, text in converted:
            writer.writerow([*row[:width], *[""] * (width - len(row)), as_text_cell(text)] if row else [])


def _excel(source: Path, table: Table, name: str, converted: Converted, output: Path) -> None:
    """The workbook is held whole, which is how its formulas, formats and other sheets survive."""
    import openpyxl

    book = openpyxl.load_workbook(source, rich_text=True)
    sheet = book[table.dialect["sheet"]]
    column = sheet.max_column + 1
    for row, text in enumerate([name, *(text for _, text in converted)], len(table.above) + 1):
        if text:
            sheet.cell(row, column, text).data_type = "s"
    book.save(output)


def _json_lines(source: Path, _: Table, name: str, converted: Converted, output: Path) -> None:
    with open_text(output, "wt", "utf-8") as file:
        for record, (_row, text) in zip(json_records(source), converted, strict=True):
            file.write(json.dumps(record | {name: text}, ensure_ascii=False) + "\n" if record else "\n")


def _parquet(source: Path, _: Table, name: str, converted: Converted, output: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with (
        pq.ParquetFile(source) as file,
        pq.ParquetWriter(output, file.schema_arrow.append(pa.field(name, pa.string()))) as writer,
    ):
        for batch in file.iter_batches():
            texts = pa.array([text for _row, text in islice(converted, len(batch))], pa.string())
            writer.write_batch(batch.append_column(name, texts))
