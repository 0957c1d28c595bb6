"""The frequency of a pulse input, from its edges in each frame."""

import math
from dataclasses import replace

import numpy as np

from receptron_fw.layout import MAX_FRAMES, STOPPED_PERIODS, TOP_CODE

from ..errors import ConfigError
from ..plan import Input, Ints, Timing
from ..plan.edges import Interval
from ..plan.scale import Scale
from ..plan.stage import Cycles
from .window import Measure, Memory

_MOST_BLIND_MS = 60_000


class Frequency(Measure):
    keys = frozenset({"window_ms"})
    cycles = Cycles(frame=0, run=181, end=317)

    @classmethod
    def scaling(
        cls, key: str, frames: int, of: Input | None, scale: Scale, timing: Timing
    ) -> tuple[int, float, int]:
        top_hz = scale.limits[1]
        if top_hz > TOP_CODE * timing.rate_hz:
            raise ConfigError(f"{key}.range", "that is over 4,095 edges a frame; raise rate_hz")
        # As many fraction bits as the edges of two windows at the top frequency leave room for.
        bits = max(0, 28 - int(2 * frames * abs(top_hz) / timing.rate_hz + 2).bit_length())
        return frames, 2**bits / timing.rate_hz, bits

    def telling_apart(self, lowest_hz: float, timing: Timing) -> "Frequency":
        """With no value at the start, until the lack of pulses shows that it is below this."""
        wait_frames = timing.frames(min(2000 / lowest_hz, _MOST_BLIND_MS))
        return replace(self, blind_windows=(wait_frames - 1) // self.frames)

    def reach(self, low: float, high: float, timing: Timing) -> Interval:
        return 0, math.inf

    def figures(self, windows: Ints, memory: Memory) -> Ints:
        """Edges a frame, with `parameter` fraction bits, from one edge to the window's last."""
        figures = np.zeros(len(windows), np.int64)
        for number, edges in enumerate(windows):
            at = np.flatnonzero(edges)
            start, count = memory.get("last edge"), int(edges.sum())
            gap_frames = 0
            if len(at) and (start is None or start < -len(edges)):
                # The wait for this edge may have been a pause, so it counts only if no more come.
                gap_frames = 0 if start is None else int(at[0]) - start
                start, count = int(at[0]), count - int(edges[at[0]])
            if start is None:
                continue
            last = int(at[-1]) if len(at) else start
            quiet_frames = len(edges) - 1 - last
            if scaled := count << self.parameter:
                memory["figure"] = 1 << 29 if scaled >= 1 << 30 else scaled // (last - start)
                figures[number] = memory["figure"]
            elif gap_frames:
                figures[number] = memory["figure"] = (1 << self.parameter) // gap_frames
            elif measured := memory.get("figure"):
                # No edge came, so the period is at least as long as the wait so far.
                most = min(measured, (1 << self.parameter) // quiet_frames)
                figures[number] = most * (most >= measured // STOPPED_PERIODS)
            memory["last edge"] = last - len(edges)  # counted from the start of the next window
            if quiet_frames >= MAX_FRAMES:
                memory.clear()
        return figures
