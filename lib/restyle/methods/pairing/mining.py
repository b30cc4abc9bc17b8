"""Pairs from labels alone: sentences of the two styles that say the same, and drafts with spans swapped."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from restyle.data.examples import training_set
from restyle.methods.pairing.checks import Odds
from restyle.methods.revision.backbones.editor.drafts import swapped_drafts
from restyle.text.tokens import tokenise
from restyle.text.typed import plain_text
from restyle.text.vocabulary import FIRST_WORD

ALIKE = 0.5  # the cosine of two sentences' content words, from which they are a pair
STYLED = 1.0  # log-odds at which a word alone marks a style, and is no content


def neighbours(rows: pd.DataFrame, odds: Odds) -> pd.DataFrame:
    """Sentences of the two styles that are each other's nearest, with their `likeness`, the closest first."""
    weigher = TfidfVectorizer(analyzer=tokenise, binary=True, norm=None, dtype=np.float32)
    vectors = weigher.fit_transform(rows.source)
    leaning = np.abs(odds(list(weigher.get_feature_names_out())) - odds([""]))
    common = vectors.getnnz(axis=0) > max(200, 0.03 * len(rows))  # they would make the product dense
    vectors = vectors.multiply(np.where(leaning > STYLED, 0.3, 1.0) * ~common).tocsr()
    vectors = vectors.multiply(1 / np.sqrt(vectors.power(2).sum(axis=1)).clip(min=1e-6)).tocsr()
    first, second = (np.flatnonzero(rows.toward == sign) for sign in (1, -1))

    def nearest(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        other = vectors[theirs].T.tocsr()
        blocks = (
            (vectors[ours[start : start + 1000]] @ other).toarray() for start in range(0, len(ours), 1000)
        )
        return (*np.hstack([(block.argmax(axis=1), block.max(axis=1)) for block in blocks]),)

    (there, likeness), (back, _) = nearest(first, second), nearest(second, first)
    there = there.astype(int)
    found = rows.iloc[first].assign(rewrite=rows.source.iloc[second[there]].to_numpy(), likeness=likeness)
    return found[back[there] == np.arange(len(first))].sort_values("likeness", ascending=False)


def swapped(corpus: pd.DataFrame, held: Collection[str]) -> Iterator[list[str]]:
    """A sentence, the style that it lacks, and a rough draft in that style, from which to restore it."""
    data = training_set(corpus, vocabulary=40_000, limit=50_000, seed=0)
    (styles,) = data.attributes.values()
    for draft, ids, at in swapped_drafts(data, set(data.vocabulary.encode(held))):
        if draft and draft != ids and min(*ids, *draft) >= FIRST_WORD:
            source, rewrite = (plain_text(data.vocabulary.decode(its)) for its in (ids, draft))
            yield [source, styles[1 - data.examples[at].labels[0]], rewrite]
