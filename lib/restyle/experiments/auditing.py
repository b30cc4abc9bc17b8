"""`restyle.audit`."""

from collections.abc import Mapping, Sequence
from typing import Any

from restyle.data.columns import Columns, Source
from restyle.data.own import read_corpus
from restyle.data.table import Layout
from restyle.methods.confounders.audit import Audit, audit_corpus


def audit(
    path: Source,
    *,
    text: str | None = None,
    style: str | Sequence[str] | None = None,
    source: str | None = None,
    split: str | None = None,
    pairs: Sequence[str] | None = None,
    labels: Mapping[Any, str] | None = None,
    encoding: str = "utf-8",
    header: bool = True,
) -> Audit:
    """What marks the styles of a file, folder or frame, and what only marks its sources.

    The result prints as a report, and has `style_words`, `confounders`, `rows` and `recommendation`.
    """
    columns = Columns(text, style, source, split, None, pairs, labels, Layout(encoding, header))
    return audit_corpus(read_corpus(path, columns))
