"""Experiments and their run folders."""

import nbformat
import pandas as pd
import pytest

import restyle
from restyle import lab
from restyle.core.errors import UserError
from restyle.core.runs import RunFolder
from restyle.evaluation.metrics import METRICS, Metric
from restyle.evaluation.tables import render
from restyle.experiments import experiment
from restyle.experiments.experiment import Experiment, warn_of_collapse
from restyle.experiments.fitting import Fitter
from restyle.experiments.notebooks import execute
from restyle.experiments.parameters import resolve
from restyle.methods.material import Material


def test_the_paper_recipe_learns_the_toy_corpus(paper_run):
    metrics = paper_run.revise().metrics
    assert metrics["accuracy"] > 80 and metrics["noun"] > 50
    assert "predictors" in set(paper_run.curves().phase)


def test_a_finished_stage_is_skipped_and_other_parameters_are_refused(paper_run):
    given = paper_run.params.model_dump()
    weights = paper_run.folder.path / "models/paper/weights.safetensors"
    written = weights.stat().st_mtime_ns
    Experiment(given | {"test_rows": 7, "redraft_rounds": 5}).train()
    with pytest.raises(UserError, match=r"kl_weight was .* and is now 0\.5"):
        Experiment(given | {"kl_weight": 0.5}).train()
    assert weights.stat().st_mtime_ns == written


def test_a_missing_stage_names_its_notebook(tmp_path):
    with pytest.raises(UserError, match="20_train"):
        Experiment({"out": str(tmp_path)}).model()


def test_collapse_is_warned_of():
    with pytest.warns(UserWarning, match="collapse"):
        warn_of_collapse(pd.DataFrame({"kl": [9.0] + [0.1] * 5, "bag_of_words": 30.0}))


def test_several_attributes_with_many_labels_are_steered_at_once(toy, tmp_path):
    corpus = toy.drop(columns="references")
    model = Fitter(RunFolder(tmp_path), resolve({})).model("best", Material(corpus), None)
    nouns = {"phone", "charger", "case", "headset", "stylus"}
    texts = [f"{owner} dress is very awful ." for owner in ("the", "my", "this", "our")]
    both = model.transfer(texts, to={"sentiment": "positive", "category": "phones"}, beta=0.7, rounds=10)
    assert sum(bool(nouns & set(r.text.split())) and "awful" not in r.text for r in both) >= 3
    assert all("dress" in r.text for r in model.transfer(texts, to="positive", beta=0.7))


def test_opening_a_model_with_other_sliders_changes_nothing_stored(paper_run):
    def stored():
        return [path.read_bytes() for path in sorted(paper_run.folder.path.glob("models/*/*"))]

    before = stored()
    model = Experiment(paper_run.params.model_dump() | {"sliders": {"beta": 0.61}}).model()
    assert model.sliders().beta == 0.61 and stored() == before


def test_a_shipped_model_takes_the_sliders_and_search_of_the_file():
    given = {"shipped": True, "sliders": {"beta": 0.61}, "search": {"points": 1, "fluency": 0.25}}
    model = Experiment(given).model()
    assert (model.sliders().beta, model.settings.points, model.costs["fluency"].weight) == (0.61, 1, 0.25)
    with pytest.warns(UserWarning, match='no "fluency"'):
        Experiment(given | {"recipe": "paper"}).model()


def test_rewrites_are_reused_aloud_until_the_code_changes(paper_run, capsys, monkeypatch):
    def revise():
        Experiment(paper_run.params.model_dump() | {"test_rows": 10}).revise(setting="few")
        return (paper_run.folder.path / "rewrites/paper-few.txt").stat().st_mtime_ns

    first = revise()
    assert "Reusing rewrites" not in capsys.readouterr().err
    assert revise() == first and "Reusing rewrites/paper-few" in capsys.readouterr().err
    monkeypatch.setattr(experiment, "REWRITING_CODE", ("text",))
    with pytest.warns(UserWarning, match="the code changed"):
        assert revise() != first


def test_an_added_metric_is_in_every_table(paper_run, monkeypatch, tmp_path):
    monkeypatch.setitem(METRICS, "letters", Metric(len, each=len))  # so that it is removed afterwards
    lab.add_metric("letters", lambda source, rewrite: len(rewrite))
    table = restyle.evaluate(["good tea", "fine"], sources=["bad tea", "poor"], to="positive", judges="yelp")
    assert table.letters.tolist() == [6] and "letters" in render(table, "text")
    paper_run.revise()
    assert paper_run.table("g").letters["paper", "default"] > 10
    assert lab.Leaderboard().table.letters["copy"] > 10
    with pytest.raises(UserError, match="built-in"):
        lab.add_metric("bleu", len)


def test_the_fluent_recipe_trains_stores_and_opens(tmp_path):
    run = Experiment(
        {"recipe": "fluent", "epochs": 5, "sliders": {"lambda_c": 1, "beta": 0.8}, "out": str(tmp_path)}
    )
    run.train()
    losses = run.curves().reconstruction
    rewrite = restyle.load(tmp_path).transfer("the food was bad.", "positive", keywords=["tea"])
    assert losses.iloc[-1] < losses.iloc[0] and "tea" in rewrite.text and 0 <= rewrite.confidence <= 1


def test_a_terms_weight_can_be_tuned_and_leaves_the_original_as_it_was():
    model = restyle.load("yelp-paper")
    paths = [
        [step["p_target"] for step in its.transfer("The soup was cold.", to="positive", **options).steps]
        for its, options in ((model.tuned(content_term=0), {}), (model, {"lambda_c": 0}), (model, {}))
    ]
    assert paths[0] == paths[1] != paths[2]


def test_a_run_skips_the_cells_that_only_teach(tmp_path):
    cells = [nbformat.v4.new_code_cell(f"open({str(tmp_path / name)!r}, 'w').close()") for name in "ab"]
    cells[0].metadata.tags = ["lesson"]
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "in.ipynb")
    execute(tmp_path / "in.ipynb", tmp_path / "out.ipynb", {}, quiet=True)
    assert [(tmp_path / name).exists() for name in "ab"] == [False, True]
