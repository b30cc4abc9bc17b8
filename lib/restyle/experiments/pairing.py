"""A run's pairs: made once, and kept in its folder for the user to read and correct."""

from pathlib import Path

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.data.corpus import attributes_of, content_hash
from restyle.data.formats import open_table
from restyle.data.table import USUAL, as_text_cell, plain
from restyle.experiments.fitting import PAIRS_FILE, Fitter
from restyle.methods.pairing import sentiment
from restyle.methods.pairing.checks import COLUMNS
from restyle.methods.pairing.making import PairMaker

FEWEST = 10
WRITING_SHARE = 0.5  # of the time, for a teacher


def made_pairs(
    fitter: Fitter, corpus: pd.DataFrame, held: list[str], teacher: str | None, seconds: float | None
) -> pd.DataFrame:
    folder, params = fitter.folder, fitter.params
    known = sentiment.styles_of(corpus) if params.backbone == sentiment.MODEL and not teacher else None
    inputs = {
        "data": content_hash(corpus),
        "teacher": teacher or (known and sentiment.MODEL),
        "seed": params.seed,
    }
    with folder.stage("pairs", inputs, PAIRS_FILE, overwrite=False) as needed:
        if needed:
            fitter.announce("pairs", needed)
            maker = PairMaker(
                corpus, held, fitter.trainer("pairs", corpus, seconds and WRITING_SHARE * seconds)
            )
            pairs = (
                maker.by_teacher(teacher) if teacher else maker.by_reviews(known) if known else maker.mined()
            )
            # The mark makes Excel read it as UTF-8.
            storage.write_text(
                folder.path / PAIRS_FILE, "\ufeff" + pairs.map(as_text_cell).to_csv(index=False)
            )
    return read_made_pairs(folder.path / PAIRS_FILE, next(iter(attributes_of(corpus).values())))


def read_made_pairs(path: Path, styles: list[str]) -> pd.DataFrame:
    """A row whose source or rewrite was cleared is left out."""
    with open_table(path, COLUMNS, USUAL) as table:
        rows = table.cells([table.column(name, "the file's own header") for name in COLUMNS])
        pairs = pd.DataFrame(rows, columns=COLUMNS, dtype=str).replace(r"^'(?=\s*[=+@-])", "", regex=True)
    pairs = pairs[(pairs.source != "") & (pairs.rewrite != "")].reset_index(drop=True)
    targets = pairs.target.map(plain).map({plain(style): style for style in styles})
    if targets.isna().any():
        raise UserError(
            f"{path} has the target {listed(set(pairs.target[targets.isna()]))}. Use {listed(styles)}."
        )
    if len(pairs) < FEWEST:
        raise UserError(
            f"{path} has {len(pairs)} pairs, and training needs {FEWEST}. Add some there, or begin another "
            "run with more minutes or with --recipe best."
        )
    return pairs.assign(target=targets, origin=pairs.origin.map(plain))


def described(pairs: pd.DataFrame) -> str:
    kinds = {
        "given": "yours",
        "teacher": "written by the teacher",
        "reviews": "written by `reviews`, which knows these styles and was itself taught by pairs",
        "mined": "mined from the corpus",
        "swapped": "rough drafts with spans swapped",
    }
    return (
        "Pairs: "
        + "; ".join(
            f"{n:,} {kinds.get(origin, 'yours')}" for origin, n in pairs.origin.value_counts().items()
        )
        + "."
    )
