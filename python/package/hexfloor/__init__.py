"""How many tiles of a hexagonal floor are black after n days?

`black_tiles` answers that for one file, `batch` for many, and `counts` for many floors in memory. Below
them, a `Floor` is a set of black tiles, a `State` adds its rule and day, and a `Simulation` takes one through
the days. `load` reads a state, `soup` makes a random one, `draw` saves a picture, and `estimate` says what a
run would cost.
"""

from ._core import Floor, Rows, Simulation, State, __version__, batch, black_tiles, counts, draw, estimate, load, soup

__all__ = [
    "Floor",
    "Rows",
    "Simulation",
    "State",
    "__version__",
    "batch",
    "black_tiles",
    "counts",
    "draw",
    "estimate",
    "load",
    "soup",
]
