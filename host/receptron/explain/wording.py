"""Values, edges and boxes as text. `check`, `explain` and `monitor` all write them this way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..model.boxes import has_hysteresis
from ..plan import Box, Input, Plan
from ..plan.dependencies import thresholds


def reading(input_: Input, code: int, with_unit: bool = True) -> str:
    """The shortest value that means this code."""
    return f"{input_.scale.digits(code):.10g} {input_.unit if with_unit else ''}".strip()


def from_to(input_: Input, *codes: int) -> str:
    least, most = sorted(codes, key=input_.scale.digits)
    return f"{reading(input_, least, with_unit=False)} to {reading(input_, most)}"


def _span(input_: Input, low: int, high: int) -> str:
    """A window of codes, leaving out a side that is open."""
    if low > high:
        return "never"
    if low != input_.valid[0] and high != input_.valid[1]:
        return from_to(input_, low, high)
    upper = low == input_.valid[0]
    sign = ">=" if upper == input_.scale.falls else "<="
    return f"{sign} {reading(input_, high if upper else low)}"


def box_in_words(plan: Plan, box: Box) -> str:
    """Where it switches on and, with hysteresis, where it switches off."""
    inputs = plan.inputs
    named = {n: w for n, w in box.items() if (w.low, w.high) != inputs[n].valid}
    text = ", ".join(f"{n} {_span(inputs[n], w.low, w.high)}" for n, w in named.items())
    if not has_hysteresis(*named.values()):
        return text or "anywhere"
    offs = [
        f"{name} {'<' if upper == inputs[name].scale.falls else '>'} {reading(inputs[name], edge)}"
        for name, window in named.items()
        for upper, edge in ((False, window.held_low), (True, window.held_high))
        if edge != inputs[name].valid[upper]
    ]
    return f"on at {text}; off at {' or '.join(offs) or 'a fault only'}"


def held_span(plan: Plan, name: str) -> str:
    """The sums that keep a weighted receptron on."""
    low, high = thresholds(plan, name, held=True)
    return f"{low:g} < S <= {high:g}"


def latched_until(plan: Plan, output: str) -> str:
    entry = plan.config.outputs[output]
    button = None if entry.reset_pin is None else f"GPIO {entry.reset_pin} goes low"
    return "latched until " + " or ".join(filter(None, [entry.reset, button, "`receptron reset`"]))


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def under_titles(sections: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Leaves out the sections that are empty."""
    for title, lines in sections.items():
        if lines:
            yield from ("", title, *indented(lines))
