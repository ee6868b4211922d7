import multiprocessing
import os
import shutil
import signal
import threading

import numpy as np
import pandas
import pytest

import hexfloor
from hexfloor import Simulation

# Hours away, so a test that gets past it was interrupted.
FAR = 10**6


@pytest.mark.parametrize(
    ("days", "black"),
    [
        (100, [2208]),
        (range(0, 101, 50), [10, 566, 2208]),
        (np.array([100, 0, 100], np.uint8), [2208, 10, 2208]),
        ("10..1e2:x10", [37, 2208]),
        ([], []),
    ],
)
def test_counts_follow_the_days_given(example, days, black):
    assert Simulation(example).counts(days).tolist() == black


@pytest.mark.parametrize(
    ("days", "options", "error"),
    [
        (-1, {}, ValueError),
        (range(10**12), {}, ValueError),
        (1.5, {}, TypeError),
        (1, {"rule": "B3/S23"}, ValueError),
        (1, {"threads": 0}, ValueError),
        (1, {"thread": 1}, TypeError),
        (10**9, {}, MemoryError),
        (3000, {"memory_limit": "100KiB", "ignore_forecast": True}, MemoryError),
    ],
)
def test_what_cannot_be_run_is_refused(example, days, options, error):
    with pytest.raises(error):
        Simulation(example, **options).counts(days)


def interrupted(call):
    """The timer's thread needs the GIL, so this also shows that the call releases it."""
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call()


def test_ctrl_c_leaves_a_simulation_usable(example):
    simulation = Simulation(example, ignore_forecast=True)
    interrupted(lambda: simulation.advance(FAR))
    day = simulation.day + 10
    assert simulation.counts(day)[0] == hexfloor.black_tiles("data/tiles.txt", day)
    interrupted(lambda: hexfloor.black_tiles("data/tiles.txt", FAR, ignore_forecast=True))
    interrupted(lambda: hexfloor.batch(["data/tiles.txt"] * 3, FAR, ignore_forecast=True))


def test_a_callback_hears_the_progress_and_can_end_the_run(example):
    heard = []
    simulation = Simulation(example, ignore_forecast=True)
    simulation.counts(2000, progress=heard.append)
    assert 0 < heard[0] < heard[-1] == 1
    with pytest.raises(ZeroDivisionError):
        simulation.counts(FAR, progress=lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        hexfloor.batch("data/tiles.txt", FAR, ignore_forecast=True, progress=lambda _: 1 / 0)


def test_a_checkpoint_goes_on_in_this_simulation_and_in_another(example):
    simulation = Simulation(example, ignore_forecast=True)
    with pytest.raises(ZeroDivisionError):
        simulation.counts([10, FAR], checkpoint="run.hexf", progress=lambda _: 1 / 0)
    assert simulation.counts([10, 100], checkpoint="run.hexf").tolist() == [37, 2208]
    del simulation
    resumed = Simulation(example)
    assert (resumed.counts([10], checkpoint="run.hexf").tolist(), resumed.day) == ([37], 100)
    with pytest.raises(ValueError, match="another input"):
        Simulation(hexfloor.Floor("e")).counts(100, checkpoint=shutil.copy("run.hexf", "copy.hexf"))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_goes_on_with_a_simulation_that_has_threads(example):
    simulation = Simulation(example)
    simulation.advance(2500)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    context.Process(target=lambda: results.put(int(simulation.counts(3000)[0])), daemon=True).start()
    assert results.get(timeout=60) == 1996558


def test_a_batch_takes_archives_and_what_pandas_saves(example, folder):
    (folder / "in").mkdir()
    tiles = pandas.DataFrame(example.floor.to_coordinates(), columns=["q", "r"])
    tiles.astype(float).to_csv("in/a.csv", sep=";", decimal=",", encoding="utf-16")
    pandas.DataFrame({"Walk": example.floor.to_walks().split()}).to_csv("in/b.csv.gz", index=False)
    archives = [shutil.make_archive("all", kind, "in") for kind in ["zip", "gztar"]]
    rows = hexfloor.batch([folder / "in", *archives, "missing"])
    assert [row["black"] for row in rows] == [2208] * 6 + [None]
    assert rows[4] == {"file": f"{archives[1]}/a.csv", "day": 100, "black": 2208, "error": None}
