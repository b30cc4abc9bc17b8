"""Corpora as they are published, and tables that must survive a new column."""

import csv
import json
import random
from pathlib import Path

import pandas as pd
import pytest

from restyle.cli import main
from restyle.core import storage
from restyle.core.errors import UserError
from restyle.data.columns import Columns
from restyle.data.new_column import add_column
from restyle.data.own import read_corpus, row_counts
from restyle.data.table import Layout

CASES = Path(__file__).parents[1] / "cases"
TABLES = CASES / "tables"


def audited(capsys, name, *flags):
    assert main(["audit", str(TABLES / name), "--json", *flags]) == 0
    found = json.loads(capsys.readouterr().out)
    return {style: sum(counts.values()) for style, counts in found["rows"].items()}, found["summary"]


@pytest.mark.parametrize(
    ("layout", "styles"),
    [
        ("numbered", ["0", "1"]),
        ("underscore", ["0", "1"]),
        ("bare", ["formal", "informal"]),
        ("labels", ["neg", "pos"]),
        ("hf", ["0", "1"]),
    ],
)
def test_published_folders(layout, styles):
    counts = row_counts(read_corpus(CASES / "folders" / layout, Columns()))
    assert counts == dict.fromkeys(styles, {"train": 60, "dev": 30, "test": 30})  # noqa: RUF024


def test_a_folder_whose_labels_do_not_line_up_is_refused(tmp_path):
    (tmp_path / "train.txt").write_text("a\nb\n")
    with pytest.raises(UserError, match="has no style"):
        read_corpus(tmp_path, Columns())
    (tmp_path / "train.label").write_text("x\n")
    with pytest.raises(UserError, match=r"2 lines, but train\.label has 1"):
        read_corpus(tmp_path, Columns())


def test_a_style_whose_name_starts_like_a_split_is_a_style(tmp_path):
    for name in ("legal", "training_manual"):
        (tmp_path / f"{name}.txt").write_text("".join(f"{name} line {n}\n" for n in range(60)))
    assert list(row_counts(read_corpus(tmp_path, Columns()))) == ["legal", "training_manual"]


def test_a_pair_stays_in_one_split_and_each_half_is_the_others_reference():
    corpus = read_corpus(TABLES / "pairs.tsv", Columns(pairs=["rude", "polite"]))
    rude, polite = (corpus[corpus["style"] == name].reset_index() for name in ("rude", "polite"))
    assert len(corpus) == 80 and rude.split.tolist() == polite.split.tolist() and rude.split.nunique() == 3
    assert rude.references.str[0].tolist() == polite.text.tolist()
    assert polite.references.str[0].tolist() == rude.text.tolist()


def test_pairs_that_share_a_half_do_not_leak():
    frame = pd.DataFrame({"a": [f"a {n}" for n in range(90)], "b": [f"b {n // 2}" for n in range(90)]})
    corpus = read_corpus(frame, Columns(pairs=["a", "b"]))
    train = corpus[corpus.split == "train"]
    assert {*train.text, *train.references.str[0]}.isdisjoint(corpus.text[corpus.split != "train"])
    assert len(train) >= 180 - 4 * 8  # each of eight held-out pairs takes one more with it


def test_map_groups_labels_and_counts_the_rest(capsys):
    stars = pd.read_json(TABLES / "reviews.json", lines=True).stars
    rows, summary = audited(
        capsys, "reviews.json", "--style", "stars", "--map", "1,2=bad", "--map", "4, 5.0=good"
    )
    assert rows == {"bad": (stars < 3).sum(), "good": (stars > 3).sum()}
    assert f"{(stars == 3).sum()} with a label that is not mapped" in summary or not (stars == 3).any()


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("noheader.csv", ["--no-header", "--text", "2", "--style", "1"]),
        ("latin1.csv", ["--encoding", "latin-1"]),
    ],
)
def test_a_table_that_needs_a_flag_names_it(name, flags, capsys):
    assert main(["audit", str(TABLES / name)]) == 2 and flags[0] in capsys.readouterr().err
    assert audited(capsys, name, *flags)[0] == {"negative": 60, "positive": 60}


def test_parquet_gives_the_names_of_its_classes(capsys):
    labels = pd.read_parquet(TABLES / "class-labels.parquet").label
    rows, summary = audited(capsys, "class-labels.parquet")
    assert rows == {"negative": (labels == 0).sum(), "positive": (labels == 1).sum()}
    assert f"{(labels == -1).sum()} no label" in summary


def shout(texts):
    return [text.upper() for text in texts]


@pytest.mark.parametrize("name", ["inch-mark.tsv", "stray-quotes.tsv"])
def test_a_tsv_has_no_quoting(name, tmp_path):
    add_column(TABLES / name, "text", tmp_path / name, shout)
    header, *lines = (TABLES / name).read_text().splitlines()
    expected = [f"{header}\ttext_rewritten", *(line + "\t" + line.split("\t")[1].upper() for line in lines)]
    assert (tmp_path / name).read_text().splitlines() == expected


@pytest.mark.parametrize("name", ["long-numbers.jsonl", "cut-emoji.jsonl"])
def test_json_lines_gain_a_key_and_change_no_byte(name, tmp_path):
    add_column(TABLES / name, "text", tmp_path / name, shout)
    before, after = (path.read_text().splitlines() for path in (TABLES / name, tmp_path / name))
    for old, new in zip(before, after, strict=True):
        assert new.startswith(old[:-1])
        assert json.loads(new)["text_rewritten"] == (json.loads(old).get("text") or "").upper()


def test_half_an_emoji_in_the_text_is_rewritten_around(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "Bad soup \\ud83d"}\n')
    add_column(tmp_path / "in.jsonl", "text", tmp_path / "out.jsonl", shout)
    assert json.loads((tmp_path / "out.jsonl").read_text())["text_rewritten"] == "BAD SOUP \ufffd"


@pytest.mark.parametrize("delimiter", ",;\t")
def test_any_cells_survive_a_new_column(delimiter, tmp_path):
    rng = random.Random(0)
    cells = ["".join(rng.choices('ab é",;\r\n', k=rng.randint(1, 6))) for _ in range(300)]
    rows = [["id", "text", "note"], *(["7", *cells[at : at + 2]] for at in range(0, 300, 2))]
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-16") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    add_column(tmp_path / "in.csv", "text", tmp_path / "out.csv", shout, Layout("utf-16"))
    with (tmp_path / "out.csv").open(newline="", encoding="utf-16") as file:
        assert list(csv.reader(file, delimiter=delimiter))[1:] == [[*row, row[1].upper()] for row in rows[1:]]


def test_a_quoted_carriage_return_keeps_its_quotes(tmp_path):
    add_column(TABLES / "lone-cr.csv", "text", tmp_path / "out.csv", shout)
    assert b'1,The soup was cold.,"a\rb",THE SOUP WAS COLD.\n' in (tmp_path / "out.csv").read_bytes()


def test_a_table_is_not_rewritten_as_prose(capsys):
    assert main(["transfer", "--to", "positive", "--input", str(TABLES / "lone-cr.csv")]) == 2
    assert "--column" in capsys.readouterr().err


def test_two_writers_of_one_file_each_leave_a_whole_one(tmp_path):
    with storage.replacing(tmp_path / "out.txt") as first:
        first.write_text("first")
        storage.write_text(tmp_path / "out.txt", "second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]
