"""A captured waveform, with time counted from its trigger."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from receptron_fw.layout import MISSING

from ..plan import Input, Plan
from ..trace import Frames
from .style import axis_label, colour
from .timeline import stacked_panels


def plot_shot(
    plan: Plan, inputs: Sequence[Input], codes: Frames, trigger_frame: int, cause: str
) -> Figure:
    """`codes` has a column for each of the inputs."""
    times_ms = (np.arange(len(codes)) - trigger_frame) * plan.timing.duration_ms(1)
    title = f"Around the moment when {cause} turned on" if cause else "Capture"
    caption = f"{len(codes):,} frames at {plan.timing.rate_hz:,.6g} a second"
    figure, panels = stacked_panels([1.8] * len(inputs), 1.2, title, caption)
    for axes, input_, own in zip(panels, inputs, codes.T, strict=True):
        values = np.where(own < MISSING, input_.scale.value(own), np.nan)
        axes.plot(times_ms, values, color=colour(0), linewidth=0.8)
        axes.set_ylabel(axis_label(input_), fontsize=9)
        if cause:
            axes.axvline(0, color=colour(1), linewidth=0.8, linestyle="--")
    panels[-1].set_xlabel("time (ms)")
    figure.align_ylabels()
    return figure
