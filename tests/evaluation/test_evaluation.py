"""Metrics against other implementations, judges, statistics, exports and ratings."""

import json
import math
import random

import numpy as np
import pytest
import sacrebleu
from nltk.lm import KneserNeyInterpolated
from nltk.lm import Vocabulary as NltkVocabulary
from nltk.translate.bleu_score import sentence_bleu

import restyle
from restyle.core.errors import UserError
from restyle.evaluation import kneser_ney
from restyle.evaluation.scoring import Benchmark, score
from restyle.evaluation.tables import render
from restyle.experiments.opening import open_judges, task_benchmark
from restyle.text import wording
from restyle.text.typed import plain_text
from restyle.text.vocabulary import BOS, EOS


class WordJudge:
    def classify(self, texts):
        return ["positive" if "good" in text else "negative" for text in texts]

    def measure(self, texts):
        tokens = np.array([len(text.split()) for text in texts])
        return {"tokens": tokens, "surprise": tokens * math.log(7)}


@pytest.fixture(scope="module")
def test_set():
    return task_benchmark("yelp")


def test_kneser_ney_matches_nltk_and_sums_to_one(monkeypatch):
    monkeypatch.setattr(kneser_ney, "UNSEEN", 1e-12)
    rng = random.Random(0)
    sentences = [rng.choices(range(5, 14), k=rng.randint(1, 6)) for _ in range(60)]
    model = kneser_ney.KneserNey.fit(sentences[:50], 14)

    def trigrams(ids):
        padded = list(map(str, [BOS, BOS, *ids, EOS]))
        return list(zip(padded, padded[1:], padded[2:], strict=False))

    oracle = KneserNeyInterpolated(
        3, discount=kneser_ney.DISCOUNT, vocabulary=NltkVocabulary(map(str, range(14)))
    )
    oracle.fit([[gram[start:] for gram in trigrams(ids) for start in range(3)] for ids in sentences[:50]])
    expected = [sum(math.log(oracle.score(gram[2], gram[:2])) for gram in trigrams(ids)) for ids in sentences]
    np.testing.assert_allclose(model.log_likelihood(sentences), expected)


@pytest.mark.filterwarnings("ignore")
def test_bleu2_matches_nltk():
    rng = random.Random(0)
    for _ in range(200):
        words, *references = (rng.choices("abcd", k=rng.randint(2, 8)) for _ in range(3))
        assert wording.bleu2(words, references) == pytest.approx(
            sentence_bleu(references, words, (0.5, 0.5)), abs=1e-9
        )


def test_bleu_matches_sacrebleu_with_several_references(test_set):
    outputs, first, second = (
        [wording.normalise(t) for t in texts[:100]]
        for texts in (test_set.sources, [r[0] for r in test_set.references], test_set.sources[1:])
    )
    benchmark = Benchmark(
        "x", first, ["positive"] * 100, [list(pair) for pair in zip(first, second, strict=True)]
    )
    metrics = score(outputs, benchmark, WordJudge()).metrics
    assert metrics["bleu"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [first, second], force=True).score)
    assert metrics["self_bleu"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [first], force=True).score)


def test_metrics_of_a_case_worked_by_hand():
    sources = ["the ice was bad .", "the soup was bad ."]
    outputs = ["the service was good .", "the soup was bad , good ."]
    benchmark = Benchmark("x", sources, ["positive", "negative"], keywords=["ice", "soup"], lengths=[6, 3])
    metrics = score(outputs, benchmark, WordJudge()).metrics
    expected = {
        "accuracy": 50,
        "overlap": 100 * (3 / 7 + 5 / 7) / 2,
        "ppl": 7,
        "length": 120,
        "length_met": 50,
    }
    expected |= {"noun": 50, "paper_noun": 100, "key": 50, "paper_key": 100, "adds_at_ends": 50, "copies": 0}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)


def test_copying_and_the_references_score_as_published(test_set):
    systems = {"copy": test_set.sources, "human": [texts[0] for texts in test_set.references]}
    table = restyle.evaluate(systems, task="yelp")
    assert table.bleu.tolist() == pytest.approx([31.1, 100], abs=0.05)
    assert table.accuracy["copy"] < 5 < 60 < table.accuracy["human"]
    assert table.judge_accuracy.iloc[0] > 95 and "yelp-test" in table.attrs["signature"]


def test_case_tokenisation_and_line_ends_change_no_score(test_set, tmp_path):
    typed = [plain_text(text.split()).upper() for text in test_set.sources]
    (tmp_path / "typed.txt").write_bytes(("\ufeff" + "\r\n".join(typed) + "\r\n\r\n").encode())
    table = restyle.evaluate({"plain": test_set.sources, "typed": tmp_path / "typed.txt"}, task="yelp")
    assert table.loc["typed"].tolist() == pytest.approx(table.loc["plain"].tolist(), rel=1e-3)


def test_a_wrong_count_is_an_error_and_a_wrong_order_a_warning(test_set):
    with pytest.raises(UserError, match=r"999 lines.*1000"):
        restyle.evaluate(test_set.sources[1:], task="yelp")
    with pytest.warns(UserWarning, match="shuffled"):
        restyle.evaluate(test_set.sources[::-1], task="yelp")


def test_intervals_match_the_binomial_and_the_paired_test_tells_systems_apart():
    benchmark = Benchmark("x", ["bad"] * 400, ["positive"] * 400)
    half, more = (score(["good"] * n + ["bad"] * (400 - n), benchmark, WordJudge()) for n in (200, 212))
    assert half.interval("accuracy") == pytest.approx((50 - 1.96 * 2.5, 50 + 1.96 * 2.5), abs=0.7)
    assert more.against(half, "accuracy")["p_value"] < 0.01  # although their intervals overlap
    assert half.against(half, "accuracy")["p_value"] == 1


def test_own_sources_and_judges_and_the_exports():
    table = restyle.evaluate(
        {"=a_b&c": ["good soup"]},
        sources=["bad soup"],
        to="positive",
        references=["good soup"],
        judges=WordJudge(),
    )
    assert json.loads(render(table, "json"))["accuracy"] == 100
    assert "\n'=a_b&c," in render(table, "csv") and r"=a\_b\&c & \textbf{100.0}" in render(table, "latex")


def test_the_shipped_language_models_prefer_real_word_order():
    measured = open_judges("yelp").measure(["the food was very good .", "good was . very the food"])
    assert measured["surprise"][0] < measured["surprise"][1] and measured["fluent"].tolist() == [True, False]


@pytest.mark.pretrained
def test_pretrained_judges_match_the_published_figures_for_copying(test_set):
    row = restyle.evaluate(test_set.sources, task="yelp", judges="pretrained").iloc[0]
    assert (row.accuracy, row.meaning) == pytest.approx((7.4, 100), abs=0.3)
    assert row.ppl == pytest.approx(136.5, rel=0.02)
