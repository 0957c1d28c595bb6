"""Follows a board's frames through dropped samples, resets, pushes and unplugging."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..compiler import Program
from ..control import deploy
from ..devices.client import Device, Samples
from ..errors import UserError
from ..explain.moment import with_inner_words
from ..plan import Plan
from ..plan.scale import Floats
from ..trace import Trace

LINK_BYTES_PER_S = 50_000  # assumed of a real board's USB link, not measured
_FRAMING_BYTES_PER_S = 100 * 24  # the checksum and the heading of a line each 10 ms
_BYTES_PER_CELL = 4 * 4 / 3  # in base64
_RETRY_S = 0.5


@dataclass(frozen=True)
class Started:
    """The board runs this program, until the next `Started`."""

    device: str
    program: Program
    columns: Sequence[str]
    every_frames: int
    link_every_frames: int
    """The least `every_frames` that the link should keep up with."""

    @property
    def rows_hz(self) -> float:
        return self.program.plan.timing.rate_hz / self.every_frames


@dataclass(frozen=True)
class Rows:
    """Evenly spaced samples, with none missing among them."""

    times_s: Floats
    trace: Trace


@dataclass(frozen=True)
class Gap:
    """Something is missing between the last rows and the next."""

    reason: str


@dataclass(frozen=True)
class Waiting:
    """The board is away or stopped, and will be tried again."""

    reason: str


News = Started | Rows | Gap | Waiting


def link_every_frames(program: Program, columns: Sequence[str]) -> int:
    row_bytes = _BYTES_PER_CELL * (1 + len(program.watch(columns)))
    most_rows_hz = (LINK_BYTES_PER_S - _FRAMING_BYTES_PER_S) / row_bytes
    return math.ceil(program.plan.timing.rate_hz / most_rows_hz)


@dataclass
class Follower:
    """Time is the board's, counted in frames. The PC's clock only bridges an absence."""

    connect: Callable[[], Device]
    columns: Callable[[Plan], Sequence[str]]
    every_frames: int | None = None
    """Left out, as often as the link and `most_rows_hz` allow."""
    most_rows_hz: float = math.inf
    duration_s: float = math.inf
    wait_s: float = math.inf
    """How long the board may stay away before it is an error."""
    paced: bool = False
    """Hold a simulated board back to real time."""

    def __post_init__(self) -> None:
        self.stopping = False
        """Set it, even from a signal handler, and the news ends within a moment."""
        self.watched_s = 0.0
        """Of the board's time, not counting its absences."""
        self.dropped_rows = 0
        self.lost_frames = 0
        """That the board itself missed while it was watched."""
        self._next_s = 0.0
        self._heard_at_s: float | None = None
        self._done = False

    def news(self) -> Generator[News, None, None]:
        """Until `duration_s` has passed or `stopping` is set. A failure at the start is raised."""
        device: Device | None = self.connect()
        began, left_at_s = False, time.monotonic()
        try:
            while not (self._done or self.stopping):
                try:
                    device = device or self.connect()
                    started = self._start(device)
                    began = True
                    yield started
                    yield from self._stream(device, started)
                    left_at_s = time.monotonic()
                    continue
                except UserError as error:
                    if not began:
                        raise
                    problem = error
                left_at_s = max(left_at_s, self._heard_at_s or 0)
                if device:
                    device.close()
                    device = None
                if time.monotonic() - left_at_s >= self.wait_s:
                    raise problem
                yield Waiting(str(problem))
                time.sleep(_RETRY_S)
        finally:
            if device:
                device.close()

    def _start(self, device: Device) -> Started:
        program = with_inner_words(deploy.running(device))
        columns = self.columns(program.plan)
        least = link_every_frames(program, columns)
        usual = max(least, round(program.plan.timing.rate_hz / self.most_rows_hz))
        return Started(device.name, program, columns, self.every_frames or usual, least)

    def _stream(self, device: Device, started: Started) -> Iterator[News]:
        counter = _Counter(started, device.status().get("lost", 0))
        stream = device.stream(started.program, started.columns, started.every_frames)
        origin_s, watched_before_s = None, self.watched_s
        began_s = time.monotonic()
        left_frames = _frames(started, self.duration_s - watched_before_s)
        try:
            for samples in stream:
                if len(samples.frame_numbers) and origin_s is None:
                    origin_s = self._next_s
                    if self._heard_at_s is not None:
                        away_s = time.monotonic() - self._heard_at_s
                        origin_s += away_s
                        yield Gap(f"the board stopped or was away for about {away_s:.1f} s")
                if len(samples.frame_numbers) and origin_s is not None:
                    self._heard_at_s = time.monotonic()
                    for each in counter.take(samples, origin_s, left_frames):
                        self.watched_s = watched_before_s + counter.elapsed_s
                        yield each
                    self._next_s = origin_s + counter.elapsed_s
                    self.dropped_rows += counter.dropped_rows
                    self.lost_frames += counter.lost_frames
                    self._done = counter.next_frame >= left_frames
                while (
                    self.paced
                    and not self.stopping
                    and time.monotonic() - began_s < counter.elapsed_s
                ):
                    time.sleep(0.02)
                if self._done or self.stopping:
                    return
        finally:
            stream.close()


def _frames(started: Started, duration_s: float) -> float:
    timing = started.program.plan.timing
    return math.inf if math.isinf(duration_s) else max(1, timing.frames(1000 * duration_s))


class _Counter:
    """Numbers one stream's samples from 0, and finds what is missing among them."""

    def __init__(self, started: Started, lost_before: int) -> None:
        self._every, self._rate_hz = started.every_frames, started.program.plan.timing.rate_hz
        self._lost_before = lost_before
        self._offset: int | None = None
        self.next_frame = 0
        self.dropped_rows = self.lost_frames = 0
        """In the latest samples."""

    @property
    def elapsed_s(self) -> float:
        return self.next_frame / self._rate_hz

    def take(self, samples: Samples, origin_s: float, end_frame: float) -> Iterator[Rows | Gap]:
        self.dropped_rows = 0
        self.lost_frames = max(0, samples.lost_frames - self._lost_before)
        self._lost_before = samples.lost_frames
        if self._offset is None:
            self._offset = -int(samples.frame_numbers[0])
        elif self.lost_frames:
            # A frame that the board misses has no number, but it did take time.
            self._offset += self.lost_frames
            self.next_frame += self.lost_frames
            yield Gap(f"the board missed {self.lost_frames:,} frames")
        numbers = samples.frame_numbers + self._offset
        jumps = np.flatnonzero(np.diff(numbers) != self._every) + 1
        for first, end in pairwise([0, *jumps.tolist(), len(numbers)]):
            missing = math.ceil((min(numbers[first], end_frame) - self.next_frame) / self._every)
            if missing > 0:
                self.dropped_rows += missing
                self.next_frame += missing * self._every
                yield Gap(f"the link dropped {missing:,} rows")
            kept = slice(first, first + int(np.count_nonzero(numbers[first:end] < end_frame)))
            if kept.stop > first:
                self.next_frame = int(numbers[kept][-1]) + self._every
                trace = {name: column[kept] for name, column in samples.trace.items()}
                yield Rows(origin_s + numbers[kept] / self._rate_hz, trace)
