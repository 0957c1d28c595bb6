"""Recognises units, and converts between them."""

import re
import unicodedata
from functools import cache
from typing import Any

# Other text counts as a unit only where its place shows it, so "temp_min" keeps its "min".
UNIT = (
    r"(?i:(?:deg ?|[°º*\ufffd] ?)?[cf]|[°º]|%(?: ?rh)?|k|celsius|fahrenheit|kelvin|deg|degrees|rad"
    r"|dps|rpm|pct|percent|rh|pp[mb]|ugm3|lux|lx|[kmuµμ]?[vatΩ]|volts?|amps?|[mk]?w|k?wh|k?ohms?|k?hz"
    r"|db[am]?|[hk]?pa|m?bar|psi|[mck]?m|[mkuµμ]?g|m?l|[muµμn]?s|secs?|seconds|millis|micros|minutes"
    r"|hours|°(?=/))(?:/[A-Za-z]{1,3}\^?[23²³]?)?"
)
# Pint's spellings of what loggers write, by their lower case. Some mean two things.
_SPELLINGS = {
    **dict.fromkeys(["c", "degc", "celsius"], "degC"),
    **dict.fromkeys(["f", "degf", "fahrenheit"], "degF"),
    **dict.fromkeys(["pct", "percent", "rh", "%rh"], "%"),
    **dict.fromkeys(["raw", "adc", "lsb", "counts", "codes"], "count"),
    **{own.lower(): own for own in ("V", "mV", "kV", "A", "mA", "K", "W", "kW", "Wh", "kWh")},
    **{own.lower(): own for own in ("Hz", "kHz", "Pa", "hPa", "kPa", "psi", "ppm", "rpm")},
    **{"volt": "V", "volts": "V", "amps": "A", "lux": "lx", "dps": "deg/s", "ugm3": "ug/m**3"},
    **{"g": "g_n|gram", "mg": "milligravity|mg", "m/s/s": "m/s**2"},
}


def is_unit(text: str) -> bool:
    return bool(re.fullmatch(UNIT, unicodedata.normalize("NFKC", text.strip(" ()[]"))))


def _spelling(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.replace("º", "°")).replace(" ", "")
    text = re.sub(r"^[°*\ufffd](?=[CFKcfk]$)", "", text).replace("°", "deg")
    return _SPELLINGS.get(text.lower()) or re.sub(r"\^?([23])$", r"**\1", text)


@cache
def _registry() -> Any:
    import pint  # takes a third of a second, so only where two units differ

    return pint.UnitRegistry()


@cache
def conversion(unit: str, wanted: str) -> tuple[float, float] | None:
    """A factor and an offset. None if either is unknown; a ValueError if they cannot convert."""
    unit, wanted = _spelling(unit), _spelling(wanted)
    if unit == wanted:
        return 1, 0
    if re.search("rpm|rad|deg/", unit + wanted):  # beside those, a cycle is a whole turn
        unit, wanted = (own.replace("Hz", "turn/s") for own in (unit, wanted))
    try:
        ours, theirs = ([*map(_parsed, own.split("|"))] for own in (unit, wanted))
    except (ValueError, AttributeError, TypeError, AssertionError):
        return None
    root = _registry().get_root_units
    for one, other in ((a, b) for a in ours for b in theirs if root(a)[1] == root(b)[1]):
        zero, unity = (_registry().convert(value, one, other) for value in (0.0, 1.0))
        return float(f"{unity - zero:.11g}"), float(f"{zero:.11g}")
    raise ValueError(unit)


def _parsed(text: str) -> Any:
    if not re.fullmatch(r"%|[^\W\d]{1,20}(/[^\W\d]{1,9})?(\*\*[23])?", text):
        raise ValueError(text)
    return _registry().Unit(text)
