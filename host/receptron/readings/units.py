"""Recognises units, and converts between them."""

import re
import unicodedata
from functools import cache
from itertools import product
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
    **{"g": "g_n|gram", "mg": "milligravity|mg", "m/s/s": "m/s**2", "mb": "mbar"},
}
_PLAIN = r"((%|[^\W\d]{1,20}(/[^\W\d]{1,9})?(\*\*[23])?)[| ])+"  # Pint would work out any formula


def is_unit(text: str) -> bool:
    return bool(re.fullmatch(UNIT, unicodedata.normalize("NFKC", text.strip(" ()[]"))))


def _spelling(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.replace("º", "°")).replace(" ", "")
    text = re.sub(r"^[°*\ufffd](?=[CFKcfk]$)", "", text).replace("°", "deg")
    return _SPELLINGS.get(text.lower()) or re.sub(r"\^?([23])$", r"**\1", text)


@cache
def conversion(unit: str, wanted: str) -> tuple[float, float] | None:
    """A factor and an offset. None if either is unknown; a ValueError if they cannot convert."""
    if unit != wanted and (part := re.fullmatch(r"(0\.0*1) ?(\D+)", unit)):
        return (whole := conversion(part[2], wanted)) and (whole[0] * float(part[1]), whole[1])
    unit, wanted = _spelling(unit), _spelling(wanted)
    if unit == wanted:
        return 1, 0
    if not re.fullmatch(_PLAIN, f"{unit} {wanted} "):
        return None
    import pint  # takes a third of a second, so only where two units differ

    if re.search("rpm|rad|deg/", unit + wanted):  # beside those, a cycle is a whole turn
        unit, wanted = (own.replace("Hz", "turn/s") for own in (unit, wanted))
    units: Any = pint.get_application_registry()  # type: ignore[no-untyped-call]
    try:
        ours, theirs = ([*map(units.Unit, own.split("|"))] for own in (unit, wanted))
    except (pint.PintError, ValueError):
        return None
    for one, other in product(ours, theirs):
        if units.get_root_units(one)[1] == units.get_root_units(other)[1]:
            zero, unity = (units.convert(value, one, other) for value in (0.0, 1.0))
            return float(f"{unity - zero:.11g}"), float(f"{zero:.11g}")
    raise ValueError(unit)
