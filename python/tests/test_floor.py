import copy
import pickle

import numpy as np
import pandas
import pytest

import hexfloor
from hexfloor import Floor, Simulation, State

BLACK = np.random.default_rng(1).random((70, 150)) < 0.3


@pytest.mark.parametrize(
    "black",
    [
        BLACK,
        np.asfortranarray(BLACK),
        BLACK[::-1, ::-3],
        BLACK.T,
        np.broadcast_to(BLACK[0], (3, 150)),
        BLACK.astype(">i4"),
        BLACK.astype(float),
        BLACK.tolist(),
        (BLACK * np.uint8(254)).view(bool),
        np.zeros((0, 0), bool),
    ],
)
def test_arrays_of_any_layout(black):
    rows, columns = np.nonzero(black)
    expected = np.column_stack([columns - 77, rows + 5])
    floor = Floor.from_array(black, np.array([-77, 5]))
    assert np.array_equal(floor.to_coordinates(), expected)
    assert Floor.from_coordinates(np.asfortranarray(expected)) == Floor.from_array(*floor.to_array()) == floor
    assert Floor.from_walks(floor.to_walks()) == floor


def test_a_floor_is_a_set_of_flipped_tiles():
    floor = Floor.from_coordinates([(1, 2), (3.0, -4), (5, 5), (5, 5)])
    assert (len(floor), (3, -4) in floor, (5, 5) in floor) == (2, True, False)
    assert floor.extent == (range(1, 4), range(-4, 3))
    assert Floor.from_coordinates([]) == Floor() != floor
    assert floor != "e"


@pytest.mark.parametrize(
    ("make", "argument", "error", "cause"),
    [
        (Floor.from_array, [True, False], ValueError, "two dimensions"),
        (Floor.from_array, [[0, 2]], ValueError, "from_coordinates"),
        (Floor.from_array, [["a"]], TypeError, "numbers"),
        (Floor.from_coordinates, [[1, 2, 3]], ValueError, "N x 2"),
        (Floor.from_coordinates, [[1, 2.5]], ValueError, "whole"),
        (Floor.from_coordinates, [[1, np.nan]], ValueError, "whole"),
        (Floor.from_coordinates, np.array([[1, 2**64 - 1]], np.uint64), ValueError, "whole"),
        (Floor.from_coordinates, [[1, 3 * 10**18]], ValueError, "limit"),
        (Floor.from_coordinates, [[1, 10**30]], ValueError, "whole"),
        (
            Floor.from_coordinates,
            pandas.DataFrame({"q": [1, None], "r": [2, 3]}, dtype="Int64"),
            ValueError,
            "row 1.*no `q`",
        ),
        (Floor.from_coordinates, pandas.DataFrame({"a": [1], "b": [2], "c": [3]}), ValueError, "`q` and `r`"),
        (Floor.from_coordinates, pandas.DataFrame({"x": [1], "y": [2]}), ValueError, "axial"),
        (Floor.from_coordinates, pandas.DataFrame({"r": [1], "id": [2]}), ValueError, "axial"),
        (Floor.from_coordinates, pandas.DataFrame({"q": [1.5], "r": [2]}), ValueError, "fraction"),
        (Floor.from_coordinates, pandas.DataFrame([[1, 2, 3]], columns=["q", "r", "q"]), ValueError, "two columns"),
        (Floor.from_coordinates, {(1, 0): True, (2, 0): False}, TypeError, "which tiles are black"),
        (Floor.from_coordinates, np.ma.masked_equal([[1, 2], [3, 4]], 4), ValueError, "half masked"),
        (Floor.from_array, np.ma.masked_equal([[1, 0]], 1), ValueError, "masked"),
        (hexfloor.load, "missing.txt", FileNotFoundError, "missing.txt"),
        (Floor.to_array, Floor.from_coordinates([(0, 0), (10**9, 10**9)]), MemoryError, "limit"),
    ],
)
def test_what_cannot_be_a_floor_is_refused(make, argument, error, cause):
    with pytest.raises(error, match=cause):
        make(argument)


def test_bad_input_has_a_line_and_a_column():
    with pytest.raises(ValueError, match="line 2, column 3") as raised:
        Floor("esew\nnwx")
    assert (raised.value.line, raised.value.column) == (2, 3)


def test_pickles_files_and_pictures(example, folder):
    simulation = Simulation(example, rule="B2/S3H:T40,30")
    simulation.advance(3)
    for original in [simulation.state, simulation.floor]:
        assert pickle.loads(pickle.dumps(original)) == copy.deepcopy(original) == original
        assert original._repr_png_().startswith(b"\x89PNG")
    simulation.save(folder / "state.rle.gz")
    simulation.floor.save("floor.hexf")
    assert hexfloor.load("state.rle.gz") == simulation.state
    assert hexfloor.load("floor.hexf") == State(simulation.floor)
    with pytest.warns(UserWarning, match="neither the day nor the rule"):
        simulation.state.save("floor.csv")
    with pytest.warns(UserWarning, match="holds no day"):
        Simulation(State(example.floor, day=3)).save("floor.txt")


FAR = 10**18 + 1


@pytest.mark.parametrize(
    "coordinates",
    [
        [[FAR, 0.0], [np.float32(3), np.int8(5)]],
        pandas.DataFrame({"r": [0, 5], "q": [FAR, 3]}),
        pandas.DataFrame({"R": [0.0, 5.0], "note": ["a", "b"], "Q": [FAR, 3]}),
        pandas.DataFrame({"r": [0, 5], "q": [FAR, 3], "id": [7, 7]}).set_index("q"),
        pandas.DataFrame({"r": [0, 5], "q": [FAR, 3], "s": [-FAR, -8], "gap": [None, np.nan]}).set_index(["r", "q"]),
        pandas.DataFrame({"r": [0, 5], "q": [FAR, 3], "gap": pandas.array([None, None], "Int64")}, index=[9, 2]),
        {(FAR, 0), (3, 5)},
        pandas.DataFrame([[FAR, 0], [3, 5]], dtype="Int64"),
        np.ma.masked_equal([[FAR, 0], [7, 7], [3, 5]], 7),
    ],
)
def test_coordinates_are_read_as_they_are_meant(coordinates):
    assert Floor.from_coordinates(coordinates).to_coordinates().tolist() == [[FAR, 0], [3, 5]]


@pytest.mark.parametrize(
    ("others", "column"),
    [
        ({"colour": ["white"] * 3}, "colour"),
        ({"black": [True, False, True]}, "black"),
        ({"id": ["a", "b", "b"]}, "id"),
        ({"s": [0, 0, 0]}, "s"),
        ({"pairs": [np.arange(2), np.arange(2), np.arange(3)]}, "pairs"),
    ],
)
def test_a_frame_and_its_csv_meet_one_rule(others, column):
    frame = pandas.DataFrame({"q": [1, 2, 3], "r": 0, **others})
    for read in [
        lambda **options: Floor.from_coordinates(frame, **options),
        lambda **options: Floor.from_coordinates(frame.set_index(column), **options),
        lambda **options: hexfloor.load(frame.to_csv().encode(), **options).floor,
    ]:
        with pytest.raises(ValueError, match=rf'(?s)`{column}`.*group_by="{column}".*ignore_columns=\["{column}"\]'):
            read()
        assert read(ignore_columns=[column]) == read(ignore_columns="*") == Floor("e\nee\neee")


def test_a_frame_of_walks():
    assert Floor.from_coordinates(pandas.DataFrame({"walk": ["e", "ee"]})) == Floor("e\nee")


def test_a_state_wraps_round_its_torus():
    state = State(Floor.from_coordinates([(0, 0), (9, 0), (2, 1), (10, 9)]), "B2/S12H:T8,8", 1e3)
    assert (state.floor.to_coordinates().tolist(), state.day) == ([[0, 0], [1, 0]], 1000)
    assert pickle.loads(pickle.dumps(state)) == state
