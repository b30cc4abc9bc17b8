"""The leaderboard's order, and the rows that a user adds."""

import pytest

from restyle import lab


@pytest.fixture
def board(tmp_path, monkeypatch):
    monkeypatch.setenv("RESTYLE_OUTPUTS", str(tmp_path))
    return lab.Leaderboard("yelp")


@pytest.mark.parametrize("task", ["yelp", "amazon"])
def test_every_row_has_sound_and_says_what_it_learnt_from(task, tmp_path, monkeypatch):
    monkeypatch.setenv("RESTYLE_OUTPUTS", str(tmp_path))
    table = lab.Leaderboard(task).table
    assert table.sound.is_monotonic_decreasing and table.sound["copy"] == 0
    assert table[["sound", "j", "g", "pretraining", "pairs"]].notna().all(axis=None)


def test_an_added_row_is_ranked_by_its_score_shown_and_kept(board):
    browser, ours = lab.SystemBrowser(board), board.outputs("best")
    half = ours[:500] + board.benchmark.sources[500:]
    board.add("half", half)
    table = board.table
    assert table.index.name == "ranked by g" and table.g.is_monotonic_decreasing
    assert table["rank"]["best"] < table["rank"]["half"] < table["rank"].max()
    assert "<td>half</td>" in browser.view.value
    assert lab.Leaderboard("yelp").outputs("half") == half
    with pytest.raises(lab.UserError, match="already"):
        board.add("best", half)
    board.remove("half")
    assert lab.Leaderboard("yelp").by == "sound" and "half" not in browser.systems.options
