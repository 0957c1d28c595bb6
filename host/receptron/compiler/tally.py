"""What a program is made of, as far as its time and memory go. The compiler adds to a `Tally` as it
writes each record, and cost.py works out the totals."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import SupportsFloat

from ..plan import Plan

# The paces at which work comes, in the order of receptron_fw.pace.Load.
FRAME, RUN, CHANGE, END = range(4)

Work = dict[tuple[int, str, str], float]
"""How many there are of a thing, by its pace, its name, and the config's key that asks for it."""

BLOCKS_PER_DELAY = 8
"""No block is longer than this part of the time that a job is given."""

_LARGE_BYTES = 1500


def heap_bytes(size_bytes: int) -> int:
    """One buffer, as MicroPython's heap holds it: in blocks of 16, with its object."""
    return -(-size_bytes // 16) * 16 + 24


def key_of(plan: Plan, name: str) -> str:
    """The section that defines an input, a unit or one of their signals."""
    name = name.replace("/", ".").replace(" ", ".").partition(".")[0]
    sections = "inputs", "receptrons", "classifiers", "spiking"
    return next((f"{s}.{name}" for s in sections if name in getattr(plan.config, s)), "outputs")


@dataclass(frozen=True)
class Tradeoff:
    """A lane of tables, or a word of votes, that the board can build fast or compact."""

    fast_bytes: int
    compact_bytes: int
    compact_work: Work
    """What it adds when compact."""
    shared_map: int | None = None
    """A fast lane also needs the 4 KB map of this number."""
    is_sampled_lane: bool = False
    """If one of those is compact, the board takes one frame at a time."""


@dataclass
class Tally:
    work: Work = field(default_factory=lambda: defaultdict(float))
    tradeoffs: list[Tradeoff] = field(default_factory=list)
    """In the order in which the board meets them."""
    has_stages: bool = False
    has_steady_units: bool = False
    has_sampled_units: bool = False
    is_sequenced: bool = False
    has_log: bool = False
    is_single: bool = False
    """Whether a stage needs one frame at a time."""
    changes_hz: float = 0
    """How often at most a stage's result changes."""
    ends_hz: float = 0
    """How often the shortest window ends."""
    job_cycles: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """Of all the jobs, which may all come at once, by key."""
    job_frames: float = math.inf
    """The least time that any of them is given."""
    task_modules: set[str] = field(default_factory=set)
    fixed_bytes: int = 0
    live_bytes: int = 0
    """What a replay does without."""
    bookkeeping_bytes: int = 0
    """What the loader holds until it has finished."""
    largest_bytes: int = 0
    upload_bytes: int = 0
    """What a replay's file takes, with the buffers that are too large to take its place."""

    def add(self, pace: int, what: str, key: str = "", count: SupportsFloat = 1) -> None:
        if count:
            self.work[pace, what, key] += float(count)

    def charge(self, size_bytes: int, is_copied: bool = True) -> None:
        """`is_copied` if it is built from copies of itself."""
        self.fixed_bytes += heap_bytes(size_bytes)
        if not is_copied:
            return
        self.largest_bytes = max(self.largest_bytes, size_bytes)
        self.upload_bytes += size_bytes * (size_bytes > _LARGE_BYTES)

    @property
    def logic_pace(self) -> int:
        return FRAME if self.has_sampled_units or self.is_sequenced else CHANGE
