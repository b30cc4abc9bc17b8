"""The corpus: a frame with `text`, `split`, attributes and perhaps `dataset` and `references`."""

import hashlib

import pandas as pd

from restyle.text.tokens import fingerprint

SPLITS = ("train", "dev", "test")
# `confounder` is the true category or mark of a benchmark row. Only judges may read it.
RESERVED = ("text", "split", "dataset", "references", "confounder")


def attributes_of(corpus: pd.DataFrame) -> dict[str, list[str]]:
    """Each attribute with its labels, sorted."""
    names = [str(name) for name in corpus.columns if name not in RESERVED]
    return {name: sorted(corpus[name].unique()) for name in names}


def without_leaks(corpus: pd.DataFrame) -> pd.DataFrame:
    """Drop training lines that match a held-out line, punctuation and spacing aside."""
    prints = corpus.text.map(fingerprint)
    training = corpus.split == "train"
    leaked = training & prints.isin(prints[~training])
    kept = corpus[~leaked].reset_index(drop=True)
    kept.attrs["dropped"] = corpus.attrs.get("dropped", {}) | {
        "matches a dev or test line": int(leaked.sum())
    }
    return kept


def content_hash(corpus: pd.DataFrame) -> str:
    columns = corpus.drop(columns="references", errors="ignore")
    rows = pd.util.hash_pandas_object(columns, index=False, categorize=False)
    return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()[:16]
