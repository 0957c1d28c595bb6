"""How layout.py declares a record. Like that file, this one is not installed on boards."""

from typing import Any, ClassVar, NamedTuple, cast

# The kinds of field. The first six are cells of the program, and the board fills in the others.
CELL, NUMBER, SLOT, SOURCE, TARGET, STREAM, STATE, WORD_ADDRESS = range(8)


class Field(NamedTuple):
    kind: int
    first: int
    second: int
    cells: int


def _declare(kind: int, first: int = 0, second: int = 0, cells: int = 1) -> int:
    """Typed as the offset that it becomes."""
    return cast(int, Field(kind, first, second, cells))


def cell(cells: int = 1) -> int:
    """Any 32 bits."""
    return _declare(CELL, cells=cells)


def number(lowest: int, highest: int, cells: int = 1) -> int:
    return _declare(NUMBER, lowest, highest, cells)


def flag() -> int:
    return number(0, 1)


def slot(or_linear: bool = False) -> int:
    """A slot's number, which the board turns into its address. Buffers of `Linear` come next."""
    return _declare(SLOT, or_linear)


def source(size_bytes: int = 4, optional: bool = False) -> int:
    """An offset into the words, in bytes, which the board turns into an address. 0 may be none."""
    return _declare(SOURCE, size_bytes, optional)


def target(cells: int = 1, optional: bool = False, size_bytes: int = 4) -> int:
    """As `source`, for words that are written: never one of the kernel's own, nor a code."""
    return _declare(TARGET, size_bytes, optional, cells)


def stream() -> int:
    """As `slot(or_linear=True)`, for all the codes of a run. In memory it is a `Stream`."""
    return _declare(STREAM, cells=3)


def state(initial: int = 0, cells: int = 1, slowest: int = -1) -> int:
    """Not in the program. For timing, `slowest` is a value that leads down the slowest path."""
    return _declare(STATE, initial, slowest, cells)


def word_address(word: int) -> int:
    return _declare(WORD_ADDRESS, word)


class Record:
    """Each field of a subclass becomes its offset, in cells, after those that it inherits."""

    NEXT = 0
    """Viper cannot add to a pointer, so a record starts with the address of the next, or 0."""
    FIELDS: ClassVar[dict[str, Field]] = {}
    SPEC: ClassVar[tuple[int, ...]] = ()
    """Three numbers for each cell, which tell reader.py how to read it."""
    CELLS: ClassVar[int] = 1

    def __init_subclass__(cls, first: int | None = None) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Field)}
        cls.FIELDS = cls.FIELDS | own
        cls.CELLS = cls.CELLS if first is None else first
        for name, field in own.items():
            setattr(cls, name, cls.CELLS)
            cls.SPEC += field[:3] * (1 if field.kind == STREAM else field.cells)
            cls.CELLS += field.cells

    @classmethod
    def write(cls, **values: Any) -> list[int]:
        """The record's cells in a program, from a value for each of its fields, in lower case."""
        stored = [name.lower() for name, field in cls.FIELDS.items() if field.kind < STATE]
        if set(stored) != values.keys():
            raise TypeError(f"{cls.__name__} has the fields {stored}, not {list(values)}")
        groups = [values[name] for name in stored]
        return [int(n) for group in groups for n in (group if isinstance(group, list) else [group])]
