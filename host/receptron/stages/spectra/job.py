"""Writes the tasks that a board does for each slice, and adds up what they cost."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from receptron_fw import spectra_layout as layout
from receptron_fw.fields import Record

from .transform import Bins, Transform

# Processor cycles at worst: for a record, and for each thing that it goes through.
# tests/firmware/emulated/test_spectra.py holds them against the emulator.
CYCLES = {
    "amplitude": (260, 0),
    "band": (520, 54),  # a bin
    "distance": (400, 60),  # a projection
    "events": (900, 32),  # a figure that is kept or cleared
    "gather": (450, 46),  # a frame
    "limit": (70, 0),
    "outline": (1900, 72),  # a frame
    "peak_hz": (1300, 70),  # a bin
    "pool": (400, 1),  # the caller counts cycles
    "projection": (90, 28),  # a weight
    "standard": (100, 190),  # a feature
    "transform": (1500, 1),  # the caller counts cycles
    "velocity": (520, 380),  # a bin
    "windows": (400, 36),  # a figure that is kept or moved
}
ENTRY_CYCLES = 600
RESULT_CYCLES = 220
_ONE_RECORD = ("gather", "outline", "transform", "windows", "events", "standard")


class Job:
    def __init__(self, transform: Transform, new_words: Callable[[int], int]) -> None:
        self.transform, self._new_words = transform, new_words
        self.tasks: list[tuple[str, list[list[int]]]] = []
        """The firmware's module, and its records."""
        self.cycles: dict[str, float] = defaultdict(float)
        """By the config's key that asks for them."""
        self.buffers_bytes: list[int] = []
        self.key = ""
        """Whose tasks are being added."""

    def figures(self, count: int = 1) -> int:
        """New words. Returns the offset of the first, in bytes."""
        return 4 * self._new_words(count)

    def add(
        self,
        module: str,
        kind: type[Record],
        count: float = 0,
        table: Iterable[int] = (),
        /,
        **fields: int,
    ) -> None:
        """`count` is of the things that it goes through."""
        if module in _ONE_RECORD or not self.tasks or self.tasks[-1][0] != module:
            self.tasks.append((module, []))
        numbers = [*map(int, table)]
        self.tasks[-1][1].append(kind.write(**fields) + numbers)
        self.cycles[self.key] += CYCLES[module][0] + CYCLES[module][1] * count
        self.buffers_bytes += [4 * kind.CELLS] + [4 * len(numbers)] * bool(numbers)

    def add_vector(
        self, module: str, source: int, count: int, target: int, table: Iterable[int] = ()
    ) -> None:
        self.add(module, layout.Vector, count, table, source=source, count=count, target=target)

    def gather(self, source_number: int) -> None:
        self.add("gather", layout.Gather, self.transform.frames, ring=source_number)

    def outline(self, figures: int) -> None:
        self.add("outline", layout.Outline, self.transform.frames, figures=figures)

    def spectrum(self) -> None:
        size = self.transform.size
        self.add("transform", layout.Task, size * (26 * (size.bit_length() - 1) + 60))

    def band(self, module: str, bins: Bins, figure: int, floor: int = 0, raised: int = 0) -> None:
        fields = {"figure": figure, "offset": self.transform.offset + raised, "floor": floor}
        count = bins.end - bins.first
        self.add(module, layout.Band, count, first_bin=bins.first, end_bin=bins.end, **fields)

    def amplitude(self, level: int, offset: int, figure: int = 0) -> int:
        figure = figure or self.figures()
        self.add("amplitude", layout.Amplitude, level=level, figure=figure, offset=offset)
        return figure

    @property
    def has_spectrum(self) -> bool:
        return any(module == "transform" for module, _ in self.tasks)
