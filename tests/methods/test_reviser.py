"""The one reviser, on a backbone so simple that calculus gives the answers."""

import math
from dataclasses import replace

import pytest
import torch

from restyle import lab
from restyle.core.card import Card
from restyle.core.options import Sliders
from restyle.core.rewrite import Request
from restyle.methods.revision import costs, walk
from restyle.methods.revision.predictors import Attribute, Predictors
from restyle.methods.revision.reviser import Reviser
from restyle.methods.revision.settings import Settings

SCALE = ["vile", "bad", "poor", "meh", "fine", "good", "great"]  # at log-odds -3 to 3


class Ladder:
    """z is a word's place on the scale, and a content axis. The nearest word is likeliest."""

    def encode(self, sentences):
        return torch.tensor([[SCALE.index(words[0]) - 3.0, 0.0] for words in sentences])

    def propose(self, requests, latents, sliders):
        places = [min(6, max(0, round(odds) + 3)) for odds in latents[:, 0].tolist()]
        return [[lab.Candidate([SCALE[at]]), lab.Candidate([SCALE[at], "tea"], -1.0)] for at in places]


def as_logits(latents):
    return torch.stack([0 * latents[:, 0], latents[:, 0]], dim=1)


def ladder(**settings):
    style = Attribute("style", ["low", "high"], as_logits, lambda texts: as_logits(Ladder().encode(texts)))
    predictors = Predictors([style], content_loss=lambda z, _: (z[:, 1] - 1).square() / 2)
    terms = {"style": lab.Term(walk.climb), "content": lab.Term(walk.content)}
    card = Card({"style": style.labels}, {"lambda_c": 0.0, "beta": 0.7, "step_size": 1.0, "rounds": 20})
    ranking = {"likelihood": lab.Cost(costs.likelihood), "shortfall": lab.Cost(costs.shortfall)}
    return Reviser(Ladder(), predictors, terms, ranking, settings=Settings(**settings), card=card)


def path(model, **options):
    return torch.stack(
        [torch.as_tensor(step["latent"]) for step in model.transfer("vile", "high", **options).steps]
    )


def test_a_step_is_equation_12():
    model = ladder()
    model.terms["style"] = lab.Term(walk.cross_entropy, 2.0)
    # The slope of softplus(-z) is -sigmoid(-z), and that of the content loss is z - 1.
    expected = [-3 + 0.5 * 2 / (1 + math.exp(-3)), 0.5 * 0.3]
    assert path(model, step_size=0.5, lambda_c=0.3)[1].tolist() == pytest.approx(expected)


def test_a_stride_has_the_gradients_direction_and_the_steps_length():
    steps = path(ladder().replace(update=walk.stride), step_size=0.5, lambda_c=0.75)
    assert (steps[1] - steps[0]).tolist() == pytest.approx([0.4, 0.3])


@pytest.mark.parametrize(("beta", "word", "steps"), [(0.6, "fine", 4), (0.8, "good", 5), (0.9, "great", 6)])
def test_the_walk_stops_at_the_first_text_that_passes_beta(beta, word, steps):
    rewrite = ladder().transfer("vile", "high", beta=beta)
    assert (rewrite.text, len(rewrite.steps) - 1, rewrite.reached) == (word, steps, True)


def test_the_text_must_pass_and_not_only_its_latent():
    options = {"beta": 0.55, "step_size": 0.82}  # the fourth point, at 0.28, passes but decodes to "meh"
    assert ladder().transfer("vile", "high", **options).text == "fine"
    assert ladder(verify=False).transfer("vile", "high", **options).text == "meh"


@pytest.mark.parametrize(("settings", "steps"), [({}, 20), ({"horizon": 4.5}, 8), ({"reach": 2.5}, 3)])
def test_a_walk_that_never_passes_ends_and_says_so(settings, steps):
    rewrite = ladder(**settings).transfer("vile", "high", beta=0.999)
    assert (len(rewrite.steps) - 1, rewrite.missed) == (steps, ["style"])


def test_costs_can_be_added_reweighted_and_dropped_without_touching_the_original():
    model = ladder()
    wordy = model.replace(
        costs=model.costs | {"brevity": lab.Cost(lambda pool: [-len(c.words) for c in pool], 2)}
    )
    texts = [one.transfer("vile", "high").text for one in (wordy, wordy.tuned(brevity=0.5), model)]
    assert texts == ["fine tea", "fine", "fine"]
    assert model.transfer("vile", "high", n=2).alternatives == ["fine", "fine tea"]


def test_a_sentence_with_no_style_is_left_alone():
    model = ladder(neutral=0.5)
    model.predictors = replace(model.predictors, neutral=lambda texts: [float("meh" in t) for t in texts])
    mixed, plain = model.transfer(["meh. bad.", "meh"], "high")
    assert (mixed.text, mixed.reached, plain.text, plain.reached) == ("meh. fine", True, "meh", False)


def test_a_users_backbone_gets_a_predictor_of_its_own():
    model = lab.reviser(
        Ladder(), lambda text: "high" if SCALE.index(text.split()[0]) > 3 else "low", SCALE * 9
    )
    assert [model.transfer(word, "opposite").text in SCALE[4:] for word in ("vile", "great")] == [True, False]


def test_the_length_keyword_and_hold_terms_pull_as_calculus_says():
    predictors = replace(
        ladder().predictors,
        length_loss=lambda z, lengths: (z[:, 1] - lengths).square() / 2,
        confounder=lambda z: torch.stack([0 * z[:, 1], z[:, 1]], dim=1),
    )
    goals = walk.Goals.of([Request(["meh"], {}, ["tea"], 4)], predictors, Sliders(hold=3.0))
    goals.start, point = torch.zeros(1, 2), torch.tensor([[0.0, 2.0]])
    drift = [math.log(2 / (1 + math.exp(2))), math.log(2 / (1 + math.exp(-2)))]
    found = [float(term(point, goals)) for term in (walk.length, walk.keywords, walk.hold)]
    assert found == pytest.approx([2, 0.5, 3 * sum(part**2 for part in drift)])
