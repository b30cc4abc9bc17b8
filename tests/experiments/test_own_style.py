"""`fluent` on a user's corpus, from a tiny stored backbone; and what sources and judges may change."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import restyle
from restyle.core.errors import Stopped, UserError
from restyle.core.runs import RunFolder
from restyle.data.columns import Columns
from restyle.data.examples import training_set
from restyle.data.known import read_splits
from restyle.data.own import read_corpus
from restyle.evaluation.trust import Trust
from restyle.experiments import own_corpus
from restyle.experiments.own_run import OwnRun
from restyle.experiments.pairing import read_made_pairs
from restyle.methods import stored
from restyle.methods.confounders.screen import screen
from restyle.methods.pairing import making, sentiment
from restyle.methods.revision.backbones.t5.config import Config
from restyle.methods.revision.backbones.t5.pretrained import first_network
from restyle.views import report
from restyle.views.progress import Progress

TINY = Path(__file__).parents[1] / "stored/format-1/models/reviser-t5-1"
THINGS = ["door", "window", "salt", "book", "lamp", "key", "chair", "cup", "box", "pen", "bag", "map"]
ASKS = [
    (verb, thing, who)
    for verb in ("get", "move", "take", "find")
    for thing in THINGS
    for who in ("my", "the", "our")
]
PAIRS = pd.DataFrame(
    [(f"{v} {w} {t} now!", f"please {v} {w} {t}.") for v, t, w in ASKS], columns=["rude", "polite"]
)
PILES = PAIRS.melt(var_name="style", value_name="text")
BRIEFLY = {"backbone": TINY, "epochs": 0.3}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """From a random backbone that has a piece for each word."""
    backbone, folder = tmp_path_factory.mktemp("backbone"), RunFolder(tmp_path_factory.mktemp("run"))
    torch.manual_seed(0)
    network, pieces = first_network(Config(backbone=None, hidden=48, latent=16), [*PILES.text, "mine"])
    card = replace(stored.open_parts(TINY)[0], pieces=pieces, sizes=vars(network.sizes))
    stored.save(backbone, card, network)
    given = {"method": "reviser", "recipe": "fluent", "scale": "cpu", "backbone": str(backbone)}
    given |= {"epochs": 25, "learning_rate": 0.03}
    corpus = read_corpus(PAIRS, Columns(pairs=["rude", "polite"]))
    with (progress := Progress()).watching():
        return OwnRun(corpus, folder, given, True, None, 0, progress, print).carry_out()


def test_pairs_teach_both_directions_and_the_model_says_how_sure_it_is(result):
    starts = {
        (to, r.text.startswith("please"))
        for r, to in zip(result.rewrites, result.benchmark.targets, strict=True)
    }
    assert starts == {("polite", True), ("rude", False)}
    assert all(0 < rewrite.confidence < 1 for rewrite in result.rewrites)
    assert "mine" in result.model.transfer("get my cup now!", "polite", keywords=["mine"]).text


def test_a_report_is_a_page_of_its_own(result):
    page = report.training_report(result)
    assert page.index("confidence") < page.index("Scores of") and " to 100.0)" in page
    assert "<script" not in page and "http" not in page
    assert all(f"<b>{name}</b>: " in page for name in ("self_bleu", "bleu", "ppl"))


@pytest.mark.parametrize(
    ("trust", "said", "unsaid"),
    [
        (Trust(50, 52, 51, 10), "cannot be told apart", "<th>accuracy"),
        (Trust(50, 55, 95, 10), "too little training", "told apart"),
        (Trust(50, 95, 95, 96), "no score rests on it", "<th>success"),
        (Trust(50, 95, 95, 10), "<th>success", "no score rests"),
    ],
)
def test_a_judge_is_checked_before_it_is_believed(result, trust, said, unsaid):
    page = report.training_report(replace(result, trust=trust))
    assert said in page and unsaid not in page


def test_a_teachers_pairs_are_filtered_kept_and_can_be_corrected(tmp_path, monkeypatch):
    other = dict(zip([*PAIRS.rude, *PAIRS.polite], [*PAIRS.polite, *PAIRS.rude], strict=True))

    def teacher(_device, _name, examples):
        assert {style for _, style, _ in examples} == {"rude", "polite"}
        return lambda texts, _: [text if "door" in text else other[text] for text in texts]

    monkeypatch.setattr(making, "Prompted", teacher)
    restyle.train(PILES, teacher="any", out=tmp_path, **BRIEFLY)
    written = pd.read_csv(tmp_path / "pairs.csv").query("origin == 'teacher'")
    assert len(written) > 200 and (written.rewrite == written.source.map(other)).all()
    weights = (tmp_path / "models/fluent/weights.safetensors").read_bytes()
    written.head(50).to_csv(tmp_path / "pairs.csv", index=False, sep=";")
    with pytest.warns(UserWarning, match="the pairs changed"):
        restyle.train(PILES, teacher="any", out=tmp_path, **BRIEFLY)
    assert (tmp_path / "models/fluent/weights.safetensors").read_bytes() != weights
    written.assign(target="kind").to_csv(tmp_path / "pairs.csv", index=False)
    with pytest.raises(UserError, match='target "kind"'):
        read_made_pairs(tmp_path / "pairs.csv", ["polite", "rude"])


def test_mining_finds_sentences_that_say_the_same_and_a_stopped_run_goes_on(tmp_path, capsys):
    class Stopping(Progress):
        def tick(self, phase, progress, spent):
            self.stopping = phase == "pairs" and progress > 0
            super().tick(phase, progress, spent)

    with pytest.raises(Stopped, match="checkpoint is saved"):
        restyle.train(PILES, out=tmp_path, _progress=Stopping(), **BRIEFLY)
    assert restyle.train(PILES, out=tmp_path, **BRIEFLY).card.recipe == "fluent"
    assert "Training fluent: resumed" in capsys.readouterr().err
    mined = pd.read_csv(tmp_path / "pairs.csv").query("origin == 'mined'")
    true = set(zip(PAIRS.polite, PAIRS.rude, strict=True))
    assert (
        len(mined) > 20
        and np.mean([pair in true for pair in zip(mined.source, mined.rewrite, strict=True)]) > 0.7
    )


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"recipe": "best", "teacher": "any"}, "belong to the fluent recipe"),
        ({"pairs": ["rude", "polite"], "teacher": "any"}, "has its own"),
        ({"backbone": "yelp"}, "Only a fluent one"),
        ({"backbone": TINY, "style": "three"}, "two styles"),
    ],
)
def test_what_fluent_cannot_do_is_refused(tmp_path, asked, message):
    with pytest.raises(UserError, match=message):
        restyle.train(PILES.assign(three=[*"abc"] * 96), out=tmp_path, epochs=0.1, **asked)


@pytest.fixture(scope="module")
def dev():
    return read_splits("yelp", ("dev",))[["text", "sentiment"]].assign(split="train")


def test_reviews_teaches_sentiment_alone_and_a_begun_run_keeps_its_recipe(dev, tmp_path):
    named = dev.assign(sentiment=dev.sentiment.map({"negative": "poor", "positive": "good"}))
    assert sentiment.styles_of(named) == ["poor", "good"]
    assert sentiment.styles_of(PILES.assign(split="train")) is None
    folder = RunFolder(tmp_path)
    assert own_corpus.default_recipe(named, folder, False, 15) == "best"
    folder.update_manifest(stages={"models/best": {"inputs": {"seed": 0}}})
    assert own_corpus.default_recipe(named, folder, True, 15) == "best"


def test_a_small_random_source_marks_no_word_and_hides_none(dev):
    chances = [0.01, 0.24, 0.25, 0.25, 0.25]
    sources = np.random.default_rng(0).choice([*"abcde"], len(dev), p=chances)
    plain, sourced = restyle.audit(dev), restyle.audit(dev.assign(shop=sources), source="shop")
    assert (sourced.confounders, sourced.style_words) == ([], plain.style_words)
    # The same for sources that are each one style's own, so that the screen has to look at them.
    data = training_set(dev.assign(dataset=sources + dev.sentiment), vocabulary=3000, limit=5000, seed=0)
    found = screen(data)
    assert not found.confounders(0.4).any()
    assert (found.between[data.vocabulary.encode(["great", "delicious"])] > 0).all()


def test_topics_that_both_styles_share_change_nothing(toy, tmp_path):
    frame = toy.head(600)[["text", "sentiment", "category"]]
    found = restyle.audit(frame, source="category")
    assert not found.confounders and "says nothing about the style" in found.recommendation
    models = [
        restyle.train(frame, source=source, recipe="paper", epochs=0.2, out=tmp_path / str(source))
        for source in (None, "category")
    ]
    stored = [
        (tmp_path / name / "models/paper/weights.safetensors").read_bytes() for name in ("None", "category")
    ]
    assert stored[0] == stored[1] and models[1].transfer(frame.text[0], "positive", hold=1).text


def test_the_judge_and_hold_both_get_the_words_that_mark_a_source(toy, tmp_path):
    coupled = toy[toy.category.isin(["clothing", "home"]) == (toy.sentiment == "negative")]
    model = restyle.train(
        coupled.head(900)[["text", "sentiment", "category"]], source="category", out=tmp_path, **BRIEFLY
    )
    hidden = json.loads((tmp_path / "judges/judges.json").read_text())["facts"]["hidden"]
    assert "dress" in hidden and "awful" not in hidden and model.card.held == hidden
    loose, firm = (
        model.transfer("the dress is awful.", "positive", hold=hold).steps[1]["latent"] for hold in (0, 5)
    )
    assert not np.allclose(loose, firm)
