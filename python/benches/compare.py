"""The package beside Rust, the command and numpy: `python python/benches/compare.py [--test]`.

`cargo bench --bench compare` runs it too, and passes the two programs that it would otherwise build.

It needs the package, polars and cargo. Peers take turns, each figure is a median, and every count is checked.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars

import hexfloor

ROOT = Path(__file__).parents[2]
EXAMPLE = str(ROOT / "data" / "tiles.txt")
SMOKE = "--test" in sys.argv


def built():
    """The command, and the Rust benchmark that times a call within its process."""
    profile = "dev" if SMOKE else "bench"
    arguments = ["cargo", "bench", "--no-run", "--bench", "compare", "--profile", profile, "--message-format", "json"]
    messages = map(json.loads, subprocess.check_output(arguments, cwd=ROOT).splitlines())
    programs = {message["target"]["name"]: message["executable"] for message in messages if message.get("executable")}
    return programs["hexfloor"], programs["compare"]


def print_row(measure, figure):
    print(f"| {measure} | {figure} |")


def timed(call):
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def race(rounds, *calls):
    """Each call returns its seconds and its result, on which all must agree."""
    runs = [[call() for call in calls] for _ in range(1 if SMOKE else rounds)]
    assert all(np.array_equal(result, runs[0][0][1]) for run in runs for _, result in run)
    return [statistics.median(run[index][0] for run in runs) for index in range(len(calls))]


def one_call(probe):
    def rust():
        run = subprocess.run([probe, "--probe", EXAMPLE, "100", "all", "auto", "2001"], capture_output=True, check=True)
        return json.loads(run.stderr)["probed_seconds"], int(run.stdout)

    def python():
        return sorted(timed(lambda: hexfloor.black_tiles(EXAMPLE, 100)) for _ in range(2001))[1000]

    theirs, ours = race(21, rust, python)
    print_row("`black_tiles` to day 100", f"{ours * 1e6:.0f} µs, which is {(ours - theirs) * 1e6:.1f} µs over Rust's")


def many_files(command):
    files = 20 if SMOKE else 10_000
    lines = subprocess.check_output([command, "generate", "--lines", str(450 * files)]).splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        for index in range(files):
            Path(folder, f"{index:05}.txt").write_bytes(b"".join(lines[450 * index : 450 * (index + 1)]))
        theirs, ours = race(
            15,
            lambda: timed(lambda: int(subprocess.check_output([command, "batch", folder]).rsplit(maxsplit=1)[1])),
            lambda: timed(lambda: hexfloor.batch(folder)[-1]["black"]),
        )
    print_row(f"`batch` of {files:,} files", f"{ours * 1e3:.0f} ms, {ours / theirs:.2f}x the command's time")


def frame(command):
    floors = 40 if SMOKE else 1_000_000
    walks = polars.read_csv(
        subprocess.check_output([command, "generate", "--lines", str(20 * floors)]), has_header=False
    )
    table = walks.select(id=polars.int_range(polars.len()) // 20, walk=polars.first())

    def counts(start):
        return polars.DataFrame(hexfloor.batch(start, group_by="id"))["black"].to_numpy()

    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(Path(folder, "floors.csv"))
        theirs, ours = race(
            3, lambda: timed(lambda: counts(Path(folder, "floors.csv"))), lambda: timed(lambda: counts(table))
        )
    print_row(f"`batch` of a frame with {floors:,} floors", f"{ours:.2f} s, {ours / theirs:.2f}x the time of its CSV")


def resident_bytes(key):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(key))
    return 1024 * int(line.split()[1])


def many_floors():
    """It comes first, as memory that earlier parts have freed would hide its own."""
    random = np.random.default_rng(1)
    floors = [hexfloor.Floor.from_coordinates(random.integers(-9, 10, (20, 2))) for _ in range(20 if SMOKE else 50_000)]
    if sys.platform == "linux":
        before = resident_bytes("VmRSS")
        array_bytes = hexfloor.counts(floors, range(101)).nbytes
        more = (resident_bytes("VmHWM") - before - array_bytes) / 2**20
        print_row(f"`counts` of {len(floors):,} floors by 101 days", f"{more:.0f} MiB beyond them and the array")
    one, two = race(
        9,
        lambda: timed(lambda: hexfloor.counts(floors, range(101), threads=1)),
        lambda: timed(lambda: hexfloor.counts(floors, range(101), threads=2)),
    )
    print_row("those counts on two threads", f"{two * 1e3:.0f} ms, {one / two:.2f}x as fast as on one")


def arrays():
    side = 200 if SMOKE else 10_000
    black = np.random.default_rng(1).integers(0, 2, (side, side), dtype=bool)
    packed, floor = np.packbits(black), hexfloor.Floor.from_array(black)

    def counted(call, count):
        seconds, result = timed(call)
        return seconds, count(result)

    theirs, ours = race(
        11,
        lambda: counted(lambda: np.packbits(black), lambda bits: np.count_nonzero(np.unpackbits(bits))),
        lambda: counted(lambda: hexfloor.Floor.from_array(black), len),
    )
    print_row(f"a {side:,} x {side:,} array in", f"{ours * 1e3:.0f} ms, {ours / theirs:.2f}x the time of `packbits`")
    theirs, ours = race(
        11,
        lambda: counted(lambda: np.unpackbits(packed), np.count_nonzero),
        lambda: counted(lambda: floor.to_array()[0], np.count_nonzero),
    )
    print_row("the same out", f"{ours * 1e3:.0f} ms, {ours / theirs:.2f}x the time of `unpackbits`")


def with_numpy(black, days):
    for _ in range(days):
        if black[[0, -1]].any() or black[:, [0, -1]].any():
            black = np.pad(black, 8)
        b = np.pad(black, 1).view(np.uint8)
        neighbours = b[:-2, 1:-1] + b[:-2, 2:] + b[1:-1, :-2] + b[1:-1, 2:] + b[2:, :-2] + b[2:, 1:-1]
        black = (neighbours == 2) | (black & (neighbours == 1))
    return np.count_nonzero(black)


def plain_numpy():
    days, start = 100 if SMOKE else 2000, hexfloor.load(EXAMPLE).floor
    theirs, ours = race(
        5,
        lambda: timed(lambda: with_numpy(start.to_array()[0], days)),
        lambda: timed(lambda: hexfloor.Simulation(start, threads=1).counts(days)[0]),
    )
    print_row(f"day {days:,} on one thread", f"{ours * 1e3:.0f} ms, {theirs / ours:.0f}x as fast as plain numpy")


if __name__ == "__main__":
    command, probe = [argument for argument in sys.argv[1:] if argument != "--test"] or built()
    print("| measure | figure |\n|---|---|")
    many_floors()
    one_call(probe)
    many_files(command)
    frame(command)
    arrays()
    plain_numpy()
