"""What a column's header says: a name, and perhaps a unit."""

import keyword
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

# A last word with no brackets is a unit only if listed here, so "temp_min" keeps its "min".
_UNITS = re.compile(
    r"(deg)?[cf]|k|celsius|fahrenheit|kelvin|deg|degrees|rad|dps|rpm|pct|percent|rh|pp[mb]|ugm3"
    r"|lux|lx|[muμ]?[vat]|volts?|amps?|[mk]?w|k?wh|k?ohms?|k?hz|db[am]?|[hk]?pa|m?bar|psi"
    r"|[mck]?m|[mk]?g|m?l|[muμn]?s|secs?|seconds|millis|micros|minutes|hours"
)
_BRACKETED = re.compile(r"(.*?[^\s_])[\s_]*(?:\(([^()]*)\)|\[([^\[\]]*)\])")
MAX_HEADER_CHARS = 200


class Header(NamedTuple):
    text: str
    stem: str  # the text without its unit
    unit: str


def key(text: str) -> str:
    """What is left of a name without case, accents, spacing and punctuation."""
    plain = unicodedata.normalize("NFKD", text).casefold().replace("%", "pct")
    return "".join(char for char in plain if char.isalnum())


def is_unit(text: str) -> bool:
    """Whether a cell by itself looks like a unit."""
    text = text.strip()
    bracketed = text[:1] + text[-1:] in ("()", "[]")
    return bracketed or "°" in text[:1] or bool(_UNITS.fullmatch(key(text.split("/")[0])))


def parse_header(text: str) -> Header:
    # Full-width brackets only: compatibility forms would also flatten the ² of a unit.
    plain = text.strip().replace("\uff08", "(").replace("\uff09", ")")
    if len(plain) <= MAX_HEADER_CHARS:
        if found := _BRACKETED.fullmatch(plain):
            unit = (found[2] or found[3] or "").strip()
            # "adc[0]" is a channel, not a quantity with a unit.
            if not unit.isdigit():
                return Header(text, found[1], unit)
        starts = [found.start() for found in re.finditer(r"[\s_,/-]+|[°%]", plain)]
        # A slash comes last: it starts the unit of "CO2/ppm", but not that of "speed m/s".
        for start in sorted(starts, key=lambda at: (plain[at] == "/", -at)):
            stem, unit = plain[:start].rstrip(" _,/-"), plain[start:].lstrip(" _,/-")
            if stem and is_unit(unit) and "_" not in unit:
                return Header(text, stem.removesuffix(" in"), unit)
    return Header(text, plain, "")


def parse_headers(texts: Sequence[str]) -> list[Header]:
    """Parses a row of headers. Beside "phase_b", the last letter of "phase_a" is not a unit."""
    headers = [parse_header(text) for text in texts]
    lettered = {
        key(header.text)[:-1]
        for header in headers
        if not header.unit and re.search(r"[ _-][A-Za-z]$", header.text)
    }
    return [
        Header(header.text, header.text, "")
        if key(header.stem) in lettered and header.text.endswith(header.unit)
        else header
        for header in headers
    ]


def identifiers(headers: Sequence[Header]) -> list[str]:
    """A distinct, lower-case ASCII name for each column."""
    short = [_snake(header.text if _bare_unit(header) else header.stem) for header in headers]
    names: list[str] = []
    for header, name in zip(headers, short, strict=True):
        base = name = name if short.count(name) == 1 else _snake(header.text)
        copy = 1
        while name in names or (name != short[len(names)] and name in short):
            copy += 1
            name = f"{base}_{copy}"
        names.append(name)
    return names


def _bare_unit(header: Header) -> bool:
    """Whether the unit is just a last word, which the user may well think of as the name's."""
    return header.unit.isalnum() and header.text.endswith(header.unit) and "°" not in header.text


def _snake(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    plain = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", plain)
    name = "_".join(re.findall(r"[a-z0-9]+", plain.lower())) or "input"
    return f"input_{name}" if name[0].isdigit() or keyword.iskeyword(name) else name
