"""Small pieces of HTML. Everything that a user typed passes through `escape` here."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from html import escape

import pandas as pd

from restyle.core.rewrite import Rewrite
from restyle.text.tokens import TOKEN, fold

STYLE = """<style>
.restyle {line-height: 1.45; overflow-wrap: anywhere}
.restyle ins {background: #cdeedd; color: #0b3d26; text-decoration: none; border-radius: 3px}
.restyle del {background: #fbdcd3; color: #6b2412; border-radius: 3px}
.restyle .big {font-size: 1.35em; margin: .15em 0} .restyle .quiet {opacity: .7; font-size: .9em}
.restyle .warn {border-left: 4px solid #e69f00; padding: .2em .6em; margin: .3em 0}
.restyle table {border-collapse: collapse} .restyle th {font-weight: 600; overflow-wrap: normal}
.restyle td, .restyle th {border-bottom: 1px solid #8884; padding: .25em .7em; text-align: left}
.restyle code {user-select: all; white-space: pre-wrap}
.restyle .ladder {margin-bottom: .5em} .restyle .ladder td {padding: .15em .3em; vertical-align: top}
.restyle .ladder td:not(:last-child) {white-space: nowrap}
.restyle .chosen {font-weight: 600} .restyle .beyond {opacity: .55}
.restyle .map {position: relative; height: 160px; border: 1px solid #8884}
.restyle .map svg {width: 100%; height: 100%; fill: none; stroke: currentColor; stroke-linecap: round}
.restyle .map path {vector-effect: non-scaling-stroke} .restyle .dots {stroke-width: 4; opacity: .4}
.restyle .stop {position: absolute; transform: translate(-50%, -50%); line-height: 1; cursor: default}
.restyle .stop b {color: #e69f00; font-size: 1.6em} .restyle .stop:hover + .tip {display: block}
.restyle .tip {display: none; position: absolute; inset: 0 0 auto; z-index: 1; padding: .2em .4em;
  pointer-events: none; background: var(--jp-layout-color2, #eee)}
.restyle .curves {display: grid; grid-template-columns: repeat(auto-fill, minmax(230px, 1fr)); gap: .4em 1em}
.restyle .curves svg {width: 100%; height: 80px; border: 1px solid #8884; fill: none; stroke-width: 2}
.restyle .curves path {vector-effect: non-scaling-stroke; stroke-linecap: round}
</style>"""


class Html(str):
    """Markup that is safe as it stands. A notebook shows it."""

    def _repr_html_(self) -> str:
        return block(self)


def safe(text: object) -> str:
    # In a span of its own, a dollar sign cannot open a formula for Jupyter's MathJax.
    return text if isinstance(text, Html) else escape(str(text)).replace("$", "<span>$</span>")


def block(*parts: str) -> str:
    return f'{STYLE}<div class="restyle">{"".join(parts)}</div>'


def page(title: str, *parts: str) -> str:
    """A file of its own, with no script and nothing to fetch."""
    look = "font-family: sans-serif; max-width: 65em; margin: 2em auto; padding: 0 1em"
    head = f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title>'
    return f'{head}<body style="{look}">{block(f"<h1>{safe(title)}</h1>", *parts)}</body>'


def paragraph(text: object, kind: str = "") -> Html:
    return Html(f'<div class="{kind}">{safe(text)}</div>')


def marked(text: str, other: str, tag: str = "ins") -> Html:
    """`text`, with the tokens that `other` lacks inside `tag`."""
    tokens = list(TOKEN.finditer(text))
    matcher = SequenceMatcher(
        None, [fold(t[0]) for t in tokens], list(map(fold, TOKEN.findall(other))), False
    )
    parts, done = [], 0
    for change, first, last, _, _ in matcher.get_opcodes():
        if change != "equal" and last > first:
            start, end = tokens[first].start(), tokens[last - 1].end()
            parts += [safe(text[done:start]), f"<{tag}>{safe(text[start:end])}</{tag}>"]
            done = end
    return Html("".join(parts) + safe(text[done:]))


def table(header: Sequence[object], rows: Iterable[Iterable[object]]) -> Html:
    def line(cells: Iterable[object], tag: str) -> str:
        shown = (
            ("" if cell != cell else f"{cell:.1f}") if isinstance(cell, float) else cell for cell in cells
        )
        return "<tr>" + "".join(f"<{tag}>{safe(cell)}</{tag}>" for cell in shown) + "</tr>"

    return Html(f"<table>{line(header, 'th')}{''.join(line(row, 'td') for row in rows)}</table>")


def frame_table(frame: pd.DataFrame) -> Html:
    return table(list(frame.columns), frame.itertuples(index=False))


def rewrites_table(sources: Iterable[str], rewrites: Iterable[str]) -> Html:
    pairs = zip(sources, rewrites, strict=True)
    return table(["input", "rewrite"], [(marked(a, b, "del"), marked(b, a)) for a, b in pairs])


def confident_table(rewrites: Sequence[Rewrite], targets: Sequence[object]) -> Html:
    """With the confidence where the model has one, and a line that says what the last column means."""
    sure = all(rewrite.confidence is not None for rewrite in rewrites)
    rows = [
        [
            marked(r.source, r.text, "del"),
            target,
            marked(r.text, r.source),
            f"{r.confidence:.0%}" if sure else ["no", "yes"][r.reached],
        ]
        for r, target in zip(rewrites, targets, strict=True)
    ]
    meaning = (
        "Confidence is the model's own estimate that a reader accepts the rewrite."
        if sure
        else "Reached is whether the model itself finds the new style. This recipe gives no confidence."
    )
    return Html(
        table(["input", "to", "rewrite", "confidence" if sure else "reached"], rows)
        + paragraph(meaning, "quiet")
    )
