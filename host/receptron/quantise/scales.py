"""An input's scale, from its range, its calibration or its thermistor."""

import itertools
import math
from fractions import Fraction

import numpy as np

from receptron_fw.layout import MAX_COUNT, TOP_CODE

from ..config import schema
from ..errors import ConfigError
from ..plan import Curve
from ..plan.boards import FULL_SCALE_VOLTS
from ..plan.scale import Scale
from .curves import fit_curve

DEFAULT_PULSE_RANGE_HZ = (0, 1000)
DEFAULT_NTC_RANGE_CELSIUS = (-40, 125)

# The chip's sensor gives 0.706 V at 27 C and falls 1.721 mV a degree (pico-sdk, hardware/adc.h).
_CHIP_CELSIUS = Scale(
    (0, TOP_CODE), (27 + 0.706 / 0.001721, 27 - (FULL_SCALE_VOLTS - 0.706) / 0.001721)
)
_ZERO_CELSIUS_KELVIN = 273.15
_RATED_KELVIN = _ZERO_CELSIUS_KELVIN + 25
_LOG_OHMS_STEP = 0.08  # between points; the lines that join them are then within 0.04 C up to 100 C
_RAIL_CODES = 40  # with a real ADC's offset and noise, an open or shorted probe reads within these


def input_scale(key: str, entry: schema.Input) -> Scale:
    if entry.kind == "digital":
        return Scale.linear(0, 1)
    if entry.pin == "temperature":
        return _CHIP_CELSIUS
    if entry.kind == "counter":
        return _counts(f"{key}.range", *entry.range or (0, TOP_CODE))
    if entry.calibration:
        for other in ("range", "ntc"):
            if getattr(entry, other):
                problem = "the calibration already sets the range; remove it"
                raise ConfigError(f"{key}.{other}", problem)
        return _calibration(f"{key}.calibration", entry.calibration)
    if entry.ntc:
        return _thermistor(key, entry, entry.ntc)
    default = DEFAULT_PULSE_RANGE_HZ if entry.kind == "pulse" else (0, FULL_SCALE_VOLTS)
    low, high = entry.range or default
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-6):
        raise ConfigError(f"{key}.range", "its two ends must differ")
    return Scale.linear(low, high)


def spread_evenly(scale: Scale) -> Curve | None:
    """From its codes to ones that run evenly over its values, unless they do already."""
    if scale.is_linear:
        return None
    spread = Scale.linear(*scale.limits).code(scale.value(np.arange(TOP_CODE + 1)))
    return fit_curve(spread.astype(np.float64))


def round_scale(low: float, high: float, least_exponent: int = -9) -> Scale:
    """With the finest step of 1, 2 or 5 times a power of ten, so that round numbers are exact."""
    for exponent, digit in itertools.product(range(least_exponent, 16), (1, 2, 5)):
        step = digit * Fraction(10) ** exponent
        first, last = math.floor(Fraction(str(low)) / step), math.ceil(Fraction(str(high)) / step)
        if last - first <= TOP_CODE:
            break
    return Scale((0, last - first), (float(first * step), float(last * step)))


def _counts(key: str, low: float, high: float) -> Scale:
    if low % 1 or high % 1 or not 0 <= low < high <= MAX_COUNT // 2:
        raise ConfigError(key, f"write two different whole numbers from 0 to {MAX_COUNT // 2:,}")
    return round_scale(low, high, least_exponent=0)


def _calibration(key: str, points: list[tuple[float, float]]) -> Scale:
    volts, values = np.array(sorted(points)).T
    if volts[0] < 0 or volts[-1] > FULL_SCALE_VOLTS:
        raise ConfigError(key, f"each point is [volts, value], with 0 to {FULL_SCALE_VOLTS} volts")
    codes = volts / FULL_SCALE_VOLTS * TOP_CODE
    if np.diff(codes).min() < 1:
        raise ConfigError(key, "two points have the same voltage; remove one")
    if abs(np.sign(np.diff(values)).sum()) != len(values) - 1:
        raise ConfigError(key, "the values must all rise, or all fall, with the voltage")
    return Scale(tuple(codes.tolist()), tuple(values.tolist()))


def _thermistor(key: str, entry: schema.Input, ntc: schema.Ntc) -> Scale:
    """The beta equation, for a thermistor from the pin to GND."""
    if entry.unit not in ("", "°C", "C", "degC"):
        raise ConfigError(f"{key}.unit", "a thermistor reads in °C; remove it")
    at_25 = math.log(ntc.ohms / ntc.series_ohms)

    def log_ratio(celsius: float) -> float:
        """Of the thermistor's resistance to the resistor's."""
        return at_25 + ntc.beta * (1 / max(1, celsius + _ZERO_CELSIUS_KELVIN) - 1 / _RATED_KELVIN)

    low, high = entry.range or DEFAULT_NTC_RANGE_CELSIUS
    limit = math.log(TOP_CODE / _RAIL_CODES - 1)
    hot, cold = max(-limit, log_ratio(high)), min(limit, log_ratio(low))
    if cold - hot < _LOG_OHMS_STEP:
        raise ConfigError(
            f"{key}.ntc",
            f"this divider cannot measure {low:g} to {high:g} °C; widen the range, or "
            "choose series_ohms near the thermistor's own resistance there",
        )
    ratios = np.linspace(hot, cold, 2 + int((cold - hot) / _LOG_OHMS_STEP))
    kelvins = 1 / (1 / _RATED_KELVIN + (ratios - at_25) / ntc.beta)
    celsius = (kelvins - _ZERO_CELSIUS_KELVIN).round(6)
    if entry.range and (hot, cold) != (log_ratio(high), log_ratio(low)):
        raise ConfigError(
            f"{key}.range",
            f"this divider covers only {celsius[-1]:.1f} to {celsius[0]:.1f} °C of it, and beyond "
            "that reads like an open or shorted probe; narrow the range, or change series_ohms",
        )
    codes = (TOP_CODE / (1 + np.exp(-ratios))).round(3)
    return Scale(tuple(codes.tolist()), tuple(celsius.tolist()))
