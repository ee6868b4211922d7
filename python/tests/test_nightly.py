"""Journals, joined tables, several keys and states in `batch`."""

import pandas
import polars
import pytest

import hexfloor

TWO_KEYS = {"site": ["north", "north", "south", "north"], "plot": [1, 1, 1, 2], "q": [1, 0, 5, 7], "r": [0, 1, 9, 3]}


@pytest.mark.parametrize("kind", [dict, pandas.DataFrame, polars.DataFrame])
def test_each_key_comes_back_as_a_column_of_its_own_type(kind):
    rows = hexfloor.batch(kind(TWO_KEYS), 0, group_by=["site", "plot"])
    expected = [("north", 1, 2), ("south", 1, 1), ("north", 2, 1)]
    assert [(row["site"], row["plot"], row["black"]) for row in rows] == expected
    assert polars.DataFrame(rows).select("site", "plot", "black").rows() == expected


def test_an_id_in_two_tables_needs_a_choice(tmp_path):
    folder = tmp_path / "own"
    folder.mkdir()
    (folder / "a.csv").write_text("id,walk\n1,e\n")
    (folder / "b.csv").write_text("id,walk\n1,w\n")
    with pytest.raises(ValueError, match=r'(?s)tables="joined".*tables="separate"'):
        hexfloor.batch(folder, 0, group_by="id")
    assert [row["black"] for row in hexfloor.batch(folder, 0, group_by="id", tables="joined")] == [2]
    assert [row["black"] for row in hexfloor.batch(folder, 0, group_by="id", tables="separate")] == [1, 1]
    with pytest.raises(ValueError, match="joined"):
        hexfloor.batch(folder, 0, group_by="id", tables="merged")


def test_states_are_counted_once_with_a_journal(tmp_path):
    folder = tmp_path / "own"
    folder.mkdir()
    floor = hexfloor.Floor("e\nw\nse")
    starts = [floor, hexfloor.State(floor, "B/S1H")]
    first = hexfloor.batch(starts, 30, journal=folder, stats=True)
    assert [row["file"] for row in first] == ["0", "1"]
    assert [row["black"] for row in first] == list(hexfloor.counts(starts, 30)[:, 0])
    # The seconds are equal only if they come from the journal.
    assert hexfloor.batch(starts, 30, journal=folder, stats=True) == list(first)
    assert len(list(folder.iterdir())) == 1
