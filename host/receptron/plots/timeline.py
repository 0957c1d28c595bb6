"""What the pictures over time share: the stretch of frames to draw, and a stack of panels."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Real

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import UserError, check_type
from ..plan import Timing
from ..plan.scale import Floats
from ..playback.recording import Decide
from ..trace import Frames, Trace
from .cells import Mask, runs
from .style import new_figure, tidy


def frame_range(timing: Timing, start_s: float, end_s: float | None) -> range:
    check_type("start_s", start_s, Real, "a number")
    check_type("end_s", end_s, Real | None, "a number")
    if not 0 <= start_s < (math.inf if end_s is None else end_s):
        raise UserError("--end must be later than --start")
    first = timing.frames(1000 * start_s)
    return range(first, 1 << 62 if end_s is None else max(first + 1, timing.frames(1000 * end_s)))


def traces_within(
    wanted: range, files: Iterable[Iterable[Frames]], start: Callable[[], Decide], timing: Timing
) -> Iterator[Trace]:
    """The frames before those wanted are decided too, since they set the state of their file."""
    done = 0
    for file in files:
        decide = start()
        for part in file:
            used, skipped = part[: wanted.stop - done], max(0, wanted.start - done)
            trace = decide(used)
            if skipped < len(used):
                yield {name: column[skipped:] for name, column in trace.items()}
            done += len(used)
            if done == wanted.stop:
                return
    if done <= wanted.start:
        raise UserError(f"the data lasts {done / timing.rate_hz:g} s; give --start an earlier time")


def stacked_panels(
    heights_in: Sequence[float], margin_in: float, title: str, caption: str
) -> tuple[Figure, list[Axes]]:
    figure = new_figure(9, margin_in + sum(heights_in), title, caption)
    grid = figure.subplots(len(heights_in), sharex=True, squeeze=False, height_ratios=heights_in)
    for axes in grid[:, 0]:
        tidy(axes)
    return figure, list(grid[:, 0])


def spans(times: Floats, flags: Mask) -> list[tuple[float, float]]:
    """The start and the length of each stretch of set flags."""
    return [(times[first], times[end] - times[first]) for first, end in runs(flags)]
