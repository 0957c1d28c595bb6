"""From windows in physical units to windows of codes."""

import math
from collections.abc import Iterable, Mapping

from ..errors import ConfigError, suggest
from ..plan import Box, Input, Window
from ..plan.edges import Interval, to_codes


def find_input(inputs: Mapping[str, Input], name: str, key: str) -> Input:
    if name not in inputs:
        raise ConfigError(key, f"'{name}' is not an input; {suggest(name, inputs)}")
    return inputs[name]


def box(
    inputs: Mapping[str, Input],
    where: Mapping[str, Interval],
    key: str,
    hysteresis: Mapping[str, float] | None = None,
) -> Box:
    """`hysteresis` overrides the inputs' own."""
    result = {}
    for name, interval in where.items():
        each = find_input(inputs, name, f"{key}.{name}")
        slack = (hysteresis or {}).get(name, each.hysteresis)
        result[name] = _window(each, interval, slack, f"{key}.{name}")
    return result


def _window(each: Input, interval: Interval, slack: float, key: str) -> Window:
    scale = each.scale
    least, most = scale.limits
    first, last = scale.window(least, most)
    low, high = interval
    ends = [end for end in interval if not math.isinf(end)]
    if (
        low == math.inf
        or high == -math.inf
        or any(not first <= scale.nearest(e) <= last for e in ends)
    ):
        raise ConfigError(
            key,
            f"[{low:g}, {high:g}] reaches outside the range of {each.name}, [{least:g}, {most:g}]; "
            "use inf or -inf for an open side, or widen the input's range",
        )
    _check_reachable(each, interval, slack, key)
    inner, outer = to_codes(scale, low, high), to_codes(scale, low - slack, high + slack)
    # Hysteresis must not hold a box on at an end of the range that its window leaves out.
    held_low = max(outer[0], min(inner[0], first + 1))
    held_high = min(outer[1], max(inner[1], last - 1))
    lowest, highest = each.valid
    return Window(
        max(lowest, inner[0]),
        min(highest, inner[1]),
        max(lowest, held_low),
        min(highest, held_high),
    )


def _check_reachable(each: Input, interval: Interval, slack: float, key: str) -> None:
    """This goes by nearest codes, so that leaving out the code at an end never causes a refusal."""
    scale = each.scale
    first, last = scale.window(*scale.limits)
    lowest, highest = each.valid
    # An edge of `valid` that is next to an end may have been moved there, so allow it a code.
    below, above = (int(code in (first + 1, last - 1)) for code in each.valid)
    low, high = interval
    inner, outer = scale.window(low, high), scale.window(low - slack, high + slack)
    if inner[0] > highest + above or inner[1] < lowest - below:
        raise ConfigError(key, f"it can never switch on: {each.name} is not valid anywhere in it")
    stays_below = outer[0] + below <= lowest < inner[0] - below
    stays_above = inner[1] + above < highest <= outer[1] - above
    # Beyond an end that saturates there are still readings to switch it off.
    if (stays_below and not (scale.saturates_below and lowest == first)) or (
        stays_above and not (scale.saturates_above and highest == last)
    ):
        ends_valid = sorted(scale.digits(code) for code in each.valid)
        raise ConfigError(
            key,
            f"with hysteresis {slack:g} it switches off outside [{low - slack:g}, {high + slack:g}]"
            f", and {each.name} is valid only within [{ends_valid[0]:g}, {ends_valid[1]:g}], so "
            "one side can never be reached; lower the hysteresis, or open that side with inf",
        )


def bounds(
    inputs: Mapping[str, Input], names: Iterable[str], known: Mapping[str, Interval], key: str
) -> Box:
    """Where these inputs are valid, and inside `known`. It has no hysteresis."""
    result = {}
    for name in (*names, *known):
        each = find_input(inputs, name, f"{key}.{name}")
        low, high = to_codes(each.scale, *known[name]) if name in known else each.valid
        low, high = max(low, each.valid[0]), min(high, each.valid[1])
        result[name] = Window(low, high, low, high)
    return result


def within(inner: Box, limits: Box) -> Box:
    """The part of a box inside limits that name all of its inputs."""
    result = {}
    for name, limit in limits.items():
        window = inner.get(name, limit)
        result[name] = Window(
            max(window.low, limit.low),
            min(window.high, limit.high),
            max(window.held_low, limit.low),
            min(window.held_high, limit.high),
        )
    return result
