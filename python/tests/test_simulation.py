import gc
import multiprocessing
import os
import shutil
import signal
import threading
import warnings
from pathlib import Path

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
        (1e2, [2208]),
        (np.logspace(1, 2, 2), [37, 2208]),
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
        (float("nan"), {}, TypeError),
        (-1.0, {}, ValueError),
        (123456789012345678.0, {}, ValueError),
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
    # A shell starts a background job with this signal ignored, and Python then installs no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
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


def test_a_callback_can_read_the_day_but_not_the_tiles(example):
    days = []
    simulation = Simulation(example)
    simulation.counts(2000, progress=lambda _: days.append(simulation.day))
    assert 0 < days[0] < days[-1] == 2000
    with pytest.raises(RuntimeError, match="is running"):
        simulation.counts(2100, progress=lambda _: simulation.floor)


def test_a_checkpoint_is_known_by_its_file_and_not_by_its_name(example, folder):
    simulation = Simulation(example)
    simulation.counts(10, checkpoint="c.hexf")
    assert simulation.counts([10, 20], checkpoint="./c.hexf").tolist() == [37, 132]
    (folder / "b").mkdir()
    (folder / "b" / "c.hexf").write_text("my notes")
    os.chdir("b")
    with pytest.raises(ValueError, match="not a checkpoint"):
        simulation.counts(30, checkpoint="c.hexf")
    assert (folder / "b" / "c.hexf").read_text() == "my notes"
    assert simulation.counts([10, 40], checkpoint="../c.hexf").tolist() == [37, 406]


def test_a_second_simulation_does_not_roll_a_checkpoint_back(example):
    first, second = Simulation(example), Simulation(example)
    first.counts(10, checkpoint="c.hexf")
    second.counts(100, checkpoint="c.hexf")
    with pytest.raises(ValueError, match="another simulation"):
        first.counts(20, checkpoint="c.hexf")
    assert hexfloor.load("c.hexf").day == 100


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_neither_uses_nor_frees_its_parents_checkpoint(example, folder):
    simulations = [Simulation(example)]
    simulations[0].counts(10, checkpoint="c.hexf")

    def child():
        with pytest.raises(BlockingIOError, match="another run"):
            simulations.pop().counts(20, checkpoint="c.hexf")
        gc.collect()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    assert (process.exitcode, (folder / ".c.hexf.lock").exists(), hexfloor.load("c.hexf").day) == (0, True, 10)


def test_a_floor_that_once_seemed_to_repeat_is_not_refused_for_it():
    engulfed = Path(__file__).parents[2] / "tests" / "data" / "inputs" / "engulfed.csv"
    simulation = Simulation(hexfloor.load(engulfed), memory_limit="45MiB")
    for day in [700, 1400, 2000, 4500]:
        simulation.advance_to(day)
    assert simulation.count() == 4512682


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


def test_the_gpu_kernel_agrees_or_says_how_to_get_it():
    soup = hexfloor.Floor.from_array(np.random.default_rng(1).random((1100, 1100)) < 0.3)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*runs on the CPU")
        try:
            outcome = hexfloor.Simulation(soup, kernel="gpu", gpu=0).counts(range(100)).tolist()
        except ValueError as error:
            outcome = str(error)
    if isinstance(outcome, str):
        assert "--features gpu" in outcome
    else:
        assert outcome == hexfloor.Simulation(soup).counts(range(100)).tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*runs on the CPU")
def test_a_worker_that_is_forked_after_the_gpu_was_used_gets_an_error():
    soup = hexfloor.Floor.from_array(np.random.default_rng(1).random((1100, 1100)) < 0.3)
    try:
        inherited = Simulation(soup, kernel="gpu")
    except ValueError:
        pytest.skip("this build has no gpu kernel")
    inherited.advance(100)

    def child():
        for use in [lambda: inherited.advance(100), lambda: Simulation(soup, kernel="gpu")]:
            with pytest.raises(RuntimeError, match="forked"):
                use()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(timeout=60)
    assert process.exitcode == 0
    assert inherited.counts(200)[0] == Simulation(soup).counts(200)[0]


def test_copies_and_arrays_count_against_the_memory_limit(example):
    grown = hexfloor.Simulation(example)
    grown.advance(1000)
    simulation = hexfloor.Simulation(grown.state, memory_limit=150_000)
    for look in [lambda: simulation.floor, simulation.copy, lambda: simulation.window(range(999), range(999))]:
        with pytest.raises(MemoryError):
            look()
    assert simulation.count() == 218903


def test_max_goes_as_far_as_the_limits_allow(example):
    simulation = Simulation(example, memory_limit="1MB")
    assert simulation.counts([100, FAR, "max"], checkpoint="run.hexf").tolist() == [2208, simulation.count()]
    assert hexfloor.load("run.hexf").day == simulation.day > 100
    timed = Simulation(example, ignore_forecast=True)
    assert timed.counts("max", time_limit=0.1).tolist() == Simulation(example).counts(timed.day).tolist()
    with pytest.raises(TimeoutError):
        timed.counts(FAR, time_limit=0.1)
    timed.advance(1)
    with pytest.raises(ValueError, match="name a last day"):
        hexfloor.counts([example], "max")


def test_nothing_is_saved_over_a_checkpoint(example):
    simulation = Simulation(example)
    simulation.counts(10, checkpoint="run.hexf")
    for saved in [simulation, example, example.floor]:
        with pytest.raises(ValueError, match="would overwrite a checkpoint"):
            saved.save("run.hexf")
    assert hexfloor.load("run.hexf").day == 10
