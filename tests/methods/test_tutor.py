"""What the tutor keeps of its own writing. A table of answers stands in for the network."""

import random

import pandas as pd
import pytest
import tutor

from restyle.data.pairs import Families
from restyle.methods.revision.backbones.t5.lessons import draw_lesson

SOURCE = "the soup was cold and bland."


class Scripted(tutor.Tutor):
    def __init__(self, level, tries):
        self.tries = {"level:": [level], "keyword:": ["bread"]} | tries

    def answers(self, prompts, temperature=0, growth=0):
        return [(self.tries.get(prompt.split()[0]) or [""]).pop(0) for prompt in prompts]

    def soundness(self, prompts):
        return [0.1 if "hot and bland" in prompt else 0.9 for prompt in prompts]


def written(monkeypatch, level, **tries):
    monkeypatch.setattr(tutor, "SHAPES", {tuple(tries): 1})
    source = {"corpus": "yelp", "source": SOURCE, "sentiment": "positive", "keyword": ""}
    return Scripted(level, tries).pairs(pd.DataFrame([source])).astype(object).fillna("")


def test_it_tries_again_until_a_rewrite_is_sound_and_as_asked(monkeypatch):
    good, keyed = "the soup was hot and tasty.", "the soup and bread were hot and tasty."
    table = written(
        monkeypatch,
        "-2",
        plain=[SOURCE, "the soup was hot and bland.", good],
        keyed=["the breaded soup was hot.", keyed],
        long=[good] * 4,
        free=[good],
    )
    kept = {name: text for name, text in table.iloc[0].items() if text}
    assert kept == {"corpus": "yelp", "source": SOURCE, "level": "-2", "target": "positive"} | {
        "plain": good,
        "keyword": "bread",
        "keyed": keyed,
    }
    random.seed(0)
    assert draw_lesson(Families(table)[0]).writings[1].keyword == "bread"


@pytest.mark.parametrize(("level", "targets"), [("0", [""]), ("mixed", ["negative"]), ("soup", [])])
def test_the_level_decides_the_target_and_the_stars_only_when_it_is_mixed(monkeypatch, level, targets):
    assert written(monkeypatch, level, plain=["the soup was foul."]).target.tolist() == targets
