"""What a program will cost on a board, in time and in memory. Every command judges by this.

The compiler adds to a `Tally` as it writes each record. tests/compiler/test_costs.py holds the
result against the emulator, and tests/cost_samples.py derives `CYCLES` from it.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from receptron_fw.pace import keeps_up

from ..plan import Plan, boards

# Processor cycles in the worst frame, for each of these things in a program. Stages have their own.
CYCLES = {
    "atom": 28,
    "byte of a list": 19,
    "call of a stage": 502,
    "class of a voter": 32,
    "compact votes": 700,
    "curve": 111,
    "direct frame": 269,
    "gate": 106,
    "latches": 20,
    "list": 76,
    "mask": 89,
    "mask with hysteresis": 40,
    "network": 435,
    "neuron": 222,
    "pair in a sum": 34,
    "pulses": 186,
    "search": 60,
    "search step": 45,
    "segment of a curve": 53,
    "spike train": 100,
    "staged frame": 1149,
    "sum": 0,
    "synapse": 30,
    "threshold": 60,
    "timer": 141,
    "truth table": 8,
    "voter": 120,
    "word of votes": 120,
}

FIRMWARE_BYTES = 96_000
"""All of the firmware's code at once, the ADC's ring, and the buffers of the link and a replay."""
SAMPLING_FIRMWARE_BYTES = 64_000
"""The least of it that is needed to load a config and run it."""

_SMALL_BYTES = 32_000  # tables up to this size all stay fast
_LEISURELY_SHARE = 0.5  # of a frame, that may be spent on saving memory that is not short
_LARGE_BYTES = 1500
_GAPS_SHARE = 0.1  # lost between buffers, since the collector never moves one
_LEAST_GAPS_BYTES = 6000  # the firmware's own code leaves some too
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
    worst_cycles: int
    is_direct: bool
    """Whether the kernel runs on whole blocks of frames."""
    table_bytes: int
    map_count: int

    def keeps_up(self, plan: Plan, share: float = 1) -> bool:
        clock_mhz, period_ns = plan.board.clock_mhz, int(share * plan.timing.frame_ns)
        return keeps_up(self.worst_cycles * 1000 // clock_mhz, period_ns, self.is_direct, clock_mhz)


@dataclass
class Tally:
    work: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    cycles: dict[str, int] = field(default_factory=CYCLES.copy)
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
        for number, tradeoff in enumerate(self.tradeoffs):
            if number in compact:
                size_bytes += tradeoff.compact_bytes
                for what, count in tradeoff.compact_work.items():
                    work[what] += count
            else:
                size_bytes += tradeoff.fast_bytes
                maps.add(tradeoff.shared_map)
        is_direct = not self.is_staged and "search" not in work
        work["call of a stage"] += "search" in work
        work["direct frame" if is_direct else "staged frame"] = 1
        # In a block of frames, the timers are looked at only once in the shortest one's time.
        work["timer"] = self.timer_count / (self.shortest_timer_frames if is_direct else 1)
        flags = [number in compact for number in range(len(self.tradeoffs))]
        map_count = len(maps - {None})
        size_bytes += _MAP_BYTES * map_count
        cycles = round(sum(self.cycles[what] * count for what, count in work.items()))
        return Cost(flags, dict(work), cycles, is_direct, size_bytes, map_count)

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
        return both + max(round(both * _GAPS_SHARE), _LEAST_GAPS_BYTES) + loading

    def choose(self, plan: Plan) -> Cost:
        """Fast tables while they are small or the rate needs them, and otherwise compact ones."""

        def saving(number: int) -> float:
            tradeoff = self.tradeoffs[number]
            saved_bytes = tradeoff.fast_bytes - tradeoff.compact_bytes
            saved_bytes += _MAP_BYTES * (tradeoff.shared_map is not None)
            return saved_bytes / sum(CYCLES[what] * n for what, n in tradeoff.compact_work.items())

        # A config that names one board is often pushed to another with the same chip.
        known = map(boards.board, boards.names())
        least_bytes = min(room_bytes(board) for board in known if board.chip == plan.board.chip)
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
