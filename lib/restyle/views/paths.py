"""Figures of one revision: its path through the latent space, and each target's progress."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import torch

from restyle.core.rewrite import Rewrite
from restyle.views.figures import label, styled

LEGEND = {"orientation": "h", "y": -0.2}
STAR = {
    "name": "rewrite",
    "mode": "markers",
    "marker": {"size": 16, "symbol": "star", "color": "#f0c000", "line": {"width": 1}},
}
PROGRESS = {
    "p_target": "style, read from z",
    "p_text": "style, read from the text",
    "p_length": "length",
    "p_keywords": "keywords",
}


class LatentMap:
    """A 2-D view of a model's latent space: the style axis, and what varies most beside it.

    With `confounder`, the axes are instead the log-odds of its style and confounder predictors.
    """

    def __init__(self, model: Any, *, confounder: bool = False) -> None:
        self.model, self.confounder = model, confounder
        self.axis_names = (
            ("style (log-odds)", "confounder (log-odds)")
            if confounder
            else ("style", "largest other variation")
        )
        texts, self.styles = map(np.array, zip(*model.card.examples, strict=True))
        self.latents = latents = model.encode(texts.tolist()).cpu().numpy()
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


def plot_path(model: Any, rewrite: Rewrite, *, confounder: bool = False) -> go.Figure:
    """A rewrite's path over real sentences. Hovering shows the sentence decoded at each step."""
    view, figure, steps = LatentMap(model, confounder=confounder), go.Figure(), rewrite.steps
    dots = view.project(view.latents)
    for style in np.unique(view.styles):
        x, y = dots[view.styles == style].T
        figure.add_scatter(
            x=x, y=y, name=label(style), mode="markers", marker={"size": 5, "opacity": 0.35}, hoverinfo="skip"
        )
    points = view.project(np.stack([step["latent"] for step in steps])).tolist() if steps else []
    rows = [(x, y, _hover(step)) for (x, y), step in zip(points, steps, strict=True)]
    figure.add_scatter(
        **_trace(_broken_by_sentence(steps, rows)), name="path", mode="lines+markers", line_color="#222"
    )
    figure.add_scatter(
        **_trace([row for row, step in zip(rows, steps, strict=True) if step["chosen"]]), **STAR
    )
    across, up = view.axis_names
    return styled(
        figure, "The path through the latent space", 350, xaxis_title=across, yaxis_title=up, legend=LEGEND
    )


def plot_trajectory(rewrite: Rewrite) -> go.Figure:
    """How near each target is at each step of a rewrite."""
    figure, steps = go.Figure(), rewrite.steps
    for key, name in PROGRESS.items():
        rows = _broken_by_sentence(steps, [(step["step"], step.get(key), _hover(step)) for step in steps])
        asked = any(step.get(key) is not None for step in steps)
        figure.add_scatter(**_trace(rows), name=name, mode="lines+markers", visible=asked)
    chosen = [(step["step"], step["p_text"], _hover(step)) for step in steps if step["chosen"]]
    figure.add_scatter(**_trace(chosen), **STAR, showlegend=False)
    share = {"title": "share of the target met", "range": [-0.05, 1.08]}
    return styled(figure, "Each target's progress", 350, xaxis_title="step", yaxis=share, legend=LEGEND)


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


def _trace(rows: list[Any]) -> dict[str, Any]:
    return {key: [row[at] for row in rows] for at, key in enumerate(["x", "y", "text"])} | {
        "hoverinfo": "text"
    }
