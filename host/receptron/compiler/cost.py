"""What a program will cost on a board, in time and in memory. Every command judges by this.

The compiler adds to a `Tally` as it writes each record. tests/emulated/test_costs.py holds the
result against the emulator, and tests/cost_samples.py derives `CYCLES` from it.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from receptron_fw.pace import keeps_up

from ..plan import Plan, boards

# Processor cycles in the worst frame, for each of these things in a program.
CYCLES = {
    "search": 60,
    "search step": 44,
    "compact votes": 700,
    "age of a timer": 0,
    "atom": 28,
    "byte of a list": 12,
    "class of a voter": 36,
    "conditioning": 1717,
    "curve": 91,
    "direct frame": 298,
    "fed": 166,
    "frequency": 2788,
    "gate": 25,
    "latches": 20,
    "list": 78,
    "mask": 132,
    "mask with hysteresis": 40,
    "mean": 2620,
    "network": 79,
    "neuron": 106,
    "pair in a sum": 60,
    "peak_to_peak": 2493,
    "pulses": 158,
    "rate": 3513,
    "rms": 4515,
    "searching": 748,
    "segment of a curve": 57,
    "spike train": 100,
    "spiking": 1630,
    "staged frame": 1472,
    "stuck": 223,
    "sum": 20,
    "synapse": 87,
    "threshold": 76,
    "timer": 160,
    "truth table": 56,
    "voter": 105,
    "voting": 0,
    "word of votes": 84,
}

FIRMWARE_BYTES = 96_000
"""All of the firmware's code at once, the ADC's ring, and the buffers of the link and a replay."""
SAMPLING_FIRMWARE_BYTES = 64_000
"""The least of it that is needed to load a config and run it."""

_SMALL_BYTES = 32_000  # tables up to this size all stay fast
_LEISURELY_SHARE = 0.5  # of a frame, that may be spent on saving memory that is not short
_LARGE_BYTES = 1500
_GAPS_SHARE = 0.1  # lost between buffers, since the collector never moves one
_BUFFER_COPIES = 3  # that exist at once while a buffer is being built


def heap_bytes(size_bytes: int) -> int:
    """One buffer, as MicroPython's heap holds it: in blocks of 16, with its object."""
    return -(-size_bytes // 16) * 16 + 24


@dataclass(frozen=True)
class Tradeoff:
    """A lane of tables, or a word of votes, that the board can build fast or compact."""

    fast_bytes: int
    compact_bytes: int
    compact_work: dict[str, int]
    """What it adds to each frame when compact."""
    shared_map: int | None = None
    """A fast lane also needs the 4 KB map of this number."""


@dataclass(frozen=True)
class Cost:
    compact: list[bool]
    """For each tradeoff."""
    work: dict[str, float]
    is_direct: bool
    """Whether the kernel runs on whole blocks of frames."""
    table_bytes: int
    map_count: int

    @property
    def worst_cycles(self) -> int:
        return round(sum(CYCLES[what] * count for what, count in self.work.items()))

    def keeps_up(self, plan: Plan, share: float = 1) -> bool:
        clock_mhz, period_ns = plan.board.clock_mhz, int(share * plan.timing.frame_ns)
        return keeps_up(self.worst_cycles * 1000 // clock_mhz, period_ns, self.is_direct, clock_mhz)


@dataclass
class Tally:
    work: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    tradeoffs: list[Tradeoff] = field(default_factory=list)
    """In the order in which the board meets them."""
    is_staged: bool = False
    """Whether anything must be worked out before the kernel, however the tables are built."""
    timer_count: int = 0
    shortest_timer_frames: int = 1
    fixed_bytes: int = 0
    bookkeeping_bytes: int = 0
    """What the loader holds until it has finished."""
    largest_bytes: int = 0
    upload_bytes: int = 0
    """What a replay's file takes, with the buffers that are too large to take its place."""

    def charge(self, size_bytes: int) -> None:
        self.fixed_bytes += heap_bytes(size_bytes)
        self.largest_bytes = max(self.largest_bytes, size_bytes)
        self.upload_bytes += size_bytes * (size_bytes > _LARGE_BYTES)

    def cost(self, compact: Collection[int]) -> Cost:
        """With these tradeoffs compact, by number."""
        work, size_bytes, maps = defaultdict(float, self.work), self.fixed_bytes, set()
        for number, each in enumerate(self.tradeoffs):
            if number in compact:
                size_bytes += each.compact_bytes
                for what, count in each.compact_work.items():
                    work[what] += count
            else:
                size_bytes += each.fast_bytes
                maps.add(each.shared_map)
        work["searching"] = "search" in work
        is_direct = not self.is_staged and not work["searching"]
        work["direct frame" if is_direct else "staged frame"] = 1
        # In a block of frames, the timers are looked at only once in the shortest one's time.
        work["timer"] = self.timer_count / (self.shortest_timer_frames if is_direct else 1)
        flags = [number in compact for number in range(len(self.tradeoffs))]
        map_count = len(maps - {None})
        return Cost(flags, dict(work), is_direct, size_bytes + _MAP_BYTES * map_count, map_count)

    @property
    def fastest(self) -> Cost:
        return self.cost(())

    @property
    def smallest(self) -> Cost:
        return self.cost(range(len(self.tradeoffs)))

    def needed_bytes(self, live: Cost) -> int:
        """To run with these tables, while `verify` uploads and loads compact ones beside them."""
        loading = self.bookkeeping_bytes + _BUFFER_COPIES * self.largest_bytes
        both = live.table_bytes + max(self.smallest.table_bytes, self.upload_bytes)
        return round(both * (1 + _GAPS_SHARE)) + loading

    def choose(self, plan: Plan) -> Cost:
        """Fast tables while they are small or the rate needs them, and otherwise compact ones."""

        def saving(number: int) -> float:
            each = self.tradeoffs[number]
            saved_bytes = each.fast_bytes - each.compact_bytes
            saved_bytes += _MAP_BYTES * (each.shared_map is not None)
            return saved_bytes / sum(CYCLES[what] * n for what, n in each.compact_work.items())

        # A config that names one board is often pushed to another with the same chip.
        known = map(boards.board, boards.names())
        least_bytes = min(room_bytes(each) for each in known if each.chip == plan.board.chip)
        compact: set[int] = set()
        best = self.fastest
        for number in sorted(range(len(self.tradeoffs)), key=saving, reverse=True):
            is_short = self.needed_bytes(best) > least_bytes
            if saving(number) <= 0 or not (is_short or best.table_bytes > _SMALL_BYTES):
                break
            other = self.cost({*compact, number})
            if other.keeps_up(plan, 1 if is_short else _LEISURELY_SHARE):
                compact.add(number)
                best = other
        return best


_MAP_BYTES = heap_bytes(4098)


def room_bytes(board: boards.Board) -> int:
    """The memory that a board has for configs."""
    return board.heap_bytes - FIRMWARE_BYTES
