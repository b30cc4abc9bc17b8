"""Blind studies, in a panel or on a sheet: a reading, or either paper's human evaluation."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd
from scipy.stats import binomtest

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.data.examples import thin
from restyle.data.table import Layout
from restyle.evaluation import sheets

CRITERIA = list(sheets.QUESTIONS)
# How many sentences are rated, and the least rating that counts as a yes.
MODES = {"revision": (50, 3), "confounders": (200, 4), "reading": (200, 4)}


class Item(NamedTuple):
    source: str
    target: str
    text: str


ITEM = list(Item._fields)


def share_sound(verdicts: pd.Series) -> dict[str, float]:
    """Per cent, with Wilson's 95% interval. Each of `verdicts` is the mean of a rewrite's readers."""
    low, high = binomtest(round(verdicts.sum()), len(verdicts)).proportion_ci(method="wilson")
    return {"sound": 100 * verdicts.mean(), "sound_low": 100 * low, "sound_high": 100 * high}


@dataclass
class Study:
    """Ratings of `systems`' rewrites of `sources`, kept in `folder` as one file for each rater."""

    folder: Path
    sources: Sequence[str]
    targets: Sequence[Any]
    systems: Mapping[str, Sequence[str]]
    mode: str = "revision"

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise UserError(f'Unknown mode "{self.mode}". The modes are {listed(MODES)}.')
        for name, lines in {"targets": self.targets, **self.systems}.items():
            if len(lines) != len(self.sources):
                raise UserError(f"{name} has {len(lines)} lines for {len(self.sources)} sources.")
        self.folder = Path(self.folder)
        size, self.threshold = MODES[self.mode]
        asked = pd.DataFrame({"source": list(self.sources), "target": list(self.targets)})
        sample = thin(asked, "target", size, seed=0).astype(str)
        made = [
            sample.assign(text=pd.Series(list(lines)), system=name) for name, lines in self.systems.items()
        ]
        self._rows = sheets.numbered(pd.concat(made).drop_duplicates())

    @property
    def questions(self) -> str:
        """All that a reader of a sheet should be told."""
        scale = "with yes or no" if self.mode == "reading" else "from 1 (worst) to 5 (best)"
        lines = [f"{name}: {question}" for name, question in sheets.QUESTIONS.items()]
        closing = "A copy or a neutral sentence lacks the style. Case, spacing and numbers do not count."
        return "\n".join([f"Judge each rewrite on its own, and answer {scale}.", *lines, closing])

    def remaining(self, rater: str) -> list[Item]:
        """In the rater's own order. Rewrites that are spelt alike are asked about once."""
        answered = {tuple(answer[name] for name in ITEM) for answer in self._answers(self._path(rater))}
        rows = self._rows.sort_values(ITEM)
        waiting = rows[[item not in answered for item in _items(rows)]]
        order = _items(rows.drop_duplicates(ITEM))
        random.Random(self._path(rater).stem).shuffle(order)
        asked = set(_items(waiting.drop_duplicates("number")))
        return [item for item in order if item in asked]

    def rate(self, rater: str, item: Item, **ratings: int) -> None:
        """From 1 to 5. In a reading, 5 is a yes and 1 a no."""
        if set(ratings) != set(CRITERIA) or not all(value in (1, 2, 3, 4, 5) for value in ratings.values()):
            raise UserError(f"Rate each of {listed(CRITERIA)} from 1 to 5.")
        numbers = self._rows.number[[its == item for its in _items(self._rows)]]
        self._store(rater, dict.fromkeys([item, *self._numbered(*numbers)], ratings))

    def write_sheet(self, path: str | Path) -> Path:
        """A CSV file with no system's name, for a person or a language model to fill in."""
        sheets.write_sheet(Path(path), self._rows)
        return Path(path)

    def read_sheet(self, path: str | Path, rater: str, encoding: str = "utf-8") -> int:
        """Store a sheet's answers as `rater`'s, and count them. One bad answer stores none."""
        scale = sheets.YES_OR_NO if self.mode == "reading" else sheets.ONE_TO_FIVE
        found = sheets.read_sheet(Path(path), self._rows, scale, Layout(encoding))
        self._store(rater, {item: said for number, said in found.items() for item in self._numbered(number)})
        return len(found)

    def results(self) -> pd.DataFrame:
        """For each system, mean ratings and the % that succeed; in a reading, the % of yes and % sound."""
        rated = self._rows.merge(self._all_answers(), on=ITEM)
        by_system = rated.groupby("system")
        if self.mode != "reading":
            success = 100 * by_system.sound.mean()
            return by_system[CRITERIA].mean().assign(success=success, ratings=by_system.size())
        yes = 100 * (rated[CRITERIA] >= self.threshold).groupby(rated.system).mean()
        sound = {name: share_sound(its.groupby("number").sound.mean()) for name, its in by_system}
        return pd.DataFrame(sound).T.rename_axis("system").join(yes).assign(ratings=by_system.size())

    def agreement(self) -> dict[str, float]:
        """Krippendorff's alpha for interval data, over the rewrites that two or more have rated."""
        answers = self._all_answers()
        answers = answers.assign(text=answers.text.map(sheets.spelt)).drop_duplicates([*ITEM, "rater"])
        shared = answers[answers.duplicated(ITEM, keep=False)]
        alphas = {}
        for name in CRITERIA + ["sound"] * (self.mode == "reading"):
            units, overall = shared.groupby(ITEM)[name], shared[name].var()
            within = (units.var() * units.size()).sum()
            alphas[name] = (
                float(1 - within / len(shared) / overall) if len(shared) and overall else float("nan")
            )
        return alphas

    def _numbered(self, *numbers: int) -> list[Item]:
        return _items(self._rows[self._rows.number.isin(numbers)])

    def _path(self, rater: str) -> Path:
        name = re.sub(
            r"[^\w -]", lambda mark: quote(mark[0], safe="").replace(".", "%2E"), rater.strip().casefold()
        )
        if not 0 < len(name.encode()) <= 200:
            raise UserError("Give a name, of at most a few words.")
        return self.folder / f"{name}.json"

    def _store(self, rater: str, ratings: Mapping[Item, Mapping[str, int]]) -> None:
        path, added = self._path(rater), [{**item._asdict(), **said} for item, said in ratings.items()]
        storage.write_record(path, {"answers": [*self._answers(path), *added]})

    def _answers(self, path: Path) -> list[dict[str, Any]]:
        return storage.read_record(path)["answers"] if path.exists() else []

    def _all_answers(self) -> pd.DataFrame:
        rows = [
            answer | {"rater": path.stem}
            for path in sorted(self.folder.glob("[!.]*.json"))
            for answer in self._answers(path)
        ]
        table = pd.DataFrame(rows, columns=[*ITEM, *CRITERIA, "rater"])
        table = table.astype(dict.fromkeys(ITEM, str) | dict.fromkeys(CRITERIA, float))
        table["sound"] = 1.0 * (table[CRITERIA] >= self.threshold).all(axis=1)
        return table.drop_duplicates([*ITEM, "rater"], keep="last")


def _items(rows: pd.DataFrame) -> list[Item]:
    return list(map(Item, rows.source, rows.target, rows.text))
