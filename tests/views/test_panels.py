"""The panels' logic, in Python."""

import json
import re

import pandas as pd
import pytest

import restyle
from restyle import lab
from restyle.views.verdict import describe

HOSTILE = "<script>alert(1)</script> <img src=x> was terrible for $5 and $6."


def test_the_playground_shows_changes_and_code_that_reproduces_them(yelp):
    panel = lab.Playground(yelp)
    panel.keywords.value, panel.length.value, panel.sliders["lambda_c"].value = "noodles", 1.5, 0.3
    assert "noodles" in panel.result.value and "<ins>" in panel.result.value
    assert eval(panel.call(), {"restyle": restyle}).text == panel.rewrite.text
    assert [trace.name for trace in panel.figures[1].data if trace.visible][2:] == ["length", "keywords"]
    assert panel.rewrite.text in panel.figures[0].data[-1].text[0]
    before = panel.text.value
    panel.draw_example()
    assert panel.rewrite.source == panel.text.value != before


def test_the_playground_explains_misses_and_errors(yelp):
    panel = lab.Playground(yelp)
    for name, value in {"rounds": 1, "step_size": 0.05, "lambda_c": 4}.items():
        panel.sliders[name].value = value
    assert "The sentiment was not reached" in panel.result.value
    panel.text.value = "这家餐厅"
    assert "knows no word" in panel.result.value
    panel.keywords.value = ",".join("abcdefghi")
    assert "do not fit" in panel.error.value and panel.result.value == panel.path.value == ""
    with pytest.raises(lab.UserError, match="no rewrite"):
        panel.pin()


def test_advice_is_given_only_where_it_helps(yelp):
    text, asked = "The soup was cold.", {"to": "positive", "rounds": 1, "step_size": 0.001}
    said = describe(yelp.transfer(text, **asked), yelp, asked)
    name, value = re.search(r"better with (.*) at ([\d.]*\d)", said).groups()
    assert yelp.transfer(text, **asked | {name.replace(" ", "_"): json.loads(value)}).reached
    copier = lab.method(lambda words, _: words, ["a", "b"])
    said = lab.Playground(copier).result.value
    assert "was not reached" in said and "better" not in said


def test_another_model_keeps_the_lines_and_the_pins(yelp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = lab.Playground(yelp, "=The tea was bad.\nRude staff. Awful soup.")
    assert panel.path.value.count('class="ladder"') == panel.path.value.count("★") == 3
    panel.pin()
    panel.menu.value, panel.beside.value = "yelp-paper", "yelp"
    assert [r.text for r in eval(panel.call(), {"restyle": restyle})] == [r.text for r in panel.rewrites]
    assert "yelp-paper" in panel.call() and "soup" in panel.other.value and len(panel.pinned) == 2
    panel._pins.remove()
    panel._pins.save()
    assert pd.read_csv("pins-1.csv").input.tolist() == ["'=The tea was bad."]


def test_added_attributes_get_controls_and_a_call_that_works():
    model, texts = restyle.load("yelp"), lab.benchmark_sentences("yelp", "dev")[::10]
    model.add_attribute("words", lambda text: float(len(text.split())), texts)
    panel = lab.Playground(model)
    panel.styles["words"].value = "5"
    assert panel.options()["to"] == {"sentiment": "positive", "words": 5}
    assert eval(panel.call(), {"model": model}).text == panel.rewrite.text


def test_the_playground_says_how_sure_the_model_is_and_when_it_finds_no_opinion(reviews):
    panel = lab.Playground(reviews)
    assert f"{panel.rewrite.confidence:.0%}" in panel.result.value
    panel.text.value = "The train leaves at noon."
    assert "no opinion" in panel.result.value


def test_typed_markup_stays_text(yelp):
    panel = lab.Playground(yelp, HOSTILE)
    panel.pin()
    hovers = [text for figure in panel.figures for trace in figure.data for text in trace.text or ()]
    shown = "".join(
        [
            panel.result.value,
            panel.path.value,
            panel.picture.value,
            panel.code.value,
            panel.pins.value,
            panel.slider_grid(),
            *hovers,
        ]
    )
    assert "&lt;script&gt;" in shown and "<script" not in shown and "<img" not in shown


def test_the_rating_panel_is_blind_and_saves_each_answer(tmp_path):
    study = lab.Study(tmp_path, ["bad tea"], ["positive"], {"secret": ["good tea"], "other": ["fine tea"]})
    panel = lab.RatingPanel(study)
    panel.rater.value = "a"
    assert "2 to go" in panel.question.value and "secret" not in panel.question.value
    for scale in panel.scales.values():
        scale.value = 4
    panel.save()
    assert "1 to go" in panel.question.value and study.results().success.tolist() == [100]


def test_the_corpus_panel_offers_columns_and_audits(toy, tmp_path):
    toy.drop(columns="references").to_csv(tmp_path / "reviews.csv", index=False)
    panel = lab.CorpusPanel(tmp_path)
    panel.files.value = tmp_path / "reviews.csv"
    assert panel.chosen("text", "style", "source") == {
        "text": "text",
        "style": "sentiment",
        "source": "category",
    }
    panel.audit()
    assert "Recommendation" in panel.result.value


def test_a_notebook_refuses_a_mistyped_parameter():
    with pytest.raises(lab.UserError, match="epoch"):
        lab.experiment({"In": [], "_": "", "lab": lab, "scale": "smoke", "epoch": 3})
