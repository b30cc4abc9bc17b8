"""Blind sheets: what a reader is asked, how rewrites are shown, and the CSV file that carries them."""

import random
import re
from pathlib import Path

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.data.formats import open_table
from restyle.data.table import Layout, as_text_cell, plain
from restyle.text.tokens import fingerprint, tokenise
from restyle.text.typed import plain_text
from restyle.text.wording import normalise

QUESTIONS = {
    "style": "Does the whole rewrite have the target style, with no part that pulls the other way?",
    "content": "Is it about the same things, with nothing important lost or invented apart from the style?",
    "fluency": "Could a person have written it, or is it no worse than the source?",
}
YES, NO = 5, 1  # as ratings
YES_OR_NO = dict.fromkeys(["y", "yes", "true", "1"], YES) | dict.fromkeys(["n", "no", "false", "0"], NO)
ONE_TO_FIVE = {str(rating): rating for rating in range(1, 6)}


def spelt(text: str) -> str:
    """One spelling, since capitals, spacing and a closing stop would give the writer away."""
    return re.sub(r"(?<!\.)\.$", "", plain_text(tokenise(normalise(text.replace("num_extend", "2")))))


def numbered(rewrites: pd.DataFrame) -> pd.DataFrame:
    """Rows of `source`, `target` and `text`, shuffled by source and then within it.

    Each gains `shown`, its one spelling, and a `number`, which it shares with any that is shown alike.
    """
    rng = random.Random(0)
    rows = rewrites.assign(shown=rewrites.text.map(spelt))
    blocks = [(*asked, sorted(set(its.shown))) for asked, its in rows.groupby(["source", "target"])]
    order = [
        (source, target, shown)
        for source, target, texts in rng.sample(blocks, len(blocks))
        for shown in rng.sample(texts, len(texts))
    ]
    numbers = pd.DataFrame(order, columns=["source", "target", "shown"]).assign(
        number=range(1, len(order) + 1)
    )
    return rows.merge(numbers).sort_values("number", kind="stable", ignore_index=True)


def write_sheet(path: Path, rows: pd.DataFrame) -> None:
    rows = rows.drop_duplicates("number")
    sheet = pd.DataFrame({"source": rows.source.map(spelt), "target": rows.target, "rewrite": rows.shown})
    sheet = sheet.map(as_text_cell).set_index(rows.number).assign(**dict.fromkeys(QUESTIONS, ""))
    text = sheet.to_csv(lineterminator="\n")
    text = "\ufeff" * (not text.isascii()) + text  # the mark makes Excel read it as UTF-8
    if path.exists() and path.read_bytes() != text.encode():
        raise UserError(f"{path} exists, and may hold answers. Choose another name.")
    storage.write_text(path, text)


def read_sheet(
    path: Path, rows: pd.DataFrame, scale: dict[str, int], layout: Layout
) -> dict[int, dict[str, int]]:
    """The ratings of each number that has been answered."""
    shown = dict(zip(rows.number.astype(str), rows.shown, strict=True))
    names, found = ["rewrite", "number", *QUESTIONS], {}
    with open_table(path, names, layout) as table:
        for row in table.cells([table.column(name, "the sheet's own header") for name in names]):
            # pandas saves a column with a gap as 1.0, 2.0 and so on.
            text, (number, *answers) = row[0], (cell.removesuffix(".0") for cell in row[1:])
            if not any(answers):
                continue
            if number not in shown or fingerprint(as_text_cell(shown[number])) != fingerprint(text):
                raise UserError(f"{path}: number {number} is not this study's. Is the sheet from another?")
            if not all(plain(answer) in scale for answer in answers):
                raise UserError(
                    f"{path}, number {number}: answer each of {listed(QUESTIONS)} "
                    f"with one of {listed(scale)}, not {listed(answers)}."
                )
            found[int(number)] = {
                name: scale[plain(said)] for name, said in zip(QUESTIONS, answers, strict=True)
            }
    if not found:
        raise UserError(f"{path} has no answers. Fill in {listed(QUESTIONS)}, and save it.")
    return found
