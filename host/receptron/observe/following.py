"""Follows a board's frames through dropped samples, resets, pushes and unplugging."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..compiler import WordMap
from ..control import deploy
from ..devices.client import Device, Samples
from ..errors import UserError
from ..explain.moment import with_unchecked_inputs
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
    program: WordMap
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


@dataclass
class Follower:
    """Time is the board's, counted in frames. The PC's clock is used only while it is away."""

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
        """In the board's time, not counting its absences."""
        self.dropped_rows = 0
        self.lost_frames = 0
        """Frames that the board itself missed while it was watched."""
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
        program = with_unchecked_inputs(deploy.running(device))
        columns = self.columns(program.plan)
        row_bytes = _BYTES_PER_CELL * (1 + len(program.watch(columns)))
        link_rows_hz = (LINK_BYTES_PER_S - _FRAMING_BYTES_PER_S) / row_bytes
        least = math.ceil(program.plan.timing.rate_hz / link_rows_hz)
        usual = max(least, round(program.plan.timing.rate_hz / self.most_rows_hz))
        return Started(device.name, program, columns, self.every_frames or usual, least)

    def _stream(self, device: Device, started: Started) -> Iterator[News]:
        timing, watched_before_s = started.program.plan.timing, self.watched_s
        left_s = self.duration_s - watched_before_s
        end_frame = math.inf if math.isinf(left_s) else max(1, timing.frames(1000 * left_s))
        counter = _FrameCounter(self, started, device.status().get("lost", 0), end_frame)
        origin_s, began_s = None, time.monotonic()
        stream = device.stream(started.program, started.columns, started.every_frames)
        with closing(stream):
            for samples in stream:
                if len(samples.frame_numbers):
                    if origin_s is None and self._heard_at_s is not None:
                        away_s = time.monotonic() - self._heard_at_s
                        self._next_s += away_s
                        yield Gap(f"the board stopped or was away for about {away_s:.1f} s")
                    origin_s = self._next_s if origin_s is None else origin_s
                    self._heard_at_s = time.monotonic()
                    for news in counter.take(samples, origin_s):
                        self.watched_s = watched_before_s + counter.elapsed_s
                        yield news
                    self._next_s = origin_s + counter.elapsed_s
                    self._done = counter.next_frame >= end_frame
                due_s = began_s + counter.elapsed_s
                while self.paced and not self.stopping and time.monotonic() < due_s:
                    time.sleep(0.02)
                if self._done or self.stopping:
                    return


@dataclass
class _FrameCounter:
    """Numbers one stream's frames from 0, and adds what is missing to the follower's totals."""

    follower: Follower
    started: Started
    lost_before: int
    end_frame: float
    next_frame: int = 0
    offset: int | None = None

    @property
    def elapsed_s(self) -> float:
        return self.next_frame / self.started.program.plan.timing.rate_hz

    def take(self, samples: Samples, origin_s: float) -> Iterator[Rows | Gap]:
        every, rate_hz = self.started.every_frames, self.started.program.plan.timing.rate_hz
        lost_frames = max(0, samples.lost_frames - self.lost_before)
        self.lost_before = samples.lost_frames
        self.follower.lost_frames += lost_frames
        if self.offset is None:
            self.offset = -int(samples.frame_numbers[0])
        elif lost_frames:
            # A frame that the board misses has no number, but it did take time.
            self.offset += lost_frames
            self.next_frame += lost_frames
            yield Gap(f"the board missed {lost_frames:,} frames")
        numbers = samples.frame_numbers + self.offset
        jumps = np.flatnonzero(np.diff(numbers) != every) + 1
        for first, end in pairwise([0, *jumps.tolist(), len(numbers)]):
            missing = math.ceil((min(numbers[first], self.end_frame) - self.next_frame) / every)
            if missing > 0:
                self.follower.dropped_rows += missing
                self.next_frame += missing * every
                yield Gap(f"the link dropped {missing:,} rows")
            kept = slice(first, first + int(np.count_nonzero(numbers[first:end] < self.end_frame)))
            if kept.stop > first:
                self.next_frame = int(numbers[kept][-1]) + every
                trace = {name: column[kept] for name, column in samples.trace.items()}
                yield Rows(origin_s + numbers[kept] / rate_hz, trace)
