"""Every panel in JupyterLab in Chromium. `make test` runs the first three, and `make test-browser` all."""

import json
import re

import pytest
from playwright.sync_api import expect

import restyle

RUN_ALL = "notebook:run-all-cells"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def slider(page, name):
    return page.locator(".widget-slider", has_text=name).locator(".noUi-handle")


def test_the_playground(jupyter, reviews):
    page = jupyter.open("00_playground")
    jupyter.do(page, RUN_ALL)
    rewrite, sentence = page.locator(".rewrite"), page.get_by_label("sentence", exact=True)
    expect(rewrite).to_contain_text("soup")
    for part in (sentence, slider(page, "β"), rewrite, page.locator(".ladder .chosen"), page.locator(".map")):
        expect(part).to_be_in_viewport(ratio=0.99)
    jupyter.photograph(page, "playground")
    page.locator(".stop", has_text="★").hover(force=True)
    expect(page.locator(".tip:visible")).to_contain_text("step")

    text = "Terrible service, and the pizza was cold."
    sentence.fill(text)
    button(page, "Rewrite").click()
    expect(rewrite).to_have_text(reviews.transfer(text, "positive").text)
    button(page, "Pin this try").click()
    slider(page, "β").press("End")
    strongest = reviews.transfer(text, "positive", beta=0.995).text
    expect(rewrite).to_have_text(strongest)
    expect(page.locator(".ladder .chosen")).to_contain_text(strongest)
    expect(page.locator(".restyle td", has_text="beta=")).to_be_visible()

    page.get_by_label("beside it").select_option("yelp-paper")
    expect(rewrite).to_have_count(2)
    page.evaluate("() => window.jupyterapp.commands.execute('docmanager:save')")
    page.reload()
    expect(page.locator(".stop").first).to_be_visible()
    jupyter.theme(page, "Dark")
    expect(page.locator(".map svg")).to_have_css("stroke", "rgb(255, 255, 255)")
    jupyter.theme(page, "Light")

    page.get_by_label("keywords").fill(",".join("abcdefghi"))
    page.get_by_label("keywords").press("Enter")
    expect(rewrite).to_have_count(0)
    button(page, "Pin this try").click()
    expect(page.get_by_text("There is no rewrite to pin.")).to_be_visible()


def test_training_in_a_cell_draws_one_figure_stops_and_goes_on(jupyter):
    page = jupyter.open("20_train", cells=3)
    jupyter.edit(page, 0, 'recipe = "best"', "epoch = 30")
    jupyter.do(page, RUN_ALL)
    expect(page.get_by_text('unknown parameter "epoch"')).to_be_visible()
    jupyter.edit(page, 0, "epoch = 30", "epochs = 300")
    jupyter.do(page, RUN_ALL)
    status = page.locator(".status")
    expect(status).to_contain_text(re.compile("best: a new run · editor, .* left"))
    drawn = page.locator(".curves").inner_html()
    expect(page.locator(".curves")).not_to_have_js_property("innerHTML", drawn)
    for single in (".curves", ".progress"):
        expect(page.locator(single)).to_have_count(1)
    jupyter.photograph(page, "training", page.locator(".curves"))
    jupyter.do(page, "notebook:interrupt-kernel")
    expect(status).to_contain_text("checkpoint is saved. Run this cell again")
    jupyter.do(page, RUN_ALL)
    expect(status).to_contain_text("best: resumed")
    jupyter.do(page, "notebook:interrupt-kernel")
    expect(status).to_contain_text("Stopped")
    jupyter.edit(page, 0, "epochs = 300", "epohcs = 1")
    jupyter.do(page, RUN_ALL)
    expect(page.get_by_text('unknown parameter "epohcs"')).to_be_visible()


def test_the_corpus_panel_trains_stops_and_opens_a_run_after_a_restart(jupyter, toy):
    rows = toy.head(600)[["text", "sentiment"]].assign(part=["test"] * 7 + ["train"] * 593)
    rows.to_csv(jupyter.folder / "mine.csv", index=False)
    rows.rename(columns={"text": "line"}).to_csv(jupyter.folder / "other.csv", index=False)
    page = jupyter.open("70_your_corpus", cells=3)
    jupyter.do(page, RUN_ALL)
    page.get_by_label("choose").select_option("other.csv")
    expect(page.get_by_label("style", exact=True)).to_have_value("sentiment")
    button(page, "Audit").click()
    expect(page.locator(".warn")).to_contain_text("Name the right one with the text menu")
    page.get_by_label("choose").select_option("mine.csv")
    expect(page.get_by_label("text", exact=True)).to_have_value("text")
    button(page, "Audit").click()
    expect(page.get_by_text("Words that mark the style")).to_be_visible()
    page.get_by_label("split").select_option("part")
    expect(page.get_by_text("Words that mark the style")).to_have_count(0)
    button(page, "Audit").click()
    tested = (rows.sentiment[:7] == "negative").sum()
    expect(page.get_by_text(re.compile(rf'"negative": \d+ train, \d+ dev, {tested} test'))).to_be_visible()

    page.get_by_label("minutes").fill("0.3")
    button(page, "Train").click()
    status = page.locator(".status")
    expect(status).to_contain_text(re.compile("best: a new run.* left"))
    button(page, "Stop").click()
    expect(status).to_contain_text("checkpoint is saved. Press Train")
    button(page, "Train").click()
    expect(page.locator(".rewrite")).to_be_visible()
    expect(status).to_have_text("Finished.")
    jupyter.photograph(page, "corpus", status)

    jupyter.restart(page)
    jupyter.do(page, RUN_ALL)
    expect(page.locator(".rewrite")).to_have_count(0)
    page.get_by_label("Open a run").select_option("my-run")
    expect(page.locator(".rewrite")).to_be_visible()
    expect(page.get_by_label("split")).to_have_value("part")
    with page.expect_download() as download:
        page.get_by_text("Get the report").click()
    assert download.value.path().read_bytes() == (jupyter.folder / "my-run/report.html").read_bytes()
    button(page, "Train longer").click()
    expect(status).to_contain_text("a new run")
    expect(page.get_by_label("run folder")).to_have_value(re.compile("my-run-2$"))
    button(page, "Stop").click()
    expect(status).to_contain_text("Stopped")


@pytest.mark.browser
def test_the_playground_fills_again_after_a_restart(jupyter):
    page = jupyter.open("00_playground")
    for _ in range(2):
        jupyter.restart(page)
        jupyter.do(page, RUN_ALL)
        page.get_by_label("keywords").fill("noodles")
        page.get_by_label("keywords").press("Enter")
        expect(page.locator(".ladder .chosen")).to_contain_text("noodles")
        expect(page.locator(".stop").first).to_be_visible()
        jupyter.do(page, "notebook:clear-all-cell-outputs")
        expect(page.locator(".stop")).to_have_count(0)


@pytest.mark.browser
def test_two_raters_on_one_server_keep_their_own_answers(jupyter):
    def enter(page, name):
        page.get_by_label("your name").fill(name)
        page.get_by_label("your name").press("Enter")
        expect(button(page, f"Save as {name}, and go on")).to_be_visible()

    def answer(page, name, rating):
        desk = page.locator(".restyle-desk", has_text=name)
        for scale in desk.locator(".widget-toggle-buttons").all():
            scale.get_by_role("button", name=rating).click()
        button(page, f"Save as {name}, and go on").click()
        return desk

    first = jupyter.open("52_ratings")
    jupyter.do(first, RUN_ALL)
    enter(first, "Bob O'Neil")
    first.evaluate("() => window.jupyterapp.commands.execute('docmanager:save')")
    second = jupyter.open("52_ratings")
    enter(second, "rater 2")
    expect(answer(second, "Bob O'Neil", "1")).to_contain_text("These questions are for Bob O'Neil")
    second.locator("summary", has_text="Bob O'Neil").click()
    expect(button(second, "Save as Bob O'Neil, and go on")).to_be_hidden()
    for page, name, rating in ((first, "Bob O'Neil", "5"), (second, "rater 2", "2")):
        left = page.locator(".restyle-desk", has_text=name).get_by_text("to go")
        before = left.inner_text()
        assert (shown := answer(page, name, rating).locator(".big").inner_text()) == shown.lower()
        expect(left).not_to_have_text(before)
    stored = {
        path.stem: {answer["style"] for answer in json.loads(path.read_text())["answers"]}
        for path in (jupyter.folder / "ratings/revision").glob("*.json")
    }
    assert stored == {"bob o%27neil": {5}, "rater 2": {2}}
    expect(first.locator(".jp-OutputArea-output", has_text="success")).to_have_count(0)
    jupyter.photograph(second, "ratings", button(second, "Save as rater 2, and go on"))


@pytest.mark.browser
def test_the_leaderboard_ranks_an_added_row_and_shows_no_stale_sentence(jupyter):
    page = jupyter.open("50_leaderboard", cells=8)
    jupyter.edit(page, 7, 'board.remove("not")', "")
    jupyter.do(page, RUN_ALL)
    expect(page.get_by_text(re.compile(r"By g, it comes \d\d of"))).to_be_attached()
    page.get_by_text("ranked by sound").scroll_into_view_if_needed()
    jupyter.photograph(page, "leaderboard", page.get_by_text("ranked by sound"))
    page.locator(".js-plotly-plot").first.scroll_into_view_if_needed()
    expect(page.locator(".js-plotly-plot").first).to_contain_text("fluent")
    jupyter.photograph(page, "g-against-sound", page.locator(".js-plotly-plot").first)
    row = page.locator(".restyle td", has_text=re.compile("^not$"))
    expect(row).to_be_attached()
    jupyter.photograph(page, "browser", row)
    (jupyter.folder / "data/published/yelp/systems/dirr.txt").mkdir(parents=True)  # so that it cannot be read
    page.get_by_label("systems").select_option("dirr")
    expect(page.locator(".warn")).to_contain_text("dirr")
    expect(page.locator(".restyle td")).to_have_count(0)
    jupyter.restart(page)
    jupyter.do(page, RUN_ALL)
    expect(page.get_by_text("ranked by g")).to_be_attached()


@pytest.mark.browser
def test_hold_goes_from_losing_the_topic_to_keeping_it_and_the_task_can_be_changed(jupyter):
    page = jupyter.open("66_confounded_transfer")
    jupyter.do(page, RUN_ALL)
    held, model = page.locator(".rewrite").nth(1), restyle.load("categories")
    text = page.get_by_label("sentence").input_value()
    firm, loose = (model.transfer(text, "positive", hold=hold).text for hold in (None, 0))
    expect(held).to_have_text(firm)
    expect(page.locator(".stop").first).to_be_attached()
    scores = page.locator("table.dataframe")
    expect(scores).to_be_attached()
    slider(page, "hold").press("Home")
    expect(held).to_have_text(loose)
    assert firm != loose
    jupyter.photograph(page, "confounders", page.locator(".map"))
    jupyter.edit(page, 1, 'task = "categories"', 'task = "punctuation"')
    jupyter.do(page, RUN_ALL)
    expect(scores).to_have_count(0)
    expect(scores).to_be_attached(timeout=300_000)
    assert (jupyter.folder / "outputs/toy-punctuation-smoke/examples.csv").exists()
