"""Blind readings of the shipped models. docs/readings.md gives the steps.

reading.py pools | sheets | tally   [dev]
"""

import gzip
import json
import random
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import restyle
from restyle.core.runs import RunFolder
from restyle.data.confounded import amazon_reviews
from restyle.data.download import data_folder
from restyle.data.known import read_splits
from restyle.text.tokens import sentence_spans, tokenise
from restyle.text.typed import plain_text

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "outputs" / "readings"
EACH = 100  # sentences of each sentiment in a row
SHEET = 420  # rewrites
OTHER = {"negative": "positive", "positive": "negative"}
ENDS: dict[str, dict[str, Any]] = {
    "mildest": {"beta": 0.5},
    "strongest": {"beta": 0.99},
    "freest": {"lambda_c": 0},
    "closest": {"lambda_c": 9},
}
LENGTHS = {"half": 0.5, "twice": 2.0}


def spelt(text: str) -> str:
    return plain_text(tokenise(text.replace("_num_", "2")))


def raw_reviews(split: str) -> pd.DataFrame:
    """Of three to five sentences. No pair comes from clothing, or from a fifth of the other reviews."""
    rows = []
    for path in sorted((data_folder() / "amazon-raw").glob("*.json.gz")):
        with gzip.open(path, "rt") as file:
            for review in map(json.loads, file):
                text = review.get("reviewText", "")
                held = "test" if "Clothing" in path.name else "" if zlib.crc32(text.encode()) % 5 else "dev"
                if (
                    held == split
                    and review["overall"] != 3
                    and len(text.split()) <= 70
                    and 3 <= len(sentence_spans(text)) <= 5
                ):
                    rows.append([" ".join(text.split()), "negative" if review["overall"] < 3 else "positive"])
    return pd.DataFrame(rows, columns=["text", "sentiment"]).drop_duplicates("text")


def pool(split: str) -> pd.DataFrame:
    """Product sentences, for a labeller to sort into opinions and facts. Test ones are on clothing."""
    reviews = amazon_reviews("cpu").query("split == @split")
    reviews = (
        reviews[(reviews.category == "clothing") == (split == "test")]
        .groupby("sentiment")
        .sample(250, random_state=0)
    )
    typed = [
        text[spans[0][0] : spans[-1][1]] for text in raw_reviews(split).text for spans in sentence_spans(text)
    ]
    raw = pd.DataFrame(
        {"text": random.Random(0).sample(typed, min(len(typed), 1500 if split == "test" else 400))}
    )
    return pd.concat([reviews.assign(text=reviews.text.map(spelt)), raw]).sample(
        frac=1, random_state=0, ignore_index=True
    )


def sets(split: str) -> dict[str, pd.DataFrame]:
    levels = dict(map(str.split, (FOLDER / f"levels-{split}.txt").read_text().splitlines()))
    products = pool(split).assign(level=lambda rows: rows.index.astype(str).map(levels))
    found = {
        "yelp": read_splits("yelp", (split,)),
        "products": products[products.level == products.sentiment],
        "raw": raw_reviews(split),
    }
    halves = {
        name: rows.sample(frac=1, random_state=0).groupby("sentiment").head(EACH)
        for name, rows in found.items()
    }
    facts = products.query("level == 'none'").drop_duplicates("text").head(2 * EACH)
    return halves | {"facts": facts.assign(sentiment=[list(OTHER)[at % 2] for at in range(len(facts))])}


def rewrites(split: str) -> Iterator[dict[str, Any]]:
    models = {name: restyle.load(name) for name in ("reviews", "yelp")}
    keywords = (ROOT / "outputs/yelp/keywords-test.txt").read_text().split()
    for name, rows in sets(split).items():
        texts, to = rows.text.tolist(), rows.sentiment.map(OTHER).tolist()
        settings: dict[str, dict[str, Any]] = {"default": {}}
        if name == "yelp":
            settings |= (
                ENDS | {key: {"length_ratio": ratio} for key, ratio in LENGTHS.items()} | {"keyword": {}}
            )
            for text, style, its in zip(texts, to, rows.get("references", []), strict=False):
                yield {
                    "set": name,
                    "system": "people",
                    "setting": "default",
                    "source": text,
                    "target": style,
                    "text": its[0],
                }
        for system, model in models.items():
            for setting, options in settings.items():
                if setting == "keyword":
                    words = [keywords[at % len(keywords)] for at in rows.index]
                    found = [
                        model.transfer(*asked, keywords=[word])
                        for *asked, word in zip(texts, to, words, strict=True)
                    ]
                    targets = [
                        f'{style}, with the word "{word}"' for style, word in zip(to, words, strict=True)
                    ]
                else:
                    found = model.transfer(texts, to, **options)
                    targets = [
                        f"{style}, at {setting} the length" if setting in LENGTHS else style for style in to
                    ]
                for r, target in zip(found, targets, strict=True):
                    met = not {"length", "keywords"} & set(r.missed)
                    row = {
                        "set": name,
                        "system": system,
                        "setting": setting,
                        "source": r.source,
                        "target": target,
                    }
                    yield row | {"text": r.text, "confidence": r.confidence, "reached": r.reached, "met": met}


def write_sheets(table: pd.DataFrame, folder: Path) -> None:
    """Each source and target, then its distinct rewrites, shuffled, numbered and in one spelling."""
    table = table.assign(shown=table.text.map(spelt))
    blocks = list(table[table.set != "facts"].groupby(["source", "target"]))
    rng, sheets, count = random.Random(0), [""], 0
    rng.shuffle(blocks)
    for (source, target), rows in blocks:
        sheets += [""] * (count // SHEET >= len(sheets))
        sheets[-1] += f"\nsource: {spelt(source)}\ntarget: {target}\n"
        for shown in rng.sample(sorted(set(rows.shown)), rows.shown.nunique()):
            count += 1
            sheets[-1] += f"{count}\t{shown}\n"
            table.loc[rows.index[rows.shown == shown], "number"] = count
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "key.csv", index=False)
    for at, sheet in enumerate(sheets):
        (folder / f"sheet-{at}.txt").write_text(sheet, encoding="utf-8")


def verdicts(folder: Path) -> pd.DataFrame:
    """With a column for each reader, from files such as answers-3-a.txt, whose lines are like `17 yny`."""
    table = pd.read_csv(folder / "key.csv")
    for reader in "ab":
        text = "\n".join(path.read_text() for path in folder.glob(f"answers-*-{reader}.txt"))
        said = {
            int(number): answers == "yyy"
            for number, answers in re.findall(r"^(\d+)\s+([yn]{3})", text, re.MULTILINE)
        }
        table[reader] = table.number.map(said).astype(float)
    return table.assign(sound=table[["a", "b"]].mean(axis=1))


def figures(rows: pd.DataFrame) -> dict[str, float]:
    found = {"n": len(rows), "unchanged": 100 * (rows.text == rows.source).mean()}
    if rows.sound.isna().all():
        return found
    if unread := int(rows[["a", "b"]].isna().to_numpy().sum()):
        raise SystemExit(f"{unread} verdicts are missing.")
    interval = binomtest(round(rows.sound.sum()), len(rows)).proportion_ci(method="wilson")
    found |= {
        "sound": 100 * rows.sound.mean(),
        "sound_low": 100 * interval.low,
        "sound_high": 100 * interval.high,
    }
    found["complaints"] = 100 * rows.sound[rows.target.str.startswith("positive")].mean()
    if rows.reached.notna().all():
        reached = rows.reached.astype(bool)
        found |= {
            "reached": 100 * reached.mean(),
            "reached_sound": 100 * rows.sound[reached].mean(),
            "met": 100 * rows.met.mean(),
        }
    if rows.confidence.notna().all():
        found["auc"] = roc_auc_score([*rows.a, *rows.b], [*rows.confidence] * 2)
    return found


def tally(split: str) -> None:
    table, run = verdicts(FOLDER / split), RunFolder(FOLDER)
    for (name, system, setting), rows in table.groupby(["set", "system", "setting"]):
        run.record(system, 0, split, f"{name}/{setting}", figures(rows))
    for system, rows in table.query("set == 'yelp' and setting in @ENDS").groupby("system"):
        texts = {setting: its.text.to_numpy() for setting, its in rows.groupby("setting")}
        moved = {
            "beta": texts["mildest"] != texts["strongest"],
            "lambda_c": texts["freest"] != texts["closest"],
        }
        run.record(
            system, 0, split, "sliders", {name: 100 * changed.mean() for name, changed in moved.items()}
        )
    read = table.dropna(subset="number").drop_duplicates("number")
    run.record("readers", 0, split, "all", {"kappa": cohen_kappa_score(read.a, read.b), "n": len(read)})
    if split == "test":  # of the sets, only Li et al.'s sentences may be passed on
        kept = ["system", "setting", "source", "target", "text", "confidence", "a", "b"]
        table.query("set == 'yelp'")[kept].round(3).to_csv(FOLDER / "yelp-verdicts.csv", index=False)


if __name__ == "__main__":
    step, split = [*sys.argv[1:], "test"][:2]
    if step == "pools":
        FOLDER.mkdir(parents=True, exist_ok=True)
        lines = (f"{at}\t{text}\n" for at, text in pool(split).text.items())
        (FOLDER / f"pool-{split}.txt").write_text("".join(lines), encoding="utf-8")
    elif step == "sheets":
        write_sheets(pd.DataFrame(rewrites(split)), FOLDER / split)
    else:
        tally(split)
