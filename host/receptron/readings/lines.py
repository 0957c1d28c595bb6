"""Turns a file or a pipe into batches of numbered lines, in bounded memory."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from ..errors import UserError
from .documents import as_csv

MAX_LINE_CHARS = BLOCK_CHARS = 262_144

_OPENS_QUOTE = re.compile(r'(?:^|[,;\t|]) *+"(?:[^"]|"")*+$')
_CLOSES_QUOTE = re.compile(r'(?:[^"]|"")*+" *(?:[,;\t|]|$)')


class Lines(NamedTuple):
    """Lines that are not blank, without their line ends."""

    numbers: Sequence[int]
    texts: list[str]
    unterminated: bool = False  # the input stopped before the end of the last of these lines
    stamps: Sequence[str] = ()  # the time that a terminal put before each

    def only(self, indices: Sequence[int]) -> "Lines":
        numbers, texts = [self.numbers[i] for i in indices], [self.texts[i] for i in indices]
        stamps = self.stamps and [self.stamps[i] for i in indices]
        is_last = len(self.texts) - 1 in indices[-1:]
        return Lines(numbers, texts, self.unterminated and is_last, stamps)

    def where(self, test: Callable[[str], object]) -> "Lines":
        return self.only([i for i, text in enumerate(self.texts) if test(text)])

    def then(self, more: "Lines") -> "Lines":
        numbers, stamps = [*self.numbers, *more.numbers], [*self.stamps, *more.stamps]
        return Lines(numbers, self.texts + more.texts, more.unterminated, stamps)


Batches = Iterator[Lines]


def line_error(source: str, line: int, problem: str) -> UserError:
    return UserError(f"{source}, line {line}: {problem}")


@contextmanager
def open_lines(source: str | Path, name: str, live: bool) -> Iterator[Batches]:
    """The source's lines: one at a time if `live`, else a block at a time."""
    with ExitStack() as stack:
        keep = stack.enter_context
        try:
            if not (text := as_csv(name)):
                file: Any = sys.stdin.buffer if source == "-" else keep(open(name, "rb"))  # noqa: SIM115
                # A stray byte in a unit or a note need not stop us. Elsewhere it is reported.
                text = io.TextIOWrapper(file, json.detect_encoding(file.peek()), "replace")
                stack.callback(lambda: text.closed or text.detach())
        except OSError as error:
            raise UserError(f"cannot read {name}: {error.strerror}") from None
        yield _batches(text, name, live)


def _batches(text: TextIO, name: str, live: bool) -> Iterator[Lines]:
    first = 1
    while block := ("" if live else text.read(BLOCK_CHARS)) + text.readline(MAX_LINE_CHARS + 1):
        texts = block.removesuffix("\n").split("\n")
        lines = Lines(range(first, first + len(texts)), texts, not block.endswith("\n"))
        if max(map(len, texts)) > MAX_LINE_CHARS:
            at = next(i for i, line in enumerate(texts) if len(line) > MAX_LINE_CHARS)
            raise line_error(name, first + at, f"longer than {MAX_LINE_CHARS:,} characters")
        first += len(texts) + (_join_quoted(lines, text, name) if '"' in block and not live else 0)
        if not all(map(str.strip, texts)):
            lines = lines.where(str.strip)
        if lines.texts:
            yield lines


def _join_quoted(lines: Lines, text: TextIO, name: str) -> int:
    """Puts a row with a line break inside quotes on one line. Counts the further lines read."""
    texts, extra = lines.texts, 0
    for start in [i for i, line in enumerate(texts) if line.count('"') % 2]:
        at, is_open = start, texts[start][:1] != "#" and bool(_OPENS_QUOTE.search(texts[start]))
        while is_open:
            if (at := at + 1) < len(texts):
                more, texts[at] = texts[at] + "\n", ""
            else:
                more, extra = text.readline(MAX_LINE_CHARS + 1), extra + 1
            texts[start] += " " + more.rstrip("\n")
            is_open = not more.count('"') % 2
            # Without the second test, two stray quotes would swallow the rows between them.
            is_stray = not more or not (is_open or _CLOSES_QUOTE.match(more))
            if is_stray or len(texts[start]) > MAX_LINE_CHARS:
                raise line_error(name, lines.numbers[start], "a quote is never closed")
    return extra
