"""A copy of a table with one more column, written as it is read. Other cells stay as they were."""

import codecs
import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from restyle.core.errors import UserError
from restyle.core.storage import replacing
from restyle.data.formats import kind_of, open_table, open_text, suffix_of
from restyle.data.table import USUAL, Layout, Table, as_text_cell, cell_text

CHUNK = 1000  # rows held at a time
Convert = Callable[[list[str]], list[str]]
Converted = Iterator[tuple[Any, str]]  # each row, and its new cell


def chunks(items: Iterable[Any], size: int = CHUNK) -> Iterator[list[Any]]:
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


def refuse_same_file(source: Path, output: Path) -> None:
    if output.exists() and source.exists() and output.samefile(source):
        raise UserError(f"{output} is the input file, which is never overwritten. Name another.")


def add_column(source: Path, column: str, output: Path, convert: Convert, layout: Layout = USUAL) -> None:
    """Write `source` to `output`, with `convert` of a column as its last column."""
    refuse_same_file(source, output)
    if (kind := kind_of(source)) != kind_of(output):
        raise UserError(f"The output keeps the input's format: end its name in {source.suffix}.")
    with open_table(source, [column], layout) as table, replacing(output) as scratch:
        at = table.column(column, "--column")
        name = f"{cell_text(table.header[at]).strip()}_rewritten"
        while name in table.header:
            name += "_again"
        converted = (
            pair
            for rows in chunks(table.rows)
            for pair in zip(
                rows, convert([cell_text(row[at]) if at < len(row) else "" for row in rows]), strict=True
            )
        )
        if kind in ("excel", "parquet"):
            (_excel if kind == "excel" else _parquet)(source, table, name, converted, scratch)
            return
        changed = (
            {".csv": ",", ".tsv": "\t"}.get(suffix_of(output))
            if suffix_of(output) != suffix_of(source)
            else None
        )
        with _opened_like(source, scratch, layout) as file:
            file.writelines(
                _json_lines(name, converted)
                if kind == "json"
                else _delimited(table, name, converted, changed)
            )


def _opened_like(source: Path, output: Path, layout: Layout) -> IO[str]:
    """In the source's encoding. Excel needs the mark that it put first."""
    with open_text(source, "latin-1") as original:
        marked = original.read(3).encode("latin-1") == codecs.BOM_UTF8
    return open_text(output, "utf-8-sig" if marked else layout.encoding, "wt")


def _delimited(table: Table, name: str, converted: Converted, other_delimiter: str | None) -> Iterator[str]:
    """Each row as it was written, unless it is to have another delimiter, and then the new cell."""
    width, delimiter, end = len(table.header), other_delimiter or table.dialect["delimiter"], "\n"
    unquoted = not other_delimiter and table.dialect.get("quoting") == csv.QUOTE_NONE

    def quoted(cell: str) -> str:
        inner_quote = '"' in (cell[:1] if delimiter == "\t" else cell)
        needed = not unquoted and (inner_quote or any(mark in cell for mark in (delimiter, "\r", "\n")))
        return '"' + cell.replace('"', '""') + '"' if needed else cell

    above: Sequence[Any] = table.above
    head = zip(above, [*[None] * (len(above) - 1), name], strict=False)
    for row, text in chain(head, converted):
        line = row.written.rstrip("\r\n")
        end = row.written[len(line) :] or end
        cells = row if text is None else row[:width]
        if other_delimiter or len(cells) < len(row):
            line = delimiter.join(map(quoted, cells))
        if row and text is not None:
            line += delimiter * (1 + width - len(cells)) + quoted(as_text_cell(text))
        yield line + end


def _json_lines(name: str, converted: Converted) -> Iterator[str]:
    """The key is added to the line as it was, since reading and writing would round its numbers."""
    for row, text in converted:
        line = row.written.rstrip()
        if opened := line[:-1].rstrip():
            comma, end = ", " * (opened.lstrip() != "{"), row.written[len(line) :] or "\n"
            yield opened + comma + json.dumps({name: text}, ensure_ascii=False)[1:] + end
        else:
            yield row.written


def _excel(source: Path, table: Table, name: str, converted: Converted, output: Path) -> None:
    """The workbook is held whole, which is how its formulas, formats and other sheets survive."""
    import openpyxl

    book = openpyxl.load_workbook(source, rich_text=True)
    sheet = book[table.dialect["sheet"]]
    column = sheet.max_column + 1
    for row, text in enumerate([name, *(text for _, text in converted)], len(table.above)):
        if row and text:
            sheet.cell(row, column, text).data_type = "s"
    book.save(output)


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
