"""What a picture of regions shows: which units, over which inputs, cut into which cells."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real

import numpy as np
from matplotlib.colors import to_rgba

from ..errors import UserError, check_type
from ..plan import Ints, Plan
from ..plan.scale import Floats
from ..quantise import quantise
from ..quantise.settings import with_fixed_edges
from .arguments import checked_plan
from .cells import Mask
from .points import Points
from .shadows import shadows
from .space import Space
from .style import GREY, colour

_MOST_POINTS = 5000


@dataclass(frozen=True)
class Layer:
    """One region, as a flag for each cell of a grid."""

    label: str
    colour: str
    mask: Mask
    walls: list[Floats]
    """For each axis, the values between its cells."""
    is_curved: bool


class Scene:
    def __init__(
        self,
        plan: Plan,
        units: Sequence[str] = (),
        points: Points | None = None,
        at: Mapping[str, float] | None = None,
    ) -> None:
        check_type("points", points, Points | None, "like Points({'x': [1, 2]})")
        check_type("at", at, Mapping | None, "values by input, like {'z': 10}")
        self._at = dict(at or {})
        plan = checked_plan(plan, units, list(self._at))
        if plan.config.settings:
            plan = quantise(with_fixed_edges(plan.config)).with_taught(plan.taught)
        self.plan = plan
        for name, value in self._at.items():
            if not isinstance(value, Real) or math.isnan(value):
                raise UserError(f"--at {name} needs a number")
        self.spaces = [Space(plan, name) for name in dict.fromkeys(units)] or _usual_spaces(plan)
        self.inputs = [n for n in plan.inputs if any(n in space.inputs for space in self.spaces)]
        self._all_points = points
        self.points = points.thinned(_MOST_POINTS) if points else None
        labels = [self._label(space, n) for space in self.spaces for n in space.answers]
        self.colours = {label: colour(number) for number, label in enumerate(labels)}

    def _label(self, space: Space, answer: int) -> str:
        alone = len(self.spaces) == 1 or not space.classes
        return space.answers[answer] if alone else f"{space.name}.{space.answers[answer]}"

    def title(self) -> str:
        names = [space.name for space in self.spaces]
        if len(names) > 4:
            return f"Regions of {len(names)} units"
        return f"Regions of {', '.join(names)}"

    def caption(self, views: Sequence[Sequence[str]]) -> str:
        """Says how inputs with no axis are treated, and how many rows are drawn."""
        hidden = [(s, n) for s in self.spaces for n in s.inputs if any(n not in v for v in views)]
        codes = {n: self._held_code(s, n) for s, n in hidden if s.voters or n in self._at}
        held = [f"{n} = {self.plan.inputs[n].scale.digits(code):g}" for n, code in codes.items()]
        free = any(not space.voters and name not in self._at for space, name in hidden)
        parts = ["inputs with no axis are held at " + ", ".join(held)] * bool(held)
        parts += ["shaded where some value of the other inputs fires"] * free
        if self.points and self._all_points and len(self.points) < len(self._all_points):
            parts.append(f"{len(self.points):,} of {len(self._all_points):,} rows drawn")
        return "; ".join(parts)

    def _column(self, name: str) -> Floats:
        column = self.points.values.get(name) if self.points else None
        return np.zeros(0) if column is None else column[np.isfinite(column)]

    def _held_code(self, space: Space, name: str) -> int:
        scale = self.plan.inputs[name].scale
        if name in self._at:
            return int(scale.code(self._at[name]))
        if len(column := self._column(name)):
            return int(scale.code(np.median(column)))
        return int(np.median(space.edges(name) or self.plan.inputs[name].valid))

    def limits(self, name: str) -> tuple[float, float]:
        """The input's range; with data, the part of it with the data and the receptrons' edges."""
        input_ = self.plan.inputs[name]
        least, most = input_.scale.limits
        column = np.clip(self._column(name), least, most)
        if not len(column):
            return least, most
        edges = [code for s in self.spaces if not s.classes for code in s.edges(name)]
        closed = [code for code in edges if input_.valid[0] < code <= input_.valid[1]]
        seen = np.concatenate([column, input_.scale.value(closed)])
        margin = max(0.08 * float(np.ptp(seen)), 4 * input_.scale.mean_step)
        return max(least, float(seen.min()) - margin), min(most, float(seen.max()) + margin)

    def layers(self, view: Sequence[str], most_cells: int) -> Iterator[Layer]:
        """The regions along these inputs. Their edges are exact, if `most_cells` an axis allow."""
        for space in self.spaces:
            if not set(view) & set(space.inputs):
                continue
            cuts = [self._cuts(space, name, most_cells) for name in view]
            walls = [
                np.clip(self.plan.inputs[name].scale.value(codes - 0.5), *self.limits(name))
                for name, codes in zip(view, cuts, strict=True)
            ]
            grid = {n: (c[:-1] + c[1:] - 1) // 2 for n, c in zip(view, cuts, strict=True)}
            fixed = [name for name in space.inputs if space.voters or name in self._at]
            held = {name: self._held_code(space, name) for name in fixed}
            for answer, mask in shadows(space, grid, held).items():
                label = self._label(space, answer)
                yield Layer(label, self.colours[label], mask, walls, space.is_curved)

    def _cuts(self, space: Space, name: str, most_cells: int) -> Ints:
        input_ = self.plan.inputs[name]
        first, last = input_.scale.window(*self.limits(name))
        edges = {*space.edges(name), input_.valid[0], input_.valid[1] + 1}
        cuts = [code for code in edges if first < code <= last]
        if len(cuts) >= most_cells or (space.is_curved and name in space.inputs):
            even = np.linspace(first, last + 1, most_cells + 1).astype(int).tolist()
            cuts = even + cuts * (len(cuts) < most_cells)
        return np.unique(np.array([first, *cuts, last + 1], np.int64))

    def dots(self, view: Sequence[str]) -> tuple[list[Floats], Floats] | None:
        """The points' coordinates and colours, if there are any."""
        points = self.points
        if not points or not set(view) <= set(points.values):
            return None
        colours = np.zeros((len(points), 4))
        for _, shade, rows in self.groups():
            colours[rows] = to_rgba(shade, 0.7)
        # Shuffled, so that no class hides another merely by coming later in the file.
        order = np.random.default_rng(0).permutation(len(points))
        order = order[np.isfinite([points.values[name][order] for name in view]).all(axis=0)]
        columns = [np.clip(points.values[name][order], *self.limits(name)) for name in view]
        return (columns, colours[order]) if len(order) else None

    def groups(self) -> list[tuple[str, str, Mask]]:
        """The points by label, or else by the region that they are in: name, colour and rows."""
        points = self.points
        if not points:
            return []
        if points.labels is not None:
            colours = dict(self.colours) | {"": GREY}
            if len(self.spaces) == 1 and not self.spaces[0].classes:
                colours |= {"0": GREY, "1": colour(0)}
            for label in points.classes():
                colours.setdefault(label, colour(len(set(colours.values()) - {GREY})))
            return [(n or "no label", colours[n], points.labels == n) for n in points.classes()]
        groups, rest = [], np.ones(len(points), bool)
        for space in (space for space in self.spaces if set(space.inputs) <= set(points.values)):
            columns = {name: points.values[name] for name in space.inputs}
            known = np.isfinite(list(columns.values())).all(axis=0)
            inputs = self.plan.inputs
            found = space.decide(
                {n: inputs[n].scale.code(np.nan_to_num(c)) for n, c in columns.items()}
            )
            for answer in space.answers:
                label, rows = self._label(space, answer), rest & known & (found == answer)
                groups.append((label, self.colours[label], rows))
                rest = rest & ~rows
        return [group for group in [("in no region", GREY, rest), *groups] if group[2].any()]


def _usual_spaces(plan: Plan) -> list[Space]:
    """The first classifier; or else the receptrons that drive outputs; or else all of them."""
    if plan.classifiers:
        return [Space(plan, next(iter(plan.classifiers)))]
    spaces = []
    for name in plan.config.receptrons:
        with suppress(UserError):  # it depends on spikes
            spaces.append(Space(plan, name))
    if not spaces:
        raise UserError("no unit of this config has a region; plot --kind signals with a data file")
    driving = {name for output in plan.outputs for name in output.when.names}
    return [space for space in spaces if space.name in driving] or spaces
