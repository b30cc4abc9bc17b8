"""The page that `restyle train` leaves in its run folder, and what it tells the user of the result."""

from collections.abc import Iterator

from restyle.evaluation.metrics import added, tested
from restyle.evaluation.scoring import Scores
from restyle.experiments.own_run import Result
from restyle.views.curves import curves_picture
from restyle.views.html import Html, confident_table, page, paragraph, safe, table

COLUMNS = {
    "accuracy": "% of rewrites in which the style judge finds the style asked for",
    "self_bleu": "BLEU against the input: 100 is a copy, and low means that little was kept",
    "bleu": "BLEU against your references",
    "overlap": "% of the words of input and rewrite that both have",
    "noun": "% of the input's nouns that are kept",
    "copies": "% of rewrites that only copy",
    "adds_at_ends": "% that only add words before or after the input",
    "ppl": "perplexity under a trigram model of the corpus: lower reads more like it",
    "success": "% that have the style, keep half of the words and pass the fluency judge",
}
EXAMPLES = 30
POOR_ACCURACY, POOR_SELF_BLEU = 60, 30
FEW_ROWS = 100  # in the test split, which is a twentieth of the corpus


def findings(result: Result) -> Iterator[str]:
    trust, metrics = result.trust, next(iter(result.scores.values())).metrics
    judged = f"The style judge is right on {trust.judge:.0f}% of held-out rows"
    if not trust.styles_differ:
        yield f"The styles cannot be told apart, so the rewrites mean little: check the labels. {judged}."
    elif not trust.in_style:
        yield (
            f"{judged}, where counting words gets {trust.words:.0f}%. It had too little training to be "
            "believed, so go by the examples. A longer run gives it more."
        )
    else:
        yield (
            f"{metrics['accuracy']:.0f}% of {len(result.rewrites):,} test rewrites have the new style, with "
            f"self-BLEU {metrics['self_bleu']:.0f}. {judged}."
        )
        # A judge that misses real rows misses good rewrites too, and pairs may ask for free wording.
        weak = metrics["accuracy"] < POOR_ACCURACY * trust.judge / 100
        if weak or (metrics["self_bleu"] < POOR_SELF_BLEU and "bleu" not in metrics):
            fault = "often keep their style" if weak else "keep little"
            yield f"The result is poor: rewrites {fault}. {_advice(result, weak)}"


def _advice(result: Result, weak: bool) -> str:
    params, few = result.params, len(result.rewrites) < FEW_ROWS and (result.params.minutes or 10) >= 10
    advice = ["The corpus is small, so more rows would help, and more minutes would not."] if few else []
    if not few and (params.minutes or 10) < 10:
        advice.append("The run was short: give it ten minutes or more.")
    if params.recipe != "fluent" and len(result.model.styles) == 2:
        advice.append("The fluent recipe writes better, above all with pairs or a teacher.")
    elif params.recipe == "fluent":
        advice.append("Try a higher β." if weak else "Try a higher λc.")
    return " ".join(advice)


def training_report(result: Result) -> str:
    first, trust = next(iter(result.scores.values())), result.trust
    doubted = {"accuracy", "success"} if not trust.in_style else set() if trust.in_fluency else {"success"}
    meanings = COLUMNS | dict.fromkeys(added(), "a metric that you added")
    shown = [name for name in meanings if name in first.metrics and name not in doubted]
    every, size = max(1, len(result.rewrites) // EXAMPLES), len(result.rewrites)
    sliders = ", ".join(f"{name} = {value}" for name, value in result.model.card.defaults.items())
    fluency = f"The fluency judge passes {trust.shuffled:.0f}% of sentences whose words are shuffled"
    styles = " and ".join(map(str, result.model.styles))
    return page(
        f"Training report: {styles}, by the {result.params.recipe} recipe",
        *map(paragraph, findings(result)),
        "<h2>Examples from the test split, evenly spaced and not picked</h2>",
        confident_table(result.rewrites[::every], result.benchmark.targets[::every]),
        f"<h2>Scores of {size:,} test rows</h2>",
        table(["system", *shown], [[name, *_cells(found, shown)] for name, found in result.scores.items()]),
        paragraph(
            "In brackets: 95% bootstrap intervals over the rows. “input copy” is what doing nothing earns.",
            "quiet",
        ),
        *(paragraph(Html(f"<b>{safe(name)}</b>: {meanings[name]}"), "quiet") for name in shown),
        paragraph(f"{fluency}{'.' if trust.in_fluency else ', so no score rests on it.'}", "quiet"),
        "<h2>The run</h2>",
        *map(paragraph, result.notes),
        paragraph(f"Default options: {sliders}"),
        paragraph(first.signature, "quiet"),
        curves_picture(result.curves),
    )


def _cells(scores: Scores, names: list[str]) -> list[str]:
    bounded = tested(scores.metrics)
    return [
        f"{scores.metrics[name]:.1f}"
        + (" ({:.1f} to {:.1f})".format(*scores.interval(name)) if name in bounded else "")
        for name in names
    ]
