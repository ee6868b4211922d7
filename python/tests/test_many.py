"""Many floors at once, and what a notebook does with one."""

import copy
import gzip
import inspect
import io
from pathlib import Path

import numpy as np
import pytest

import hexfloor
from hexfloor import Floor, Simulation, State

EXAMPLE = "data/tiles.txt"
OPTIONS = ["rule", "ignore_columns", "threads", "memory_limit", "kernel", "gpu", "ignore_forecast"]


def endless():
    return hexfloor.soup(256, 256, seed=1, rule="B2/S12H:T256,256")


def test_counts_takes_floors_states_paths_and_contents(example):
    still = State(Floor("e\nee"), "B/S1H")
    starts = [example.floor, example, EXAMPLE, Path(EXAMPLE), gzip.compress(Path(EXAMPLE).read_bytes()), still]
    black = hexfloor.counts(iter([*starts, still.floor]), [100, 0, 1, 100])
    assert black.dtype == np.int64
    assert black[:6].tolist() == [[2208, 10, 15, 2208]] * 5 + [[2, 2, 2, 2]]
    assert black[6].tolist() == Simulation(still.floor).counts([100, 0, 1, 100]).tolist()
    assert [hexfloor.counts(starts, []).shape, hexfloor.counts([], range(3)).shape] == [(6, 0), (0, 3)]


def test_an_error_names_its_floor_or_masks_its_row(example):
    starts = [example, b"e\nnx", "missing.txt", example]
    with pytest.raises(ValueError, match=r"^floor 1: line 2, column 2") as raised:
        hexfloor.counts(starts, 100)
    assert (raised.value.index, raised.value.line) == (1, 2)
    with pytest.raises(FileNotFoundError, match="floor 0"):
        hexfloor.counts(starts[2:], 100)
    assert hexfloor.counts(starts, [0, 100], errors="mask").tolist() == [[10, 2208], [None] * 2, [None] * 2, [10, 2208]]
    with pytest.raises(TypeError, match="floor 1 is no Floor"):
        hexfloor.counts([example, 7], 100)
    with pytest.raises(TypeError, match="put a single one in a list"):
        hexfloor.counts(EXAMPLE, 100)


def test_the_time_limit_costs_only_the_slow_floor():
    with pytest.raises(TimeoutError, match="floor 1: the time limit was reached on day"):
        hexfloor.counts([Floor("e"), endless()], 1e18, time_limit=0.3)
    endless().save("soup.rle")
    Floor("e").save("dies.txt")
    slow, quick = hexfloor.batch(["soup.rle", "dies.txt"], 1e18, time_limit=0.3)
    assert (slow["error"].startswith("the time limit"), quick["black"]) == (True, 0)


def test_a_batch_groups_a_table_and_adds_statistics():
    Path("t.csv").write_text("id,walk\n007,e\n7,x\n007,ee\n")
    good, bad = hexfloor.batch("t.csv", 0, group_by="id", stats=True)
    assert (good["file"], good["black"], good["q_min"], good["q_max"]) == ("t.csv/007", 2, 1, 2)
    assert (bad["file"], bad["seconds"], list(bad)) == ("t.csv/7", None, list(good))
    assert bad["error"].startswith("line 3")


def test_load_takes_contents_and_open_files(example):
    content = Path(EXAMPLE).read_bytes()
    with open(EXAMPLE) as text, open(EXAMPLE, "rb") as binary:
        for source in [content, bytearray(content), io.BytesIO(gzip.compress(content)), text, binary]:
            assert hexfloor.load(source) == example


def test_a_copy_goes_its_own_way(example):
    simulation = Simulation(example)
    simulation.counts(10, checkpoint="run.hexf")
    before = simulation.floor
    for other in [simulation.copy(), copy.copy(simulation), copy.deepcopy(simulation)]:
        other.flip((50, 0))
        assert other.floor == before.flip((50, 0))
        assert (other.floor ^ simulation.floor).to_coordinates().tolist() == [[50, 0]]
        assert (other.day, other.extent[0].stop) == (10, 51)
    simulation.flip((50, 0))
    with pytest.raises(ValueError, match=r"run\.hexf"):
        simulation.counts(20, checkpoint="run.hexf")


def test_a_window_is_a_part_of_the_array(example):
    black, _ = example.floor.to_array()
    q, r = example.floor.extent
    for owner in [example.floor, Simulation(example)]:
        assert np.array_equal(owner.window(q[1:], r[:-2]), black[:-2, 1:])
    with pytest.raises(ValueError, match="no step"):
        example.floor.window(q[::2], r)


def test_a_soup_is_that_of_the_library():
    assert len(hexfloor.soup(8, 2, seed=1, rule="B2/S12H:T8,2").floor) == 7
    assert len(hexfloor.soup(5, 3, density=1).floor) == 15


def test_an_estimate_has_a_row_for_each_day(example):
    [reached] = hexfloor.estimate(example, 100, seconds=60)
    assert (reached["day"], reached["outlook"], reached["fits"]) == (100, "reached", True)
    near, far = hexfloor.estimate(endless(), [1e9, 1e10], seconds=0.1)
    assert far["seconds"] == pytest.approx(10 * near["seconds"], rel=0.01)


def test_pictures_are_saved(example):
    hexfloor.draw(example.floor, "floor.png", size=(64, 32), mark="red")
    assert Path("floor.png").read_bytes()[16:24] == (64).to_bytes(4, "big") + (32).to_bytes(4, "big")
    hexfloor.draw(example, "floor.svg", 5, black="#123456", width=9, centre=(1, 1))
    assert "#123456" in Path("floor.svg").read_text()
    hexfloor.draw(example, "floor.gif", range(3), size=32)
    assert Path("floor.gif").read_bytes().startswith(b"GIF89a")


@pytest.mark.parametrize("name", ["black_tiles", "load", "batch", "counts", "estimate", "draw", "Simulation"])
def test_the_options_show_in_help_and_signatures(name):
    call = getattr(hexfloor, name)
    assert list(inspect.signature(call).parameters)[-len(OPTIONS) :] == OPTIONS
    assert all(f"\n{option}\n    " in call.__doc__ for option in OPTIONS)


def test_digests_are_the_known_ones(example):
    rows = [line.split("\t") for line in Path("data/known-counts.tsv").read_text().splitlines()]
    known = {row[0]: row[-1] for row in rows}
    simulation = Simulation(example)
    simulation.advance(100)
    assert [example.digest(), simulation.digest(), simulation.state.digest()] == [known["0"], *[known["100"]] * 2]
    rows = hexfloor.batch([EXAMPLE, "missing.txt"], [10, 100], stats=True, digest=True)
    assert [list(row.items())[-1] for row in rows] == [("digest", it) for it in [known["10"], known["100"], None]]
