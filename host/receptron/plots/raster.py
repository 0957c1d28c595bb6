"""A network's spikes and membrane potentials over time, as in Fig. 5 of the XOR paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from receptron_fw.layout import LEAK_BITS

from ..devices.client import Device
from ..devices.deciding import deciders
from ..errors import UserError, suggest
from ..plan import Network, Neuron, Plan
from ..plan.scale import Floats
from ..playback.recording import Note, Recording
from ..trace import Trace, concatenate
from . import style
from .timeline import frame_range, spans, stacked_panels, traces_within

MOST_FRAMES = 20_000  # more than this, and the spikes run together
_MOST_POTENTIALS = 8


@dataclass(frozen=True)
class Raster:
    plan: Plan
    name: str
    """The network's."""
    first_frame: int
    trace: Trace
    source: str
    """The host model, or a board's name."""


def record(
    recording: Recording,
    name: str | None = None,
    board: Device | None = None,
    *,
    neurons: Sequence[str] = (),
    start_s: float = 0,
    end_s: float | None = None,
    note: Note = lambda _: None,
) -> Raster:
    """Every spike of a network, its winners, and the potentials of `neurons` or of the last few.

    They come from `board`, or else from the host model.
    """
    plan = recording.plan
    name = _network_name(plan, name)
    columns = _columns(name, plan.networks[name], neurons)
    # One frame more than is drawn, to know whether any are left out.
    wanted = frame_range(plan.timing, start_s, end_s)[: MOST_FRAMES + 1]
    with deciders(plan, columns, board) as start:
        parts = list(traces_within(wanted, recording.files, start, plan.timing))
    trace = concatenate(parts, columns)
    done = wanted.start + len(trace[columns[0]])
    if done > wanted.start + MOST_FRAMES:
        note(f"only {MOST_FRAMES:,} frames are drawn; choose which with --start and --end")
    elif done < plan.networks[name].window_frames:
        note(f"the data lasts only {done} frame(s); make each row last longer with --hold-ms")
    trace = {n: column[:MOST_FRAMES] for n, column in trace.items()}
    return Raster(plan, name, wanted.start, trace, board.name if board else "the host model")


def _network_name(plan: Plan, name: str | None) -> str:
    if not plan.networks:
        raise UserError(f"{plan.config.file} has no [spiking.NAME] section; try `receptron plot`")
    if name is not None and name not in plan.networks:
        raise UserError(f"'{name}' is not a network; {suggest(name, plan.networks)}")
    return name or next(iter(plan.config.spiking))


def _columns(name: str, network: Network, neurons: Sequence[str]) -> list[str]:
    every = [node.name for node in network.nodes if isinstance(node, Neuron)]
    for neuron in neurons:
        if neuron not in every:
            raise UserError(f"'{neuron}' is not a neuron of {name}; {suggest(neuron, every)}")
    usual = every if len(every) <= _MOST_POTENTIALS else network.classes or every
    shown = dict.fromkeys(neurons or usual[-_MOST_POTENTIALS:])
    columns = [f"{name}.{node.name}.fired" for node in network.nodes]
    return columns + [f"{name}.{n}.potential" for n in shown] + [name] * bool(network.contestants)


def plot_raster(raster: Raster, title: str = "") -> Figure:
    """A lane of spikes for each input and neuron, the winner, and a panel for each potential."""
    name, trace, rate_hz = raster.name, raster.trace, raster.plan.timing.rate_hz
    network = raster.plan.networks[name]
    count = len(next(iter(trace.values())))
    times_ms = np.asarray((raster.first_frame + np.arange(count + 1)) * 1000 / rate_hz, np.float64)
    neurons = [node for node in network.nodes if isinstance(node, Neuron)]
    shown = [node for node in neurons if f"{name}.{node.name}.potential" in trace]
    # The contestants come first, so that each has the colour of its answer.
    numbers = dict.fromkeys([*network.classes, *(node.name for node in shown)])
    colours = {node: style.colour(number) for number, node in enumerate(numbers)}

    heights_in = [0.3 + 0.19 * len(network.nodes), *[0.25] * (name in trace), *[0.6] * len(shown)]
    caption = f"{count:,} steps at {rate_hz:,.6g} a second, from {raster.source}"
    figure, panels = stacked_panels(heights_in, 1.5, title or f"Spikes of {name}", caption)
    _draw_spikes(panels[0], raster, times_ms, colours)
    legend = _draw_winners(panels[1], raster, times_ms, colours) if name in trace else {}
    for axes, neuron in zip(panels[len(panels) - len(shown) :], shown, strict=True):
        _draw_potential(axes, raster, neuron, times_ms, colours[neuron.name])
    legend["threshold"] = Line2D([], [], color=style.GREY, linewidth=0.8, linestyle="--")
    panels[-1].set(xlim=(times_ms[0], times_ms[-1]), xlabel="time (ms)")
    figure.align_ylabels(panels[len(panels) - len(shown) :])
    style.add_legend(figure, legend)
    return figure


def _draw_spikes(axes: Axes, raster: Raster, times_ms: Floats, colours: dict[str, str]) -> None:
    nodes = raster.plan.networks[raster.name].nodes
    spikes_ms = [times_ms[:-1][raster.trace[f"{raster.name}.{n.name}.fired"] > 0] for n in nodes]
    inks = [colours.get(n.name, style.INK if isinstance(n, Neuron) else style.GREY) for n in nodes]
    axes.eventplot(spikes_ms, colors=inks, linelengths=0.75, linewidths=0.9)
    axes.set_ylim(len(nodes) - 0.4, -0.6)
    axes.set_yticks(range(len(nodes)), [style.plain(node.name) for node in nodes])
    counts = axes.secondary_yaxis("right")
    counts.set_yticks(range(len(nodes)), [f"{len(lane):,} spikes" for lane in spikes_ms])
    counts.tick_params(labelsize=8, length=0)
    counts.spines[:].set_visible(False)


def _draw_winners(
    axes: Axes, raster: Raster, times_ms: Floats, colours: dict[str, str]
) -> dict[str, Artist]:
    legend: dict[str, Artist] = {}
    classes = raster.plan.networks[raster.name].classes
    for number, label in enumerate(["no winner", *classes], -1):
        if stretches := spans(times_ms, raster.trace[raster.name] == number):
            fill = colours[label] if number >= 0 else style.UNKNOWN_GREY
            axes.broken_barh(stretches, (0, 1), color=fill, linewidth=0)
            legend[label] = Patch(color=fill)
    axes.set_ylim(0, 1)
    axes.set_yticks([0.5], ["winner"])
    return legend


def _draw_potential(axes: Axes, raster: Raster, neuron: Neuron, times_ms: Floats, ink: str) -> None:
    per_unit, column = raster.plan.networks[raster.name].per_unit, f"{raster.name}.{neuron.name}"
    after = raster.trace[f"{column}.potential"] / (per_unit * 2**LEAK_BITS)
    threshold = neuron.threshold / per_unit
    # A trace has the potential after the reset, so the top of each spike is put back.
    before = np.where(raster.trace[f"{column}.fired"], threshold, after)
    axes.plot(times_ms[:-1].repeat(2), np.column_stack([before, after]).ravel(), ink, linewidth=0.8)
    axes.axhline(threshold, color=style.GREY, linewidth=0.8, linestyle="--")
    low = min(0.0, float(after.min()))
    axes.set_ylim(low - 0.08 * (threshold - low), threshold + 0.15 * (threshold - low))
    axes.set_ylabel(
        style.plain(f"v({neuron.name})"), fontsize=8, rotation=0, ha="right", va="center"
    )
