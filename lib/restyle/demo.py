"""`make demo`: run the playground headlessly, print a few rewrites, and leave a page to look at."""

import restyle
from restyle.core import storage
from restyle.core.runs import outputs_folder, read_metrics
from restyle.experiments.notebooks import execute
from restyle.views.drawing import ladder, latent_picture
from restyle.views.html import confident_table, page, paragraph, table
from restyle.views.paths import LatentMap

READ = {
    "yelp/default": "Yelp test sentences",
    "products/default": "clothing reviews' sentences",
    "raw/default": "whole reviews",
}
EXAMPLES = [
    ("The soup was cold and the waiter was rude.", "positive"),
    ("Worst pizza I've had in Boston!", "positive"),
    ("I love this place, the service is always great.", "negative"),
]


def readings() -> str:
    metrics = read_metrics(storage.bundled("outputs") / "readings" / "metrics.csv")
    found = metrics.query("system == 'reviews' and split == 'test'").pivot(
        index="setting", columns="metric", values="value"
    )
    rows = [
        [title, f"{its.n:.0f}", f"{its.sound:.0f} ({its.sound_low:.0f} to {its.sound_high:.0f})"]
        for title, its in ((title, found.loc[row]) for row, title in READ.items())
    ]
    return table(["text", "rewrites read", "% sound"], rows) + paragraph(
        "A rewrite is sound if a blind reader finds the new style, the same content and good English. "
        "The readers were a large language model. In brackets: 95% intervals. "
        "These figures are stored, not measured here.",
        "quiet",
    )


def main() -> None:
    executed = outputs_folder() / "demo" / "00_playground.ipynb"
    execute(storage.bundled("notebooks") / executed.name, executed, {})
    model, (texts, styles) = restyle.load(), zip(*EXAMPLES, strict=True)
    rewrites, strongest = model.transfer(texts, styles), model.transfer(texts[0], styles[0], beta=0.995)
    report = page(
        "restyle: sentiment rewritten by the model “reviews”",
        confident_table(rewrites, styles),
        "<h2>How the first was made</h2>",
        paragraph(
            "The sentence is encoded as a point z, which moves toward the new style a step at a time. "
            "The walk stops at the star: the first text that has the style with probability β."
        ),
        ladder(rewrites[0].steps, strongest.steps),
        latent_picture(LatentMap(model), rewrites[0].steps),
        "<h2>How often a reader accepts its rewrites</h2>",
        readings(),
    )
    storage.write_text(executed.with_name("report.html"), report)
    for rewrite, style in zip(rewrites, styles, strict=True):
        print(f"{rewrite.source}\n  to {style}: {rewrite.text}")
    print(f"Report: {executed.with_name('report.html')}")


if __name__ == "__main__":
    main()
