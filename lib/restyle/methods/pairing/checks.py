"""What every source of pairs shares: the corpus's sentences, its word classifier, and a pair's checks."""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from restyle.data.corpus import attributes_of
from restyle.data.examples import thin
from restyle.text.tokens import sentence_spans, tokenise
from restyle.text.wording import only_adds_at_ends, only_copies, overlap

Odds = Callable[[list[str]], np.ndarray]  # of the second style, for each text
COLUMNS = ["source", "target", "rewrite", "origin"]  # of a table of pairs
MOST_ROWS = 50_000
LEAST_OVERLAP = 0.3


def sentences_in(text: str) -> list[str]:
    return [text[spans[0][0] : spans[-1][1]] for spans in sentence_spans(text)]


def to_rewrite(corpus: pd.DataFrame) -> pd.DataFrame:
    """Training sentences, shuffled: `source`, the `target` style that each lacks, and `toward`, its sign."""
    ((attribute, (first, second)),) = attributes_of(corpus).items()
    rows = thin(corpus[corpus.split == "train"], attribute, MOST_ROWS, seed=0)
    found = pd.DataFrame(
        {"source": rows.text.map(sentences_in), "target": rows[attribute].map({first: second, second: first})}
    )
    found = (
        found.explode("source")
        .dropna()
        .drop_duplicates("source")
        .sample(frac=1, random_state=0, ignore_index=True)
    )
    return found.assign(toward=np.where(found.target == second, 1, -1)).head(MOST_ROWS)


def word_odds(corpus: pd.DataFrame, held: Collection[str]) -> Odds:
    """Logistic regression on words and word pairs, blind to those that only mark a source."""
    hidden, rows = frozenset(held), to_rewrite(corpus)

    def grams(text: str) -> list[str]:
        words = ["" if word in hidden else word for word in tokenise(text)]
        return [*words, *map(" ".join, pairwise(words))]

    classifier = LogisticRegression(C=0.3, class_weight="balanced", tol=1e-3, max_iter=300)
    model = make_pipeline(CountVectorizer(analyzer=grams, binary=True, min_df=2), classifier)
    return model.fit(rows.source, -rows.toward).decision_function


def passes(
    sources: Sequence[str],
    rewrites: Sequence[str],
    toward: np.ndarray,
    odds: Odds,
    held: Collection[str] = (),
) -> np.ndarray:
    """Whether each rewrite has the other style, is no copy, and keeps its source's words and topic."""
    topic = frozenset(held)

    def faithful(source: list[str], words: list[str]) -> bool:
        idle = only_copies(source, words) or only_adds_at_ends(source, words)
        near = overlap(source, words) >= LEAST_OVERLAP and 0.5 <= len(words) / len(source) <= 2
        return near and not idle and len(topic & (set(source) ^ set(words))) <= 1

    kept = list(map(faithful, map(tokenise, sources), map(tokenise, rewrites)))
    return (np.asarray(toward) * odds(list(rewrites)) > 0) & kept
