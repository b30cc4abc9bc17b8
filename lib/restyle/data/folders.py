"""A corpus that is a folder, in the layouts that the field publishes. docs/your-corpus.md lists them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from restyle.core.errors import UserError
from restyle.data.formats import is_table, open_table
from restyle.data.lines import read_lines, stream_lines
from restyle.data.table import Layout, Row, Table, plain

SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ["dev", "development", "val", "valid", "validation", "tune"], "dev"
)
_SPLIT = re.compile(rf"(?:^|[./_-])({'|'.join(SPLIT_NAMES)})(?:$|[./_-])", re.IGNORECASE)
_NOT_TEXTS = re.compile(r"(^|/)(\.|readme|licen[cs]e)|\.(label|ref\d*)$", re.IGNORECASE)


def folder_table(folder: Path, wanted: Sequence[str], layout: Layout) -> Table:
    """Its rows have their split in the column `split`."""
    names = {path: path.relative_to(folder).as_posix() for glob in ("*", "*/*") for path in folder.glob(glob)}
    files = _named(
        {path: name for path, name in sorted(names.items()) if path.is_file() and not _NOT_TEXTS.search(name)}
    )
    tables = {path: split for path, (_, split) in files.items() if split and is_table(path)}
    texts = {
        path: (style, split)
        for path, (style, split) in files.items()
        if not is_table(path) and (split or (path.suffix.lower() == ".txt" and path.parent == folder))
    }
    if texts:
        header, rows = ["text", "label"], _text_rows(texts, layout)
    elif tables:
        with open_table(next(iter(tables)), wanted, layout) as first:
            header = [name for name in first.header if plain(name) != "split"]
        rows = _table_rows(tables, header, layout)
    else:
        raise UserError(
            f"{folder} has no corpus. A folder needs a file for each style, such as formal.txt or "
            "train/formal, or a table for each split, such as train.csv."
        )
    return Table(str(folder), [*header, "split"], rows, dialect={"split": "split"})


def _style_and_split(name: str) -> tuple[str, str]:
    """The style follows the split, as in sentiment.train.0, or else comes before it, as in formal.train."""
    stem = re.sub(r"\.txt$", "", name, flags=re.IGNORECASE)
    *_, last = None, *_SPLIT.finditer(stem)
    return (stem[last.end() :] or stem[: last.start()], last[1]) if last else (stem, "")


def _named(names: dict[Path, str]) -> dict[Path, tuple[str, str]]:
    """Beside legal.txt, training_manual.txt is a style, and not the training split of one."""
    files = {path: _style_and_split(name) for path, name in names.items()}
    texts = {
        path: name[:-4] for path, name in names.items() if re.fullmatch(r"[^/]*\.txt", name, re.IGNORECASE)
    }
    if any(not files[path][1] for path in texts):
        styles = [style for style, _ in files.values()]
        lone = [path for path, stem in texts.items() if "." not in stem and styles.count(files[path][0]) == 1]
        files |= {path: (texts[path], "") for path in lone if not path.with_suffix(".label").exists()}
    return files


def _text_rows(files: dict[Path, tuple[str, str]], layout: Layout) -> Iterator[Row]:
    for path, (style, split) in files.items():
        lines = stream_lines(path, layout.encoding)
        if (beside := path.with_suffix(".label")).exists():
            texts, labels = list(lines), read_lines(beside, layout.encoding)
            if any(map(str.strip, texts[len(labels) :] + labels[len(texts) :])):
                raise UserError(f"{path} has {len(texts)} lines, but {beside.name} has {len(labels)}.")
            yield from ((*pair, split) for pair in zip(texts, labels, strict=False) if pair[0].strip())
        elif style or not split:
            yield from ((line, style, split) for line in lines if line.strip())
        else:
            raise UserError(f"{path} has no style: put one in its name, or {beside.name} beside it.")


def _table_rows(files: dict[Path, str], header: list[str], layout: Layout) -> Iterator[Row]:
    for path, split in files.items():
        with open_table(path, header, layout) as table:
            places = {plain(name): at for at, name in enumerate(table.header)}
            picked = [places.get(plain(name), len(table.header)) for name in header]
            yield from ([*cells, split] for cells in table.cells(picked))
