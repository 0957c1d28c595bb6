"""Turns lines of names and values, such as "temp: 21.5 hum: 40", into a table."""

import re
from collections import Counter
from itertools import chain, count

from .cells import kind
from .checks import check_one_sensor
from .documents import note
from .lines import Batches, Lines
from .units import UNIT

_STARTS_PAIRS = re.compile(r"""[{\s>"']*[^\W\d][^:=,;\t|]*+(?:=|(?<!\d):|:(?!\d\d:))""")
_MEASURED = rf"[-+]?\.?\d(?:[.,]?\d|[eE][-+]?\d)*+(?: ?{UNIT}(?![\w:=]))?"
# A word after a colon, a time, or a number that is not part of a name.
_VALUE = re.compile(
    r"""(?:(?<=[:=])[\s"']*+([^\W\d][\w-]*+)(?![\w ]*["']?[:=])"""
    rf"|(?<![\w.^/])(\d\d+[-:/]\d\d[-:/][\d:/.TZ+-]+|{_MEASURED}))(?!\w|\s?[:=])"
)
_IN_NAME = re.compile(r"[^:=]*[^\W\d] #?\d\d?(?![\d.])(?=[^:=,;|]*+[:=])")  # "device 1 is:"
_TIGHT_NAME = re.compile(r"""((?<=["'])[^"']+(?=["']:)|[\w.]+(?==$))["':= ]*$""")  # after any tag
_AROUND_NAME = re.compile(r"""[:=,;|{}"'>]|[(\[]\s*$|^[)\]]""")


def pairs(text: str) -> dict[str, str]:
    """A line's values by their names. One with no name is numbered after the one before it."""
    found, name, end = dict[str, str](), "", 0
    for value in _VALUE.finditer(text if _STARTS_PAIRS.match(text) else ""):
        if (inner := _IN_NAME.match(text, end, end + 200)) and inner.end() >= value.end():
            continue
        tight = _TIGHT_NAME.search(before := text[end : value.start()][-200:])
        own = tight[1] if tight else " ".join(_AROUND_NAME.sub(" ", before).split())
        name, end = own or name, value.end()
        # A name that is given twice heads two columns, and a header's spaces are dropped.
        copies = (name + (" " * n if own or not n else f" {n + 1}") for n in count())
        found[next(copy for copy in copies if copy not in found)] = value[1] or value[2]
    return found if "number" in map(kind, found.values()) else {}


def pairs_as_table(head: Lines, batches: Batches, source: str) -> Batches:
    """A header as line 0, and rows. A row takes lines until it has the last name, or one recurs."""
    counts = Counter(name for text in head.texts for name in pairs(text))
    names, most = [*counts], max(counts.values())
    usual = {name for name in names if 4 * counts[name] > most}
    yield Lines([0], ["\t".join(names) + "\t"], False, head.stamps and [""])
    row, last, odd = dict[str, str](), head, ""
    first_seen: dict[str, list[str]] = {}  # for each usual name, all those of its first line

    def finish() -> str:
        return "".join(f"{row.pop(name, '')}\t" for name in names)

    for lines in filter(lambda lines: lines.texts, chain([head], batches)):
        done, last, is_noted = list[tuple[int, str]](), lines, bool(odd)
        for at, found in enumerate(map(pairs, lines.texts)):
            own, text = [*found], lines.texts[at]
            for other in (first_seen.setdefault(name, own) for name in own if name in usual):
                if other[0] not in own and own[0] not in other:  # "Accel X: Y:" and "Gyro X: Y:"
                    check_one_sensor(other[0], own[:1], source, lines.only([at]))
            if first_seen and not odd and usual.isdisjoint(own) and re.search(r"\w", text):
                odd = f"line {lines.numbers[at]}: lines such as {text[:60]!r}"
            done += [(at, finish())] if found.keys() & row.keys() else []
            row.update((name, found[name]) for name in names if name in found)
            done += [(at, finish())] if names[-1] in row else []
        yield lines.only([at for at, _ in done])._replace(texts=[text for _, text in done])
        if odd and not is_noted:  # only now, since the file may have been refused meanwhile
            note(f"{source}, {odd} give none of the usual readings")
    if row and usual - row.keys():
        note(f"{source} ends in part of a row; check that each starts at {names[0]!r}")
    if row:
        yield last.only([len(last.texts) - 1])._replace(texts=[finish()])
