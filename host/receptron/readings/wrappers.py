"""Takes off what programs and terminals print around numbers: times, tags, brackets and names."""

import re
from collections.abc import Callable, Collection
from functools import partial

from .checks import check_one_sensor
from .dialect import SNIFF_LINES
from .headers import key
from .layout import starts_data
from .lines import Batches, Lines
from .pairs import pairs, pairs_as_table

_CLOCK = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T])?\d\d?:\d\d:\d\d(?:[.,:]\d+)?+"
# A space alone ends a time only before a list or a name, since it may also be the delimiter.
_STAMP = re.compile(
    rf"\[? *({_CLOCK}(?: [AP]M)?|\d[\d:.]+\d(?= *[-=]>|[\]:] +\S))(?:\]:?|\s*[-=]?>|:|\s+-\s"
    r"|(?= +(?:[-(\[{]?\d[\d.]*[,;\t]|[^,;\t]*[^\W\d] ?[:=])))\s*"
)
_LIST = r"[-+.\d][-+.\deE]*+(?:[,;\s]++(?:[-+.\d][-+.\deE]*+|nan|None))++[,;\s]*+"
_TAG = re.compile(rf"^([^\W\d][\w ]*+)[:>]\s*(?=[(\[]?{_LIST}[)\]]?$)")
_BYTES = re.compile(r"^b'|(?:\\r)?\\n'$")
# "(5)" and "(1,5)" are left, unless they are the whole line: accountants mean a minus.
_BRACKETS = re.compile(
    r"^\s*[(\[<{]([^()\[\]:=]*\d[^()\[\]:=]*)[)\]>}],?\s*$"
    rf'|(?<!\w)"?(?:\((?![\d.]*,?\d*\))|\[)\s*({_LIST}|[-+.\d]+)[)\]]"?'
)


def unwrapped(head: Lines, rest: Batches, source: str, live: bool) -> tuple[Lines, Batches]:
    """What most of the head's last lines have is taken off every line."""
    for find, remove in (
        (_STAMP.match, _without_stamps),
        (_BYTES.search, partial(_without, _BYTES)),
        (_TAG.match, partial(_without_tags, [], source)),
        (_BRACKETS.search, partial(_without, _BRACKETS)),
    ):
        if _mostly(find, head, live):
            head, rest = remove(head), map(remove, rest)
    if _mostly(pairs, head, live):
        rest = pairs_as_table(head, rest, source)
        head = next(rest).then(next(rest))
    return head, rest


def has_a_row(head: Lines, source: str, hints: Collection[str]) -> bool:
    """Whether a live stream has given one. Names must include all that are wanted, or recur."""
    table = unwrapped(head, iter(()), source, True)[0]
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


def _without_tags(first: list[str], source: str, lines: Lines) -> Lines:
    tags = [found[1] if (found := _TAG.match(text)) else "" for text in lines.texts]
    first[:] = first or [*filter(None, tags)][:1]
    check_one_sensor("".join(first), tags, source, lines)
    return lines._replace(texts=[_TAG.sub("", text) for text in lines.texts])


def _without(pattern: re.Pattern[str], lines: Lines) -> Lines:
    unwrap = partial(pattern.sub, lambda found: "".join(filter(None, found.groups())))
    return lines._replace(texts=[*map(unwrap, lines.texts)])
