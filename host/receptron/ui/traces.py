"""An input's live trace, with its windows' edges and the handles that drag them."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from nicegui import ui
from nicegui.events import GenericEventArguments

from ..config import parse
from ..config.edges import Edge, receptron_edges
from ..errors import ConfigError, UserError
from ..plan import Input, Plan, Voter
from ..quantise.settings import difference_name
from . import drawing
from .parts import Redrawn, named, plot, reporting
from .station import TRACE_S, View
from .workspace import Workspace

_MOST_EDGES = 6
_GAP_S = 1


def draft_edges(workspace: Workspace) -> list[Edge]:
    try:
        return receptron_edges(parse(workspace.project.text))
    except ConfigError:
        return []


def _board_edges(plan: Plan, input_: Input) -> list[int]:
    """The codes at which it switches on. A classifier that votes has too many to show."""
    boxes = (box for name, box in plan.boxes() if not isinstance(plan.classifiers.get(name), Voter))
    windows = [box[input_.name] for box in boxes if input_.name in box]
    codes = {code for window in windows for code in (window.low, window.high)} - {*input_.valid}
    return sorted(codes) if len(codes) <= 2 * _MOST_EDGES else []


class LiveTrace:
    def __init__(self, workspace: Workspace, plan: Plan, input_: Input) -> None:
        self._workspace, self._plan, self._input = workspace, plan, input_
        self._fixed = drawing.heights(input_, _board_edges(plan, input_)).tolist()
        self._edges: list[Edge] = []
        self._handles: list[ui.slider] = []
        with ui.element("div").classes("trace"):
            self._plot = plot()
            for end, place in zip(input_.scale.limits, ("low", "high"), strict=True):
                ui.label(f"{float(f'{end:.4g}'):.10g}").classes(f"axis {place}")
            self._redraw_handles = Redrawn(
                lambda: [e.path for e in self._edges], self._make_handles
            )
            self._redraw_handles.box.classes(replace="handles")

    def _share(self, value: float) -> float:
        least, most = self._input.scale.limits
        return (value - least) / (most - least)

    def take_edges(self, edges: list[Edge]) -> None:
        own = [e for e in edges if e.input == self._input.name and 0 <= self._share(e.value) <= 1]
        self._edges = own if len(own) <= _MOST_EDGES else []
        self._redraw_handles()
        for handle, edge in zip(self._handles, self._edges, strict=True):
            handle.value = edge.value

    def _make_handles(self) -> None:
        least, most = self._input.scale.limits
        step = 10.0 ** np.ceil(np.log10((most - least) / 400))
        self._handles = []
        for number, edge in enumerate(self._edges):
            # Quasar's steps count from its least value.
            ends = {"min": float(np.floor(least / step) * step), "max": most}
            handle = ui.slider(**ends, step=float(f"{step:g}"), value=edge.value)  # type: ignore[arg-type]
            handle.props("vertical reverse label-always thumb-size=22px")
            named(
                handle, f"{edge.unit}: {('low', 'high')[int(edge.path[-1])]} edge of {edge.input}"
            )
            handle.props["label-value"] = edge.unit
            handle.on("change", partial(self._dropped, number))
            self._handles.append(handle)

    async def _dropped(self, number: int, event: GenericEventArguments) -> None:
        def move() -> None:
            project, path = self._workspace.project, self._edges[number].path
            project.has_conflict()  # takes up any change on disk first
            edge = next((e for e in draft_edges(self._workspace) if e.path == path), None)
            if not edge:
                raise UserError("The config has just changed; try again")
            was_saved = project.is_saved
            project.text = edge.moved(project.text, float(f"{event.args:.10g}"))
            if was_saved:
                project.save()

        await reporting(move)()

    def _lines(self, view: View) -> Iterator[tuple[float, str]]:
        plan = self._plan
        yield from ((height, "edge") for height in self._fixed)
        for name in plan.config.settings if view.moment else ():
            if view.moment and difference_name(self._input.name, name) in plan.inputs:
                value = plan.inputs[name].scale.digits(view.moment.values[name])
                yield self._share(value), "edge"
        for handle in self._handles:
            handle.props["label-value"] = (
                f"{self._edges[self._handles.index(handle)].unit} {handle.value:g}"
            )
            yield self._share(handle.value or 0), "draft"

    def draw(self, view: View) -> None:
        name, rows = self._input.name, list(self._workspace.station.trace)
        ages_s = time.monotonic() - np.array([at_s for at_s, codes in rows if name in codes])
        ys = drawing.heights(self._input, [codes[name] for _, codes in rows if name in codes])
        gaps = np.flatnonzero(-np.diff(ages_s) > _GAP_S) + 1
        xs, ys = np.insert(1 - ages_s / TRACE_S, gaps, 1), np.insert(ys, gaps, np.nan)
        self._plot.content = drawing.trace(xs[xs >= 0], ys[xs >= 0], self._lines(view))
