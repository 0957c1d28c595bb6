"""Regions in three dimensions, as in Figs. 5 to 7 of Paroli et al."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import (  # type: ignore[import-untyped]
    Line3DCollection,
    Poly3DCollection,
)

from ..equations import Receptron
from ..errors import UserError, check_type
from ..plan import Plan
from .arguments import checked_plan
from .cells import creases, faces
from .points import Points
from .regions import dot_area, legend_entries
from .scene import Scene
from .style import add_legend, axis_label, new_figure

_MOST_CELLS = 48
_MOST_CREASES = 600  # more would hide what they outline
_LIGHT = (0.7, 0.85, 1.0)  # on the faces across each axis


def plot_regions_3d(
    plan: Plan | Receptron,
    units: Sequence[str] = (),
    points: Points | None = None,
    inputs: Sequence[str] = (),
    at: Mapping[str, float] | None = None,
    turn_degrees: float = 0,
) -> Figure:
    """Where units switch on. `inputs` are the three axes, and `at` holds others at a value."""
    plan = checked_plan(plan, inputs=inputs)
    check_type("turn_degrees", turn_degrees, Real, "a number")
    scene = Scene(plan, units, points, at)
    usual = sorted(plan.config.inputs, key=lambda n: (n in (at or {}), n not in scene.inputs))
    view = list(inputs) or usual[:3]
    if len(view) != 3:
        advice = "name three with --input" if inputs else "plot --kind regions"
        raise UserError(f"a picture in 3-D needs three inputs, not {len(view)}; {advice}")

    figure = new_figure(6, 5.4, scene.title(), scene.caption([view]))
    axes = figure.add_subplot(projection="3d", computed_zorder=False)
    polygons, fills = [], []
    for layer in scene.layers(view, _MOST_CELLS):
        for axis, corners in faces(layer.mask, layer.walls):
            polygons += list(corners)
            shade = np.array(to_rgb(layer.colour)) * _LIGHT[axis]
            fills += [(*shade, 0.12 if points else 0.25)] * len(corners)
        edges = creases(layer.mask, layer.walls)
        if not layer.is_curved and 0 < len(edges) <= _MOST_CREASES:
            axes.add_collection(Line3DCollection(edges, colors=layer.colour, linewidths=0.9), False)
    if polygons:
        axes.add_collection(Poly3DCollection(polygons, facecolors=fills, linewidths=0), False)
    if dots := scene.dots(view):
        (x, y, z), colours = dots
        axes.scatter(x, y, z, s=dot_area(len(x)), c=colours, linewidths=0, depthshade=False)
    for letter, name in zip("xyz", view, strict=True):
        label = axis_label(plan.inputs[name])
        axes.set(**{f"{letter}lim": scene.limits(name), f"{letter}label": label})
        axis = getattr(axes, f"{letter}axis")
        axis.set_pane_color((0.97, 0.975, 0.98))
        axis.get_major_locator().set_params(nbins=5)
    axes.tick_params(labelsize=8, grid_color="#dfe2e7")
    axes.view_init(elev=22, azim=turn_degrees - 55)
    axes.set_box_aspect((1, 1, 0.85), zoom=0.92)
    add_legend(figure, legend_entries(scene))
    return figure
