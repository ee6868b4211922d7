from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from os import PathLike
from typing import IO, Any, ClassVar, Literal, Protocol, SupportsIndex, TypeAlias, TypedDict, final, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import NotRequired, Self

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

_Path: TypeAlias = str | PathLike[str]
_Day: TypeAlias = SupportsIndex | float
_Days: TypeAlias = _Day | Iterable[_Day] | str
_Columns: TypeAlias = str | Iterable[Hashable]
_Kernel: TypeAlias = Literal["auto", "avx512", "avx2", "neon", "portable", "gpu"]

class _Row(TypedDict):
    file: str
    day: int | None
    black: int | None
    error: str | None
    period: NotRequired[int | None]
    shift_q: NotRequired[int | None]
    shift_r: NotRequired[int | None]
    q_min: NotRequired[int | None]
    q_max: NotRequired[int | None]
    r_min: NotRequired[int | None]
    r_max: NotRequired[int | None]
    seconds: NotRequired[float | None]
    digest: NotRequired[str | None]
    id: NotRequired[Any]

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

class _Cost(TypedDict):
    day: int
    seconds: float | None
    memory_bytes: int | None
    snapshot_bytes: int | None
    fits: bool | None
    outlook: str

__version__: str

def black_tiles(
    path: _Path,
    days: _Day,
    *,
    rule: str | None = None,
    ignore_columns: _Columns | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    kernel: _Kernel | None = None,
    gpu: str | int | None = None,
    ignore_forecast: bool = False,
) -> int: ...
def load(
    path: _Path | bytes | bytearray | IO[bytes] | IO[str],
    *,
    rule: str | None = None,
    ignore_columns: _Columns | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    kernel: _Kernel | None = None,
    gpu: str | int | None = None,
    ignore_forecast: bool = False,
) -> State: ...
def batch(
    paths: _Path | State | Floor | Iterable[_Path | State | Floor] | _ArrowStream | Mapping[str, Any],
    days: _Days | None = None,
    *,
    progress: Callable[[float], object] | None = None,
    group_by: str | int | list[str] | list[str | int] | None = None,
    tables: Literal["joined", "separate"] | None = None,
    journal: _Path | None = None,
    time_limit: float | None = None,
    stats: bool = False,
    digest: bool = False,
    rule: str | None = None,
    ignore_columns: _Columns | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    kernel: _Kernel | None = None,
    gpu: str | int | None = None,
    ignore_forecast: bool = False,
) -> Rows: ...
def counts(
    starts: Iterable[Floor | State | _Path | bytes | bytearray | None],
    days: _Days,
    *,
    errors: Literal["raise", "mask"] = "raise",
    progress: Callable[[float], object] | None = None,
    time_limit: float | None = None,
    rule: str | None = None,
    ignore_columns: _Columns | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    kernel: _Kernel | None = None,
    gpu: str | int | None = None,
    ignore_forecast: bool = False,
) -> NDArray[np.int64]: ...
def soup(width: int, height: int, *, density: float = 0.5, seed: int = 0, rule: str = "B2/S12H") -> State: ...
def estimate(
    start: State | Floor,
    days: _Days,
    *,
    seconds: float = 3.0,
    rule: str | None = None,
    ignore_columns: _Columns | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    kernel: _Kernel | None = None,
    gpu: str | int | None = None,
    ignore_forecast: bool = False,
) -> list[_Cost]: ...
def draw(
    start: State | Floor,
    path: _Path,
    days: _Days | None = None,
    *,
    size: int | tuple[int, int] | None = None,
    black: str | None = None,
    white: str | None = None,
    grout: str | None = None,
    mark: str | None = None,
    width: int | None = None,
    centre: Iterable[SupportsIndex] | None = None,
    caption: bool = False,
    fps: int = 10,
    rule: str | None = None,
    ignore_columns: _Columns | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    kernel: _Kernel | None = None,
    gpu: str | int | None = None,
    ignore_forecast: bool = False,
) -> None: ...

@final
class Floor:
    def __new__(cls, walks: str = "") -> Self: ...
    @staticmethod
    def from_walks(walks: str) -> Floor: ...
    @staticmethod
    def from_coordinates(
        coordinates: ArrayLike | AbstractSet[tuple[int, int]], *, ignore_columns: _Columns | None = None
    ) -> Floor: ...
    @staticmethod
    def from_array(black: ArrayLike, origin: Iterable[SupportsIndex] | None = None) -> Floor: ...
    def to_walks(self) -> str: ...
    def to_coordinates(self) -> NDArray[np.int64]: ...
    def to_array(self) -> tuple[NDArray[np.bool_], tuple[int, int]]: ...
    def count(self) -> int: ...
    def save(self, path: _Path) -> None: ...
    @property
    def extent(self) -> tuple[range, range] | None: ...
    def window(self, q: range, r: range) -> NDArray[np.bool_]: ...
    def flip(self, tile: Iterable[SupportsIndex]) -> Floor: ...
    def __xor__(self, other: Floor, /) -> Floor: ...
    def __rxor__(self, other: Floor, /) -> Floor: ...
    def __len__(self) -> int: ...
    def __contains__(self, tile: Iterable[SupportsIndex], /) -> bool: ...
    def __eq__(self, other: object, /) -> bool: ...
    __hash__: ClassVar[None]  # type: ignore[assignment]
    def _repr_png_(self) -> bytes: ...

@final
class Rows:
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...
    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: SupportsIndex, /) -> _Row: ...
    @overload
    def __getitem__(self, index: slice, /) -> list[_Row]: ...
    def __setitem__(self, index: SupportsIndex, row: _Row, /) -> None: ...
    def __delitem__(self, index: SupportsIndex | slice, /) -> None: ...
    def __iter__(self) -> Iterator[_Row]: ...
    def __getattribute__(self, name: str, /) -> Any: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __add__(self, other: Rows | list[_Row], /) -> list[_Row]: ...
    def __radd__(self, other: list[_Row], /) -> list[_Row]: ...
    def __iadd__(self, other: Iterable[_Row], /) -> Self: ...
    def __mul__(self, times: SupportsIndex, /) -> list[_Row]: ...
    def __rmul__(self, times: SupportsIndex, /) -> list[_Row]: ...
    __hash__: ClassVar[None]  # type: ignore[assignment]

@final
class State:
    def __new__(cls, floor: Floor, rule: str = "B2/S12H", day: _Day = 0) -> Self: ...
    @property
    def floor(self) -> Floor: ...
    @property
    def rule(self) -> str: ...
    @property
    def day(self) -> int: ...
    def digest(self) -> str: ...
    def save(self, path: _Path) -> None: ...
    def __eq__(self, other: object, /) -> bool: ...
    __hash__: ClassVar[None]  # type: ignore[assignment]
    def _repr_png_(self) -> bytes: ...

@final
class Simulation:
    def __new__(
        cls,
        start: State | Floor,
        *,
        rule: str | None = None,
        ignore_columns: _Columns | None = None,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        kernel: _Kernel | None = None,
        gpu: str | int | None = None,
        ignore_forecast: bool = False,
    ) -> Self: ...
    @property
    def floor(self) -> Floor: ...
    @property
    def state(self) -> State: ...
    @property
    def rule(self) -> str: ...
    @property
    def day(self) -> int: ...
    @property
    def period(self) -> int | None: ...
    @property
    def shift(self) -> tuple[int, int] | None: ...
    def count(self) -> int: ...
    def digest(self) -> str: ...
    def counts(
        self,
        days: _Days | Iterable[_Day | Literal["max"]],
        *,
        progress: Callable[[float], object] | None = None,
        checkpoint: _Path | None = None,
        checkpoint_every: float = 300.0,
        time_limit: float | None = None,
    ) -> NDArray[np.int64]: ...
    def advance(self, days: _Day) -> None: ...
    def advance_to(self, day: _Day) -> None: ...
    def save(self, path: _Path) -> None: ...
    def flip(self, tile: Iterable[SupportsIndex]) -> None: ...
    @property
    def extent(self) -> tuple[range, range] | None: ...
    def window(self, q: range, r: range) -> NDArray[np.bool_]: ...
    def copy(self) -> Simulation: ...
    def __copy__(self) -> Simulation: ...
    def __deepcopy__(self, memo: object, /) -> Simulation: ...
