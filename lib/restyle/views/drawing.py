"""A path as plain markup. With no script to load it is never left blank, and it takes the theme's colours."""

from itertools import groupby
from typing import Any

import numpy as np

from restyle.core.rewrite import Step
from restyle.views.figures import COLOURS
from restyle.views.html import Html, marked, paragraph, safe
from restyle.views.paths import LatentMap


def ladder(steps: list[Step], further: list[Step]) -> Html:
    """For each sentence, the distinct texts on its path. `further` is the path that a higher β takes."""
    parts = []
    for sentence, found in groupby(steps, lambda step: step["sentence"]):
        own = list(found)
        rungs = {step["text"]: step for step in sorted(own, key=lambda step: step["chosen"])}
        beyond = {
            step["text"]: step
            for step in further
            if step["sentence"] == sentence and step["step"] > own[-1]["step"] and step["text"] not in rungs
        }
        first = list(dict.fromkeys(step["text"] for step in own))
        rows = [_rung(rungs[text], own[0], "chosen" if rungs[text]["chosen"] else "") for text in first]
        rows += [_rung(step, own[0], "beyond") for step in beyond.values()]
        parts.append(f'<table class="ladder">{"".join(rows)}</table>')
    title = paragraph(
        "The path: how surely z, and its text, have the style. A higher β reaches the grey.", "quiet"
    )
    return Html(title + "".join(parts) if parts else "")


def _rung(step: Step, start: Step, kind: str) -> str:
    scores = [f"{step[name]:.3f}" for name in ("p_target", "p_text") if name in step]
    cells = ["★" * (kind == "chosen"), *scores, marked(step["text"], start["text"])]
    return f'<tr class="{kind}">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'


def latent_picture(view: LatentMap, steps: list[Step]) -> Html:
    """Real sentences as dots, and the path over them. Only the path answers the pointer."""
    dots = view.project(view.latents)
    path = view.project(np.stack([step["latent"] for step in steps])) if steps else dots[:0]
    both = np.vstack([dots, path])
    low, span = both.min(axis=0), np.ptp(both, axis=0).clip(min=1e-6)

    def placed(points: np.ndarray) -> Any:  # in per cent, from the top left
        return np.abs([0, 100] - (4 + 92 * (points - low) / span)).round(1).tolist()

    styles = list(np.unique(view.styles))
    colours = {style: COLOURS[at % len(COLOURS)] for at, style in enumerate(styles)}
    marks = {style: "".join(f"M{x} {y}h0" for x, y in placed(dots[view.styles == style])) for style in styles}
    shapes = [f'<path class="dots" stroke="{colours[style]}" d="{marks[style]}"/>' for style in styles]
    points = list(zip(steps, placed(path), strict=True))
    line = "".join(f"{'L' if step['step'] else 'M'}{x} {y}" for step, (x, y) in points)
    stops = [
        f'<span class="stop" style="left: {x}%; top: {y}%">{"<b>★</b>" if step["chosen"] else "•"}</span>'
        f'<div class="tip">step {step["step"]}: {safe(step["text"])}</div>'
        for step, (x, y) in points
    ]
    key = " ".join(
        f'<span style="color: {colour}">●</span> {safe(style)}' for style, colour in colours.items()
    )
    picture = (
        f'<svg viewBox="0 0 100 100" preserveAspectRatio="none">{"".join(shapes)}<path d="{line}"/></svg>'
    )
    caption = Html(f"{key}. Across: {view.axis_names[0]}. Up: {view.axis_names[1]}.")
    return Html(f'<div class="map">{picture}{"".join(stops)}</div>{paragraph(caption, "quiet")}')
