"""Text files with one item a line."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from restyle.core.errors import UserError

UTF_8 = "utf-8"


def codec(encoding: str) -> str:
    """The codec that reads `encoding`. UTF-8's skips the mark that Excel puts first."""
    try:
        "a".encode(encoding)
    except LookupError:
        raise UserError(
            f'Unknown encoding "{encoding}". Usual ones are cp1252, latin-1 and utf-16.'
        ) from None
    return "utf-8-sig" if codecs.lookup(encoding).name == UTF_8 else encoding


@contextmanager
def decoding(path: Path | str, encoding: str = UTF_8) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise UserError(
            f'{path} is not {encoding.upper()} text. Save it as UTF-8 ("CSV UTF-8" in Excel), '
            "or name its encoding with --encoding, such as cp1252 or utf-16."
        ) from error


def stream_lines(path: Path | str, encoding: str = UTF_8) -> Iterator[str]:
    """Each line without its end; "-" is standard input."""
    name = codec(encoding)
    with (
        decoding(path, encoding),
        io.TextIOWrapper(sys.stdin.buffer if path == "-" else open(path, "rb"), name) as file,
    ):
        for line in file:
            yield line.removesuffix("\n")


def read_lines(path: Path | str, encoding: str = UTF_8) -> list[str]:
    return list(stream_lines(path, encoding))
