"""The papers' human evaluation: blind and shuffled, with every answer saved at once."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from restyle.core import storage
from restyle.core.errors import UserError, listed
from restyle.data.examples import thin

CRITERIA = ("style", "content", "fluency")
# For each paper: how many sentences it rated, and the least rating that counts as a success.
MODES = {"revision": (50, 3), "confounders": (200, 4)}


class Item(NamedTuple):
    source: str
    target: str
    text: str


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
        sample = thin(pd.DataFrame({"target": list(self.targets)}), "target", size, seed=0)
        self._made_by = [
            (Item(self.sources[at], str(self.targets[at]), lines[at]), name)
            for at in sample.index
            for name, lines in self.systems.items()
        ]

    def remaining(self, rater: str) -> list[Item]:
        """In the rater's own order. A rewrite that several systems gave is asked about once."""
        items = sorted({item for item, _ in self._made_by})
        random.Random(self._path(rater).stem).shuffle(items)
        answered = {
            Item(*(answer[name] for name in Item._fields)) for answer in self._answers(self._path(rater))
        }
        return [item for item in items if item not in answered]

    def rate(self, rater: str, item: Item, **ratings: int) -> None:
        if set(ratings) != set(CRITERIA) or not all(value in (1, 2, 3, 4, 5) for value in ratings.values()):
            raise UserError(f"Rate each of {listed(CRITERIA)} from 1 to 5.")
        path = self._path(rater)
        storage.write_record(path, {"answers": [*self._answers(path), item._asdict() | ratings]})

    def results(self) -> pd.DataFrame:
        """For each system: mean ratings, and the share whose three ratings all reach the threshold."""
        makers = pd.DataFrame(
            [item._asdict() | {"system": name} for item, name in self._made_by]
        ).drop_duplicates()
        rated = makers.merge(self._all_answers(), on=list(Item._fields)).astype(
            dict.fromkeys(CRITERIA, float)
        )
        rated["success"] = 100.0 * (rated[list(CRITERIA)] >= self.threshold).all(axis=1)
        by_system = rated.groupby("system")
        return by_system[[*CRITERIA, "success"]].mean().assign(ratings=by_system.size())

    def agreement(self) -> dict[str, float]:
        """Krippendorff's alpha for interval data, over the rewrites that two or more have rated."""
        answers = self._all_answers()
        shared = answers[answers.duplicated(list(Item._fields), keep=False)].astype(
            dict.fromkeys(CRITERIA, float)
        )
        alphas = {}
        for name in CRITERIA:
            units, overall = shared.groupby(list(Item._fields))[name], shared[name].var()
            within = (units.var() * units.size()).sum()
            alphas[name] = 1 - within / len(shared) / overall if len(shared) and overall else float("nan")
        return alphas

    def _path(self, rater: str) -> Path:
        if not re.fullmatch(r"\w[\w -]{0,39}", rater.strip()):
            raise UserError("A rater's name takes up to 40 letters, digits, spaces and hyphens.")
        return self.folder / f"{rater.strip().casefold()}.json"

    def _answers(self, path: Path) -> list[dict[str, Any]]:
        return storage.read_record(path)["answers"] if path.exists() else []

    def _all_answers(self) -> pd.DataFrame:
        rows = [
            answer | {"rater": path.stem}
            for path in sorted(self.folder.glob("[!.]*.json"))
            for answer in self._answers(path)
        ]
        table = pd.DataFrame(rows, columns=[*Item._fields, *CRITERIA, "rater"]).astype(
            dict.fromkeys(Item._fields, str)
        )
        return table.drop_duplicates([*Item._fields, "rater"], keep="last")
