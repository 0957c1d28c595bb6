"""Weight functions, as in Fig. 4 of Paroli et al."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from receptron_fw.layout import TOP_CODE

from .. import plan as p
from ..equations import Receptron
from ..errors import UserError, check_type, suggest
from ..model.boxes import in_window, input_votes
from ..plan.dependencies import receptron_boxes, thresholds
from ..plan.scale import Floats
from ..quantise.receptrons import weight_at
from .arguments import checked_plan
from .style import add_legend, axis_label, colour, new_figure, plain, tidy

_CODES = np.arange(TOP_CODE + 1)
_MOST_COLUMNS = 4
_MOST_IN_LEGEND = 16


@dataclass(frozen=True)
class _Curve:
    input: str
    label: str
    rows: tuple[Floats, ...]
    """By code: the weight and then the term, or a classifier's votes alone."""


def plot_weights(plan: p.Plan | Receptron, unit: str | None = None) -> Figure:
    """A column for each input: w(x) above, and x w(x), which the board looks up, below.

    `unit` is a receptron or a voting classifier; left out, the first that has weights.
    """
    plan = checked_plan(plan)
    check_type("unit", unit, str | None, "one name")
    found = {n: list(_curves(plan, n)) for n in (*plan.config.receptrons, *plan.classifiers)}
    choices = [name for name, curves in found.items() if curves]
    if unit is None and not choices:
        raise UserError("no unit of this config has weight functions; plot --kind regions")
    name = choices[0] if unit is None else unit
    if name not in choices:
        problem = "has no weight functions" if name in plan.decisions else "is not a unit"
        raise UserError(f"'{name}' {problem}; {suggest(name, choices)}")

    curves = found[name]
    inputs = list(dict.fromkeys(curve.input for curve in curves))
    labels = list(dict.fromkeys(curve.label for curve in curves))
    depth, columns = len(curves[0].rows), min(len(inputs), _MOST_COLUMNS)
    rows = depth * math.ceil(len(inputs) / columns)
    size_in = max(6, 3.1 * columns), (1.9 if depth > 1 else 2.6) * rows + 1
    figure = new_figure(*size_in, f"Weight functions of {name}", _rule(plan, name))
    for number, input_name in enumerate(inputs):
        input_ = plan.inputs[input_name]
        x, weight = input_.scale.value(_CODES), f"w({input_name})"
        titles = [weight, f"{input_name} · {weight}"] if depth > 1 else ["votes"]
        for level, title in enumerate(titles):
            row = depth * (number // columns) + level
            axes = figure.add_subplot(rows, columns, row * columns + number % columns + 1)
            tidy(axes)
            own = [curve for curve in curves if curve.input == input_name]
            for curve in own:
                axes.plot(x, curve.rows[level], color=colour(labels.index(curve.label)))
            if level == 0 and depth > 1 and not isinstance(plan.signals[name], p.Threshold):
                _cut_off_pole(axes, x, [curve.rows[0] for curve in own])
            axes.set_xlim(input_.scale.limits)
            axes.set_ylabel(plain(title))
        axes.set_xlabel(axis_label(input_))
    if 1 < len(labels) <= _MOST_IN_LEGEND:
        add_legend(figure, {n: Line2D([], [], color=colour(at)) for at, n in enumerate(labels)})
    return figure


def _cut_off_pole(axes: Axes, x: Floats, weights: list[Floats]) -> None:
    """1/x has no bound at 0, and would flatten the rest of the curve."""
    away = np.array(weights)[:, np.abs(x) >= np.abs(x).max() / 20]
    low, high = min(0.0, float(away.min())), max(0.0, float(away.max()))
    if low < high:
        axes.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))


def _rule(plan: p.Plan, name: str) -> str:
    if name in plan.classifiers:
        return "each input's votes, less their mean; the bias and the boxes add theirs"
    entry, signal = plan.config.receptrons[name], plan.signals[name]
    if isinstance(signal, p.Threshold):
        low, high = thresholds(plan, name)
        return f"fires when {low:g} < S ≤ {high:g}, where S is the sum of the lower row"
    formula = "w(x) = (1 - f(x)) / x, where f is 1 inside the window"
    if entry.logic or entry.truth_table:
        return f"{formula}; fires on {entry.logic or 'the truth table ' + str(entry.truth_table)}"
    return f"{formula}; a box fires when its terms in the lower row add up to 0"


def _curves(plan: p.Plan, name: str) -> Iterator[_Curve]:
    unit = plan.classifiers.get(name) or plan.signals[name]
    if isinstance(unit, p.Voter):
        for source in unit.steps:
            votes = input_votes(unit, source, _CODES)
            centred = votes - votes.mean(axis=1, keepdims=True)
            yield from (_Curve(source, c, (centred[:, n],)) for n, c in enumerate(unit.classes))
    elif isinstance(unit, p.Threshold):
        for source, weight in (plan.config.receptrons[name].weights or {}).items():
            weights = weight_at(weight, plan.inputs[source].scale.value(_CODES))
            yield _Curve(source, name, (weights, unit.terms[source](_CODES) / unit.per_unit))
    elif not isinstance(unit, p.RuleList):
        for label, box in receptron_boxes(plan, name).items():
            for source, window in box.items():
                yield _Curve(source, label, _selective(plan.inputs[source], window))


def _selective(input_: p.Input, window: p.Window) -> tuple[Floats, Floats]:
    """Eq. 23. The weight is left undefined at 0, where only the product has a value."""
    x, term = input_.scale.value(_CODES), np.where(in_window(window, _CODES), 0.0, 1.0)
    return term / np.where(np.abs(x) < input_.scale.mean_step, np.nan, x), term
