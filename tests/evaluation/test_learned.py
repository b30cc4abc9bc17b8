"""The learned judges: their verdicts, how they are trained, and the shipped ones."""

import random
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
from torch import nn

import restyle
from restyle import lab
from restyle.core.errors import UserError
from restyle.core.trainer import Trainer
from restyle.data.known import read_splits
from restyle.evaluation import adapted, learned
from restyle.evaluation.pretrained import PretrainedJudges
from restyle.text.tokens import fingerprint

WORDS = ["", "good", "bad", "tea", "soup", "rice", "cake"]


class TinyModel(nn.Module):
    """As much of a Hugging Face encoder as the judges use."""

    def __init__(self):
        super().__init__()
        self.config, self.table = SimpleNamespace(hidden_size=32), nn.Embedding(2 * len(WORDS), 32)
        self.encoder = nn.ModuleDict({"layer": nn.ModuleList([nn.Linear(32, 32) for _ in range(2)])})

    def forward(self, ids, attention_mask):
        states = self.table(ids)
        for layer in self.encoder.layer:
            states = states + layer(states).tanh()
        return SimpleNamespace(last_hidden_state=states)


class TinyTokeniser:
    pad_token_id = 0

    def __call__(self, *sides, **_):
        def ids(texts):
            return [WORDS.index(w) + at * len(WORDS) for at, text in enumerate(texts) for w in text.split()]

        return SimpleNamespace(input_ids=list(map(ids, zip(*sides, strict=True))))


def test_sound_learns_each_question_leaves_the_encoder_alone_and_reopens(tmp_path, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(adapted, "hub_model", lambda *_: (TinyTokeniser(), TinyModel()))
    monkeypatch.setattr(adapted, "has_bfloat16", lambda _: False)
    encoder, rng = adapted.Encoder("tiny"), random.Random(0)
    before = [tensor.clone() for tensor in encoder.model.parameters()]
    rows = pd.DataFrame(
        (f"{thing} tea", f"{opinion} {thing}", target)
        for opinion in ("good", "bad")
        for thing in WORDS[3:]
        for target in ("negative", "positive")
    ).set_axis(["source", "text", "target"], axis=1)
    rows["style"] = rows.text.str.startswith("good") == (rows.target == "positive")
    rows = rows.assign(content=True, fluency=~rows.text.str.contains("cake"))
    rows["sound"] = rows["style"] & rows.fluency
    fluent = adapted.Adapted(encoder, questions=1, layers=2, rank=2)
    judge = learned.train_sound(fluent, Trainer(tmp_path), rows, epochs=300)
    asked = rows.sample(frac=1, random_state=rng.randrange(9))
    found = learned.sound(judge, asked.source, asked.text, asked.target)
    assert found[asked.sound].min() > found[~asked.sound].max()
    assert learned.sound(judge, ["good tea"], ["Good  tea"], ["positive"]) == [0]
    assert all(map(torch.equal, before, encoder.model.parameters()))
    judge.save(tmp_path / "judge")
    again = adapted.Adapted.open(tmp_path / "judge", lambda _: encoder)
    assert learned.sound(again, asked.source, asked.text, asked.target) == pytest.approx(found, abs=0.01)


def test_no_test_sentence_is_among_the_verdicts_that_teach():
    tested = pd.concat([read_splits(task, ("test",)) for task in ("yelp", "amazon")])
    taught = learned.read_verdicts("train")
    assert len(taught) > 5000 and 0.2 < taught.sound.mean() < 0.6
    assert set(map(fingerprint, taught.source)).isdisjoint(map(fingerprint, tested.text))


def test_sound_says_that_it_knows_sentiment_alone():
    with pytest.warns(UserWarning, match='English sentiment alone, not "formal"'):
        assert PretrainedJudges().sound(["hi"], ["hello"], ["formal"]) is None


@pytest.mark.pretrained
def test_sound_sees_what_a_style_classifier_misses():
    rewrites = {
        "good": "the soup was hot and the waiter was kind .",
        "half flipped": "the soup was delicious and the waiter was rude .",
        "broken": "the soup love great and the waiter was love .",
        "another sentence": "i love my new haircut .",
        "tacked on": "the soup was cold and the waiter was rude . great place !",
    }
    table = restyle.evaluate(
        {name: [text] for name, text in rewrites.items()},
        sources=["the soup was cold and the waiter was rude ."],
        references=[rewrites["good"]],
        to="positive",
        judges="pretrained",
    )
    assert table.sound["good"] > 80 and table.sound.drop("good").max() < 30
    assert table.bertscore["good"] == pytest.approx(100, abs=0.5) and table.bertscore.idxmax() == "good"
    assert all(name in table.attrs["signature"] for name in ("sound(", "acceptability(", "bertscore("))


@pytest.mark.pretrained
def test_any_classifier_is_a_style_judge_once_its_labels_are_mapped():
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    judges = PretrainedJudges(name, {"NEGATIVE": "rude", "POSITIVE": "kind"})
    assert judges.classify(["You are wonderful.", "You are awful."]) == ["kind", "rude"]
    with pytest.raises(UserError, match="--map LABEL=STYLE"):
        judges.spelling_of(["formal"])


@pytest.mark.pretrained
def test_a_prompted_model_gives_a_line_for_each_text_whatever_the_batch():
    examples = [("give me that.", "polite", "please give me that.")]
    model = lab.prompted(examples, "HuggingFaceTB/SmolLM2-135M-Instruct")
    texts = ["shut the door.", "tell me where the nearest station is."]
    together = [rewrite.text for rewrite in model.transfer(texts, "polite")]
    assert all(together) and "door" in together[0].lower() and "station" in together[1].lower()
