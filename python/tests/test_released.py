"""Every public name of every release, called with each of its keywords. This file only ever grows."""

import pickle

import numpy as np
import pytest

import hexfloor
from hexfloor import Floor, Simulation, State

OPTIONS = {"rule": "B2/S12H", "threads": 1, "memory_limit": "1GiB", "kernel": "portable", "ignore_forecast": True}
EXAMPLE = "data/tiles.txt"


def test_the_names():
    assert {"Floor", "Simulation", "State", "__version__", "batch", "black_tiles", "load"} <= set(hexfloor.__all__)
    assert isinstance(hexfloor.__version__, str)


def test_the_functions():
    assert hexfloor.black_tiles(path=EXAMPLE, days=100, **OPTIONS) == 2208
    assert isinstance(hexfloor.load(path=EXAMPLE, **OPTIONS), State)
    shares = []
    [row] = hexfloor.batch(paths=[EXAMPLE], days=10, progress=shares.append, **OPTIONS)
    assert list(row.items())[:4] == [("file", EXAMPLE), ("day", 10), ("black", 37), ("error", None)]
    assert shares[-1] == 1
    assert hexfloor.batch(EXAMPLE)[0]["day"] == 100


def test_a_floor():
    floor = Floor(walks="e\nse")
    black, origin = floor.to_array()
    assert (black.dtype, origin) == (np.bool_, (0, 0))
    assert floor.to_coordinates().dtype == np.int64
    assert floor == Floor.from_walks(walks=floor.to_walks())
    assert floor == Floor.from_coordinates(coordinates=floor.to_coordinates())
    assert floor == Floor.from_array(black=black, origin=origin)
    assert floor == pickle.loads(pickle.dumps(floor))
    assert (floor.count(), len(floor), len(Floor())) == (2, 2, 0)
    assert (1, 0) in floor
    assert floor.extent == (range(2), range(2))
    assert floor._repr_png_().startswith(b"\x89PNG")
    floor.save(path="floor.rle")
    assert hexfloor.load("floor.rle").floor == floor


def test_a_state():
    state = State(floor=Floor("e"), rule="B2/S0H", day=3)
    assert (state.floor, state.rule, state.day) == (Floor("e"), "B2/S0H", 3)
    assert state == pickle.loads(pickle.dumps(state))
    assert state._repr_png_().startswith(b"\x89PNG")
    state.save(path="state.hexf")
    assert hexfloor.load("state.hexf") == state
    assert (State(Floor()).rule, State(Floor()).day) == ("B2/S12H", 0)


def test_a_stored_pickle_opens():
    snapshot = bytes.fromhex(
        "89484558460d0a1a01000000040600000000000000000000010000000000000000000000"
        "000000000000000000000000020000000000000000000000000000000507feb5"
    )
    assert Floor._from_snapshot(snapshot) == Floor("e")


def test_a_simulation(example):
    simulation = Simulation(start=example, **OPTIONS)
    simulation.advance(days=1)
    simulation.advance_to(day=2)
    counts = simulation.counts(days=[10], progress=None, checkpoint="run.hexf", checkpoint_every=300.0)
    assert (counts.dtype, counts.tolist()) == (np.int64, [37])
    assert (simulation.day, simulation.rule, simulation.count()) == (10, "B2/S12H", 37)
    assert (simulation.period, simulation.shift) == (None, None)
    assert simulation.state == State(simulation.floor, day=10)
    simulation.save(path="day-10.hexf")
    assert hexfloor.load("day-10.hexf") == simulation.state


def test_the_errors():
    with pytest.raises(ValueError, match="line 2") as raised:
        Floor("e\nx")
    assert (raised.value.line, raised.value.column) == (2, 1)
    with pytest.raises(FileNotFoundError):
        hexfloor.load("missing")
    with pytest.raises(MemoryError):
        hexfloor.black_tiles(EXAMPLE, 10**9)
    with pytest.warns(UserWarning, match="holds no day"):
        State(Floor("e"), day=1).save("list.txt")
