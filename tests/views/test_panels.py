"""The panels: their logic in Python, and the playground in JupyterLab in Chromium."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import restyle
from restyle import lab

ROOT = Path(__file__).parents[2]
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
    panel.sliders["lambda_c"].value, panel.sliders["rounds"].value, panel.sliders["step_size"].value = (
        4,
        1,
        0.05,
    )
    assert "The sentiment was not reached" in panel.result.value
    panel.text.value = "这家餐厅"
    assert "knows no word" in panel.result.value
    panel.keywords.value = ",".join("abcdefghi")
    assert "do not fit" in panel.error.value


def test_the_playground_says_how_sure_the_model_is_and_when_it_finds_no_opinion(reviews):
    panel = lab.Playground(reviews)
    assert f"{panel.rewrite.confidence:.0%}" in panel.result.value
    panel.text.value = "The train leaves at noon."
    assert "no opinion" in panel.result.value


def test_typed_markup_stays_text(yelp):
    panel = lab.Playground(yelp, HOSTILE)
    panel.pin()
    hovers = [text for figure in panel.figures for trace in figure.data for text in trace.text or ()]
    shown = "".join([panel.result.value, panel.code.value, panel.pins.value, panel.slider_grid(), *hovers])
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


@pytest.fixture
def jupyter(tmp_path):
    shutil.copy(ROOT / "notebooks" / "00_playground.ipynb", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = secrets.token_hex(8)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--IdentityProvider.token={token}",
    ]
    offline = [
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    homes = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")}
    command = [sys.executable, "-m", "jupyterlab", *options, *offline, "--LabApp.expose_app_in_browser=True"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | homes, stderr=subprocess.DEVNULL) as server:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/lab/tree/00_playground.ipynb?token={token}"
        server.terminate()


CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH")
def test_the_playground_in_chromium(jupyter, reviews):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-quic", "--disable-gpu"]
        )
        page = browser.new_page(viewport={"width": 1400, "height": 1400})
        page.set_default_timeout(90_000)
        page.goto(jupyter)
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-all-cells') }")
        rewrite, sentence = page.locator(".rewrite"), page.get_by_label("sentence", exact=True)
        expect(rewrite).to_contain_text("soup")
        star = page.locator(".js-plotly-plot").first.locator(".scatterlayer .trace").last.locator(".point")
        for _ in range(30):  # the figure may still be laying itself out
            star.hover(force=True)
            page.wait_for_timeout(300)
            if page.locator(".hovertext").count():
                break
            page.mouse.move(0, 0)
        expect(page.locator(".hovertext")).to_contain_text("step")
        if folder := os.environ.get("RESTYLE_SCREENSHOTS"):
            page.mouse.move(0, 0)
            page.wait_for_timeout(500)
            page.locator(".jp-OutputArea-output").first.screenshot(path=f"{folder}/playground.png")

        text = "Terrible service, and the pizza was cold."
        sentence.fill(text)
        sentence.press("Enter")
        expect(rewrite).to_have_text(reviews.transfer(text, "positive").text)
        page.get_by_role("button", name="Pin this try").click()
        page.locator(".widget-slider", has_text="length").locator(".noUi-handle").press("End")
        expect(rewrite).to_have_text(reviews.transfer(text, "positive", length_ratio=2.5).text)
        expect(page.locator(".restyle td", has_text=text)).to_be_visible()
