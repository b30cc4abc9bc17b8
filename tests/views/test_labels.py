"""Each slider does, on each shipped model, what the words beside it say."""

import numpy as np
import pytest
from textblob import TextBlob

import restyle
from restyle.experiments.loading import shipped_models
from restyle.text.nouns import nouns
from restyle.text.tokens import tokenise
from restyle.views.controls import NOUNS_ONLY, Controls

GADGETS = {"headset", "headphones", "camera", "cable", "cables", "phone", "ipod", "tivo", "laptop", "router"}


def polarity(rewrites):
    return np.array([TextBlob(rewrite.text).polarity for rewrite in rewrites])


def kept(rewrites, among=list):
    return np.mean([word in tokenise(r.text) for r in rewrites for word in among(tokenise(r.source))])


@pytest.mark.parametrize("name", shipped_models())
def test_beta_strengthens_and_lambda_c_keeps_what_its_label_says(name):
    model = restyle.load(name)
    controls = Controls(model)
    praise = [text for text, style in model.card.examples if style == "positive" and 20 < len(text) < 60]
    texts = praise[: 8 if name == "reviews" else 60]

    def at(slider, place):
        return model.transfer(texts, "negative", **{slider: getattr(controls.sliders[slider], place)})

    if name in ("categories-erm", "punctuation-paper"):
        assert not controls.sliders
        return
    assert polarity(at("beta", "max")).mean() < polarity(at("beta", "min")).mean() - 0.03
    usual, free, close = (at("lambda_c", place) for place in ("value", "min", "max"))
    if NOUNS_ONLY in repr(controls.laid_out()):
        assert kept(close, nouns) > kept(free, nouns) + 0.1 and kept(close) < kept(usual)
    else:
        assert kept(close) > kept(free) + 0.05 and kept(close) >= kept(usual)


def test_hold_goes_from_losing_the_topic_to_keeping_it_with_the_flip_intact():
    model = restyle.load("categories")
    complaints = [text for text, style in model.card.examples if style == "negative"][:50]
    strayed = []
    for hold in (0, 0.3, 1, Controls(model).sliders["hold"].max):
        rewrites = model.transfer(complaints, "positive", hold=hold)
        strayed.append(
            np.mean([bool(GADGETS & {*tokenise(r.text)} - {*tokenise(r.source)}) for r in rewrites])
        )
        assert (polarity(rewrites) > 0).mean() > 0.7
    assert strayed[0] > 0.6 > strayed[1] > 0.1 and strayed[2:] == [0, 0]
