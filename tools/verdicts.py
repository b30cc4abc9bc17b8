"""The rewrites whose verdicts teach and test the `sound` judge. verdicts/README.md gives the steps.

verdicts.py sources | sheets | tally   [test]
"""

import random
import sys
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
import torch
from reading import FOLDER, OTHER, ROOT, answers, as_typed, write_sheets

import restyle
from restyle.data.known import read_splits
from restyle.data.pairs import read_pairs
from restyle.evaluation.published import catalogue
from restyle.evaluation.sheets import spelt
from restyle.experiments.leaderboard import Leaderboard
from restyle.methods.prompted import Prompted
from restyle.text.tokens import fingerprint

SCRATCH = FOLDER / "judge"
rng = random.Random(0)
# A model, the share of the sources that it rewrites, and its settings.
OURS = [
    ("yelp", 0.6, {}),
    ("yelp", 0.2, {"beta": 0.5, "lambda_c": 3}),
    ("yelp", 0.25, {"beta": 0.99, "lambda_c": 0}),
    ("yelp", 0.1, {"length_ratio": 1.5}),
    ("categories", 0.35, {}),
    ("yelp-paper", 0.3, {}),
    ("yelp-paper", 0.25, {"beta": 0.7, "step_size": 0.5}),
    ("reviews", 0.45, {}),
    ("reviews", 0.15, {"beta": 0.5, "beam": 1}),
    ("reviews", 0.15, {"beta": 0.99, "lambda_c": 0, "beam": 1}),
    ("reviews", 0.08, {"length_ratio": 0.6}),
]
PROMPTED = {"HuggingFaceTB/SmolLM2-1.7B-Instruct": 0.25, "HuggingFaceTB/SmolLM2-135M-Instruct": 0.12}
TACKED = {
    "positive": ["great place!", "but i love it", "and it is excellent.", "highly recommend"],
    "negative": ["terrible!", "but not good", "and it is awful.", "never again"],
}


def sources() -> pd.DataFrame:
    """From the far end of the dev splits, since `reviews`' confidence is calibrated on the near end."""
    tested = {fingerprint(text) for task in ("yelp", "amazon") for text in read_splits(task, ("test",)).text}
    parts = [
        read_splits(task, ("dev",)).sample(frac=1, random_state=0).groupby("sentiment").tail(each)
        for task, each in (("yelp", 450), ("amazon", 125))
    ]
    products = read_pairs().query("corpus != 'yelp' and plain != ''").sample(150, random_state=0)
    parts.append(pd.DataFrame({"text": products.source, "sentiment": products.target.map(OTHER)}))
    rows = pd.concat(parts, ignore_index=True)
    rows = rows[~rows.text.map(fingerprint).isin(tested)]
    found = pd.DataFrame({"source": rows.text.map(as_typed), "target": rows.sentiment.map(OTHER)})
    return found.drop_duplicates("source").sample(frac=1, random_state=0, ignore_index=True)


def damaged(source: list[str], good: list[str], target: str, other: list[str]) -> dict[str, list[str]]:
    """The ways in which systems fail, from a good rewrite and that of another sentence."""
    at, half = rng.randrange(len(good)), len(good) // 2
    return {
        "copy": source,
        "half flip": rng.choice([source[: len(source) // 2] + good[half:], good[:half] + source[half:]]),
        "tacked on": [*source, rng.choice(TACKED[target])],
        "deleted only": [word for word in source if word in good] or source[:1],
        "another sentence": other,
        "another ending": good[: half + 1] + other[len(other) // 2 :],
        "wrong word": [*good[:at], rng.choice([*other, "<unk>"]), *good[at + 1 :]],
        "dropped word": good[:at] + good[at + 1 :] or good,
        "repeated": good[: at + 1] + good[max(0, at - 1) :],
        "cut short": good[: max(2, 2 * len(good) // 3)],
    }


def rewrites() -> Iterator[pd.DataFrame]:
    rows = sources()

    def by(system: str, share: float, rewrite: Callable[..., list]) -> pd.DataFrame:
        some = rows.sample(frac=share, random_state=rng.randrange(1000))
        texts = rewrite(some.source.tolist(), some.target.tolist())
        return some.assign(system=system, text=list(map(str, texts)))

    for name, share, options in OURS:
        system = " ".join([name, *(f"{key}={value}" for key, value in options.items())])
        yield by(system, share, partial(restyle.load(name).transfer, **options))
    for name, share in PROMPTED.items():
        yield by(name.split("/")[1], share, Prompted(torch.device("cpu"), name))
    lines = (
        line for path in (ROOT / "verdicts").glob("written-*.txt") for line in path.read_text().splitlines()
    )
    written = {int(at): text for at, _, text in (line.partition("\t") for line in lines) if text}
    rows = rows.loc[sorted(written)].assign(text=written)
    yield rows.assign(system="written")
    for row in rows.itertuples():
        other = rng.choice(rows.text[rows.target == row.target].tolist())
        kind, words = rng.choice(
            [*damaged(row.source.split(), row.text.split(), row.target, other.split()).items()]
        )
        yield rows.loc[[row.Index]].assign(system=kind, text=" ".join(words))


def held_out() -> Iterator[pd.DataFrame]:
    """Test sentences, by people, by our models and by every third published system."""
    board = Leaderboard("yelp")
    asked = pd.DataFrame({"source": board.benchmark.sources, "target": board.benchmark.targets})
    some = asked.groupby("target").sample(50, random_state=1)
    for system in ["reference", "fluent", "best", "paper", *catalogue("yelp").index[::3]]:
        yield some.assign(system=system, text=pd.Series(board.outputs(system)))


if __name__ == "__main__":
    step, split = [*sys.argv[1:], "train"][:2]
    if step == "sources":
        SCRATCH.mkdir(parents=True, exist_ok=True)
        sources()[["target", "source"]].to_csv(SCRATCH / "sources.txt", sep="\t", header=False, quoting=3)
    elif step == "sheets":
        table = pd.concat(held_out() if split == "test" else rewrites(), ignore_index=True)
        write_sheets(table.assign(set=split), SCRATCH / split)
    else:
        table = pd.read_csv(SCRATCH / split / "key.csv", keep_default_na=False)
        for reader in "ab" if split == "test" else "a":
            table[reader] = table.number.map(answers(SCRATCH / split, reader))
        table = table.assign(source=table.source.map(spelt), text=table.shown).drop(
            columns=["set", "shown", "number"]
        )
        table.to_csv(ROOT / "verdicts" / f"{split}.csv", index=False)
