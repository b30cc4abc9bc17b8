"""Leaks and thinning."""

import pandas as pd

from restyle.data.corpus import without_leaks
from restyle.data.examples import training_set


def test_lines_that_match_held_out_ones_are_dropped():
    frame = pd.DataFrame({"text": ["so good !", "So good.", "fine"], "split": ["train", "test", "train"]})
    assert without_leaks(frame).text.tolist() == ["So good.", "fine"]


def test_thinning_spares_the_rare_style(toy):
    corpus = pd.concat([toy[toy.sentiment == "positive"], toy[toy.sentiment == "negative"].head(100)])
    data = training_set(corpus, vocabulary=100, limit=400, seed=0)
    rare = sum(example.labels[0] == 0 for example in data.examples)
    assert (len(data.examples), rare) == (
        400,
        len(corpus.query("sentiment == 'negative' and split == 'train'")),
    )
