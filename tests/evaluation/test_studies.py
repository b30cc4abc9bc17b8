"""Ratings and readings."""

from pathlib import Path

import pandas as pd
import pytest

from restyle.core.errors import UserError
from restyle.evaluation.ratings import Study
from restyle.evaluation.sheets import spelt

STORED = Path(__file__).parents[1] / "stored" / "format-1"


def study_in(folder, mode="revision"):
    systems = {"kind": ["good soup", "good tea"], "copy": ["bad soup", "good tea"]}
    return Study(folder, ["bad soup", "bad tea"], ["positive"] * 2, systems, mode)


def test_ratings_resume_and_add_up(tmp_path):
    for rater, scores in (
        ("a", {"good soup": 5, "good tea": 3, "bad soup": 1}),
        ("b", {"good soup": 4, "good tea": 3, "bad soup": 1}),
    ):
        for left in (3, 2, 1):
            remaining = study_in(tmp_path).remaining(rater)
            assert len(remaining) == left
            study_in(tmp_path).rate(
                rater, remaining[0], style=scores[remaining[0].text], content=4, fluency=5
            )
    results = study_in(tmp_path).results()
    assert results["style"].to_dict() == {"copy": 2, "kind": 3.75}
    assert results.success.to_dict() == {"copy": 50, "kind": 100}
    assert study_in(tmp_path, "confounders").results().success.to_dict() == {"copy": 0, "kind": 50}
    values = [5, 4, 3, 3, 1, 1]
    expected = sum((a - b) ** 2 for a in values for b in values) / (6 * 5)
    assert study_in(tmp_path).agreement()["style"] == pytest.approx(1 - (2 / 6) / expected)


def test_bad_ratings_are_refused_and_stored_ones_open(tmp_path):
    study = study_in(tmp_path)
    with pytest.raises(UserError, match="name"):
        study.remaining(" ")
    with pytest.raises(UserError, match="1 to 5"):
        study.rate("a", study.remaining("a")[0], style=None, content=4, fluency=5)
    assert study.results().empty
    assert study_in(STORED / "ratings").results().loc["kind", "style"] == 5


@pytest.mark.parametrize("name", ["Bob O'Neil", "../x", ".", "李"])
def test_any_name_has_a_file_of_its_own_in_the_folder(tmp_path, name):
    study = study_in(tmp_path)
    study.rate(name, study.remaining(name)[0], style=5, content=5, fluency=5)
    assert len(list(tmp_path.iterdir())) == 1 and len(study.results())
    assert (len(study.remaining(name.upper())), len(study.remaining("bob oneil"))) == (2, 3)


def test_a_person_and_a_tokeniser_are_spelt_alike():
    assert spelt("I didn't pay $40, it's fine.") == spelt("i did n't pay $ _num_ , it 's fine")


def reading_in(folder):
    sources = [f"bad {first}{second}" for first in "abcd" for second in "abcde"]
    good = [text.replace("bad", "good") for text in sources]
    systems = {"people": [f"{text.upper()}." for text in good], "half": [*good[:10], *["=1+1"] * 10]}
    return Study(folder, sources, ["positive"] * 20, systems, "reading")


def filled(path):
    sheet = pd.read_csv(path)
    return sheet.assign(
        style=sheet.rewrite.str.contains("good").map({True: "Yes", False: "n"}), content="y", fluency=1
    )


def test_a_sheet_is_blind_and_its_answers_come_back(tmp_path):
    study = reading_in(tmp_path / "ratings")
    sheet = filled(study.write_sheet(tmp_path / "sheet.csv"))
    text = (tmp_path / "sheet.csv").read_text()
    assert len(sheet) == 30 and not any(sign in text for sign in ("people", "half", "GOOD", ",="))
    floats = sheet.astype({"number": float, "fluency": float})
    floats.sample(frac=1, random_state=0).to_csv(tmp_path / "a.csv", sep=";", index=False)
    sheet.to_excel(tmp_path / "b.xlsx", index=False, startrow=2)
    assert study.read_sheet(tmp_path / "a.csv", "a") == study.read_sheet(tmp_path / "b.xlsx", "b") == 30
    results = reading_in(tmp_path / "ratings").results()
    assert results.sound.to_dict() == {"half": 50, "people": 100} and study.remaining("a") == []
    # Wilson's interval for 10 of 20: two readers of one rewrite are not two rewrites.
    assert results.loc["half", ["sound_low", "sound_high"]].tolist() == pytest.approx(
        [29.93, 70.07], abs=0.01
    )
    assert study.agreement()["sound"] == 1
    with pytest.raises(UserError, match="may hold answers"):
        study.write_sheet(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"content": "maybe"}, "maybe"),
        ({"fluency": ""}, "answer each"),
        ({"rewrite": "other"}, "from another"),
    ],
)
def test_a_bad_sheet_stores_nothing(tmp_path, change, cause):
    study = reading_in(tmp_path / "ratings")
    sheet = filled(study.write_sheet(tmp_path / "sheet.csv"))
    pd.concat([sheet[:-1], sheet[-1:].assign(**change)]).to_csv(tmp_path / "sheet.csv", index=False)
    with pytest.raises(UserError, match=cause):
        study.read_sheet(tmp_path / "sheet.csv", "a")
    assert study.results().empty
