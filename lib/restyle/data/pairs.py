"""The model-written pairs that teach `fluent`. pairs/README.md describes the files."""

from dataclasses import dataclass

import pandas as pd

from restyle.core.storage import bundled
from restyle.text.tokens import TOKEN, fold_but_names

STYLES = ["negative", "positive"]
REWRITES = ("plain", "mild", "strong", "free", "short", "long", "keyed")


@dataclass(frozen=True)
class Family:
    """A source and its rewrites, as tokens in which only names have capitals."""

    source: list[str]
    level: int | None  # from -3 to 3; 0 is no opinion, and None a mixed one
    direction: int  # of the rewrites: -1 for the first style, 1 for the second
    rewrites: dict[str, list[str]]
    keyword: str = ""

    def __len__(self) -> int:
        return len(self.source)


@dataclass(frozen=True)
class Pair(Family):
    """A sentence of a user's corpus, and its "plain" rewrite in the other style."""

    odds: tuple[float, float] = (0.0, 0.0)  # of the second style, for each
    two_way: bool = True  # False where the rewrite is too rough to be imitated
    usual_likeness: float = 0.5  # of a close pair in this corpus


@dataclass(frozen=True)
class Contrast:
    """Attempts at one request, of which a reader accepted some and not others."""

    source: list[str]
    direction: int
    name: str  # one of REWRITES
    keyword: str
    sound: list[list[str]]
    unsound: list[list[str]]


def names_kept(text: str) -> list[str]:
    return fold_but_names(TOKEN.findall(text))


def read_pairs() -> pd.DataFrame:
    folder = bundled("pairs")
    frames = [
        pd.read_csv(path, sep="\t", dtype=str, na_filter=False) for path in sorted(folder.glob("*.tsv"))
    ]
    return pd.concat(frames, ignore_index=True).fillna("")


def read_attempts() -> pd.DataFrame:
    return pd.read_csv(bundled("pairs") / "attempts.csv", na_filter=False)


def contrasts(attempts: pd.DataFrame) -> list[Contrast]:
    found: dict[tuple[str, ...], Contrast] = {}
    for row in attempts.itertuples():
        if (key := (row.source, row.target, row.kind, row.keyword)) not in found:
            direction = 1 if row.target == STYLES[1] else -1
            found[key] = Contrast(names_kept(row.source), direction, row.kind, row.keyword, [], [])
        (found[key].unsound if row.verdict == "unsound" else found[key].sound).append(names_kept(row.rewrite))
    return [one for one in found.values() if one.sound and one.unsound]


def families(pairs: pd.DataFrame) -> list[Family]:
    return [
        Family(
            names_kept(row["source"]),
            None if row["level"] == "mixed" else int(row["level"]),
            1 if row.get("target") == STYLES[1] else -1,
            {name: names_kept(row[name]) for name in REWRITES if row.get(name)},
            row.get("keyword", ""),
        )
        for row in pairs.to_dict("records")
    ]
