"""`restyle.train` on corpora that are not the shipped models': the figures of docs/your-corpus.md.

own_styles.py train pairs|mined|best|categories | sheets | tally
"""

import sys
import time
from resource import RUSAGE_SELF, getrusage
from typing import Any

import pandas as pd
import torch
from reading import OTHER, ROOT, as_typed, figures, verdicts, write_sheets
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import restyle
from restyle.core.runs import RunFolder
from restyle.data.confounded import amazon_reviews, with_categories
from restyle.data.corpus import SPLITS
from restyle.data.examples import thin
from restyle.data.known import read_splits
from restyle.evaluation.pretrained import PretrainedJudges

FOLDER = RunFolder(ROOT / "outputs" / "own-styles")
READ = 200  # rewrites of each run
ASKED = {"original": "Shakespeare's English", "modern": "modern English"}
PLAYS: dict[str, dict[str, Any]] = {
    "pairs": {"pairs": ["modern", "original"], "minutes": 20},
    "mined": {"recipe": "fluent", "minutes": 10},
    "best": {"recipe": "best", "minutes": 10},
}


def plays(aligned: bool) -> pd.DataFrame:
    rows = read_splits("shakespeare", SPLITS).rename(columns={"english": "style"})
    if not aligned:
        return rows[["text", "style", "split"]].sample(frac=1, random_state=0)
    modern, original = (its.reset_index() for _, its in rows.groupby("style"))
    return pd.DataFrame({"modern": modern.text, "original": original.text, "split": modern.split})


def reviews() -> pd.DataFrame:
    """Praise of clothing and home goods, and complaints of electronics: the paper's coupling, reversed."""
    rows = with_categories(amazon_reviews("cpu"), "reversed").query("split == 'train'")
    return thin(rows, "dataset", 50_000, seed=0)[["text", "sentiment", "dataset"]]


def train(name: str) -> None:
    started, out = time.monotonic(), FOLDER.path / "cache" / name
    if name in PLAYS:
        model = restyle.train(plays("pairs" in PLAYS[name]), split="split", out=out, **PLAYS[name])
    else:
        model = restyle.train(reviews(), source="dataset", out=out, minutes=15)
    cost = {
        "minutes": (time.monotonic() - started) / 60,
        "gigabytes": getrusage(RUSAGE_SELF).ru_maxrss / 2**20,
    }
    FOLDER.record(name, 0, "test", "cost", cost | {"threads": torch.get_num_threads()})
    shown = score_plays(name, model) if name in PLAYS else score_reviews(name, model)
    shown.assign(system=name, setting="default", met=True).to_csv(out / "shown.csv", index=False)


def rewritten(model: Any, sources: pd.Series, targets: Any) -> pd.DataFrame:
    found = model.transfer(sources, targets)
    return pd.DataFrame(
        [(r.source, r.text, r.confidence, r.reached) for r in found],
        columns=["source", "text", "confidence", "reached"],
    )


def score_plays(name: str, model: Any) -> pd.DataFrame:
    """All of the test play into Shakespeare's English. Readers get both directions."""
    test, run = plays(True).query("split == 'test'"), FOLDER.path / "cache" / name
    found = rewritten(model, test.modern, "original")
    systems = {name: found.text, "copy": test.modern}
    scores = restyle.evaluate(systems, sources=test.modern, to="original", references=test.original, run=run)
    for system, row in scores.iterrows():
        FOLDER.record(str(system), 0, "test", "to-original", row)
    some = (
        test.reset_index().query("modern != original").drop_duplicates("modern").sample(READ, random_state=0)
    )
    there, back = some[: READ // 2], some[READ // 2 :]
    parts = [
        found.loc[there.index].assign(target="original"),
        rewritten(model, back.original, "modern").assign(target="modern"),
    ]
    shown = pd.concat(parts)
    return shown.assign(set="plays", target=shown.target.map(ASKED))


def score_reviews(name: str, model: Any) -> pd.DataFrame:
    """A classifier of categories, trained on uncoupled data, reads each source and its rewrite."""
    every, judges, shown = amazon_reviews("cpu"), PretrainedJudges(), []
    known = thin(every.query("split == 'train'"), ["category", "sentiment"], 60_000, seed=1)
    topic = make_pipeline(TfidfVectorizer(min_df=3), LinearSVC(C=0.2)).fit(known.text, known.category)
    for setting, view in (("coupled", "reversed"), ("reversed", "coupled")):  # as this run sees them
        test = thin(with_categories(every, view).query("split == 'test'"), "dataset", 300, seed=0)
        targets = test.sentiment.map(OTHER).tolist()
        found = rewritten(model, test.text.map(as_typed), targets).assign(target=targets)
        accuracy = (found.target == judges.classify(found.text)).mean()
        before, after = topic.predict(found.source), topic.predict(found.text)
        kept = (test.dataset == after).mean() / (test.dataset == before).mean()
        shares = pd.Series({"accuracy": accuracy, "kept": kept, "unmoved": (before == after).mean()})
        FOLDER.record(name, 0, "test", setting, 100 * shares)
        shown.append(found.sample(READ // 2, random_state=0))
    return pd.concat(shown).assign(set="reviews")


def people() -> pd.DataFrame:
    test = (
        plays(True)
        .query("split == 'test' and modern != original")
        .drop_duplicates("modern")
        .sample(READ, random_state=0)
    )
    there, back = test[: READ // 2], test[READ // 2 :]
    rows = [*((a, ASKED["original"], b) for a, b in zip(there.modern, there.original, strict=True))]
    rows += [(b, ASKED["modern"], a) for a, b in zip(back.modern, back.original, strict=True)]
    return pd.DataFrame(rows, columns=["source", "target", "text"]).assign(
        set="plays", system="people", setting="default"
    )


if __name__ == "__main__":
    step, *names = sys.argv[1:]
    if step == "train":
        train(*names)
    elif step == "sheets":
        made = [
            pd.read_csv(path, keep_default_na=False) for path in sorted(FOLDER.path.glob("cache/*/shown.csv"))
        ]
        write_sheets(pd.concat([*made, people()], ignore_index=True), FOLDER.path / "cache" / "sheets")
    else:
        for system, rows in verdicts(FOLDER.path / "cache" / "sheets").groupby("system"):
            directions = {
                f"sound_{to}": 100 * rows.sound[rows.target == asked].mean() for to, asked in ASKED.items()
            }
            FOLDER.record(str(system), 0, "test", "reading", pd.Series(figures(rows) | directions).dropna())
