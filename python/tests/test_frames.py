"""Data frames into a batch, and out of it."""

import datetime
import decimal
import pickle
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas
import polars
import pyarrow
import pytest

import hexfloor
from hexfloor import Floor

KINDS = {
    "mapping": lambda columns: columns,
    "pandas": pandas.DataFrame,
    "polars": polars.DataFrame,
    "pyarrow": pyarrow.table,
    "pieces": lambda columns: pyarrow.table(columns).to_reader(max_chunksize=2),
    "duckdb": lambda columns: duckdb.from_arrow(pyarrow.table(columns)),
}


@pytest.fixture(params=KINDS.values(), ids=KINDS.keys())
def make(request):
    return request.param


@pytest.mark.parametrize(
    "tiles",
    [
        {"walk": ["e", "w", "EE", "x", "se"]},
        {"q": [1, -1, 2, None, 0], "r": [0.0, 0.0, 0.0, 1.0, 1.0], "s": [-1, 1, -2, 0, -1], "note": list("abcde")},
    ],
)
def test_a_frame_gives_the_rows_of_its_csv(make, tiles):
    columns = {"id": ["a", "b", " a", "bad", "b"], **tiles}
    pandas.DataFrame(columns).to_csv("t.csv", index=False)
    of_frame, of_file = (hexfloor.batch(table, [0, 30], group_by="id") for table in [make(columns), "t.csv"])
    assert [row["black"] is None for row in of_frame] == [False] * 4 + [True]
    assert of_frame[-1]["error"].startswith("row 3: ")
    for key in ["id", "day", "black"]:
        assert [row[key] for row in of_frame] == [row[key] for row in of_file]


def test_what_would_fail_a_table_is_raised(make):
    columns = {"id": ["a", "b"], "walk": ["e", "ee"], "colour": ["black", "white"]}
    with pytest.raises(ValueError, match="`colour` could change"):
        hexfloor.batch(make(columns), group_by="id")
    [row] = hexfloor.batch(make(columns), 0, ignore_columns=["id", "colour"])
    assert (row["black"], "id" in row) == (2, False)
    with pytest.raises(ValueError, match="row 1: this row has no `id`"):
        hexfloor.batch(make({"id": ["a", None], "walk": ["e", "w"]}), group_by="id")
    with pytest.raises(ValueError, match="one value for each row"):
        hexfloor.batch({"q": [1, 2], "r": [1]})


@pytest.mark.parametrize(
    "ids",
    [
        pyarrow.array([7, -3], pyarrow.int16()),
        pyarrow.array([2**64 - 1, 2**64 - 2], pyarrow.uint64()),
        pyarrow.array(["007", "7"]),
        pyarrow.array(["x", "y"]).dictionary_encode(),
        pyarrow.array([0.5, 2.0]),
        pyarrow.array([True, False]),
        pyarrow.array([b"\xff", b"\xfe"]),
        pyarrow.array([decimal.Decimal("1.50"), decimal.Decimal("2.00")]),
        pyarrow.array([datetime.date(2020, 12, 24), datetime.date(1969, 1, 1)]),
        pyarrow.array([datetime.datetime(2020, 12, 24, hour, tzinfo=datetime.timezone.utc) for hour in [5, 6]]),
    ],
)
def test_ids_keep_their_type(ids):
    table = pyarrow.table({"id": ids.take([0, 1, 0]), "walk": ["e", "e", "w"]})
    rows = hexfloor.batch(table, 0, group_by="id")
    assert [(type(row["id"]), row["id"], row["black"]) for row in rows] == [
        (type(id), id, black) for id, black in zip(ids.to_pylist(), [2, 1], strict=True)
    ]
    rows.reverse()
    assert pyarrow.table(rows)["id"].type == ids.type
    assert pyarrow.table(rows)["id"].to_pylist() == ids.to_pylist()[::-1]


def test_pandas_needs_no_pyarrow_and_may_be_grouped_by_its_index(monkeypatch):
    frame = pandas.DataFrame({"q": np.arange(4), "r": 0}, index=pandas.Index([5, 6, 5, 5], name="floor"))
    for _ in range(2):
        assert [(row["id"], row["black"]) for row in hexfloor.batch(frame, 0, group_by="floor")] == [(5, 3), (6, 1)]
        monkeypatch.setitem(sys.modules, "pyarrow", None)


def test_the_rows_are_a_list_and_a_stream_with_whole_numbers():
    rows = hexfloor.batch(["data/tiles.txt"] * 200 + ["missing"], stats=True)
    for black in [polars.DataFrame(rows)["black"].to_list(), pyarrow.table(rows)["black"].to_pylist()]:
        assert (black, type(black[0])) == ([2208] * 200 + [None], int)
    assert pyarrow.table(rows).schema.field("period").type == pyarrow.int64()
    assert pandas.DataFrame(rows).shape == polars.DataFrame(rows).shape == (201, 12)
    assert rows == list(rows) == pickle.loads(pickle.dumps(rows)) == rows[:1] + rows[1:]
    assert (len(rows + rows), rows[-1]["file"]) == (402, "missing")


@pytest.mark.parametrize(
    "series", [pandas.Series, polars.Series, lambda names: pyarrow.chunked_array([names]).to_pylist()]
)
def test_a_series_of_names_is_still_a_list_of_files(series):
    assert hexfloor.batch(series(["data/tiles.txt"]))[0]["black"] == 2208


def test_a_tile_list_is_not_taken_for_a_path_and_none_is_masked():
    walks = Path("data/tiles.txt").read_text()
    for call in [
        hexfloor.batch,
        hexfloor.load,
        lambda text: hexfloor.counts([text], 0),
        lambda text: hexfloor.black_tiles(text, 0),
    ]:
        with pytest.raises(ValueError, match=r"Floor\.from_walks"):
            call(walks)
    assert hexfloor.counts([None, Floor("e")], 0, errors="mask").tolist() == [[None], [1]]
    with pytest.raises(TypeError, match="floor 0 is no Floor"):
        hexfloor.counts([None], 0)
