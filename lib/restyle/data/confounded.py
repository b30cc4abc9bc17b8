"""The two confounded tasks, with the groups and couplings of the paper's section 4."""

import gzip
import json
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from restyle.core.storage import reading
from restyle.data.download import fetch, local
from restyle.text.tokens import tokenise

COUPLING = {"clothing": "negative", "home": "negative", "electronics": "positive", "phones": "positive"}
RAW_FILES = {
    "clothing": "Clothing_Shoes_and_Jewelry",
    "home": "Home_and_Kitchen",
    "electronics": "Electronics",
    "phones": "Cell_Phones_and_Accessories",
}
RAW_URL = "https://mcauleylab.ucsd.edu/public_datasets/data/amazon_v2/categoryFilesSmall"
RAW_ROWS = 150_000  # for each category and sentiment; a fifteenth each for dev and test


def with_marks(corpus: pd.DataFrame, view: str, seed: int = 0) -> pd.DataFrame:
    """End each sentence in "!" with probability 0 (A1), 1 (B2) or 0.8 (B3), and else in ".".

    A1 is the negative sentences and B2 and B3 halve the positive ones; "reversed" swaps the
    sentiments, and "complete" gives every sentence probability 0.5.
    """
    rng = np.random.default_rng(seed)
    excited = (corpus.sentiment == ("negative" if view == "reversed" else "positive")).to_numpy()
    half = rng.permutation(excited.sum()) % 2
    datasets = np.full(len(corpus), "A1", dtype=object)
    datasets[excited] = np.where(half == 0, "B2", "B3")
    chances = 0.5 if view == "complete" else pd.Series(datasets).map({"A1": 0, "B2": 1, "B3": 0.8})
    marks = np.where(rng.random(len(corpus)) < chances, "!", ".")

    def marked(text: str, mark: str) -> str:
        return " ".join([*(token for token in tokenise(text) if token.strip(".!?")), mark])

    references = [
        [marked(text, mark) for text in texts] if isinstance(texts, list) else None
        for texts, mark in zip(corpus.references, marks, strict=True)
    ]
    texts = list(map(marked, corpus.text, marks))
    return corpus.assign(text=texts, dataset=datasets, confounder=marks, references=references)


def with_categories(reviews: pd.DataFrame, view: str) -> pd.DataFrame:
    """Negative clothing and home against positive electronics and phones; or the reverse, or all."""
    coupled = reviews.category.map(COUPLING) == reviews.sentiment
    rows = reviews if view == "complete" else reviews[coupled == (view == "coupled")]
    corpus = rows.assign(confounder=rows.category).rename(columns={"category": "dataset"})
    return corpus.reset_index(drop=True)


def in_second_group(corpus: pd.DataFrame) -> pd.Series:
    """Whether each row's confounder is one that goes with positive sentiment in training."""
    return corpus.confounder.map({**COUPLING, "!": "positive", ".": "negative"}) == "positive"


def amazon_reviews(scale: str) -> pd.DataFrame:
    if scale == "cpu":
        origin = "it is a stand-in, described in docs/data.md; scale=full downloads the paper's data."
        return pd.read_csv(local("amazon-categories/reviews.tsv.gz", origin), sep="\t", keep_default_na=False)
    frames = []
    for category, name in RAW_FILES.items():
        # No hash is published for these files, so gzip's own checksum has to do.
        path = fetch(f"amazon-raw/{name}_5.json.gz", f"{RAW_URL}/{name}_5.json.gz", _is_whole_gzip)
        frames += [frame.assign(category=category) for frame in _sample_raw(path)]
    return pd.concat(frames).drop_duplicates("text", ignore_index=True)


def _sample_raw(path: Path) -> Iterator[pd.DataFrame]:
    """Stream a file once, keeping a uniform sample of its short reviews of each sentiment."""
    rng = random.Random(0)
    kept: dict[str, list[str]] = {"negative": [], "positive": []}
    seen = dict.fromkeys(kept, 0)
    with reading(path), gzip.open(path, "rt", encoding="utf-8") as file:
        for review in map(json.loads, file):
            text = review.get("reviewText") or ""
            if review["overall"] == 3 or not 5 <= len(text.split()) <= 20:
                continue
            sentiment = "positive" if review["overall"] > 3 else "negative"
            seen[sentiment] += 1
            if seen[sentiment] <= RAW_ROWS:
                kept[sentiment].append(text)
            elif (slot := rng.randrange(seen[sentiment])) < RAW_ROWS:
                kept[sentiment][slot] = text
    for sentiment, texts in kept.items():
        rng.shuffle(texts)
        splits = [{0: "dev", 1: "test"}.get(at % 15, "train") for at in range(len(texts))]
        tokenised = [" ".join(tokenise(text)) for text in texts]
        yield pd.DataFrame({"text": tokenised, "sentiment": sentiment, "split": splits})


def _is_whole_gzip(path: Path) -> bool:
    try:
        with gzip.open(path) as file:
            while file.read(1 << 24):
                pass
    except (OSError, EOFError):
        return False
    return True
