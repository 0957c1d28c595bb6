"""From a frame to each input's code: held and stale values, stuck sensors, and measures."""

import numpy as np
from numpy.typing import NDArray

from receptron_fw.conditioning import MAX_QUIET_FRAMES, STOPPED_PERIODS
from receptron_fw.program import MISSING, TOP_CODE, UNCHANGED

from ..plan import Input, Ints, Measure, Plan
from .runs import last_true

Codes = NDArray[np.uint16]
Flags = NDArray[np.bool_]


def is_valid(each: Input, codes: Codes) -> Flags:
    return (codes >= each.valid[0]) & (codes <= each.valid[1])


def linear_codes(each: Input, codes: Codes) -> Ints:
    return each.linear(codes) if each.linear else codes.astype(np.int64) & TOP_CODE


class Inputs:
    def __init__(self, plan: Plan) -> None:
        self._plan, inputs = plan, plan.inputs.items()
        self._holds = {n: Hold(each.stale_frames) for n, each in inputs if each.kind == "fed"}
        self._windows = {n: Windows(each.measure) for n, each in inputs if each.measure}
        self._stuck = {n: Stuck(each) for n, each in inputs if each.stuck_frames}

    def __call__(self, frames: Codes) -> tuple[dict[str, Codes], dict[str, Codes]]:
        """By input: the slots as they came, and the codes that are worked out from them."""
        rows = np.ascontiguousarray(frames.T, np.uint16)
        raw = {each.name: row for each, row in zip(self._plan.frame_inputs, rows, strict=True)}
        found: dict[str, Codes] = {}
        for name, each in self._plan.inputs.items():
            if each.measure and each.measure.source:
                source = self._plan.inputs[each.measure.source]
                codes = found[source.name]
                codes = self._windows[name](linear_codes(source, codes), is_valid(source, codes))
            elif each.measure:
                codes = self._windows[name](raw[name].astype(np.int64), raw[name] < MISSING)
            else:
                codes = self._holds[name](raw[name]) if each.kind == "fed" else raw[name]
            found[name] = self._stuck[name](codes) if each.stuck_frames else codes
        return raw, found


class Hold:
    """A fed value stands until the next, or until it is stale."""

    def __init__(self, stale_frames: int) -> None:
        self._stale_frames = stale_frames
        self._code, self._age_frames = MISSING, 0

    def __call__(self, fed: Codes) -> Codes:
        fresh = fed != UNCHANGED
        if fresh.all():
            self._code, self._age_frames = int(fed[-1]), 0
            return fed
        at = last_true(fresh)
        age_frames = np.arange(len(fed)) - np.where(at < 0, -1 - self._age_frames, at)
        codes = np.where(at < 0, self._code, fed[at]).astype(np.uint16)
        codes[age_frames >= self._stale_frames] = MISSING
        self._code, self._age_frames = int(codes[-1]), int(age_frames[-1])
        return codes


class Stuck:
    """A fault once a code has stayed near one value for too long, until it moves."""

    def __init__(self, each: Input) -> None:
        self._each = each
        self._anchor, self._age_frames = -MISSING, 0

    def __call__(self, codes: Codes) -> Codes:
        result = codes.copy()
        anchor, age_frames, tolerance = self._anchor, self._age_frames, self._each.stuck_codes
        for at, code in enumerate(codes.tolist()):
            if code >= MISSING:
                anchor, age_frames = -MISSING, 0
            elif abs(code - anchor) > tolerance:
                anchor, age_frames = code, 0
            else:
                age_frames += 1
                if age_frames >= self._each.stuck_frames:
                    result[at] = MISSING
        self._anchor, self._age_frames = anchor, age_frames
        return result


class Windows:
    """A measure over consecutive windows. A fault in its source starts it afresh."""

    def __init__(self, measure: Measure) -> None:
        self._measure = measure
        self._restart()

    def _restart(self) -> None:
        self._unfinished: Ints = np.zeros(0, np.int64)
        self._code = MISSING
        self._last_mean_256: int | None = None
        self._last_edge_frame: int | None = None  # counted from the start of the next window
        self._last_frequency = 0

    def __call__(self, values: Ints, valid: Flags) -> Codes:
        codes = np.full(len(values), MISSING, np.uint16)
        changes = np.flatnonzero(np.diff(valid, prepend=False, append=False))
        for first, end in changes.reshape(-1, 2).tolist():
            if first:
                self._restart()
            codes[first:end] = self._stretch(values[first:end])
        if not valid[-1]:
            self._restart()
        return codes

    def _stretch(self, values: Ints) -> Ints:
        measure, size = self._measure, self._measure.window_frames
        before = len(self._unfinished)
        values = np.concatenate([self._unfinished, values])
        count = len(values) // size
        self._unfinished = values[count * size :]
        codes = np.array([self._code])
        if count:
            figures = getattr(self, f"_{measure.kind}")(values[: count * size].reshape(count, size))
            scaled = np.clip((figures - measure.origin) >> measure.shift, 0, measure.span)
            codes = np.append(codes, (scaled * TOP_CODE + measure.span // 2) // measure.span)
        self._code = int(codes[-1])
        return codes[np.arange(before + 1, len(values) + 1) // size]

    # Each takes a row a window, and answers in 1/256 of the source's codes.

    def _mean(self, windows: Ints) -> Ints:
        return np.asarray(256 * windows.sum(axis=1) // windows.shape[1])

    def _peak_to_peak(self, windows: Ints) -> Ints:
        return np.asarray(256 * np.ptp(windows, axis=1))

    def _rms(self, windows: Ints) -> Ints:
        whole, fraction = np.divmod(self._mean(windows), 256)
        variance_256 = self._mean((windows - whole[:, None]) ** 2) - (fraction**2 >> 8)
        return np.asarray(16 * np.sqrt(np.maximum(variance_256, 0)).astype(np.int64))

    def _rate(self, windows: Ints) -> Ints:
        means = self._mean(windows)
        changes = np.diff(means, prepend=self._last_mean_256 or 0)
        if (
            self._last_mean_256 is None
        ):  # the halves' centres are a quarter of a window from its own
            changes[0] = 4 * (means[0] - self._mean(windows[:1, : windows.shape[1] // 2])[0])
        self._last_mean_256 = int(means[-1])
        return changes

    def _frequency(self, windows: Ints) -> Ints:
        """Edges a frame, with `edge_shift` fraction bits, from one edge to the window's last."""
        figures = np.zeros(len(windows), np.int64)
        shift = self._measure.edge_shift
        for number, edges in enumerate(windows):
            at = np.flatnonzero(edges)
            start, count = self._last_edge_frame, int(edges.sum())
            if start is None and len(at):
                start, count = int(at[0]), count - int(edges[at[0]])
            if start is None:
                continue
            last = int(at[-1]) if len(at) else start
            quiet_frames = len(edges) - 1 - last
            if count:
                too_many = count << shift >= 1 << 30
                self._last_frequency = 1 << 29 if too_many else (count << shift) // (last - start)
                figures[number] = self._last_frequency
            elif self._last_frequency:
                # No edge came, so the period is at least as long as the wait so far.
                most = min(self._last_frequency, (1 << shift) // quiet_frames)
                figures[number] = most * (most >= self._last_frequency // STOPPED_PERIODS)
            self._last_edge_frame = last - len(edges)
            if quiet_frames >= MAX_QUIET_FRAMES:
                self._last_edge_frame, self._last_frequency = None, 0
        return figures
