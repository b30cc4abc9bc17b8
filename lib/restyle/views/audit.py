"""An audit as a notebook shows it."""

from collections.abc import Mapping

from restyle.core.errors import without_flags
from restyle.methods.confounders.audit import Audit
from restyle.views.html import Html, frame_table, paragraph


def show_audit(found: Audit, controls: Mapping[str, str] | None = None) -> Html:
    parts = [paragraph(found.summary, "quiet")]
    for kind, title in (
        ("style", "Words that mark the style"),
        ("confounder", "Words that only mark a source"),
    ):
        if len(rows := found.words[found.words.kind == kind]):
            parts += [
                Html(f"<h4>{title}</h4>"),
                paragraph(" ".join(rows.word)),
                frame_table(rows[["word", "style", "example"]].head(5)),
            ]
    habits = frame_table(found.habits.astype(str).rename_axis("mean count in a row").reset_index())
    ending = [
        paragraph(found.leaning),
        paragraph(without_flags(found.recommendation, controls), "warn"),
        paragraph(found.limits, "quiet"),
    ]
    return Html("".join([*parts, "<h4>Other differences</h4>", habits, *ending]))
