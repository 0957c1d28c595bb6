"""What a column's header says: a name, and perhaps a unit."""

import keyword
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from .units import UNIT, is_unit

_BRACKETED = re.compile(r"(.*?[^\s_])[\s_]*(?:\(([^()]*)\)|\[([^\[\]]*)\])")
_INNER_UNIT = re.compile(rf"(.+?)(?:[ _]*[(\[]({UNIT})[)\]]|(?<!\d),? (°[CF]|%))([ _][^(]*)(\(.*)?")
_BEFORE_UNIT = re.compile(r"[\s_,/:-]+|[°%]|(?<=[a-z]{3})[CF]$")
_MAX_HEADER_CHARS = 200
UNIT_S = {"ns": 1e-9, "min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0}
UNIT_S |= dict.fromkeys(["s", "sec", "secs", "seconds"], 1.0)
UNIT_S |= dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3)
UNIT_S |= dict.fromkeys(["us", "μs", "micros", "microseconds"], 1e-6)
_CLOCK_NAME = re.compile(
    r"(unix|epoch|utc|local|elapsed|up|run|system|device|host|sample|log|rtc|gps)?"
    r"(time|timestamp|stamp|datetime|date)(utc|local)?|unix|epoch|elapsed|createdat|ticks?|zeit"
    r"|datum|lastchanged|lastupdated|ms|millis|milliseconds|micros|microseconds|secs?|seconds"
)


class Header(NamedTuple):
    text: str
    stem: str  # the text without its unit
    unit: str

    @property
    def has_bare_unit(self) -> bool:
        """Whether the unit is just a last word, which may well be meant as part of the name."""
        return self.unit.isalnum() and self.text.endswith(self.unit) and "°" not in self.text

    @property
    def is_clock(self) -> bool:
        stem = key(self.stem)
        return bool(_CLOCK_NAME.fullmatch(stem)) or (stem == "t" and key(self.unit) in UNIT_S)


def key(text: str) -> str:
    """What is left of a name without case, accents, spacing and punctuation."""
    plain = unicodedata.normalize("NFKD", text).casefold().replace("%", "pct")
    return "".join(char for char in plain if char.isalnum())


def parse_header(text: str) -> Header:
    # Full-width brackets only: compatibility forms would also flatten the ² of a unit.
    plain = text.strip().replace("\uff08", "(").replace("\uff09", ")")
    if len(plain) <= _MAX_HEADER_CHARS:
        found, inner = _BRACKETED.fullmatch(plain), _INNER_UNIT.fullmatch(plain)
        if inner and not (found and is_unit(found[2] or found[3] or "")):
            return Header(text, (inner[1] + inner[4]).strip(), inner[2] or inner[3])
        # "adc[0]" is a channel, not a quantity with a unit.
        if found and not (unit := (found[2] or found[3] or "").strip()).isdigit():
            return Header(text, found[1], unit)
        for start in (found.start() for found in _BEFORE_UNIT.finditer(plain)):
            stem, unit = plain[:start], plain[start:].lstrip(" _,/:-")
            if stem and is_unit(unit):
                return Header(text, stem.removesuffix(" in"), unit)
    return Header(text, plain, "")


def parse_headers(texts: Sequence[str]) -> list[Header]:
    """Parses a row of headers. Beside "phase_b", the last letter of "phase_a" is not a unit."""
    headers = [parse_header(text) for text in texts]
    lettered = {key(h.text)[:-1] for h in headers if not h.unit and re.search(r"[ _-]\D$", h.text)}
    is_lettered = [h.has_bare_unit and key(h.stem) in lettered for h in headers]
    return [Header(h.text, h.text, "") if is_lettered[c] else h for c, h in enumerate(headers)]


def unit_columns(headers: Sequence[Header], sample: Sequence[Sequence[str]]) -> dict[int, int]:
    """By column, the one with its units: the next if that is "unit", or one such as "TempUnit"."""
    found: dict[int, int] = {}
    for at, header in enumerate(headers):
        of, is_named, _ = key(header.text).partition("unit")
        cells = {cell.strip() for cell in sample[at]} - {""}  # "A" beside "B" is no unit
        if is_named and any(is_unit(c) and (c[1:] or all(map(is_unit, cells))) for c in cells):
            owners = [c for c, own in enumerate(headers) if of and key(own.text).startswith(of)]
            found |= {c: at for c in owners or [at - 1] if 0 <= c != at}
    return found


def identifiers(headers: Sequence[Header]) -> list[str]:
    """A distinct, lower-case ASCII name for each column."""
    short = [_snake(header.text if header.has_bare_unit else header.stem) for header in headers]
    names: list[str] = []
    for header, name in zip(headers, short, strict=True):
        base = name = name if short.count(name) == 1 else _snake(header.text)
        copy = 1
        while name in names or (name != short[len(names)] and name in short):
            name = f"{base}_{(copy := copy + 1)}"
        names.append(name)
    return names


def _snake(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    plain = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", plain)
    name = "_".join(re.findall(r"[a-z0-9]+", plain.lower())) or "input"
    return f"input_{name}" if name[0].isdigit() or keyword.iskeyword(name) else name
