"""Viper under CPython, so that the firmware's own source runs as the virtual board.

Each buffer gets a region of a pretend address space, and a pointer is a view from its address to
the buffer's end. That is stricter than a board: reading past a buffer, a misaligned access and a
store that does not fit 32 signed bits all raise, where a board would carry on or fault.
"""

from array import array
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal, TypeVar

_REGION_BITS = 17
_unused_regions = list(range((1 << 30 - _REGION_BITS) - 1, 0, -1))
_regions: dict[int, memoryview] = {}

_steps: list[Callable[[int], int]] = []

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


class _Pointers(dict[int, memoryview]):
    """Views by address. Once a view exists, a cast is a plain dictionary look-up."""

    def __init__(self, code: Literal["B", "H", "i"]) -> None:
        self._code = code
        self._size = array(code).itemsize
        self._made: dict[int, list[int]] = {}

    def __missing__(self, address: int) -> memoryview:
        region, offset = divmod(address, 1 << _REGION_BITS)
        if region not in _regions or offset % self._size:
            raise IndexError(f"no {8 * self._size}-bit memory at {address:#x}")
        rest = _regions[region][offset:]
        self[address] = view = rest[: len(rest) - len(rest) % self._size].cast(self._code)
        self._made.setdefault(region, []).append(address)
        return view

    def forget(self, region: int) -> None:
        for address in self._made.pop(region, ()):
            del self[address]


_POINTERS = _Pointers("B"), _Pointers("H"), _Pointers("i")

if TYPE_CHECKING:

    class ptr8:
        def __init__(self, address: int) -> None: ...
        def __getitem__(self, index: int) -> int: ...
        def __setitem__(self, index: int, value: int) -> None: ...

    class ptr16(ptr8): ...

    class ptr32(ptr8): ...

else:
    ptr8, ptr16, ptr32 = (pointers.__getitem__ for pointers in _POINTERS)


def uint(value: int) -> int:
    return value & 0xFFFFFFFF


def collect() -> None:
    """CPython frees buffers as soon as they are dropped."""


def zeros(count: int) -> "array[int]":
    return array("i", bytes(4 * count))


def unload(*names: str) -> None:
    """CPython has the memory to keep every module."""


def const(value: int) -> int:
    return value


class micropython:
    @staticmethod
    def viper(function: Callable[..., Result]) -> Callable[..., Result]:
        """Turn the addresses that callers pass into the pointers that the annotations ask for."""
        kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
        if {*kinds} <= {int, object}:
            return function
        casts = [(lambda value: value) if kind is object else kind for kind in kinds]

        @wraps(function)
        def call(*arguments: Any) -> Result:
            return function(*[cast(value) for cast, value in zip(casts, arguments, strict=True)])

        return call


def inline(function: Function) -> Function:
    return function


def step(function: Callable[[Any], int]) -> Callable[[int], int]:
    _steps.append(micropython.viper(function))
    return _steps[-1]


def code_address(function: Callable[[int], int]) -> int:
    return _steps.index(function) + 1


def stand_in(memory: "Buffers") -> int:
    """CPython calls a step as it calls any function."""
    return 0


def run_steps(address: int) -> None:
    cells, at = ptr32(address), 1
    while code := cells[at]:
        at += _steps[code - 1](cells[at + 1]) >> 2


class Buffers:
    """Gives buffers addresses, for as long as it lives."""

    def __init__(self) -> None:
        self._regions: list[int] = []

    def keep(self, buffer: "bytes | bytearray | array[int]") -> int:
        view = memoryview(buffer).cast("B") if len(buffer) else memoryview(b"")
        if len(view) >= 1 << _REGION_BITS or not _unused_regions:
            raise MemoryError
        region = _unused_regions.pop()
        _regions[region] = view
        self._regions.append(region)
        return region << _REGION_BITS

    def release(self) -> None:
        for region in self._regions:
            for pointers in _POINTERS:
                pointers.forget(region)
            del _regions[region]
        _unused_regions.extend(self._regions)
        self._regions = []

    def __del__(self) -> None:
        if _POINTERS is not None:  # or else the interpreter is shutting down
            self.release()
