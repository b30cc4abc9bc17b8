"""A user's file, folder or frame as a corpus: labels tidied, duplicates dropped, splits made."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from restyle.core.errors import UserError, listed
from restyle.core.options import MAX_CHARACTERS
from restyle.data.columns import Columns, Source, read_columns
from restyle.data.corpus import SPLITS, attributes_of
from restyle.data.folders import SPLIT_NAMES
from restyle.data.table import meaning_of, plain
from restyle.text.tokens import fingerprint

MAX_STYLES = 20
FEWEST_OF_A_STYLE = 20  # training rows
MAX_SOURCES, FEWEST_OF_A_SOURCE = 50, 30  # smaller sources are pooled
HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 2000  # of each style, for dev and again for test


def read_corpus(source: Source, columns: Columns, seed: int = 0) -> pd.DataFrame:
    """`attrs["dropped"]` of the result counts the rows left out, by reason."""
    frame, attributes = read_columns(source, columns)
    origin, paired = frame.attrs.pop("name"), "pair" in frame
    dropped: Counter[str] = Counter()

    def drop(rows: pd.DataFrame, unwanted: pd.Series, reason: str) -> pd.DataFrame:
        unwanted = rows.pair.isin(rows.pair[unwanted]) if paired else unwanted
        dropped[reason] += int(unwanted.sum())
        return rows[~unwanted]

    def drop_leaks(rows: pd.DataFrame) -> pd.DataFrame:
        free = rows.split == "train"
        return drop(rows, free & rows["print"].isin(rows["print"][~free]), "matches a dev or test line")

    frame = drop(frame, frame.text == "", "no text")
    frame = drop(frame, frame.text.str.len() > MAX_CHARACTERS, f"over {MAX_CHARACTERS} characters")
    for name in attributes:
        frame = drop(frame.assign(**{name: _one_spelling(frame[name])}), frame[name] == "", f"no {name}")
    if columns.labels:
        frame = frame.assign(**{attributes[0]: _mapped(frame[attributes[0]], columns.labels)})
        frame = drop(frame, frame[attributes[0]] == "", "with a label that is not mapped")
    if frame.empty:
        raise UserError(f"{origin} has no rows with both a text and a style.")
    for name in attributes:
        _check_styles(frame[name], name)
    frame = frame.assign(split=_given_splits(frame), print=frame.text.map(fingerprint))
    if "dataset" in frame:
        frame["dataset"] = _sources(frame["dataset"])

    # A user's own dev and test rows are kept, even where they repeat each other.
    frame = drop_leaks(frame)
    frame["whole"] = (
        frame["print"] + " " + frame.references.str[0].map(fingerprint) if paired else frame["print"]
    )
    frame = drop(frame, (frame.split == "train") & frame.duplicated(["whole", *attributes]), "duplicate")
    frame = drop(
        frame, (frame.split == "train") & frame.duplicated("whole", keep=False), "same text in several styles"
    )
    frame = drop_leaks(_fill_splits(frame.reset_index(drop=True), attributes, seed))  # pairs can share a half
    corpus = frame.drop(columns=["print", "whole", "pair"], errors="ignore").reset_index(drop=True)
    corpus.attrs["dropped"] = dict(+dropped)
    return corpus


def row_counts(corpus: pd.DataFrame) -> dict[str, dict[str, int]]:
    """For each style of the first attribute, the number of rows in each split."""
    counts = pd.crosstab(corpus[next(iter(attributes_of(corpus)))], corpus.split)
    return counts.reindex(columns=list(SPLITS), fill_value=0).to_dict("index")


def summary(corpus: pd.DataFrame) -> str:
    styles = "; ".join(
        f'"{style}": ' + ", ".join(f"{count:,} {split}" for split, count in counts.items())
        for style, counts in row_counts(corpus).items()
    )
    dropped = {reason: count for reason, count in corpus.attrs.get("dropped", {}).items() if count}
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
    return f"{len(corpus):,} rows ({styles}). Dropped {sum(dropped.values()):,}" + (
        f": {reasons}." if reasons else "."
    )


def _mapped(labels: pd.Series, meanings: Mapping[Any, str]) -> pd.Series:
    found = {label: meaning_of(label, meanings) or "" for label in labels.unique()}
    if len(labels) and not any(found.values()):
        raise UserError(f"--map names none of the labels, which are {listed(sorted(found)[:MAX_STYLES])}.")
    return labels.map(found)


def _one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ only in case or spaces take the commonest of their spellings."""
    spellings: dict[str, str] = {}
    seen = labels.value_counts().index
    for label in seen:
        spellings.setdefault("".join(plain(label).split()), " ".join(label.split()))
    return labels.map({label: spellings["".join(plain(label).split())] for label in seen})


def _check_styles(labels: pd.Series, name: str) -> None:
    found = labels.unique()
    if len(found) == 1:
        raise UserError(f'"{name}" has a single style, "{found[0]}". Style transfer needs at least two.')
    if len(found) > MAX_STYLES:
        raise UserError(
            f'"{name}" has {len(found):,} different values in {len(labels):,} rows, so it looks like ids or '
            f"free text, not styles (the limit is {MAX_STYLES}). Name another column with --style, "
            "or group the values with --map."
        )


def _sources(labels: pd.Series) -> pd.Series:
    labels = _one_spelling(labels).replace("", "(none)")
    counts = labels.value_counts().head(MAX_SOURCES)
    large = counts.index[counts >= FEWEST_OF_A_SOURCE]
    if large.empty:
        raise UserError(f"No source has {FEWEST_OF_A_SOURCE} rows, so --source looks like a column of ids.")
    return labels.where(labels.isin(large), "(other)")


def _given_splits(frame: pd.DataFrame) -> pd.Series | str:
    if "split" not in frame:
        return "train"
    names = {name: SPLIT_NAMES.get(plain(name) or "train") for name in frame.split.unique()}
    if unknown := [name for name, split in names.items() if split is None]:
        raise UserError(f"The split column holds {listed(unknown)}. Use train, dev and test.")
    return frame.split.map(names)


def _fill_splits(corpus: pd.DataFrame, attributes: list[str], seed: int) -> pd.DataFrame:
    """Take whichever of dev and test is missing out of train, from every style alike."""
    for name in attributes:
        counts = (
            corpus[corpus.split == "train"][name].value_counts().reindex(corpus[name].unique(), fill_value=0)
        )
        if len(counts) < 2 or counts.min() < FEWEST_OF_A_STYLE:
            sizes = ", ".join(f'"{label}" has {count}' for label, count in counts.items())
            raise UserError(
                f'"{name}" needs two styles with {FEWEST_OF_A_STYLE} different training rows each, '
                f"but {sizes or 'none is left'}."
            )
    rng, splits = np.random.default_rng(seed), corpus.split.to_numpy(dtype=object, copy=True)
    for split in ("test", "dev"):
        if split not in splits:
            styles = list(corpus.groupby(attributes[0]).indices.values())
            for rows in styles[:1] if "pair" in corpus else styles:
                free = rows[splits[rows] == "train"]
                size = int(np.clip(HELD_OUT_SHARE * len(rows), 3, MOST_HELD_OUT))
                chosen = rng.choice(free, size, replace=False)
                splits[corpus.pair.isin(corpus.pair[chosen]) if "pair" in corpus else chosen] = split
    return corpus.assign(split=splits)
