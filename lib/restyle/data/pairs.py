"""The model-written pairs that teach `fluent`. pairs/README.md describes the files."""

from collections.abc import Sequence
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


def names_kept(text: str) -> list[str]:
    return fold_but_names(TOKEN.findall(text))


def read_pairs() -> pd.DataFrame:
    folder = bundled("pairs")
    frames = [
        pd.read_csv(path, sep="\t", dtype=str, na_filter=False) for path in sorted(folder.glob("*.tsv"))
    ]
    return pd.concat(frames, ignore_index=True).fillna("")


class Families(Sequence[Family]):
    """Each row is tokenised when it is asked for, since a tutor's pairs would take minutes."""

    def __init__(self, pairs: pd.DataFrame) -> None:
        self._columns = {name: column.tolist() for name, column in pairs.items()}

    def __len__(self) -> int:
        return len(self._columns["source"])

    def __getitem__(self, at: int) -> Family:  # type: ignore[override]
        row = {name: column[at] for name, column in self._columns.items()}
        return Family(
            names_kept(row["source"]),
            None if row["level"] == "mixed" else int(row["level"]),
            1 if row.get("target") == STYLES[1] else -1,
            {name: names_kept(row[name]) for name in REWRITES if row.get(name)},
            row.get("keyword", ""),
        )
