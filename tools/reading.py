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
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import restyle
from restyle.core.runs import RunFolder
from restyle.data.confounded import amazon_reviews
from restyle.data.download import data_folder
from restyle.data.known import read_splits
from restyle.data.lines import read_lines
from restyle.evaluation.ratings import share_sound
from restyle.evaluation.scoring import Benchmark
from restyle.evaluation.sheets import numbered, spelt
from restyle.experiments.control import nearest_absent_nouns
from restyle.methods.revision.backbones.t5.confidence import signs
from restyle.methods.revision.costs import Candidate
from restyle.text.tokens import fingerprint, sentence_spans, tokenise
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


def as_typed(text: str) -> str:
    return plain_text(tokenise(re.sub("_num_|num_num|num_extend", "2", text)))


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
    return pd.concat([reviews.assign(text=reviews.text.map(as_typed)), raw]).sample(
        frac=1, random_state=0, ignore_index=True
    )


def sets(split: str) -> dict[str, pd.DataFrame]:
    levels = dict(map(str.split, (FOLDER / f"levels-{split}.txt").read_text().splitlines()))
    products = pool(split).assign(level=lambda rows: rows.index.astype(str).map(levels))
    found = {
        "yelp": read_splits("yelp", (split,)),
        "products": products[products.level == products.sentiment],
    } | ({"raw": raw_reviews(split)} if split == "test" else {})
    halves = {
        name: rows.sample(frac=1, random_state=0).groupby("sentiment").head(EACH * (1 + (split == "dev")))
        for name, rows in found.items()
    }
    facts = products.query("level == 'none'").drop_duplicates("text").head(2 * EACH)
    return halves | {"facts": facts.assign(sentiment=[list(OTHER)[at % 2] for at in range(len(facts))])}


def keywords_for(rows: pd.DataFrame, split: str) -> list[str]:
    if split == "dev":
        return nearest_absent_nouns(read_splits("yelp", ("train",)), rows.text.tolist())
    listed = (ROOT / "outputs/yelp/keywords-test.txt").read_text().split()
    return [listed[at] for at in rows.index]


def rewrites(split: str) -> Iterator[dict[str, Any]]:
    """On dev, of `reviews` alone, with the signs that its confidence is made from."""
    models = {name: restyle.load(name) for name in ("reviews", "yelp")}
    noted: dict[str, dict[str, float]] = {}

    def noting(candidates: list[Candidate]) -> list[float]:
        found = pd.DataFrame(signs(models["reviews"].backbone, candidates)).add_prefix("sign_")
        noted.update(
            zip((fingerprint("".join(c.words)) for c in candidates), found.to_dict("records"), strict=True)
        )
        return confidence(candidates)

    if split == "dev":
        confidence = models["reviews"].confidence
        models = {"reviews": models["reviews"].replace(confidence=noting)}
    for name, rows in sets(split).items():
        settings: dict[str, dict[str, Any]] = {"default": {}}
        if name == "yelp":
            settings |= (
                ENDS | {key: {"length_ratio": ratio} for key, ratio in LENGTHS.items()} | {"keyword": {}}
            )
            for text, style, its in zip(
                rows.text, rows.sentiment.map(OTHER), rows.get("references", []), strict=False
            ):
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
                some = rows.head(EACH) if split == "dev" and setting != "default" else rows
                texts, to = some.text.tolist(), some.sentiment.map(OTHER).tolist()
                if setting == "keyword":
                    words = keywords_for(some, split)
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
                    yield (
                        row
                        | {"text": r.text, "confidence": r.confidence, "reached": r.reached, "met": met}
                        | noted.get(fingerprint(r.text), {})
                    )


def timed() -> Iterator[dict[str, Any]]:
    """What `make bench` left: the rewrites that it timed, ours and the rival's."""
    for system in ("reviews", "rival"):
        if (path := ROOT / "outputs" / "benchmark" / f"{system}.txt").exists():
            texts = read_lines(path)
            asked = Benchmark.of("yelp", read_splits("yelp", ("test",)), "test", len(texts))
            for source, target, text in zip(asked.sources, asked.targets, texts, strict=True):
                yield {
                    "set": "speed",
                    "system": system,
                    "setting": "default",
                    "source": source,
                    "target": target,
                    "text": text,
                }


def write_sheets(table: pd.DataFrame, folder: Path) -> None:
    """Each source and target, then its distinct rewrites, shuffled, numbered and in one spelling."""
    read, sheets = numbered(table[table.set != "facts"]), [""]
    for (source, target), rows in read.drop_duplicates("number").groupby(["source", "target"], sort=False):
        sheets += [""] * (int(rows.number.min()) // SHEET >= len(sheets))
        sheets[-1] += f"\nsource: {spelt(source)}\ntarget: {target}\n"
        sheets[-1] += "".join(f"{row.number}\t{row.shown}\n" for row in rows.itertuples())
    folder.mkdir(parents=True, exist_ok=True)
    pd.concat([read, table[table.set == "facts"]]).to_csv(folder / "key.csv", index=False)
    for at, sheet in enumerate(sheets):
        (folder / f"sheet-{at}.txt").write_text(sheet, encoding="utf-8")


def answers(folder: Path, reader: str) -> dict[int, str]:
    """From files such as answers-3-a.txt, whose lines are like `17 yny`: style, content and fluency."""
    text = "\n".join(path.read_text() for path in folder.glob(f"answers-*-{reader}.txt"))
    return {int(number): said for number, said in re.findall(r"^(\d+)\s+([yn]{3})", text, re.MULTILINE)}


def verdicts(folder: Path) -> pd.DataFrame:
    table = pd.read_csv(folder / "key.csv", keep_default_na=False, na_values=[""])
    for reader in "ab":
        sound = {number: said == "yyy" for number, said in answers(folder, reader).items()}
        table[reader] = table.number.map(sound).astype(float)
    return table.assign(sound=table[["a", "b"]].mean(axis=1))


def figures(rows: pd.DataFrame) -> dict[str, float]:
    found = {"n": len(rows), "unchanged": 100 * (rows.text == rows.source).mean()}
    if rows.sound.isna().all():
        return found
    if unread := int(rows[["a", "b"]].isna().to_numpy().sum()):
        raise SystemExit(f"{unread} verdicts are missing.")
    found |= share_sound(rows.sound)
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
        texts = rows.pivot_table(index="source", columns="setting", values="text", aggfunc="first")
        moved = {
            "beta": texts["mildest"] != texts["strongest"],
            "lambda_c": texts["freest"] != texts["closest"],
        }
        run.record(
            system, 0, split, "sliders", {name: 100 * changed.mean() for name, changed in moved.items()}
        )
    read = table.dropna(subset="number").drop_duplicates("number")
    run.record("readers", 0, split, "all", {"kappa": cohen_kappa_score(read.a, read.b), "n": len(read)})
    if split == "dev":
        known = (
            read.filter(regex="^sign_|^sound$")
            .dropna()
            .rename(columns=lambda name: name.removeprefix("sign_"))
        )
        known.round(3).to_csv(ROOT / "pairs" / "verdicts.csv", index=False)
    else:  # of the sets, only Li et al.'s sentences may be passed on
        kept = ["system", "setting", "source", "target", "text", "confidence", "a", "b"]
        table.query("set == 'yelp'")[kept].round(3).to_csv(FOLDER / "yelp-verdicts.csv", index=False)


if __name__ == "__main__":
    step, split = [*sys.argv[1:], "test"][:2]
    if step == "pools":
        FOLDER.mkdir(parents=True, exist_ok=True)
        lines = (f"{at}\t{text}\n" for at, text in pool(split).text.items())
        (FOLDER / f"pool-{split}.txt").write_text("".join(lines), encoding="utf-8")
    elif step == "sheets":
        write_sheets(pd.DataFrame([*rewrites(split), *(timed() if split == "test" else ())]), FOLDER / split)
    else:
        tally(split)
