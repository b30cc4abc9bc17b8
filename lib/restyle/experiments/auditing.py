"""`restyle.audit`."""

from collections.abc import Sequence

from restyle.data.own import Columns, Source, read_corpus
from restyle.methods.confounders.audit import Audit, audit_corpus


def audit(
    path: Source,
    *,
    text: str | None = None,
    style: str | Sequence[str] | None = None,
    source: str | None = None,
) -> Audit:
    """What marks the styles of a file, folder or frame, and what only marks its sources.

    The result prints as a report, and has `style_words`, `confounders` and `recommendation`.
    """
    return audit_corpus(read_corpus(path, Columns(text, style, source)))
