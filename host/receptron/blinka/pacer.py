"""Frames by the clock: frame n ends n periods after the start, however late Linux runs us."""

import time
from collections.abc import Sequence

from receptron_fw.engine import Sampling
from receptron_fw.layout import Channel

_AVERAGING_SHARE = 0.25  # of a frame's time, that extra readings for averaging may take
_OVERLOAD_WINDOW_NS = 5_000_000_000
_OVERLOAD_LEAST_FRAMES = 10


class Clock:
    def now_ns(self) -> int:
        return time.monotonic_ns()

    def sleep(self, duration_ns: int) -> None:
        time.sleep(duration_ns / 1e9)


def _average(codes: Sequence[float], lowest: int, highest: int) -> int:
    """The mean, or the last faulty reading if there is one: averaging could hide a fault."""
    faulty = [code for code in codes if not lowest <= int(code + 0.5) <= highest]
    return int((faulty[-1] if faulty else sum(codes) / len(codes)) + 0.5)


class Pacer:
    """A scan reads each analog input once. Like a Pico, it averages several into a slow frame."""

    def __init__(self, sampling: Sampling, scan_ns: int, now_ns: int) -> None:
        self._frame_ns = sampling.frame_ns
        self._valid = [(c[Channel.LOWEST], c[Channel.HIGHEST]) for c in sampling.analog]
        affordable = int(_AVERAGING_SHARE * sampling.frame_ns / max(1, scan_ns))
        most = sampling.scans_per_frame if sampling.channels else 1
        self._scans_per_frame = max(1, min(affordable, most))
        self._origin_ns = now_ns
        self._scan_number = 0
        self._scans: list[Sequence[float]] = []
        self._window_frames = self._window_missed = 0
        self.overloaded = False
        """Whether most frames have been missed, for some seconds."""

    @property
    def due_ns(self) -> int:
        """When the next scan is."""
        frames_ns = (self._scan_number + 1) * self._frame_ns
        return self._origin_ns - (-frames_ns // self._scans_per_frame)  # rounded up

    def add(self, scan: Sequence[float], began_ns: int) -> tuple[int, list[int]] | None:
        """If this scan ends a frame: how many were missed before it, and its codes."""
        per_frame = self._scans_per_frame
        number = (began_ns - self._origin_ns) * per_frame // self._frame_ns
        ended = number // per_frame - self._scan_number // per_frame
        self._scan_number = number
        if ended > 1:
            self._scans.clear()  # they belong to a frame that is long over
        self._scans.append(scan)
        if not ended:
            return None
        scans, self._scans = self._scans, []
        self._tally(ended)
        channels = zip(self._valid, *scans, strict=True)
        return ended - 1, [_average(codes, *valid) for valid, *codes in channels]

    def _tally(self, frames: int) -> None:
        self._window_frames += frames
        self._window_missed += frames - 1
        if self._window_frames >= max(_OVERLOAD_LEAST_FRAMES, _OVERLOAD_WINDOW_NS / self._frame_ns):
            self.overloaded = 2 * self._window_missed > self._window_frames
            self._window_frames = self._window_missed = 0
