"""Signals and decisions over time."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from receptron_fw.program import MISSING

from ..errors import UserError
from ..model import Model
from ..plan import AnyBox, Plan
from ..plan.scale import Floats
from ..trace import Frames, Trace
from .cells import runs
from .scene import check_names
from .shadows import Mask
from .style import GREY, add_legend, axis_label, colour, new_figure, plain, tidy

_MOST_BINS = 4096
_MOST_LANES = 40
_MOST_EDGES = 8
_FAULT = "#f4c7c3"
_ON = "#30506d"
_UNKNOWN = "#d5d8dd"


class _Summary:
    """Bins of frames, each with the extremes and the answers seen in it: no spike is lost."""

    def __init__(self, inputs: Sequence[str], lanes: Sequence[str]) -> None:
        self.bin_frames, self.count = 1, 0
        self._inputs, self._lanes = inputs, lanes
        self.lowest = np.zeros((len(inputs), 0), np.int32)
        self.highest = np.zeros((len(inputs), 0), np.int32)
        self.seen = np.zeros((len(inputs) + len(lanes), 0), np.int32)
        """For an input, whether it had a fault. For a lane, bit n + 1 for each answer n."""

    def add(self, trace: Trace, count: int) -> None:
        codes = np.array([trace[name] for name in self._inputs], np.int32).reshape(-1, count)
        answers = np.array([trace[name] for name in self._lanes], np.int32).reshape(-1, count)
        bins = np.arange(self.lowest.shape[1]) * self.bin_frames
        firsts = np.append(bins, self.count + np.arange(count))
        self.count += count
        while self.count > _MOST_BINS * self.bin_frames:
            self.bin_frames *= 2
        starts = np.flatnonzero(np.diff(firsts // self.bin_frames, prepend=-1))
        valid = np.where(codes == MISSING, -1, codes)
        flags = np.vstack([codes == MISSING, 1 << answers + 1])
        self.lowest = np.minimum.reduceat(np.hstack([self.lowest, codes]), starts, axis=1)
        self.highest = np.maximum.reduceat(np.hstack([self.highest, valid]), starts, axis=1)
        self.seen = np.bitwise_or.reduceat(np.hstack([self.seen, flags]), starts, axis=1)


def plot_signals(
    plan: Plan,
    frames: Iterable[Frames],
    units: Sequence[str] = (),
    inputs: Sequence[str] = (),
    start_s: float = 0,
    end_s: float | None = None,
) -> Figure:
    """Inputs above, and below a lane for each unit and output.

    `replay.recording` gives the frames. Those before `start_s` still give the state.
    """
    check_names(plan, units, inputs)
    names = list(inputs or plan.config.inputs)
    lanes = list(dict.fromkeys(units or plan.decisions[-_MOST_LANES:]))
    if not 0 <= start_s < (math.inf if end_s is None else end_s):
        raise UserError("--end must be later than --start")
    first = plan.timing.frames(1000 * start_s)
    end = None if end_s is None else max(first + 1, plan.timing.frames(1000 * end_s))
    summary = _summarise(plan, frames, names, lanes, first, end)
    bounds = np.minimum(np.arange(summary.seen.shape[1] + 1) * summary.bin_frames, summary.count)
    last_s = (first + summary.count) / plan.timing.rate_hz
    unit, unit_s = ("h", 3600) if last_s > 4 * 3600 else ("s", 1) if last_s >= 1 else ("ms", 1e-3)
    times = (first + bounds) / plan.timing.rate_hz / unit_s

    heights_in = [1.1] * len(names) + [0.2 + 0.27 * len(lanes)] * bool(lanes)
    caption = f"{summary.count:,} frames at {plan.timing.rate_hz:,.6g} a second"
    if not units and len(lanes) < len(plan.decisions):
        caption += f"; the last {len(lanes)} of {len(plan.decisions)} units and outputs"
    figure = new_figure(9, 1.4 + sum(heights_in), "Signals and decisions", caption)
    grid = figure.subplots(len(heights_in), sharex=True, squeeze=False, height_ratios=heights_in)
    legend: dict[str, Artist] = {}
    for number, (axes, name) in enumerate(zip(grid[:, 0], names, strict=False)):
        _draw_input(axes, plan, name, times, summary.lowest[number], summary.highest[number])
        _draw_edges(axes, plan, name, lanes)
        if spans := _spans(times, summary.seen[number] > 0):
            across = axes.get_xaxis_transform()
            axes.broken_barh(spans, (0, 1), color=_FAULT, linewidth=0.6, transform=across, zorder=0)
            legend["fault"] = Patch(color=_FAULT)
    if lanes:
        legend |= _draw_lanes(grid[-1, 0], plan, lanes, times, summary.seen[len(names) :])
    for axes in grid[:, 0]:
        tidy(axes)
    grid[-1, 0].set(xlim=(times[0], times[-1]), xlabel=f"time ({unit})")
    figure.align_ylabels()
    add_legend(figure, legend)
    return figure


def _summarise(
    plan: Plan,
    frames: Iterable[Frames],
    inputs: list[str],
    lanes: list[str],
    first: int,
    end: int | None,
) -> _Summary:
    model, summary, done = Model(plan), _Summary(inputs, lanes), 0
    for part in frames:
        wanted = part if end is None else part[: end - done]
        trace, skipped = model.run(wanted, inputs + lanes), max(0, first - done)
        if skipped < len(wanted):
            summary.add({n: column[skipped:] for n, column in trace.items()}, len(wanted) - skipped)
        done += len(wanted)
        if done == end:
            break
    if not summary.count:
        length_s = done / plan.timing.rate_hz
        raise UserError(f"the data lasts {length_s:g} s; give --start an earlier time")
    return summary


def _spans(times: Floats, flags: Mask) -> list[tuple[float, float]]:
    return [(times[first], times[end] - times[first]) for first, end in runs(flags)]


def _draw_input(
    axes: Axes,
    plan: Plan,
    name: str,
    times: Floats,
    lowest: NDArray[np.int32],
    highest: NDArray[np.int32],
) -> None:
    each = plan.inputs[name]
    low, high = (
        np.where(highest < 0, np.nan, each.scale.value(codes)).repeat(2)
        for codes in (lowest, highest)
    )
    axes.fill_between(times.repeat(2)[1:-1], low, high, color=_ON, linewidth=0.8)
    axes.set_ylabel(axis_label(each), fontsize=9)


def _draw_edges(axes: Axes, plan: Plan, name: str, lanes: list[str]) -> None:
    """The edges of the receptrons' windows, where they are few and in view."""
    each = plan.inputs[name]
    codes = {
        code
        for owner, signal in plan.signals.items()
        if isinstance(signal, AnyBox) and owner.partition("/")[0] in lanes
        for box in signal.boxes
        if name in box
        for code in (box[name].low, box[name].high)
    } - set(each.valid)
    low, high = axes.get_ylim()
    for value in each.scale.value(sorted(codes)) if len(codes) <= _MOST_EDGES else ():
        if low < value < high:
            axes.axhline(value, color=colour(1), linewidth=0.7, linestyle="--")


def _draw_lanes(
    axes: Axes, plan: Plan, lanes: list[str], times: Floats, seen: NDArray[np.int32]
) -> dict[str, Artist]:
    legend: dict[str, Artist] = {}
    colours: dict[str, str] = {}
    for lane, (name, bits) in enumerate(zip(lanes, seen, strict=True)):
        answers = {-1: ("unknown", _UNKNOWN)}
        for number, label in enumerate(plan.classes(name) or ()):
            answers[number] = label, colours.setdefault(label, colour(len(colours)))
        if not plan.classes(name):
            answers[1] = "on", _ON
        axes.axhline(lane, color=GREY, linewidth=0.4, zorder=0)
        # Where a bin holds several answers, they share the lane's height.
        present = {number: bits >> number + 1 & 1 for number in answers}
        total, below = np.maximum(1, sum(present.values())), np.zeros(len(bits))
        for number, (label, fill) in answers.items():
            if present[number].any():
                top = np.where(present[number], lane - 0.35 + 0.7 * below / total, np.nan)
                edges = top.repeat(2), (top + 0.7 / total).repeat(2)
                axes.fill_between(times.repeat(2)[1:-1], *edges, color=fill, linewidth=0.4)
                legend[label] = Patch(color=fill)
                below += present[number]
    axes.set_yticks(range(len(lanes)), [plain(name) for name in lanes])
    axes.set_ylim(len(lanes) - 0.4, -0.6)
    return legend
