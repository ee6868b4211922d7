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
import pyarrow.csv
import pyarrow.parquet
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
    with pytest.raises(ValueError, match="could change the count.*`colour` has `black` on row 0"):
        hexfloor.batch(make(columns), group_by="id")
    [row] = hexfloor.batch(make(columns), 0, ignore_columns=["id", "colour"])
    assert (row["black"], "id" in row) == (2, False)
    with pytest.raises(ValueError, match="row 1: this row has no `id`"):
        hexfloor.batch(make({"id": ["a", None], "walk": ["e", "w"]}), group_by="id")
    with pytest.raises(ValueError, match="one value for each row"):
        hexfloor.batch({"q": [1, 2], "r": [1]})


def test_columns_and_totals_are_judged_as_in_a_file(make):
    tiles = {"q": [1, 0, 2, 1], "r": [0, 1, 1, 2]}
    harmless = {"row": [7, 3, 9, 4], "site": ["north"] * 4, "on": [datetime.date(2026, 3, day) for day in [1, 2, 3, 4]]}
    assert hexfloor.batch(make(harmless | tiles), 10)[0]["black"] == 66
    for values in [
        [0, 0, 1, 1],
        [None, None, None, "x"],
        [[1], [1], [2], [2]],
        [datetime.timedelta(n % 2) for n in range(4)],
    ]:
        with pytest.raises(ValueError, match="column `lot` has"):
            hexfloor.batch(make({"lot": values} | tiles))
    with pytest.raises(ValueError, match="row 3: this row may be a total"):
        hexfloor.batch(make({"note": [None, None, None, "Summe"], "q": [1, 0, 2, 3], "r": [0, 1, 1, 2]}))


def test_what_the_tools_write_by_default_needs_no_option():
    tiles = hexfloor.soup(20, 20, seed=1).floor.to_coordinates()
    whole = pandas.DataFrame(tiles, columns=["q", "r"])
    for frame in [whole, whole[whole.q % 3 > 0], whole.sort_values("q"), whole.sample(frac=1, random_state=1)]:
        frame.to_csv("pandas.csv")
        pandas.read_csv("pandas.csv").to_csv("twice.csv")
        frame.to_parquet("pandas.parquet")
        polars.read_parquet("pandas.parquet").with_row_index().write_csv("polars.csv")
        duckdb.read_csv("twice.csv").write_csv("duckdb.csv")
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame), "pyarrow.csv")
        expected = Floor.from_coordinates(frame.to_numpy())
        assert [hexfloor.load(path).floor for path in Path().glob("*.csv")] == [expected] * 5
        assert Floor.from_coordinates(frame) == Floor.from_coordinates(pyarrow.table(frame)) == expected
    Path("box.txt").write_text(str(duckdb.from_df(whole.head(12))), encoding="utf-8")
    assert hexfloor.load("box.txt").floor == Floor.from_coordinates(tiles[:12])
    Path("box.txt").write_text(str(duckdb.from_df(whole)), encoding="utf-8")
    with pytest.raises(ValueError, match="line"):
        hexfloor.load("box.txt")


def test_an_index_that_starts_again_is_a_column_of_floors():
    frame = pandas.DataFrame({"q": [1, 0, 1, 2], "r": [0, 1, 0, 1]}, index=[0, 0, 1, 1])
    with pytest.raises(ValueError, match='group_by="1"'):
        hexfloor.batch(frame)
    assert [row["black"] for row in hexfloor.batch(frame, 0, group_by=1)] == [2, 2]


def test_a_masked_cell_is_missing():
    columns = duckdb.sql("from (values (1, 1), (null, 2)) as tiles(q, r)").fetchnumpy()
    with pytest.raises(ValueError, match="row 1: this row has no `q`"):
        hexfloor.batch(columns)


@pytest.mark.parametrize("q", [[1, 1e17], np.array([1, 2.0**53 + 2]), np.array([1, 2**24 + 2], dtype="float32")])
def test_a_float_that_may_have_been_rounded_is_no_coordinate(q):
    for table in [{"q": q, "r": [0, 0]}, pandas.DataFrame({"q": q, "r": 0})]:
        with pytest.raises(ValueError, match=r"row 1: .* may have been rounded"):
            hexfloor.batch(table)
    with pytest.raises(ValueError, match="may have been rounded"):
        Floor.from_coordinates(np.stack([q, q]))


def test_each_piece_may_have_categories_of_its_own():
    ids = [f"floor {number}" for number in range(100)]
    pandas.DataFrame({"id": pandas.Categorical(ids * 2), "walk": ["e"] * 100 + ["w"] * 100}).to_parquet(
        "t.parquet", row_group_size=100
    )
    rows = hexfloor.batch(pyarrow.parquet.read_table("t.parquet"), 0, group_by="id")
    assert [row["id"] for row in rows] == pyarrow.table(rows)["id"].to_pylist() == ids


@pytest.mark.parametrize(
    "ids", [[True, False], [2.0, 3.0], [0.5, 1.5], [datetime.date(2026, 12, 1), datetime.date(2026, 12, 2)]]
)
def test_a_mappings_ids_keep_their_type(ids):
    rows = hexfloor.batch({"id": ids, "walk": ["e", "w"]}, 0, group_by="id")
    for found in [[row["id"] for row in rows], pyarrow.table(rows)["id"].to_pylist()]:
        assert (found, type(found[0])) == (ids, type(ids[0]))


def test_a_date_names_its_floor_and_a_lazy_frame_is_told_to_be_collected():
    frame = polars.DataFrame({"id": [datetime.date(2026, 12, 1)], "walk": ["e"]})
    assert hexfloor.batch(frame, group_by="id")[0]["file"] == "2026-12-01"
    with pytest.raises(TypeError, match="collect"):
        hexfloor.batch(frame.lazy())


@pytest.mark.parametrize(
    "ids",
    [
        pyarrow.array([7, -3], pyarrow.int16()),
        pyarrow.array([2**64 - 1, 2**64 - 2], pyarrow.uint64()),
        pyarrow.array(["007", "7"]),
        pyarrow.array(["x", "y"]).dictionary_encode(),
        pyarrow.array([10**18 + 1, 10**18 + 2], pyarrow.timestamp("ns")),
        pyarrow.array([10**18 + 1, 10**18 + 2], pyarrow.timestamp("ns", "Europe/Rome")),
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
    assert (len(rows + rows), len(rows * 2), len(2 * rows), rows[-1]["file"]) == (402, 402, 402, "missing")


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
