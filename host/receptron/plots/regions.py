"""Regions over the data, a panel for each pair of inputs."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..equations import Receptron
from ..errors import UserError
from ..plan import Plan
from .arguments import checked_plan
from .cells import creases, rectangles, runs
from .points import Points
from .scene import Scene
from .style import add_legend, axis_label, new_figure, tidy

_FILL_ALPHA = 0.2
_USUAL_INPUTS = 4
_MOST_INPUTS = 6
_MOST_CELLS = 400


def plot_regions(
    plan: Plan | Receptron,
    units: Sequence[str] = (),
    points: Points | None = None,
    inputs: Sequence[str] = (),
    at: Mapping[str, float] | None = None,
) -> Figure:
    """Where units switch on. `inputs` are the axes, and `at` holds others at a value."""
    plan = checked_plan(plan, inputs=inputs)
    scene = Scene(plan, units, points, at)
    if len(inputs) > _MOST_INPUTS:
        raise UserError(f"{len(inputs)} inputs make too many pairs; choose up to {_MOST_INPUTS}")
    usual = [name for name in scene.inputs if name not in (at or {})] or scene.inputs
    names = list(inputs) or usual[:_USUAL_INPUTS]
    views: list[tuple[str, ...]] = [*itertools.combinations(names, 2)] or [(names[0],)]
    caption = scene.caption(views)
    if not inputs and len(names) < len(usual):
        caption += f"; the first {len(names)} of {len(usual)} inputs"

    columns = min(len(views), 3 if len(views) <= 6 else 5)
    rows = math.ceil(len(views) / columns)
    height_in = 3.1 * rows + 0.8 if columns > 1 else 2.2 + 1.5 * len(views[0])
    figure = new_figure(max(6, 3.5 * columns), height_in, scene.title(), caption)
    for number, view in enumerate(views, 1):
        axes = figure.add_subplot(rows, columns, number)
        tidy(axes)
        (_draw_pair if len(view) == 2 else _draw_line)(axes, scene, view)
        axes.set_xlim(scene.limits(view[0]))
        axes.set_xlabel(axis_label(plan.inputs[view[0]]))
    add_legend(figure, legend_entries(scene))
    return figure


def legend_entries(scene: Scene) -> dict[str, tuple[Artist, ...]]:
    entries: dict[str, tuple[Artist, ...]] = {
        label: (Patch(facecolor=to_rgba(colour, _FILL_ALPHA), edgecolor=colour),)
        for label, colour in scene.colours.items()
    }
    for label, colour, _ in scene.groups():
        dot = Line2D([], [], color=colour, marker="o", markersize=4, linestyle="")
        entries[label] = (*entries.get(label, ()), dot)
    return entries


def _draw_pair(axes: Axes, scene: Scene, view: Sequence[str]) -> None:
    for layer in scene.layers(view, _MOST_CELLS):
        tiles = list(rectangles(layer.mask, *layer.walls))
        fill = to_rgba(layer.colour, _FILL_ALPHA)
        axes.add_collection(
            PolyCollection(tiles, facecolors=fill, linewidths=0, antialiaseds=False)
        )
        outline = list(creases(layer.mask, layer.walls))
        axes.add_collection(LineCollection(outline, colors=layer.colour, linewidths=1, zorder=3))
    if dots := scene.dots(view):
        (x, y), colours = dots
        axes.scatter(x, y, dot_area(len(x)), colours, linewidths=0, zorder=2)
    axes.set_ylim(scene.limits(view[1]))
    axes.set_ylabel(axis_label(scene.plan.inputs[view[1]]))


def dot_area(count: int) -> float:
    return float(np.clip(300 / math.sqrt(count), 4, 25))


def _draw_line(axes: Axes, scene: Scene, view: Sequence[str]) -> None:
    """One input: bands, and a histogram of the data."""
    for layer in scene.layers(view, 4096):
        for first, end in runs(layer.mask):
            fill, walls = to_rgba(layer.colour, _FILL_ALPHA), layer.walls[0]
            axes.axvspan(walls[first], walls[end], facecolor=fill, edgecolor=layer.colour)
    if not scene.points or view[0] not in scene.points.values:
        axes.set_yticks([])
        return
    limits = scene.limits(view[0])
    column = np.clip(scene.points.values[view[0]], *limits)
    for _, colour, rows in scene.groups():
        counts, walls = np.histogram(column[rows & np.isfinite(column)], 100, limits)
        axes.stairs(counts, walls, fill=True, color=colour, alpha=0.7)
    axes.set_ylabel("count")
