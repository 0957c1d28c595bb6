"""From `rate_hz` to the ADC's divider, and from milliseconds to frames."""

import math

from ..errors import ConfigError
from ..plan import ADC_CLOCK_HZ, Timing

MIN_RATE_HZ = 0.1

_FASTEST_256 = 96 << 8
_SLOWEST_256 = 65536 << 8


def top_rate_hz(analog_count: int) -> float:
    """The most that the ADC can convert."""
    return ADC_CLOCK_HZ * 256 / _FASTEST_256 / max(1, analog_count)


def timing(rate_hz: float | str, analog_count: int) -> Timing:
    """Here "max" is the ADC's limit. compiler/fastest.py finds the config's own."""
    channels, top_hz = max(1, analog_count), top_rate_hz(analog_count)
    wanted_hz = top_hz if isinstance(rate_hz, str) else rate_hz
    if not MIN_RATE_HZ <= wanted_hz <= math.ceil(top_hz):
        raise ConfigError(
            "rate_hz",
            f"with {analog_count} analog inputs it must be from {MIN_RATE_HZ} to {top_hz:.0f}, "
            'or "max"',
        )
    frame_256 = ADC_CLOCK_HZ * 256 / wanted_hz / channels
    fewest = math.ceil(frame_256 / _SLOWEST_256)
    # Among a few ways to average slow frames, one usually hits the rate exactly.
    choices = range(fewest, fewest * 5 // 4 + 2) if fewest > 1 else [1]
    scans = min(choices, key=lambda n: abs(round(frame_256 / n) * n - frame_256))
    period_256 = max(_FASTEST_256, round(frame_256 / scans))
    if _FASTEST_256 < period_256 < 97 << 8:
        period_256 = 97 << 8  # the divider has nothing between this and full speed
    return Timing(channels, period_256, scans)
