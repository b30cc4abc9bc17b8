"""Fine-grained control: keywords, length and sentiment, alone and together (the paper's Table 5)."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from restyle.core import storage
from restyle.data.examples import training_set
from restyle.data.lines import read_lines
from restyle.evaluation.scoring import Benchmark
from restyle.experiments.experiment import Experiment
from restyle.methods.confounders.screen import presence
from restyle.text.nouns import nouns
from restyle.text.tokens import tokenise

RATIOS = {"longer": 2.0, "shorter": 0.5}
ROWS = ["+".join(filter(None, parts)) for parts in product(["", "sentiment"], ["", "keyword"], ["", *RATIOS])]
ROWS = [row for row in ROWS if row not in ("", "sentiment")]
FEWEST_USES = 20


def nearest_absent_nouns(corpus: pd.DataFrame, sentences: list[str]) -> list[str]:
    """The paper's keyword for each sentence: the absent noun whose embedding is nearest its own.

    The embeddings factorise the corpus's word associations (PPMI), so no model under test sets them.
    """
    data = training_set(corpus, vocabulary=5000, limit=200_000, seed=0)
    vocabulary, held = data.vocabulary, presence(data)
    counts = held.sum(axis=0).clip(min=1)
    together = (held.T @ held).tocoo()
    together.data = np.log(together.data * held.shape[0] / counts[together.row] / counts[together.col]).clip(
        min=0
    )
    vectors = normalize(
        TruncatedSVD(min(100, len(vocabulary) // 2), random_state=0).fit_transform(together.tocsr())
    )
    sample = data.examples[:: 1 + len(data.examples) // 40_000]
    uses = Counter(word for example in sample for word in vocabulary.decode(example.ids))
    as_noun = Counter(word for example in sample for word in nouns(vocabulary.decode(example.ids)))
    known = [word for word, n in as_noun.items() if n >= max(FEWEST_USES, 0.9 * uses[word]) and len(word) > 2]
    noun_vectors, rarity = vectors[vocabulary.encode(known)], np.log(held.shape[0] / counts)
    chosen = []
    for words in map(tokenise, sentences):
        ids = vocabulary.encode(words)
        nearest = np.argsort(-noun_vectors @ (rarity[ids] @ vectors[ids]), kind="stable")
        chosen.append(next(known[at] for at in nearest if known[at] not in words))
    return chosen


def control_benchmark(run: Experiment, row: str) -> Benchmark:
    benchmark, parts = run.benchmark(), row.split("+")
    if "keyword" in parts:
        path = run.folder.path / f"keywords-{run.params.split}.txt"
        if not path.exists() or len(read_lines(path)) != len(benchmark.sources):
            storage.write_text(
                path, "".join(f"{word}\n" for word in nearest_absent_nouns(run.corpus(), benchmark.sources))
            )
        benchmark = replace(benchmark, keywords=read_lines(path))
    for name, ratio in RATIOS.items():
        if name in parts:
            benchmark = replace(
                benchmark, lengths=[max(1, round(ratio * len(tokenise(s)))) for s in benchmark.sources]
            )
    return benchmark


def score_control(run: Experiment) -> pd.DataFrame:
    """Run every row. Accuracy is always that of the flipped sentiment, as in the paper."""
    for row in ROWS:
        run.revise(
            setting=row,
            benchmark=control_benchmark(run, row),
            flip="sentiment" in row,
        )
    table = run.table("accuracy", "ppl", "overlap", "noun", "length", "length_met", "key")
    return table.loc[run.params.recipe].loc[ROWS]
