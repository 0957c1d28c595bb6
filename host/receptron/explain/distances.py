"""Where a frame lies relative to a box: which inputs miss it, and how far its edges are."""

from collections.abc import Iterator

from receptron_fw.layout import MISSING

from ..model.boxes import in_window
from ..plan import Box, Input, Window
from .moment import Moment
from .wording import reading


def distance(moment: Moment, box: Box) -> int:
    """By how many codes the frame misses the box, over all its inputs."""
    return sum(max(w.low - moment.values[n], moment.values[n] - w.high, 0) for n, w in box.items())


def box_reasons(moment: Moment, box: Box, fired: bool) -> Iterator[str]:
    """Why the box is on or off, with a line for each input."""
    for name, window in box.items():
        input_, code = moment.plan.inputs[name], moment.values[name]
        if code == MISSING:
            yield f"{name} has a fault"
        elif window.low > window.high:
            yield f"its window on {name} is empty"
        elif not in_window(window, code):
            yield f"{name} = {reading(input_, code)} is {_miss(input_, code, window, fired)}"
        elif fired and (window.low, window.high) != input_.valid:
            yield f"{name} = {reading(input_, code)} is inside, {_margin(input_, code, window)}"


def _miss(input_: Input, code: int, w: Window, fired: bool) -> str:
    upper = code > w.high
    edge, held = (w.high, w.held_high) if upper else (w.low, w.held_low)
    side = _side(input_, upper)
    text = f"{_gap(input_, code, edge)} {side} the edge at {reading(input_, edge)}"
    if fired:
        return f"{text}, but hysteresis holds it until {side} {reading(input_, held)}"
    if in_window(w, code, held=True):
        return f"{text}; hysteresis reaches {reading(input_, held)}, but only once it is on"
    return text


def _margin(input_: Input, code: int, w: Window) -> str:
    """The nearer of the places at which it would switch off."""
    ends = [(w.held_low, False), (w.held_high, True)]
    closed = [end for end, limit in zip(ends, input_.valid, strict=True) if end[0] != limit]
    edge, upper = min(closed or ends, key=lambda end: abs(end[0] - code))
    place = f"{_side(input_, upper)} {reading(input_, edge)}"
    return f"{_gap(input_, code, edge)} from switching off {place}"


def _gap(input_: Input, code: int, edge: int) -> str:
    gap = abs(input_.scale.digits(code) - input_.scale.digits(edge))
    return f"{float(f'{gap:.4g}'):.10g} {input_.unit}".strip()


def _side(input_: Input, upper: bool) -> str:
    """`upper` is the window's higher code, which on a falling scale is its lower value."""
    return "below" if upper == input_.scale.falls else "above"
