"""What a program will cost on a board, in time and in memory. Every command judges by this.

tests/compiler/test_costs.py holds it against the emulator, and tests/cost_samples.py derives
`CYCLES` from that.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from receptron_fw.layout import MAX_RUN_FRAMES
from receptron_fw.pace import Load

from ..plan import Plan, boards
from ..stages import KINDS, Analysed
from .tally import BLOCKS_PER_DELAY, CHANGE, END, FRAME, RUN, Tally, Work, heap_bytes

# Processor cycles at worst, for each of these things in a program. Stages have their own.
CYCLES = {
    "atom": 34,
    "byte of a list": 15,
    "call of a stage": 70,
    "class of a voter": 20,
    "compact votes": 700,
    "curve": 106,
    "frame": 62,
    "formula": 330,
    "gate": 30,
    "heap level": 92,
    "keeper": 330,
    "kept code": 30,
    "kernel": 150,
    "latches": 78,
    "level": 740,
    "list": 110,
    "look at a timer": 61,
    "look-up": 116,
    "look-up of one input": 92,
    "look-up with hysteresis": 90,
    "network": 150,
    "neuron": 277,
    "operand": 90,
    "outputs": 138,
    "pair": 87,
    "pair of one input": 44,
    "product": 60,
    "pulses": 158,
    "ratio": 420,
    "rest": 400,
    "result of a slice": 90,
    "runs": 127,
    "safe states": 4,
    "search": 71,
    "search step": 62,
    "searched table": 30,
    "segment of a curve": 15,
    "sequence": 300,
    "sequenced frame": 60,
    "single frame": 233,
    "slice": 420,
    "sliced code": 40,
    "sliced source": 75,
    "slicer": 160,
    "spike train": 100,
    "steady check": 69,
    "steady pass": 240,
    "synapse": 30,
    "threshold": 66,
    "timer": 28,
    "truth table": 15,
    "valid code": 54,
    "valid source": 93,
    "voter": 68,
    "word of votes": 102,
} | {
    f"{kind.name()}, each {pace}": cycles
    for kind in KINDS
    if not issubclass(kind, Analysed)
    for pace, cycles in kind.cycles._asdict().items()
}
# What a frame costs even if nothing changes in it.
_IN_EVERY_FRAME = {"look-up", "look-up of one input", "pair", "pair of one input", "word of votes"}
_IN_EVERY_FRAME |= {"class of a voter", "voter", "curve", "threshold", "valid code"}
_IN_EVERY_FRAME |= {"kept code", "sliced code", "heap level", "sequenced frame"}
_IN_EVERY_FRAME |= {f"{kind.name()}, each frame" for kind in KINDS}
_LOOP_CYCLES = 40
_SLICED_BLOCK_NS = 500_000

FIRMWARE_BYTES = 96_000
"""All of the firmware's code at once, the ADC's ring, and the buffers of the link and a replay."""
SAMPLING_FIRMWARE_BYTES = 64_000
"""The least of it that is needed to load a config and run it."""

_TASK_BYTES = 1300  # the code of one kind of task, on average
_SPECTRA_BYTES = 6000  # the larger ones' beyond that, and the code that loads them
_MAP_BYTES = heap_bytes(4098)
_LEISURELY_SHARE = 1 / 3  # of the processor, up to which time is spent on saving memory
_SLIGHT_SHARE = 0.03  # and above that, what one table may add
_BUSY_SHARE = 0.9  # up to this
_GAPS_SHARE = 0.1  # lost between buffers, since the collector never moves one
_LEAST_GAPS_BYTES = 6000  # the firmware's own code leaves some too
_BUFFER_COPIES = 3  # that exist at once while a buffer is being built


@dataclass(frozen=True)
class Cost:
    """Of a program with some of its tables compact."""

    plan: Plan
    tally: Tally
    compact: Collection[int]
    """The numbers of those tradeoffs."""

    @cached_property
    def is_single(self) -> bool:
        """Whether the board takes one frame at a time."""
        searches_samples = any(self.tally.tradeoffs[n].is_sampled_lane for n in self.compact)
        return searches_samples or self.tally.is_single

    @cached_property
    def work(self) -> Work:
        tally = self.tally
        work = defaultdict(float, tally.work)
        for number in self.compact:
            for thing, count in tally.tradeoffs[number].compact_work.items():
                work[thing] += count
        if self.is_single or tally.has_stages:
            work[RUN, "single frame" if self.is_single else "runs", ""] = 1
        if tally.has_steady_units or any(tally.tradeoffs[n].is_sampled_lane for n in self.compact):
            work[RUN, "steady check", ""] = work[CHANGE, "steady pass", ""] = 1
        work[RUN, "kernel", ""] = 1
        work[tally.logic_pace, "frame", ""] = 1
        return dict(work)

    @cached_property
    def cycles(self) -> list[int]:
        """At each pace."""
        totals = dict.fromkeys((FRAME, RUN, CHANGE, END), 0.0)
        for (pace, what, _), count in self.work.items():
            totals[pace] += CYCLES[what] * count
        return [math.ceil(total) for total in totals.values()]

    @property
    def quiet_cycles(self) -> int:
        """Of a frame that changes nothing."""
        work = ((what, n) for (pace, what, _), n in self.work.items() if pace == FRAME)
        cycles = sum(CYCLES[what] * n for what, n in work if what in _IN_EVERY_FRAME)
        return math.ceil(cycles) + _LOOP_CYCLES * self.tally.has_sampled_units

    @property
    def job_cycles(self) -> int:
        """A frame's share of the jobs, if all of them are to be on time."""
        return math.ceil(sum(self.tally.job_cycles.values()) / self.tally.job_frames)

    @property
    def is_urgent(self) -> bool:
        """Where only windows and fed inputs count, a long block delays nothing much."""
        return self.tally.has_sampled_units or any(
            i.slot_kind == "digital" for i in self.plan.frame_inputs
        )

    @property
    def sliced_block_frames(self) -> int:
        """Results wait for their jobs in any case, and the jobs need the time. Without, it is 1."""
        if self.is_urgent or not self.tally.job_cycles:
            return 1
        timing = self.plan.timing
        longest = min(self.tally.job_frames // BLOCKS_PER_DELAY, _SLICED_BLOCK_NS // timing.scan_ns)
        return max(1, min(int(longest), MAX_RUN_FRAMES // timing.channel_count))

    @cached_property
    def load(self) -> Load:
        clock_mhz, kinds = self.plan.board.clock_mhz, [i.slot_kind for i in self.plan.frame_inputs]
        return Load(
            [1000 * count / clock_mhz for count in self.cycles],
            clock_mhz,
            self.is_single,
            (kinds.count("digital"), kinds.count("pulse")),
            math.ceil(self.tally.changes_hz),
            math.ceil(self.tally.ends_hz),
            self.quiet_cycles,
            self.job_cycles,
            self.sliced_block_frames,
        )

    @property
    def worst_frame_ns(self) -> int:
        """With its share of the work that comes less often."""
        return self.load.frame_ns(self.plan.timing.frame_ns)

    @property
    def busy_share(self) -> float:
        return self.load.busy_share(self.plan.timing.frame_ns)

    @property
    def keeps_up(self) -> bool:
        return self.load.keeps_up(self.plan.timing.frame_ns)

    def each_frame(self) -> dict[tuple[str, str], float]:
        """How many of each thing come to one frame, by its name and its key."""
        shares = self.load.shares(self.plan.timing.frame_ns)
        found: dict[tuple[str, str], float] = defaultdict(float)
        for (pace, what, key), count in self.work.items():
            found[what, key] += shares[pace] * count
        return found

    def cycles_by_key(self) -> dict[str, float]:
        """Of the worst frame. What no one key asks for is under ""."""
        found: dict[str, float] = defaultdict(float)
        for (what, key), count in self.each_frame().items():
            found[key] += CYCLES[what] * count
        for key, cycles in self.tally.job_cycles.items():
            found[key] += cycles / self.tally.job_frames
        return found

    @cached_property
    def map_count(self) -> int:
        fast = (t for number, t in enumerate(self.tally.tradeoffs) if number not in self.compact)
        return len({tradeoff.shared_map for tradeoff in fast} - {None})

    @cached_property
    def table_bytes(self) -> int:
        sizes = (
            tradeoff.compact_bytes if number in self.compact else tradeoff.fast_bytes
            for number, tradeoff in enumerate(self.tally.tradeoffs)
        )
        return self.tally.fixed_bytes + sum(sizes) + _MAP_BYTES * self.map_count

    @property
    def fastest(self) -> "Cost":
        return Cost(self.plan, self.tally, ())

    @property
    def smallest(self) -> "Cost":
        return Cost(self.plan, self.tally, range(len(self.tally.tradeoffs)))

    @property
    def needed_bytes(self) -> int:
        """To run with these tables, while `verify` uploads and loads compact ones beside them."""
        tally = self.tally
        loading = tally.bookkeeping_bytes + _BUFFER_COPIES * tally.largest_bytes
        both = self.table_bytes + max(self.smallest.table_bytes, tally.upload_bytes)
        both += tally.live_bytes + _TASK_BYTES * len(tally.task_modules)
        loading += _SPECTRA_BYTES * bool(tally.task_modules)
        return both + max(round(both * _GAPS_SHARE), _LEAST_GAPS_BYTES) + loading


def choose_tables(plan: Plan, tally: Tally) -> Cost:
    """Compact ones, except where the rate needs fast ones."""

    def saving(number: int) -> float:
        tradeoff = tally.tradeoffs[number]
        saved_bytes = tradeoff.fast_bytes - tradeoff.compact_bytes
        saved_bytes += _MAP_BYTES * (tradeoff.shared_map is not None)
        cycles = sum(CYCLES[what] * n for (_, what, _), n in tradeoff.compact_work.items())
        return saved_bytes / cycles

    # A config that names one board is often pushed to another with the same chip.
    known = map(boards.board, boards.names())
    least_bytes = min(room_bytes(board) for board in known if board.chip == plan.board.chip)
    best = Cost(plan, tally, set())
    for number in sorted(range(len(tally.tradeoffs)), key=saving, reverse=True):
        other = Cost(plan, tally, {*best.compact, number})
        if saving(number) <= 0 or not other.keeps_up:
            continue
        is_slight = other.is_single == best.is_single and other.busy_share <= min(
            best.busy_share + _SLIGHT_SHARE, _BUSY_SHARE
        )
        if other.busy_share <= _LEISURELY_SHARE or is_slight or best.needed_bytes > least_bytes:
            best = other
    return best


def room_bytes(board: boards.Board) -> int:
    """The memory that a board has for configs."""
    return board.heap_bytes - FIRMWARE_BYTES
