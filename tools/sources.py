"""Training sentences for the tutor to rewrite: none is on clothing, held out, or in the pairs already."""

import gzip
import json
import zlib
from collections.abc import Iterator

import pandas as pd
from reading import ROOT, as_typed

from restyle.data.confounded import amazon_reviews
from restyle.data.download import data_folder
from restyle.data.known import read_splits
from restyle.data.pairs import read_pairs
from restyle.experiments.control import nearest_absent_nouns
from restyle.text.tokens import fingerprint, sentence_spans


def typed_sentences() -> Iterator[tuple[str, str, bool]]:
    for path in sorted((data_folder() / "amazon-raw").glob("*.json.gz")):
        with gzip.open(path, "rt") as file:
            for review in map(json.loads, file):
                text, stars = review.get("reviewText", ""), review["overall"]
                held = "Clothing" in path.name or not zlib.crc32(text.encode()) % 5
                for spans in sentence_spans(text):
                    sentence = " ".join(text[spans[0][0] : spans[-1][1]].split())
                    yield sentence, "" if stars == 3 else "negative" if stars < 3 else "positive", held


def sources() -> pd.DataFrame:
    typed = pd.DataFrame(typed_sentences(), columns=["text", "sentiment", "held"])
    products = amazon_reviews("cpu").assign(held=lambda r: (r.split != "train") | (r.category == "clothing"))
    yelp = read_splits("yelp", ("train",)).assign(held=False, corpus="yelp")
    li = pd.concat(read_splits(task, ("dev", "test")) for task in ("yelp", "amazon"))
    rows = pd.concat([typed, *(part.assign(text=part.text.map(as_typed)) for part in (products, yelp))])
    cases = "\n".join(path.read_text() for path in (ROOT / "tests/cases").glob("*.t[sx][vt]"))
    barred = [
        *rows.text[rows.held],
        *li.text.map(as_typed),
        *li.references.dropna().explode(),
        *read_pairs().source,
        *cases.replace("\t", "\n").splitlines(),
    ]
    rows = rows.assign(mark=rows.text.map(fingerprint)).drop_duplicates("mark")
    spelt = rows.text.str.fullmatch(r"""[A-Za-z0-9 .,!?;:'"()$%&/+*-]{8,220}""")  # as T5 can
    rows = rows[spelt & ~rows.mark.isin(set(map(fingerprint, barred)))].fillna({"corpus": "products"})
    worded = [
        its.assign(keyword=nearest_absent_nouns(corpus[["text", "sentiment", "split"]], its.text.tolist()))
        for (_, its), corpus in zip(rows.groupby("corpus"), (products[~products.held], yelp), strict=True)
    ]
    table = pd.concat(worded).rename(columns={"text": "source"})
    table = table[["corpus", "source", "sentiment", "keyword"]].sample(frac=1, random_state=0)
    # A few nouns, such as "way", are nearest to too many sentences.
    return table.assign(keyword=table.keyword.where(table.groupby("keyword").cumcount() < 1000))


if __name__ == "__main__":
    (ROOT / "outputs/tutor").mkdir(parents=True, exist_ok=True)
    sources().to_csv(ROOT / "outputs/tutor/sources.csv", index=False)
