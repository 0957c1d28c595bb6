"""Takes off what programs and terminals print around numbers: times, tags, brackets and names."""

import re
from collections.abc import Callable, Collection
from functools import partial
from itertools import chain, count

from .cells import kind
from .dialect import SNIFF_LINES
from .headers import key
from .layout import starts_data
from .lines import Batches, Lines
from .units import UNIT

_CLOCK = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T])?\d\d?:\d\d:\d\d(?:[.,:]\d+)?+"
# A space alone ends a time only before a list or a name, since it may also be the delimiter.
_STAMP = re.compile(
    rf"\[? *({_CLOCK}(?: [AP]M)?|\d[\d:.]+\d(?= *[-=]>|[\]:] +\S))(?:\]:?|\s*[-=]?>|:|\s+-\s"
    r"|(?= +(?:[-(\[{]?\d[\d.]*[,;\t]|[^,;\t]*[^\W\d] ?[:=])))\s*"
)
_LIST = r"[-+.\d][-+.\deE]*+(?:[,;\s]++(?:[-+.\d][-+.\deE]*+|nan|None))++[,;\s]*+"
_TAG = re.compile(rf"^[^\W\d][\w ]*+[:>]\s*(?=[(\[]?{_LIST}[)\]]?$)|^b'|(?:\\r)?\\n'$")
# "(5)" and "(1,5)" are left, unless they are the whole line: accountants mean a minus.
_BRACKETS = re.compile(
    r"^\s*[(\[<{]([^()\[\]:=]*\d[^()\[\]:=]*)[)\]>}],?\s*$"
    rf'|(?<!\w)"?(?:\((?![\d.]*,?\d*\))|\[)\s*({_LIST}|[-+.\d]+)[)\]]"?'
)
_STARTS_PAIRS = re.compile(r"""[{\s>"']*[^\W\d][^:=,;\t|]*+(?:=|(?<!\d):|:(?!\d\d:))""")
_MEASURED = rf"[-+]?\.?\d(?:[.,]?\d|[eE][-+]?\d)*+(?: ?{UNIT}(?![\w:=]))?"
# A word after a colon, a time, or a number that is not part of a name.
_VALUE = re.compile(
    r"""(?:(?<=[:=])[\s"']*+([^\W\d][\w-]*+)(?![\w ]*["']?[:=])"""
    rf"|(?<![\w.^/])(\d\d+[-:/]\d\d[-:/][\d:/.TZ+-]+|{_MEASURED}))(?!\w|\s?[:=])"
)
_TIGHT_NAME = re.compile(r"""((?<=["'])[^"']+(?=["']:)|[\w.]+(?==$))["':= ]*$""")  # after any tag
_AROUND_NAME = re.compile(r"""[:=,;|{}"'>]|[(\[]\s*$|^[)\]]""")


def unwrapped(head: Lines, rest: Batches, live: bool) -> tuple[Lines, Batches]:
    """What most of the head's last lines have is taken off every line."""
    for find, remove in (
        (_STAMP.match, _without_stamps),
        (_TAG.search, partial(_without, _TAG)),
        (_BRACKETS.search, partial(_without, _BRACKETS)),
    ):
        if _mostly(find, head, live):
            head, rest = remove(head), map(remove, rest)
    if _mostly(_pairs, head, live):
        rest = _pairs_as_table(head, rest)
        head = next(rest).then(next(rest))
    return head, rest


def has_a_row(head: Lines, hints: Collection[str]) -> bool:
    """Whether a live stream has given one. Names must include all that are wanted, or recur."""
    table = unwrapped(head, iter(()), True)[0]
    if table.numbers[0]:
        return starts_data(table.texts)
    return len(table.texts) > 2 or {*map(key, hints)} <= {*map(key, table.texts[0].split("\t"))}


def _mostly(has: Callable[[str], object], head: Lines, live: bool) -> bool:
    texts = [text for text in head.texts if re.search(r"\d", text)][-1 if live else -SNIFF_LINES :]
    return 2 * sum(bool(has(text)) for text in texts) > len(texts)


def _without_stamps(lines: Lines) -> Lines:
    found = [(_STAMP.match(text), text) for text in lines.texts]
    texts = [text[stamp.end() :] if stamp else text for stamp, text in found]
    return lines._replace(texts=texts, stamps=[stamp[1] if stamp else "" for stamp, _ in found])


def _without(pattern: re.Pattern[str], lines: Lines) -> Lines:
    unwrap = partial(pattern.sub, lambda found: "".join(filter(None, found.groups())))
    return lines._replace(texts=[*map(unwrap, lines.texts)])


def _pairs(text: str) -> dict[str, str]:
    """A line's values by their names. One with no name is numbered after the one before it."""
    found, name, end = dict[str, str](), "", 0
    for value in _VALUE.finditer(text if _STARTS_PAIRS.match(text) else ""):
        own = _TIGHT_NAME.search(before := text[end : value.start()][-200:])
        name = own[1] if own else " ".join(_AROUND_NAME.sub(" ", before).split()) or name
        copies = chain([name], (f"{name} {number}" for number in count(2)))
        found[next(own for own in copies if own not in found)] = value[1] or value[2]
        end = value.end()
    return found if "number" in map(kind, found.values()) else {}


def _pairs_as_table(head: Lines, batches: Batches) -> Batches:
    """A header as line 0, and rows. A row takes lines until it has the last name, or one recurs."""
    names = list({name: 0 for text in head.texts for name in _pairs(text)})
    yield Lines([0], ["\t".join(names) + "\t"], False, head.stamps and [""])
    row, last = dict[str, str](), head

    def finish() -> str:
        return "".join(f"{row.pop(name, '')}\t" for name in names)

    for lines in filter(lambda lines: lines.texts, chain([head], batches)):
        done, last = list[tuple[int, str]](), lines
        for at, found in enumerate(map(_pairs, lines.texts)):
            done += [(at, finish())] if found.keys() & row.keys() else []
            row.update((name, found[name]) for name in names if name in found)
            done += [(at, finish())] if names[-1] in row else []
        yield lines.only([at for at, _ in done])._replace(texts=[text for _, text in done])
    if row:
        yield last.only([len(last.texts) - 1])._replace(texts=[finish()])
