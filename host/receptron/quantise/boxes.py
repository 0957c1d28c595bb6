"""From windows in physical units to windows of codes."""

import math
from collections.abc import Iterable, Mapping

from ..config.schema import Edges, fixed_edges
from ..errors import ConfigError, suggest
from ..plan import Box, Input, Window
from ..plan.edges import Interval, to_codes
from ..stages import Counter
from .settings import difference_name


def find_input(inputs: Mapping[str, Input], name: str, key: str) -> Input:
    if name not in inputs:
        raise ConfigError(key, f"'{name}' is not an input; {suggest(name, inputs)}")
    return inputs[name]


def box(
    inputs: Mapping[str, Input],
    where: Mapping[str, Edges],
    key: str,
    hysteresis: Mapping[str, float] | None = None,
) -> Box:
    """`hysteresis` overrides the inputs' own."""
    result = {}
    for name, edges in where.items():
        source = find_input(inputs, name, f"{key}.{name}")
        slack = (hysteresis or {}).get(name, source.hysteresis)
        result[name] = _window(source, fixed_edges(edges), slack, f"{key}.{name}")
        for setting in (edge for edge in edges if isinstance(edge, str)):
            interval = (
                0 if edges[0] == setting else -math.inf,
                0 if edges[1] == setting else math.inf,
            )
            own = difference_name(name, setting)
            result[own] = _window(inputs[own], interval, slack, f"{key}.{name}")
    return result


def _window(source: Input, interval: Interval, slack: float, key: str) -> Window:
    scale = source.scale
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
            f"[{low:g}, {high:g}] reaches outside the range of {source.name}, "
            f"[{least:g}, {most:g}]; use inf or -inf for an open side, or widen the input's range",
        )
    for counter in (stage for stage in source.stages if isinstance(stage, Counter)):
        if any(end % counter.step for end in ends):
            problem = f"over its range {source.name} is read in steps of {counter.step}"
            raise ConfigError(key, f"{problem}; write a multiple of that")
    _check_reachable(source, interval, slack, key)
    inner, outer = to_codes(scale, low, high), to_codes(scale, low - slack, high + slack)
    # If the window excludes an end of the range, hysteresis must not keep the box on there.
    held_low = max(outer[0], min(inner[0], first + 1))
    held_high = min(outer[1], max(inner[1], last - 1))
    lowest, highest = source.valid
    return Window(
        max(lowest, inner[0]),
        min(highest, inner[1]),
        max(lowest, held_low),
        min(highest, held_high),
    )


def _check_reachable(source: Input, interval: Interval, slack: float, key: str) -> None:
    """Refuses a window that could never switch on, or never switch off on one side.

    It uses nearest codes, so that excluding the code at an end of the range is never refused.
    """
    scale = source.scale
    first, last = scale.window(*scale.limits)
    lowest, highest = source.valid
    # `to_codes` may have moved an edge of `valid` one code in from the end, so allow for that.
    below, above = (int(code in (first + 1, last - 1)) for code in source.valid)
    low, high = interval
    inner, outer = scale.window(low, high), scale.window(low - slack, high + slack)
    if inner[0] > highest + above or inner[1] < lowest - below:
        raise ConfigError(key, f"it can never switch on: {source.name} is not valid anywhere in it")
    stays_below = outer[0] + below <= lowest < inner[0] - below
    stays_above = inner[1] + above < highest <= outer[1] - above
    # Beyond an end that saturates there are still readings to switch it off.
    if (stays_below and not (scale.saturates_below and lowest == first)) or (
        stays_above and not (scale.saturates_above and highest == last)
    ):
        ends_valid = sorted(scale.digits(code) for code in source.valid)
        raise ConfigError(
            key,
            f"with hysteresis {slack:g} it switches off outside [{low - slack:g}, {high + slack:g}]"
            f", and {source.name} is valid only within [{ends_valid[0]:g}, {ends_valid[1]:g}], so "
            "one side can never be reached; lower the hysteresis, or open that side with inf",
        )


def bounds(
    inputs: Mapping[str, Input], names: Iterable[str], known: Mapping[str, Interval], key: str
) -> Box:
    """Where these inputs are valid, and inside `known`. It has no hysteresis."""
    result = {}
    for name in (*names, *known):
        source = find_input(inputs, name, f"{key}.{name}")
        low, high = to_codes(source.scale, *known[name]) if name in known else source.valid
        low, high = max(low, source.valid[0]), min(high, source.valid[1])
        result[name] = Window(low, high, low, high)
    return result


def held_within(source: Input, interval: Interval, slack: float, limit: Window) -> Window:
    """The part inside a limit. Its hysteresis stops short of any end that it leaves out."""
    low, high = to_codes(source.scale, *interval)
    low, high = max(low, limit.low), min(high, limit.high)
    outer = to_codes(source.scale, interval[0] - slack, interval[1] + slack)
    held_low = max(outer[0], min(low, limit.low + 1))
    return Window(low, high, held_low, min(outer[1], max(high, limit.high - 1)))


def within(inner: Box, limits: Box) -> Box:
    """The part of a box inside limits that name all of its inputs."""
    result = {}
    for name, limit in limits.items():
        window = inner.get(name, limit)
        result[name] = Window(
            max(window.low, limit.low),
            min(window.high, limit.high),
            max(window.held_low, limit.held_low),
            min(window.held_high, limit.held_high),
        )
    return result
