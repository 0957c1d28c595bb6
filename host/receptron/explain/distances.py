"""How a frame lies to a box: which inputs miss it and by how much, or how near its edge it is."""

from collections.abc import Iterator
from dataclasses import dataclass

from receptron_fw.program import MISSING, TOP_CODE

from ..plan import Box, Input, Window
from .holds import reading
from .moment import Moment


def _gap(each: Input, code: int, edge: int) -> str:
    gap = abs(each.scale.digits(code) - each.scale.digits(edge))
    return f"{float(f'{gap:.4g}'):.10g} {each.unit}".strip()


def _side(each: Input, upper: bool) -> str:
    """Of the window's upper or lower code. On a falling scale, higher codes are lower values."""
    return "above" if upper == (each.scale.values[0] < each.scale.values[-1]) else "below"


@dataclass(frozen=True)
class Placing:
    moment: Moment
    box: Box

    def _windows(self) -> Iterator[tuple[Input, int, Window]]:
        for name, window in self.box.items():
            yield self.moment.plan.inputs[name], self.moment.values[name], window

    @property
    def inside(self) -> bool:
        return all(w.low <= code <= w.high for _, code, w in self._windows())

    @property
    def near(self) -> bool:
        """Inside, or within the hysteresis."""
        return all(w.held_low <= code <= w.held_high for _, code, w in self._windows())

    @property
    def distance(self) -> float:
        """The sum of the misses, each as a share of its input's range."""
        misses = (max(w.low - code, code - w.high, 0) for _, code, w in self._windows())
        return sum(misses) / TOP_CODE

    def reasons(self, fired: bool) -> Iterator[str]:
        """Why the box is on or off, a line an input."""
        for each, code, w in self._windows():
            if code == MISSING:
                yield f"{each.name} has a fault"
            elif w.low > w.high:
                yield f"its window on {each.name} is empty"
            elif not w.low <= code <= w.high:
                yield _miss(each, code, w, fired)
            elif fired and (w.low, w.high) != each.valid:
                yield _margin(each, code, w)


def _miss(each: Input, code: int, w: Window, fired: bool) -> str:
    upper = code > w.high
    edge, held = (w.high, w.held_high) if upper else (w.low, w.held_low)
    side = _side(each, upper)
    text = f"{each.name} = {reading(each, code)} is {_gap(each, code, edge)} {side} the edge at "
    text += reading(each, edge)
    if fired:
        return f"{text}, but hysteresis holds it until {side} {reading(each, held)}"
    if w.held_low <= code <= w.held_high:
        return f"{text}; hysteresis reaches {reading(each, held)}, but only once it is on"
    return text


def _margin(each: Input, code: int, w: Window) -> str:
    """The nearer of the places at which it would switch off."""
    ends = [(w.held_low, False), (w.held_high, True)]
    closed = [end for end, limit in zip(ends, each.valid, strict=True) if end[0] != limit]
    edge, upper = min(closed or ends, key=lambda end: abs(end[0] - code))
    return (
        f"{each.name} = {reading(each, code)} is inside, {_gap(each, code, edge)} from switching "
        f"off {_side(each, upper)} {reading(each, edge)}"
    )
