"""From windows in physical units to windows of codes."""

import math
from collections.abc import Iterable, Mapping

from ..errors import ConfigError, suggest
from ..plan import Box, Input, Window

Interval = tuple[float, float]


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
    lowest, highest = each.valid
    inner, outer = scale.window(low, high), scale.window(low - slack, high + slack)
    if inner[0] > highest or inner[1] < lowest:
        raise ConfigError(key, f"it can never switch on: {each.name} is not valid anywhere in it")
    if (inner[0] > lowest >= outer[0]) or (inner[1] < highest <= outer[1]):
        ends_valid = sorted(scale.digits(code) for code in each.valid)
        raise ConfigError(
            key,
            f"with hysteresis {slack:g} it switches off outside [{low - slack:g}, {high + slack:g}]"
            f", and {each.name} is valid only within [{ends_valid[0]:g}, {ends_valid[1]:g}], so "
            "one side can never be reached; lower the hysteresis, or open that side with inf",
        )
    return Window(
        max(lowest, inner[0]), min(highest, inner[1]), max(lowest, outer[0]), min(highest, outer[1])
    )


def bounds(
    inputs: Mapping[str, Input], names: Iterable[str], known: Mapping[str, Interval], key: str
) -> Box:
    """Where these inputs are valid, and inside `known`. It has no hysteresis."""
    result = {}
    for name in (*names, *known):
        each = find_input(inputs, name, f"{key}.{name}")
        low, high = each.scale.window(*known[name]) if name in known else each.valid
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
