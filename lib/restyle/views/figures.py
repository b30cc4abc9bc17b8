"""Plotly figures of training, corpora and scores."""

from collections.abc import Mapping
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]


def label(text: object) -> str:
    """Plotly reads tags in any text that it shows."""
    return escape(str(text), quote=False)


def styled(figure: go.Figure, title: str, height: int = 380, **layout: object) -> go.Figure:
    return figure.update_layout(
        template="plotly_white", colorway=COLOURS, height=height, title={"text": title, "font": {"size": 15}},
        margin={"l": 55, "r": 20, "t": 60, "b": 45}, **layout,
    )  # fmt: skip


def loss_terms(curves: pd.DataFrame) -> list[str]:
    return [str(name) for name in curves.columns if name not in ("phase", "step", "progress")]


def plot_curves(curves: pd.DataFrame) -> go.Figure:
    """A panel for each loss term, and in it a line for each phase that has the term."""
    terms, phases = loss_terms(curves), list(curves.phase.unique())
    rows = -(-len(terms) // 3)
    figure = make_subplots(rows, 3, subplot_titles=[term.replace("_", " ") for term in terms])
    for at, term in enumerate(terms):
        for phase, part in curves.dropna(subset=term).groupby("phase", sort=False):
            colour = COLOURS[phases.index(phase) % len(COLOURS)]
            figure.add_scatter(
                x=part.step, y=part[term], name=phase, legendgroup=phase, showlegend=term == "loss",
                mode="lines", line={"color": colour, "width": 1.5}, row=at // 3 + 1, col=at % 3 + 1,
            )  # fmt: skip
    return styled(figure, "Each loss term by step", 100 + 200 * rows).update_annotations(font_size=12)


def plot_lengths(corpus: pd.DataFrame, attribute: str) -> go.Figure:
    figure = go.Figure()
    for style, rows in corpus.groupby(attribute):
        shares = rows.text.str.split().str.len().value_counts(normalize=True).sort_index()
        figure.add_bar(x=shares.index, y=100 * shares, name=label(style))
    return styled(figure, "Sentence lengths", xaxis_title="tokens", yaxis_title="% of the style")


def plot_coupling(views: Mapping[str, pd.DataFrame]) -> go.Figure:
    """How many sentences each pairing of sentiment and confounder has, in each view."""
    figure = make_subplots(1, len(views), subplot_titles=list(views), shared_yaxes=True)
    for at, corpus in enumerate(views.values()):
        counts = pd.crosstab(corpus.confounder, corpus.sentiment)
        figure.add_heatmap(
            z=counts, x=counts.columns, y=counts.index, texttemplate="%{z:,}", coloraxis="coloraxis",
            xgap=2, ygap=2, row=1, col=at + 1,
        )  # fmt: skip
    # One scale, from 0. On a scale of its own, a balanced table's noise would look like a coupling.
    most = max(trace.z.max() for trace in figure.data)
    scale = {"colorscale": "Blues", "cmin": 0, "cmax": most, "showscale": False}
    return styled(figure, "Sentences by sentiment and confounder", 330, coloraxis=scale)


def plot_lines(table: pd.DataFrame, x: str, y: str, by: str, title: str, *, log_x: bool = False) -> go.Figure:
    """Means over repeated rows (seeds), with their range as a bar."""
    figure = go.Figure()
    for name, rows in table.groupby(by, sort=False):
        values = rows.groupby(x)[y].agg(["mean", "min", "max"])
        spread = {"array": values["max"] - values["mean"], "arrayminus": values["mean"] - values["min"]}
        figure.add_scatter(
            x=values.index, y=values["mean"], error_y=spread, name=label(name), mode="lines+markers"
        )
    return styled(figure, title, xaxis={"title": x, "type": "log" if log_x else "-"}, yaxis_title=y)


def plot_intervals(table: pd.DataFrame, title: str) -> go.Figure:
    """`table` has a row for each point, with `mean`, `low` and `high`."""
    spread = {"array": table["high"] - table["mean"], "arrayminus": table["mean"] - table["low"]}
    points = go.Scatter(x=table["mean"], y=list(map(label, table.index)), error_x=spread, mode="markers")
    return styled(
        go.Figure(points), title, 140 + 32 * len(table), yaxis={"type": "category", "automargin": True}
    )


def plot_sound(board: pd.DataFrame) -> go.Figure:
    """g against `sound`: a system far from the rest is one that g misjudges."""
    figure, rows = go.Figure(), board[board.kind != "reference"].dropna(subset=["sound", "pretrained_g"])
    apart = (rows.sound.rank() - rows.pretrained_g.rank()).abs().nlargest(4).index
    for kind, its in rows.groupby("kind"):
        named = [label(name) * (not kind.startswith("published") or name in apart) for name in its.index]
        figure.add_scatter(
            x=its.pretrained_g, y=its.sound, text=named, hovertext=list(map(label, its.index)), name=kind,
            mode="markers+text", textposition="middle left", marker_size=9,
        )  # fmt: skip
    if "reference" in board.index:
        figure.add_hline(
            board.sound["reference"],
            line_dash="dot",
            annotation_text="people",
            annotation_position="top left",
        )
    return styled(figure, "What g says, and what readers would", 480, xaxis_title="g", yaxis_title="sound, %")


def plot_leaderboard(board: pd.DataFrame, sweep: pd.DataFrame, accuracy: str = "accuracy") -> go.Figure:
    """Style against content: a point for each system, and a curve for our sliders."""
    figure = go.Figure()
    for kind, rows in board.groupby("kind"):
        named = kind not in ("published", "published, pretrained")
        figure.add_scatter(
            x=rows.bleu, y=rows[accuracy], text=list(map(label, rows.index)), name=kind,
            mode="markers+text" if named else "markers", textposition="middle right",
            marker={"size": 11 if named else 7},
        )  # fmt: skip
    figure.add_scatter(
        x=sweep.bleu,
        y=sweep[accuracy],
        text=sweep.index,
        name="restyle's sliders",
        mode="lines+markers",
        line={"color": "#222"},
        marker={"size": 4},
    )
    limit = 1.25 * board.bleu[board.kind != "reference"].max()
    return styled(
        figure,
        "Style against content (human rewrites lie at BLEU 100)",
        480,
        xaxis={"title": "BLEU against human rewrites", "range": [0, limit]},
        yaxis_title="style accuracy, %",
    )
