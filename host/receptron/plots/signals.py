"""Signals and decisions over time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from receptron_fw.layout import MISSING

from ..devices.deciding import deciders
from ..errors import UserError
from ..plan import Plan
from ..plan.dependencies import receptron_boxes
from ..plan.scale import Floats
from ..playback.recording import Recording
from ..trace import Frames, Trace
from .arguments import checked_plan
from .style import GREY, UNKNOWN_GREY, add_legend, axis_label, colour, plain
from .timeline import frame_range, spans, stacked_panels, traces_within

_MOST_BINS = 4096
_MOST_LANES = 40
_MOST_EDGES = 8
_FAULT = "#f4c7c3"
_ON = "#30506d"


class _Summary:
    """Bins of frames, each with the extremes and the answers seen in it: no spike is lost."""

    def __init__(self, inputs: Sequence[str], lanes: Sequence[str]) -> None:
        self.bin_frames, self.count = 1, 0
        self._inputs, self._lanes = inputs, lanes
        self.lowest = np.zeros((len(inputs), 0), np.int32)
        self.highest = np.zeros((len(inputs), 0), np.int32)
        self.seen = np.zeros((len(inputs) + len(lanes), 0), np.int32)
        """For an input, whether it had a fault. For a lane, bit n + 1 for each answer n."""

    def add(self, trace: Trace) -> None:
        count = len(next(iter(trace.values())))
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
    frames: Iterable[Frames] | Recording,
    units: Sequence[str] = (),
    inputs: Sequence[str] = (),
    start_s: float = 0,
    end_s: float | None = None,
) -> Figure:
    """Inputs above, and below a lane for each unit and output.

    Each file of a `playback.recording` starts afresh. Frames before `start_s` give the state.
    """
    plan = checked_plan(plan, units, inputs)
    names = list(inputs or plan.config.inputs)
    lanes = list(dict.fromkeys(units or plan.decisions[-_MOST_LANES:]))
    wanted, summary = frame_range(plan.timing, start_s, end_s), _Summary(names, lanes)
    first = wanted.start
    files = frames.files if isinstance(frames, Recording) else [_checked_frames(plan, frames)]
    with deciders(plan, names + lanes) as start:
        for trace in traces_within(wanted, files, start, plan.timing):
            summary.add(trace)
    bounds = np.minimum(np.arange(summary.seen.shape[1] + 1) * summary.bin_frames, summary.count)
    last_s = (first + summary.count) / plan.timing.rate_hz
    unit, unit_s = ("h", 3600) if last_s > 4 * 3600 else ("s", 1) if last_s >= 1 else ("ms", 1e-3)
    times = (first + bounds) / plan.timing.rate_hz / unit_s

    heights_in = [1.1] * len(names) + [0.2 + 0.27 * len(lanes)] * bool(lanes)
    caption = f"{summary.count:,} frames at {plan.timing.rate_hz:,.6g} a second"
    if not units and len(lanes) < len(plan.decisions):
        caption += f"; the last {len(lanes)} of {len(plan.decisions)} units and outputs"
    figure, panels = stacked_panels(heights_in, 1.4, "Signals and decisions", caption)
    legend: dict[str, Artist] = {}
    for number, (axes, name) in enumerate(zip(panels, names, strict=False)):
        extremes = plan.inputs[name].scale.value([summary.lowest[number], summary.highest[number]])
        low, high = np.where(summary.highest[number] < 0, np.nan, extremes).repeat(2, axis=1)
        axes.fill_between(times.repeat(2)[1:-1], low, high, color=_ON, linewidth=0.8)
        axes.set_ylabel(axis_label(plan.inputs[name]), fontsize=9)
        _draw_edges(axes, plan, name, lanes)
        if faults := spans(times, summary.seen[number] > 0):
            across = axes.get_xaxis_transform()
            axes.broken_barh(faults, (0, 1), color=_FAULT, lw=0.6, transform=across, zorder=0)
            legend["fault"] = Patch(color=_FAULT)
    if lanes:
        legend |= _draw_lanes(panels[-1], plan, lanes, times, summary.seen[len(names) :])
    panels[-1].set(xlim=(times[0], times[-1]), xlabel=f"time ({unit})")
    figure.align_ylabels()
    add_legend(figure, legend)
    return figure


def _checked_frames(plan: Plan, frames: Iterable[Frames]) -> Iterator[Frames]:
    width = len(plan.frame_inputs)
    for part in frames if isinstance(frames, Iterable) else [frames]:
        if not isinstance(part, np.ndarray) or part.shape[1:] != (width,):
            raise UserError(f"frames must be a list of arrays of codes, each with {width} columns")
        yield part


def _draw_edges(axes: Axes, plan: Plan, name: str, lanes: list[str]) -> None:
    """The edges of the receptrons' windows, where they are few and in view."""
    input_ = plan.inputs[name]
    units = [unit for unit in lanes if unit in plan.config.receptrons]
    boxes = [box for unit in units for box in receptron_boxes(plan, unit).values() if name in box]
    codes = {code for box in boxes for code in (box[name].low, box[name].high)} - set(input_.valid)
    low, high = axes.get_ylim()
    for value in input_.scale.value(sorted(codes)) if len(codes) <= _MOST_EDGES else ():
        if low < value < high:
            axes.axhline(value, color=colour(1), linewidth=0.7, linestyle="--")


def _draw_lanes(
    axes: Axes, plan: Plan, lanes: list[str], times: Floats, seen: NDArray[np.int32]
) -> dict[str, Artist]:
    legend: dict[str, Artist] = {}
    colours: dict[str, str] = {}
    for lane, (name, bits) in enumerate(zip(lanes, seen, strict=True)):
        answers = {-1: ("unknown", UNKNOWN_GREY)}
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
