"""Loss curves as plain markup, which can be redrawn in place and needs no script."""

import pandas as pd

from restyle.views.figures import COLOURS, loss_terms
from restyle.views.html import Html, paragraph, safe

MOST_POINTS = 200  # of one line


def curves_picture(curves: pd.DataFrame) -> Html:
    """A small plot for each loss term, with a line for each phase that has it."""
    colours = {phase: COLOURS[at % len(COLOURS)] for at, phase in enumerate(curves.phase.unique())}
    plots = []
    for term in loss_terms(curves):
        rows = curves.dropna(subset=term)
        low, high, last = rows[term].min(), rows[term].max(), rows.step.max()
        rows = rows.assign(x=2 + 96 * rows.step / last, y=96 - 92 * (rows[term] - low) / (high - low or 1))
        lines = [
            f'<path stroke="{colours[phase]}" d="M{_points(its[:: 1 + len(its) // MOST_POINTS])}h0"/>'
            for phase, its in rows.groupby("phase", sort=False)
        ]
        caption = paragraph(f"{term.replace('_', ' ')}: {low:.2f} to {high:.2f}; steps to {last:,}", "quiet")
        picture = f'<svg viewBox="0 0 100 100" preserveAspectRatio="none">{"".join(lines)}</svg>'
        plots.append(f"<div>{picture}{caption}</div>")
    key = " ".join(
        f'<span style="color: {colour}">●</span> {safe(phase)}' for phase, colour in colours.items()
    )
    return Html(f'<div class="curves">{"".join(plots)}</div>{paragraph(Html(f"Phases: {key}"), "quiet")}')


def _points(rows: pd.DataFrame) -> str:
    return " ".join(f"{x:.1f} {y:.1f}" for x, y in zip(rows.x, rows.y, strict=True))
