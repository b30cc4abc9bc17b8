"""`restyle evaluate` on files as people publish them."""

import io
import json

import pandas as pd
import pytest
import sacrebleu

from restyle.cli import main
from restyle.experiments.opening import task_benchmark

SOURCES = ["the soup was bad.", "rude staff, cold tea.", "we loved the pie!", "great prices here."]
OUTPUTS = ["the soup was great.", "rude staff, cold tea.", "we hated the pie!", "awful prices here."]
FIRST = ["the soup was good.", "kind staff, hot tea.", "we hated the pie!", "bad prices here."]
SECOND = ["tasty soup.", "nice café staff.", "the pie was foul!", "awful prices."]
OWN = ["--sources", "sources", "--to", "to", "--judges", "yelp"]


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pairs = [f"{source}\t{text}\t1" for source, text in zip(SOURCES, OUTPUTS, strict=True)]
    files = {
        "sources": [*SOURCES, ""],
        "to": ["positive", "Positive", "negative", "negative"],
        "codes": "1100",
        "plain.txt": OUTPUTS,
        "test.0": OUTPUTS[:2],
        "test.1": OUTPUTS[2:],
        "columns.ours": pairs,
        "reversed.tsv": ["in\tout\tlabel", *pairs[::-1]],
        "table.csv": pd.DataFrame({"Out": OUTPUTS, "In": SOURCES}).to_csv().splitlines(),
        "first": FIRST,
        "second": SECOND,
        "=runaway": [" ".join(["good"] * 4000), *OUTPUTS[1:]],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    (tmp_path / "latin").write_text("\n".join(SECOND), encoding="latin-1")

    def run(*arguments):
        status, printed = main(["evaluate", *arguments]), capsys.readouterr()
        return printed.err if status else printed.out

    return run


def figures(printed):
    return {key: value for key, value in json.loads(printed).items() if key != "system"}


@pytest.mark.parametrize(
    "arguments",
    [
        [*OWN, "test.0+test.1"],
        [*OWN, "--columns", "1,2", "columns.ours"],
        [*OWN, "--columns", "2", "columns.ours"],
        [*OWN, "--columns", "1,2", "plain.txt"],
        [*OWN, "--columns", "in,out", "reversed.tsv"],
        [*OWN, "--columns", "1,2", "reversed.tsv"],
        [*OWN, "--columns", "in,out", "table.csv"],
        [*OWN[2:], "--columns", "1,2", "columns.ours"],
        [*OWN, "--to", "codes", "--map", "0=negative", "--map", "1=positive", "plain.txt"],
    ],
    ids=" ".join,
)
def test_every_layout_gives_the_same_figures(evaluate, arguments):
    expected = figures(evaluate(*OWN, "--json", "plain.txt"))
    assert figures(evaluate("--json", *arguments)) == expected and expected["accuracy"] == 75


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*OWN, "columns.ours"], "--columns"),
        ([*OWN, "--columns", "1,9", "columns.ours"], 'no column "9"'),
        ([*OWN, "--references", "latin", "plain.txt"], "--encoding"),
        ([*OWN, "--encoding", "klingon", "plain.txt"], "Unknown encoding"),
        ([*OWN, "--references", "test.0", "plain.txt"], "test.0 has 2 lines"),
        ([*OWN, "test.0+test.2"], "test.2 does not exist"),
        ([*OWN, "--to", "happy", "plain.txt"], "Unknown style"),
        (["--sources", "sources", "--judges", "yelp", "plain.txt"], "the style"),
        (["plain.txt"], "a task, a run, or sources"),
    ],
)
def test_a_mistake_names_its_cause(evaluate, arguments, cause):
    assert cause in evaluate(*arguments)


def test_several_references_match_sacrebleu(evaluate):
    found = figures(evaluate(*OWN, "--references", "first", "--references", "second", "--json", "plain.txt"))
    assert found["bleu"] == pytest.approx(sacrebleu.corpus_bleu(OUTPUTS, [FIRST, SECOND]).score, abs=1e-3)
    assert found["chrf"] == pytest.approx(sacrebleu.corpus_chrf(OUTPUTS, [FIRST, SECOND]).score, abs=1e-3)
    latin = ["--references", "first", "--references", "latin", "--encoding", "latin-1"]
    assert figures(evaluate(*OWN, *latin, "--json", "plain.txt")) == found


def test_references_replace_those_of_a_task(evaluate, tmp_path):
    (tmp_path / "copy").write_text("\n".join(task_benchmark("yelp").sources))
    assert figures(evaluate("--task", "yelp", "--references", "copy", "--json", "copy"))["bleu"] == 100


def test_per_sentence_gives_a_row_for_each_rewrite_even_of_a_runaway_line(evaluate):
    objects = map(json.loads, evaluate(*OWN, "--per-sentence", "--json", "plain.txt").splitlines())
    assert [(row["system"], row["line"], row["style"]) for row in objects] == [
        ("plain", line, style) for line, style in enumerate([1, 0, 1, 1], 1)
    ]
    table = pd.read_csv(io.StringIO(evaluate(*OWN, "--per-sentence", "--csv", "=runaway")))
    assert set(table.system) == {"'=runaway"} and table.rewrite[1:].tolist() == OUTPUTS[1:]


def test_latex_is_booktabs_with_the_best_in_bold_and_intervals(evaluate):
    lines = evaluate(*OWN, "--latex", "plain.txt", "sources").splitlines()
    head, ours, copy = (line.removesuffix(r" \\").split(" & ") for line in lines if " & " in line)
    assert {r"\toprule", r"\midrule", r"\bottomrule"} < set(lines) and lines[1].count("r") == len(head)
    ours, copy = (dict(zip(head, row, strict=True)) for row in (ours, copy))
    assert ours["accuracy"] == r"\textbf{75.0} {\scriptsize [25.0, 100.0]}" and copy["accuracy"][0] == "0"
    assert (ours[r"copies $\downarrow$"], copy[r"copies $\downarrow$"]) == (r"\textbf{25.0}", "100.0")
