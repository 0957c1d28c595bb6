"""From `rate_hz` to the ADC's divider, and from milliseconds to frames."""

import math

from ..config import Config
from ..errors import ConfigError
from ..plan import ADC_CLOCK_HZ, Timing
from .inputs import kind_of

MIN_RATE_HZ = 0.1

_FASTEST_256 = 96 << 8
_SLOWEST_256 = 65536 << 8


def _analog_count(config: Config) -> int:
    return sum(kind_of(entry) == "analog" for entry in config.inputs.values())


def top_rate_hz(config: Config) -> float:
    """The most that the ADC can convert."""
    return ADC_CLOCK_HZ * 256 / _FASTEST_256 / max(1, _analog_count(config))


def timing(config: Config) -> Timing:
    """Here "max" is the ADC's limit. compiler/fastest.py finds the config's own."""
    analog_count, top_hz = _analog_count(config), top_rate_hz(config)
    channels = max(1, analog_count)
    wanted_hz = top_hz if isinstance(config.rate_hz, str) else config.rate_hz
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
