"""What a panel says of a rewrite: its changes, what it missed, and a setting that was seen to help."""

from typing import Any

from restyle.core.errors import listed
from restyle.core.model import Model
from restyle.core.rewrite import Request, Rewrite
from restyle.text.tokens import tokenise
from restyle.views.html import Html, marked, paragraph


def describe(rewrite: Rewrite, model: Model, options: dict[str, Any]) -> Html:
    if not rewrite.source.strip():
        return Html("<br>")
    parts = [paragraph(marked(rewrite.text, rewrite.source), "big rewrite")]
    if rewrite.reached and rewrite.text == rewrite.source:
        parts.append(paragraph("It already meets the targets, so it is unchanged.", "quiet"))
    elif rewrite.confidence:
        parts.append(paragraph(f"Confidence that a reader accepts it: {rewrite.confidence:.0%}", "quiet"))
    return Html("".join(parts + [paragraph(note, "warn") for note in _notes(rewrite, model, options)]))


def _notes(rewrite: Rewrite, model: Model, options: dict[str, Any]) -> list[str]:
    if rewrite.reached:
        return []
    if not rewrite.steps and model.card.vocabulary:
        return [
            "The model knows no word of this text or its language, or it is too long, so it is unchanged."
        ]
    if rewrite.confidence == 0 and rewrite.text == rewrite.source:
        return ["The model finds no opinion here, so it is unchanged."]
    if not rewrite.missed:
        return ["The model is unsure of this rewrite: read it before you use it."]
    missed = " ".join(_missed(name, rewrite, options) for name in rewrite.missed)
    return [f"{missed} {_remedy(rewrite, model, options)}".strip()]


def _missed(name: str, rewrite: Rewrite, options: dict[str, Any]) -> str:
    words = tokenise(rewrite.text)
    if name == "keywords":
        asked = Request([], {}, [" ".join(tokenise(word)) for word in options["keywords"]])
        return f"It lacks {listed(asked.lacking(words))}."
    if name == "length":
        wanted = round(options["length_ratio"] * len(tokenise(rewrite.source)))
        return f"It has {len(words)} tokens, not {wanted}."
    chosen = [step for step in rewrite.steps if step["chosen"] and "p_text" in step]
    weakest = min(chosen, key=lambda step: step["p_text"]) if len(chosen) > 1 else None
    return f"The {name} was not reached" + (f', least of all in "{weakest["text"]}"' if weakest else ".")


def _remedy(rewrite: Rewrite, model: Model, options: dict[str, Any]) -> str:
    """What helps differs from model to model, so each change is tried before it is offered."""
    trials = [
        ("lambda_c", "λc", 0.0),
        ("beta", "β", 0.6),
        ("beta", "β", 0.995),
        ("step_size", "step size", round(min(10, 2 * model.card.defaults.get("step_size", 0)), 3)),
        ("rounds", "rounds", 2 * model.card.defaults.get("rounds", 0)),
    ]
    for name, title, value in trials:
        if options.get(name, value) != value:
            again = model.transfer(rewrite.source, **options | {name: value})
            if set(again.missed) < set(rewrite.missed):
                return f"It does better with {title} at {value:g}."
    return ""
