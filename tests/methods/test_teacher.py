"""A teacher's opinions reach the verifier and the drafts."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import restyle
from restyle.core.errors import UserError
from restyle.core.layers import ended
from restyle.core.trainer import Trainer
from restyle.data import toy as grammar
from restyle.data.examples import Example, TrainingSet
from restyle.evaluation.pretrained import SENTIMENT
from restyle.experiments.parameters import Params
from restyle.methods.revision.backbones.editor.teacher import Teacher, Tutoring

CPU = torch.device("cpu")


@pytest.fixture
def model():
    return restyle.load(Path(__file__).parents[1] / "stored/format-1/models/reviser-anchored-1", "cpu")


@pytest.fixture
def data(model, toy):
    rows = toy.head(1500)
    examples = [
        Example(model.backbone.vocabulary.encode(text.split()), (model.styles.index(label),))
        for text, label in zip(rows.text, rows.sentiment, strict=True)
    ]
    return TrainingSet(model.backbone.vocabulary, model.attributes, examples)


def test_the_verifier_learns_the_teachers_opinion_and_drafts_follow_it(model, data, tmp_path):
    scores = {word: 2 * at - 1 for pair in grammar.ADJECTIVES + grammar.VERBS for at, word in enumerate(pair)}
    scores["lovely"] = -3  # the corpus has it as praise

    def logits(rows):
        totals = [float(sum(scores.get(word, 0) for word in data.vocabulary.decode(ids))) for ids in rows]
        return torch.tensor(totals)[:, None] * torch.tensor([-1, 1])

    def ids(word):
        return data.vocabulary.encode(["the", "dress", "is", word, "."])

    def verdicts():
        return (
            model.backbone.network.verifier(ended([ids("lovely"), ids("great")], CPU), 0)
            .argmax(dim=1)
            .tolist()
        )

    assert verdicts() == [1, 1]
    teacher = SimpleNamespace(data=data, logits=logits)
    tutoring = Tutoring(teacher, model.backbone.network, Params(teacher_sentences=1500), Trainer(tmp_path))
    assert verdicts() == [0, 1]
    at = next(at for at, example in enumerate(data.examples) if example.labels == (1,))
    praise = data.examples[at].ids
    as_targets = [(ids("bad"), ids(word), at) for word in ("sturdy", "lovely")]
    as_drafts = [(ids(word), praise, at) for word in ("lovely", "sturdy")]
    assert tutoring.check("round", as_targets + as_drafts) == [as_targets[0], as_drafts[0]]


def test_the_pretrained_judge_cannot_teach(data):
    with pytest.raises(UserError, match="cannot also teach"):
        Teacher(SENTIMENT, data, CPU)


@pytest.mark.pretrained
def test_flan_t5_knows_the_toy_corpus(data):
    said = Teacher("google/flan-t5-small", data, CPU).logits([example.ids for example in data.examples[:100]])
    assert sum(e.labels[0] == label for e, label in zip(data.examples, said.argmax(dim=1), strict=False)) > 90
