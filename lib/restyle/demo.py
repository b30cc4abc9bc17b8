"""`make demo`: run the playground headlessly, print a few rewrites, and leave a page to look at."""

import os

import nbformat
from nbconvert import HTMLExporter

import restyle
from restyle.core import storage
from restyle.core.runs import outputs_folder
from restyle.experiments.notebooks import execute

EXAMPLES = [
    ("The soup was cold and the waiter was rude.", "positive"),
    ("Worst pizza I've had in Boston!", "positive"),
    ("I love this place, the service is always great.", "negative"),
]


def main() -> None:
    executed = outputs_folder() / "demo" / "00_playground.ipynb"
    # This renderer puts plotly.js into the page; the default one leaves its figures blank.
    os.environ["PLOTLY_RENDERER"] = "notebook"
    execute(storage.bundled("notebooks") / executed.name, executed, {})
    # Nothing on the page needs the scripts that nbconvert would fetch from the web.
    exporter = HTMLExporter(exclude_input=True, exclude_output_prompt=True, require_js_url="", mathjax_url="")
    storage.write_text(
        executed.with_name("report.html"), exporter.from_notebook_node(nbformat.read(executed, 4))[0]
    )
    model = restyle.load()
    for text, style in EXAMPLES:
        print(f"{text}\n  to {style}: {model.transfer(text, style).text}")
    print(f"Report: {executed.with_name('report.html')}")


if __name__ == "__main__":
    main()
