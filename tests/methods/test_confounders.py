"""The confounded tasks, IRM, the screen and the audit."""

import gzip
import json
import random
from string import ascii_lowercase

import pandas as pd
import pytest
import torch

import restyle
from restyle import lab
from restyle.core.errors import UserError
from restyle.core.trainer import Trainer
from restyle.data import confounded, known, toy
from restyle.data.examples import training_set
from restyle.experiments.experiment import Experiment
from restyle.methods.confounders.classifiers import accuracy_on, guiding_classifiers
from restyle.methods.confounders.irm import risk_and_penalty, style_environments
from restyle.methods.confounders.screen import screen
from restyle.methods.material import Material

TOPIC_WORDS = {noun for nouns in toy.NOUNS.values() for noun in nouns}
STYLE_WORDS = {word for pair in toy.ADJECTIVES + toy.VERBS for word in pair}


def examples(corpus):
    return training_set(corpus, vocabulary=200, limit=10_000, seed=0)


def test_the_penalty_is_the_product_of_two_half_batch_gradients():
    generator = torch.Generator().manual_seed(0)
    margins, labels = torch.randn(10, generator=generator), torch.rand(10, generator=generator).round()
    scale = torch.ones((), requires_grad=True)
    risks = [
        torch.nn.functional.binary_cross_entropy_with_logits(scale * margins[at::2], labels[at::2])
        for at in (0, 1)
    ]
    first, second = (torch.autograd.grad(risk, scale)[0] for risk in risks)
    torch.testing.assert_close(risk_and_penalty(margins, labels), (sum(risks).detach() / 2, first * second))


def test_environments_pair_every_negative_dataset_with_every_positive_one():
    data = examples(known.load_task("categories", "smoke"))
    pairs = [
        tuple({data.examples[at].dataset for at in rows} for rows in sides)
        for sides in style_environments(data)
    ]
    assert pairs == [({a}, {b}) for a in ("clothing", "home") for b in ("electronics", "phones")]


def test_marks_follow_the_papers_probabilities():
    corpus, reverse = (known.load_task("punctuation", "smoke", view) for view in ("coupled", "reversed"))
    rates = corpus.text.str.endswith("!").groupby(corpus.dataset).mean()
    assert rates.tolist() == pytest.approx([0, 1, 0.8], abs=0.03)
    assert set(corpus.sentiment[corpus.dataset == "A1"]) == {"negative"}
    assert set(reverse.sentiment[reverse.dataset == "A1"]) == {"positive"}
    assert (corpus.references.str[0].str[-1] == corpus.text.str[-1]).all()


@pytest.mark.parametrize(("task", "expected"), [("categories", TOPIC_WORDS), ("punctuation", {".", "!"})])
def test_the_screen_finds_the_planted_confounder_and_nothing_else(task, expected):
    data = examples(known.load_task(task, "smoke"))
    marked = screen(data).confounders(0.4)
    assert {word for word, its in zip(data.vocabulary.words, marked, strict=True) if its} == expected


def test_a_topic_word_that_a_styles_sources_share_is_marked_by_its_usage():
    rng = random.Random(0)
    styles = {"negative": ["awful", "poor"], "positive": ["great", "fine"]}

    def row(style, source):
        nouns = [f"{source}{letter}" for letter in ascii_lowercase] + ["cable"] * 2 * (style == "positive")
        return f"the {rng.choice(nouns)} is {rng.choice(styles[style])} .", style, source, "train"

    rows = [row(style, source) for source, style in confounded.COUPLING.items() for _ in range(1500)]
    data = examples(pd.DataFrame(rows, columns=["text", "sentiment", "dataset", "split"]))
    found, cable = screen(data), data.vocabulary.encode(["cable"])[0]
    marked = {word for word, its in zip(data.vocabulary.words, found.confounders(0.4), strict=True) if its}
    assert found.within[cable] < 0.4 and "cable" in marked and "phonesa" in marked
    assert marked.isdisjoint(["the", "is", *styles["negative"], *styles["positive"]])


def test_the_audit_sorts_words_and_recommends():
    corpus = known.load_task("categories", "smoke")
    found = restyle.audit(corpus, style="sentiment", source="dataset")
    assert set(found.confounders) == TOPIC_WORDS and set(found.style_words[:12]) == STYLE_WORDS
    assert "train with --source" in found.recommendation and "cannot see" in str(found)
    shuffled = corpus.assign(sentiment=corpus.sentiment.sample(frac=1, random_state=0).to_numpy())
    assert "cannot be told apart" in restyle.audit(shuffled, style="sentiment").recommendation


def test_one_dataset_a_style_is_an_error(tmp_path):
    corpus = known.load_task("categories", "smoke").query("dataset in ('home', 'phones')")
    with pytest.raises(UserError, match="No style has two sources"):
        restyle.train(corpus, style="sentiment", source="dataset", out=tmp_path)


@pytest.mark.parametrize(
    "variant",
    [
        {"method": "guided", "transfer_steps": 3, "irm_steps": 20, "penalties": [1, 100]},
        {"redraft_sentences": 50},
    ],
)
def test_nothing_from_a_test_set_reaches_training_or_model_choice(tmp_path, monkeypatch, variant):
    def stored(name):
        brief = {"task": "categories", "epochs": 0.3, "classifier_epochs": 0.5, "language_epochs": 0.3}
        run = Experiment(brief | variant | {"out": str(tmp_path / name)})
        run.train()
        return [path.read_bytes() for path in sorted((tmp_path / name).glob("models/*/*"))]

    before, reviews = stored("before"), toy.reviews()
    tested = reviews.split == "test"
    reviews.loc[tested, "text"] = "poison " + reviews.text[tested].str[::-1]
    reviews["references"] = [["poison"]] * len(reviews)
    monkeypatch.setattr(toy, "reviews", lambda: reviews)
    assert stored("after") == before


def test_the_he_baseline_learns_to_flip_without_a_classifier(tmp_path):
    run = Experiment({"task": "punctuation", "method": "guided", "guide": "language", "out": str(tmp_path)})
    run.train()
    metrics = run.revise().metrics
    assert (
        metrics["accuracy"] > 70 and metrics["kept"] < 50
    )  # and it changes the mark too, as the paper found


def test_the_raw_amazon_reader_keeps_short_polar_reviews(tmp_path, monkeypatch):
    monkeypatch.setenv("RESTYLE_DATA", str(tmp_path))
    (tmp_path / "amazon-raw").mkdir()
    for name in confounded.RAW_FILES.values():
        reviews = [
            {"overall": stars, "reviewText": f"It's {name} with {stars} stars, honestly"}
            for stars in (1.0, 3.0, 5.0)
        ]
        reviews += [
            {"overall": 5.0},
            {"overall": 1.0, "reviewText": "too short"},
            {"overall": 1.0, "reviewText": "long " * 21},
        ]
        with gzip.open(tmp_path / "amazon-raw" / f"{name}_5.json.gz", "wt") as file:
            file.writelines(json.dumps(review) + "\n" for review in reviews)
    found = confounded.amazon_reviews("full")
    assert found.groupby("category").sentiment.agg(list).tolist() == [["negative", "positive"]] * 4
    assert found.text.iloc[0] == "it 's clothing_shoes_and_jewelry with 1.0 stars , honestly"


@pytest.mark.parametrize("every", [1, 2])
def test_the_audit_finds_the_planted_mark_in_a_few_thousand_real_sentences(every):
    found = restyle.audit(lab.marked_reviews()[::every], text="text", style="sentiment", source="dataset")
    assert set(found.confounders) == {".", "!"} and "great" in found.style_words


def test_oracles_read_the_style_and_the_confounder_with_the_coupling_reversed(tmp_path):
    run = Experiment({"task": "categories", "method": "guided", "oracle": "both", "out": str(tmp_path)})
    found = guiding_classifiers(run.material, run.params, Trainer(tmp_path))
    vocabulary, rows = run.material.examples(run.params).vocabulary, run.material.reversed_dev()
    assert [accuracy_on(rows, vocabulary, role)(found[role]) > 90 for role in ("c_s", "c_o")] == [True, True]
    with pytest.raises(UserError, match="uncoupled view"):
        guiding_classifiers(Material(run.corpus()), run.params, Trainer(tmp_path))


def test_only_a_model_guided_by_both_classifiers_has_critics():
    assert list(restyle.load("punctuation-paper").critics) == ["style", "orthogonal", "language"]
    with pytest.raises(UserError, match="no critics"):
        restyle.load("categories-erm").losses("bad .", ["good ."], to="positive")
