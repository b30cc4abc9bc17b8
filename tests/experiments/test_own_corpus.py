"""Reading a user's files, training on them, and writing a column back."""

import csv
import json
import shutil

import openpyxl
import pandas as pd
import pytest

import restyle
from restyle.core.errors import UserError
from restyle.data import columns
from restyle.data.columns import Columns
from restyle.data.new_column import add_column
from restyle.data.own import read_corpus
from restyle.experiments import own_corpus
from restyle.experiments.parameters import resolve

COLUMNS = Columns("text", "mood")


@pytest.fixture
def frame(toy):
    rows = toy.head(120)
    return pd.DataFrame(
        {"id": range(120), "text": rows.text.str.replace("the ", 'the "new"; '), "mood": rows.sentiment}
    )


def untidy(frame):
    labels = [f" {label.upper()} " if at % 5 == 0 else label for at, label in enumerate(frame.mood)]
    return frame.assign(mood=labels).rename(columns={"text": " Text", "mood": "MOOD"})


SAVERS = {
    "clean.csv": lambda frame, path: frame.to_csv(path, index=False),
    "excel.CSV": lambda frame, path: frame.to_csv(
        path, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "titled.csv": lambda frame, path: path.write_text(
        "Reviews, 2024\n\n" + untidy(frame).to_csv(index=False).replace("\n7,", "\n,,\n\n7,")
    ),
    "quoted.tsv.gz": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "unquoted.tsv": lambda frame, path: frame.assign(id='"x" y').to_csv(
        path, index=False, sep="\t", quoting=csv.QUOTE_NONE
    ),
    "book.xlsx": lambda frame, path: untidy(frame).to_excel(path, index=False, startrow=3, startcol=1),
    "lines.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "table.parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_way_of_saving_gives_the_same_corpus(frame, tmp_path, name):
    SAVERS[name](frame, tmp_path / name)
    pd.testing.assert_frame_equal(read_corpus(tmp_path / name, COLUMNS), read_corpus(frame, COLUMNS))


def test_a_folder_has_a_file_for_each_style(frame, tmp_path):
    for mood, rows in frame.groupby("mood"):
        (tmp_path / f"{mood}.txt").write_text("\n\n".join(rows.text[3:]))
        (tmp_path / f"{mood}.test.txt").write_text("\n".join(rows.text[:3]))
    corpus = read_corpus(tmp_path, Columns())
    assert dict(zip(corpus.text, corpus.label, strict=True)) == dict(zip(frame.text, frame.mood, strict=True))
    assert set(corpus.text[corpus.split == "test"]) == set(frame.groupby("mood").head(3).text)


def test_dropped_rows_are_counted_and_splits_share_nothing(frame):
    extra = [
        (frame.text[0].upper(), frame.mood[0]),
        ("", "positive"),
        ("no label", None),
        ("both", "positive"),
        ("Both!", "negative"),
    ]
    corpus = read_corpus(pd.concat([frame, pd.DataFrame(extra, columns=["text", "mood"])]), COLUMNS)
    assert corpus.attrs["dropped"] == {
        "no text": 1,
        "no mood": 1,
        "duplicate": 1,
        "same text in several styles": 2,
    }
    assert corpus.text.tolist() == frame.text.tolist()
    assert corpus.groupby("split").mood.nunique().tolist() == [2, 2, 2]


def test_own_splits_and_references_are_kept(frame):
    given = frame.assign(
        part=["Test"] * 10 + ["validation"] * 10 + ["train"] * 100, human=["ref"] * 10 + [None] * 110
    )
    corpus = read_corpus(given, Columns("text", "mood", split="part", reference="human"))
    assert corpus.split.tolist() == ["test"] * 10 + ["dev"] * 10 + ["train"] * 100
    assert corpus.references[:10].tolist() == [["ref"]] * 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"text,mood\n", "no rows"),
        (b"review,mood\na,b\n", 'no column "text". Its columns are "review", "mood"'),
        (b"text,mood\na,x\nb,X\n", "single style"),
        (b"text,mood\n" + b"".join(b"a,%d\n" % n for n in range(50)), "looks like ids"),
        (b"text,mood\nwell, fine,x\n", "row 2: 3 cells"),
        (b'text,mood\n"open,x\nb,y\n', "quotation mark"),
        (b"text,mood\ncaf\xe9,x\n", "not UTF-8"),
        (b"text,mood\na,x\nb,y\n", "20 different training rows"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, content, message):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_corpus(tmp_path / "bad.csv", COLUMNS)


def test_too_many_rows_are_refused(frame, monkeypatch):
    monkeypatch.setattr(columns, "MAX_ROWS", 100)
    with pytest.raises(UserError, match="over 100 rows"):
        read_corpus(frame, COLUMNS)


def shout(texts):
    return [text.upper() for text in texts]


def test_a_new_csv_column_leaves_other_cells_alone_and_defuses_formulas(tmp_path):
    (tmp_path / "in.csv").write_bytes(b'Title\r\nid;text\r\n007;"a;b"\r\n\r\n=1;=sum(a1)\r\nNA\r\n')
    add_column(tmp_path / "in.csv", "TEXT", tmp_path / "out.csv", shout)
    expected = b'Title\r\nid;text;text_rewritten\r\n007;"a;b";"A;B"\r\n\r\n=1;=sum(a1);\'=SUM(A1)\r\nNA;;\r\n'
    assert (tmp_path / "out.csv").read_bytes() == expected
    with pytest.raises(UserError, match="never overwritten"):
        add_column(tmp_path / "in.csv", "text", tmp_path / "." / "in.csv", shout)


def test_a_new_excel_column_holds_text_and_keeps_formulas(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title"], [], ["text", "sum"], ["=sum(a1)", "=1+1"]):
        book.active.append(row)
    book.active["A4"].data_type = "s"
    book.save(tmp_path / "in.xlsx")
    add_column(tmp_path / "in.xlsx", "text", tmp_path / "out.xlsx", shout)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[4]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=sum(a1)", "s"),
        ("=1+1", "f"),
        ("=SUM(A1)", "s"),
    ]


@pytest.mark.parametrize(
    ("name", "read"),
    [("lines.jsonl", lambda path: pd.read_json(path, lines=True)), ("table.parquet", pd.read_parquet)],
)
def test_a_new_column_in_typed_formats(frame, tmp_path, name, read):
    SAVERS[name](frame, tmp_path / name)
    add_column(tmp_path / name, "text", tmp_path / f"new-{name}", shout)
    pd.testing.assert_frame_equal(
        read(tmp_path / f"new-{name}"), frame.assign(text_rewritten=frame.text.str.upper())
    )


def test_chinese_is_learnt_and_the_folder_can_be_moved(tmp_path, capsys):
    nouns, times = (
        ["菜", "茶", "汤", "面", "饭", "酒", "店", "鱼"],
        ["今天", "昨天", "上次", "每次", "周末", "中午", "晚上", "早上"],
    )
    rows = [
        (f"{time}{who}觉得{noun}{very}{word}。", style)
        for time in times for who in "我他她" for noun in nouns
        for very in ("很", "真", "非常") for word, style in (("差", "坏"), ("好", "好"))
    ]  # fmt: skip
    frame = pd.DataFrame(
        [(text + "<script>" * (at % 3 == 0), style) for at, (text, style) in enumerate(rows)],
        columns=["text", "style"],
    )
    restyle.train(frame, epochs=2, out=tmp_path / "run")
    assert "English only" in capsys.readouterr().err
    report = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in report and "。<script>" not in report
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    shutil.rmtree(moved / "cache")
    model = restyle.load(moved)
    assert model.transfer("今天我觉得汤很差。", to="好").text == "今天我觉得汤很好。"
    assert json.loads((moved / "manifest.json").read_text())["format"] == 1
    with pytest.raises(UserError, match="needs English"):
        model.transfer("汤很差。", to="好", content="nouns")


def test_styles_that_cannot_be_told_apart_are_said_to_be(toy, tmp_path, capsys):
    frame = toy.head(1500).assign(style=["a", "b"] * 750)
    restyle.train(frame, recipe="paper", epochs=0.2, out=tmp_path)
    assert "cannot be told apart" in capsys.readouterr().err


def test_a_run_that_an_earlier_version_began_keeps_its_choices(toy):
    corpus, given = toy.assign(dataset=toy.category), {"method": "reviser", "minutes": 15}
    today = resolve(own_corpus.chosen_for(corpus, given, {}) | given)
    earlier = resolve(own_corpus._sized_for(corpus, given) | given | {"hidden": 64})
    begun = {key: value for key, value in earlier.config.model_dump().items() if key != "half_flips"}
    assert today.half_flips and today.sliders["hold"]
    resumed = resolve(own_corpus.chosen_for(corpus, given, begun) | given)
    assert (resumed.config, resumed.sliders) == (earlier.config, {})
