"""Every task, declared once, and its data as a corpus. docs/data.md gives their origins."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from restyle.core.errors import UserError, listed
from restyle.data import confounded, toy
from restyle.data.corpus import SPLITS, without_leaks
from restyle.data.download import GITHUB, fetch, git_blob, local
from restyle.data.lines import read_lines

View = Literal["coupled", "reversed", "complete"]
BENCHMARKS = Path(__file__).parent / "benchmarks"

_LI = f"{GITHUB}/lijuncen/Sentiment-and-Style-Transfer/14a48fa3f49a5d0020083830901037a4640deab4/data"
_PLAYS = f"{GITHUB}/harsh19/Shakespearizing-Modern-English/e2669ea/data"
_BLOBS = {
    "yelp/sentiment.train.0": "e99b47df0b0ff84de07ea931769a2b5bb3325ac1",
    "yelp/sentiment.train.1": "3e8e85b9d6b0b50f26541674d280fbd7c88ee2f8",
    "amazon/sentiment.train.0": "fb85465678d4d1a9c02ec2107813c77bf290ffc9",
    "amazon/sentiment.train.1": "716a1737620c68250f19c31ae80195561c55a24f",
    "shakespeare/modern.dev.txt": "888921af6f0171f5b8e918482ddad994eaa46534",
    "shakespeare/modern.test.txt": "a07cffad23242a2db8237299126e36dea4eaa137",
    "shakespeare/modern.train.txt": "f8f5e7cb2517ad3c2ca8448c19de66de985fe30c",
    "shakespeare/original.dev.txt": "69b9ac517cd1b500fba4c1908f9e74f84286f2c2",
    "shakespeare/original.test.txt": "fb87bae3f087b3ffc14435ac9f2673e814d17d73",
    "shakespeare/original.train.txt": "a6de98ddc3be64818518936e12d1e160dbbc6798",
}


class Entry(NamedTuple):
    """What a leaderboard says of a row."""

    kind: str
    paper: str
    pretraining: str = "none"
    pairs: str = "none"


_OURS = {
    "fluent": Entry(
        "restyle, pretrained and taught by pairs", "restyle's `reviews`", "flan-t5-small", "model-written"
    ),
    "best": Entry("restyle", "restyle"),
    "paper": Entry("restyle", "restyle, after D. Liu 2020"),
}


@dataclass(frozen=True)
class Task:
    read: Callable[[str], list[pd.DataFrame]] | None = None  # a split's frames
    confound: Callable[[str, View], pd.DataFrame] | None = None  # or else, the corpus for a scale and view
    judged: bool = True  # its confounder needs a judge, and cannot be read off the text
    scored: bool = False  # `evaluate` takes its name
    judges: str = ""  # those that ship for it
    models: Mapping[str, str] = field(default_factory=dict)  # that ship, by recipe or by guide
    leaderboard: Mapping[str, Entry] = field(default_factory=dict)  # our rows


def load_task(task: str, scale: str = "cpu", view: View = "coupled") -> pd.DataFrame:
    """A confounded task has three views: as trained on, with its coupling reversed, and uncoupled."""
    if confound := TASKS[task].confound:
        return confound(scale, view)
    if scale == "smoke":
        return toy.reviews().drop(columns="category")
    return without_leaks(read_splits(task, SPLITS))


def read_splits(task: str, splits: tuple[str, ...]) -> pd.DataFrame:
    if task not in TASKS or not (read := TASKS[task].read):
        raise UserError(f'There are no files of a task "{task}". Choose one of {listed(tasks_with("read"))}.')
    return pd.concat(
        [frame.assign(split=split) for split in splits for frame in read(split)], ignore_index=True
    )


def tasks_with(feature: str) -> list[str]:
    return [name for name, task in TASKS.items() if getattr(task, feature)]


def _punctuation(scale: str, view: View) -> pd.DataFrame:
    return without_leaks(confounded.with_marks(load_task("yelp", scale), view))


def _categories(scale: str, view: View) -> pd.DataFrame:
    reviews = toy.reviews() if scale == "smoke" else confounded.amazon_reviews(scale)
    return confounded.with_categories(without_leaks(reviews), view)


def _stripped(path: Path) -> list[str]:
    return [line.strip() for line in read_lines(path)]


def _sentiment(task: str, split: str) -> list[pd.DataFrame]:
    frames = []
    for code, label in enumerate(["negative", "positive"]):
        name = f"{task}/sentiment.{split}.{code}"
        path = fetch(name, f"{_LI}/{name}", git_blob(_BLOBS[name])) if split == "train" else BENCHMARKS / name
        frame = pd.DataFrame({"text": _stripped(path), "sentiment": label})
        if split == "test":  # Amazon's references come in another order than its sentences
            pairs = (line.split("\t") for line in read_lines(BENCHMARKS / task / f"reference.{code}"))
            rewrites = {source.strip(): rewrite.strip() for source, rewrite in pairs}
            frame["references"] = [[rewrites[text]] for text in frame.text]
        frames.append(frame)
    return frames


def _gender(split: str) -> list[pd.DataFrame]:
    origin = "it comes from the gender data of Prabhumoye et al. (2018); see docs/data.md."
    return [
        pd.DataFrame({"text": _stripped(local(f"yelp-gender/{label}.{split}.txt", origin)), "gender": label})
        for label in ("female", "male")
    ]


def _shakespeare(split: str) -> list[pd.DataFrame]:
    sides = {}
    for label in ("modern", "original"):
        name = f"shakespeare/{label}.{split}.txt"
        url = f"{_PLAYS}/{'valid' if split == 'dev' else split}.{label}.nltktok"
        sides[label] = _stripped(fetch(name, url, git_blob(_BLOBS[name])))
    frames = [pd.DataFrame({"text": lines, "english": label}) for label, lines in sides.items()]
    if split == "test":  # the alignment is used to score, and never to train
        for frame, other in zip(frames, reversed(sides.values()), strict=True):
            frame["references"] = [[line] for line in other]
    return frames


TASKS = {
    "yelp": Task(
        partial(_sentiment, "yelp"),
        scored=True,
        judges="yelp-judges",
        models={"best": "yelp", "paper": "yelp-paper", "fluent": "reviews"},
        leaderboard={
            "fluent": _OURS["fluent"],
            "best": Entry("restyle, pretrained teacher", "restyle's `yelp`", "flan-t5-small, as a teacher"),
            "no-teacher": _OURS["best"],
            "paper": _OURS["paper"],
            "prompted": Entry("prompted", "run by restyle", "SmolLM2-1.7B-Instruct", "four, in the prompt"),
        },
    ),
    "amazon": Task(
        partial(_sentiment, "amazon"), scored=True, models={"fluent": "reviews"}, leaderboard=_OURS
    ),
    "gender": Task(_gender, scored=True),
    "shakespeare": Task(_shakespeare),
    "punctuation": Task(confound=_punctuation, judged=False, models={"invariant": "punctuation-paper"}),
    "categories": Task(confound=_categories, models={"best": "categories"}),
}
