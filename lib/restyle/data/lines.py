"""Text files with one item a line."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from restyle.core.errors import UserError


@contextmanager
def decoding(path: Path | str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise UserError(f'{path} is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).') from error


def stream_lines(path: Path | str) -> Iterator[str]:
    """Each line without its end; "-" is standard input."""
    with (
        decoding(path),
        io.TextIOWrapper(sys.stdin.buffer if path == "-" else open(path, "rb"), "utf-8-sig") as file,
    ):
        for line in file:
            yield line.removesuffix("\n")


def read_lines(path: Path | str) -> list[str]:
    return list(stream_lines(path))
