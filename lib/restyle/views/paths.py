"""Figures of one revision: its path through the latent space, and each target's progress."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import torch

from restyle.core.rewrite import Rewrite
from restyle.views.figures import label, styled

LEGEND = {"orientation": "h", "y": -0.2}


class LatentMap:
    """A 2-D view of a model's latent space: the style axis, and what varies most beside it.

    With `confounder`, the axes are instead the log-odds of its style and confounder predictors.
    """

    def __init__(self, model: Any, *, confounder: bool = False) -> None:
        self.model, self.confounder = model, confounder
        self.texts, self.styles = map(np.array, zip(*model.card.examples, strict=True))
        self.latents = latents = model.encode(self.texts.tolist()).cpu().numpy()
        self.centre = latents.mean(axis=0)
        means = np.stack([latents[self.styles == style].mean(axis=0) for style in np.unique(self.styles)])
        across = _main_axis(means - means.mean(axis=0))
        across *= np.sign((means[-1] - means[0]) @ across) or 1
        centred = latents - self.centre
        self.axes = np.stack([across, _main_axis(centred - np.outer(centred @ across, across))], axis=1)

    def project(self, latents: np.ndarray) -> np.ndarray:  # [points, 2]
        if not self.confounder:
            return (latents - self.centre) @ self.axes
        predictors, points = self.model.predictors, self.model.encode([]).new_tensor(latents)
        logits = [predictors.attributes[0].predict(points), predictors.confounder(points)]
        return torch.stack([each[:, -1] - each[:, 0] for each in logits], dim=1).cpu().numpy()

    def figure(self) -> go.Figure:
        """Real sentences, and two empty traces for `draw` to fill."""
        figure, points = go.Figure(), self.project(self.latents)
        for style in np.unique(self.styles):
            own = self.styles == style
            figure.add_scatter(
                x=points[own, 0], y=points[own, 1], text=list(map(label, self.texts[own])), name=label(style),
                mode="markers", marker={"size": 5, "opacity": 0.35}, hoverinfo="text",
            )  # fmt: skip
        figure.add_scatter(
            name="path", mode="lines+markers", line={"color": "#222"}, marker={"size": 7}, hoverinfo="text"
        )
        figure.add_scatter(
            name="rewrite",
            mode="markers",
            marker={"size": 17, "symbol": "star", "color": "#f0c000", "line": {"width": 1}},
            hoverinfo="text",
        )
        x, y = (
            ("style (log-odds)", "confounder (log-odds)")
            if self.confounder
            else ("style axis", "largest other variation")
        )
        return styled(
            figure, "The path through the latent space", 350, xaxis_title=x, yaxis_title=y, legend=LEGEND
        )

    def draw(self, figure: go.Figure, rewrite: Rewrite | None) -> None:
        steps = rewrite.steps if rewrite else []
        points = self.project(np.stack([step["latent"] for step in steps])).tolist() if steps else []
        rows = [(x, y, _hover(step)) for (x, y), step in zip(points, steps, strict=True)]
        with figure.batch_update():
            _fill(figure.data[-2], _broken_by_sentence(steps, rows))
            _fill(figure.data[-1], [row for row, step in zip(rows, steps, strict=True) if step["chosen"]])


def progress_figure() -> go.Figure:
    figure = go.Figure()
    for name in ("style, read from z", "style, read from the text", "length", "keywords"):
        figure.add_scatter(name=name, mode="lines+markers", hoverinfo="text")
    figure.add_scatter(
        name="rewrite",
        mode="markers",
        marker={"size": 15, "symbol": "star", "color": "#f0c000", "line": {"width": 1}},
        hoverinfo="text",
        showlegend=False,
    )
    return styled(
        figure,
        "Each target's progress",
        350,
        xaxis_title="step",
        yaxis={"title": "share of the target met", "range": [-0.05, 1.08]},
        legend=LEGEND,
    )


def draw_progress(figure: go.Figure, rewrite: Rewrite | None) -> None:
    steps = rewrite.steps if rewrite else []
    with figure.batch_update():
        for trace, key in zip(figure.data, ("p_target", "p_text", "p_length", "p_keywords"), strict=False):
            rows = [(step["step"], step.get(key), _hover(step)) for step in steps]
            _fill(trace, _broken_by_sentence(steps, rows))
            trace.visible = any(step.get(key) is not None for step in steps)
        _fill(
            figure.data[-1],
            [(step["step"], step["p_text"], _hover(step)) for step in steps if step["chosen"]],
        )


def plot_path(model: Any, rewrite: Rewrite, *, confounder: bool = False) -> go.Figure:
    """A rewrite's path over real sentences. Hovering shows the sentence decoded at each step."""
    view = LatentMap(model, confounder=confounder)
    figure = view.figure()
    view.draw(figure, rewrite)
    return figure


def plot_trajectory(rewrite: Rewrite) -> go.Figure:
    """How near each target is at each step of a rewrite."""
    figure = progress_figure()
    draw_progress(figure, rewrite)
    return figure


def _main_axis(points: np.ndarray) -> np.ndarray:
    return np.linalg.svd(points, full_matrices=False)[2][0]


def _hover(step: dict[str, Any]) -> str:
    return f"step {step['step']}: {label(step['text'])}"


def _broken_by_sentence(steps: list[dict[str, Any]], rows: list[Any]) -> list[Any]:
    """A gap before each new sentence, so that no line joins it to the last."""
    return [
        part
        for step, row in zip(steps, rows, strict=True)
        for part in [(None, None, "")] * (step["step"] == 0) + [row]
    ][1:]


def _fill(trace: Any, rows: list[Any]) -> None:
    trace.x, trace.y, trace.text = ([row[at] for row in rows] for at in range(3))
