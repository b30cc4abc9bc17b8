"""The T5 backbone: tiny seeded networks by two routes, and the pairs that teach it."""

import random

import pandas as pd
import pytest
import torch

from restyle.core.layers import pad
from restyle.core.options import Sliders
from restyle.core.rewrite import Request
from restyle.data.known import read_splits
from restyle.data.pairs import contrasts, families, read_attempts, read_pairs
from restyle.methods.revision.backbones.t5.backbone import Backbone
from restyle.methods.revision.backbones.t5.batch import Target, surprises
from restyle.methods.revision.backbones.t5.config import Config
from restyle.methods.revision.backbones.t5.lessons import draw_lesson
from restyle.methods.revision.backbones.t5.pieces import Pieces
from restyle.methods.revision.backbones.t5.pretrained import first_network
from restyle.methods.revision.backbones.t5.training import lesson_loss
from restyle.text.tokens import fingerprint
from restyle.text.vocabulary import PAD

WORDS = ["the", "soup", "was", "cold", "hot", "and", "tea"]
CPU = torch.device("cpu")


def backbone_of(config, texts):
    torch.manual_seed(0)
    network, scored = first_network(config, texts)
    return Backbone(network.requires_grad_(False), Pieces(list(scored), list(scored.values())), margin=50)


@pytest.fixture
def tiny():
    return backbone_of(Config(backbone=None, hidden=16, latent=6), [" ".join(WORDS)])


def test_a_search_scores_its_text_as_training_does(tiny, monkeypatch):
    monkeypatch.setattr(tiny.pieces, "decode", lambda ids, *_: ids)
    request, network = Request(WORDS[:4], {}), tiny.network
    (source,) = tiny.read([request.words])
    point, ids = source.latent[None] + 0.5, pad([source.ids], CPU)
    (beam,) = tiny.propose([request], point, Sliders(beam=3))
    assert len(beam) == 3
    for found in beam:
        steering = network.steering(point, source.latent[None], ids)
        each = surprises(
            network, source.states[None], ids != PAD, [Target(0, [*found.words, 2], [])], steering
        )
        assert found.likelihood == pytest.approx(-float(each.sum()), abs=1e-3)


def test_packed_weights_give_the_same_latents(tiny):
    plain = tiny.encode([WORDS])
    tiny.network.pack()
    torch.testing.assert_close(
        Backbone(tiny.network, tiny.pieces).encode([WORDS]), plain, atol=0.01, rtol=0.01
    )


def test_even_an_untrained_decoder_writes_every_keyword_whole(tiny):
    rng = random.Random(0)
    requests = [
        Request(
            rng.choices(WORDS[:4], k=4),
            {},
            rng.sample(["tea", "hot cows", "zoë"], rng.randint(1, 3)),
            rng.choice([None, 8]),
        )
        for _ in range(20)
    ]
    beams = tiny.propose(requests, tiny.encode([r.words for r in requests]), Sliders(beam=2))
    assert all(beam and not r.lacking(c.words) for r, beam in zip(requests, beams, strict=True) for c in beam)


def test_words_survive_the_round_trip_through_pieces(reviews):
    pieces = reviews.backbone.pieces
    for words in (
        ["i", "ca", "n't", "love", "Perfect", "Pita", "!"],
        ["see", "https://a.io/x", ",", "😞", "kouign-amann", "$", "4.50"],
    ):
        opaque = pieces.opaque(words)
        assert pieces.decode(pieces.encode(words, opaque)[0][:-1], opaque, words) == words


def test_no_pair_comes_from_a_dev_or_test_sentence():
    held_out = {
        fingerprint(text) for task in ("yelp", "amazon") for text in read_splits(task, ("dev", "test")).text
    }
    pairs = read_pairs()
    assert len(pairs) > 15_000 and held_out.isdisjoint(map(fingerprint, pairs.source))
    assert held_out.isdisjoint(map(fingerprint, read_attempts().source))


def test_stronger_rewrites_are_taught_farther_along_the_path():
    random.seed(0)
    for family in families(read_pairs().query("strong != ''").head(200)):
        mild, plain, strong = (
            family.direction * draw_lesson(family).writings[list(family.rewrites).index(name)].odds
            for name in ("mild", "plain", "strong")
        )
        assert 0 <= mild <= plain <= strong


@pytest.mark.parametrize(("sound", "unsound"), [("hot", "cold"), ("cold", "hot")])
def test_the_preference_term_alone_puts_a_sound_attempt_above_an_unsound_one(tiny, sound, unsound):
    asked = {"source": "the tea", "target": "positive", "kind": "plain", "keyword": ""}
    rows = [
        asked | {"rewrite": sound, "verdict": "written"},
        asked | {"rewrite": unsound, "verdict": "unsound"},
    ]
    (contrast,) = contrasts(pd.DataFrame([*rows, rows[0] | {"source": "all were sound"}]))
    network, (family,) = tiny.network, families(pd.DataFrame([{"source": "tea", "level": "0"}]))
    optimiser = torch.optim.Adam(network.decoder.requires_grad_().parameters(), 0.01)
    random.seed(0)
    for _ in range(30):
        optimiser.zero_grad()
        lesson_loss(network, tiny.pieces, [family, contrast])["preference"].backward()
        optimiser.step()
    (source,) = tiny.read([contrast.source])
    latents, ids = source.latent.expand(2, -1), pad([source.ids] * 2, CPU)
    targets = [Target(0, tiny.pieces.encode([word], [])[0], []) for word in (sound, unsound)]
    steering = network.steering(latents, latents, ids)
    good, bad = surprises(network, source.states[None], ids[:1] != PAD, targets, steering).sum(dim=1)
    assert bad > good + 1


@pytest.mark.pretrained
def test_our_t5_starts_as_the_published_one():
    from restyle.core.hub import hub_model

    tiny = backbone_of(Config(), [" ".join(WORDS)])
    tokeniser, model = hub_model("google/flan-t5-small", "AutoModelForSeq2SeqLM")
    expected = model.encoder(**tokeniser(" ".join(WORDS), return_tensors="pt")).last_hidden_state[0]
    torch.testing.assert_close(tiny.read([WORDS])[0].states, expected, atol=1e-4, rtol=1e-4)
