"""How many tiles of a hexagonal floor are black after n days?

`black_tiles` answers that for one file, and `batch` for many. Below them, a `Floor` is a set of black
tiles, a `State` adds its rule and day, and a `Simulation` takes one through the days.

Every call that reads or simulates takes these keywords:

rule
    In Golly's notation, such as "B2/S12H" or "B2/S12H:T256,256". By default the input's own.
threads
    The most threads to use. By default one for each CPU.
memory_limit
    The most bytes for the floor, or a text such as "4GiB". By default what the process can have.
kernel
    "auto", "avx512", "avx2", "neon" or "portable"; or "gpu", in a package that was built with that feature.
gpu
    The adapter for that kernel, by a part of its name or its index. By default the most capable.
ignore_forecast
    Go on even if the floor's measured growth will not fit in memory.
"""

from ._core import Floor, Simulation, State, __version__, batch, black_tiles, load

__all__ = ["Floor", "Simulation", "State", "__version__", "batch", "black_tiles", "load"]
