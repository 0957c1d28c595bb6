"""Turns a file or a pipe into batches of numbered lines, in bounded memory."""

import io
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from ..errors import UserError

MAX_LINE_CHARS = 65_536
BLOCK_CHARS = 262_144

_OPENS_QUOTE = re.compile(r'(?:^|[,;\t|]) *+"(?:[^"]|"")*+$')
_CLOSES_QUOTE = re.compile(r'(?:[^"]|"")*+" *(?:[,;\t|]|$)')


class Lines(NamedTuple):
    """Lines that are not blank, without their line ends."""

    numbers: Sequence[int]
    texts: list[str]
    unterminated: bool = False  # the input stopped before the end of the last of these lines

    def only(self, indices: Sequence[int]) -> "Lines":
        unterminated = self.unterminated and len(self.texts) - 1 in indices[-1:]
        numbers = [self.numbers[i] for i in indices]
        return Lines(numbers, [self.texts[i] for i in indices], unterminated)

    def where(self, test: Callable[[str], object]) -> "Lines":
        return self.only([i for i, text in enumerate(self.texts) if test(text)])

    def then(self, more: "Lines") -> "Lines":
        return Lines([*self.numbers, *more.numbers], self.texts + more.texts, more.unterminated)


def source_name(source: str | Path) -> str:
    return "standard input" if source == "-" else str(source)


def line_error(source: str, line: int, problem: str) -> UserError:
    return UserError(f"{source}, line {line}: {problem}")


@contextmanager
def open_lines(source: str | Path, live: bool) -> Iterator[Iterator[Lines]]:
    """The source's lines: one at a time if `live`, else a block at a time."""
    name = source_name(source)
    try:
        binary = sys.stdin.buffer if source == "-" else open(source, "rb")  # noqa: SIM115
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None
    # A stray byte in a unit or a note need not stop us. In a number or a label it is reported.
    text = io.TextIOWrapper(binary, encoding="utf-8-sig", errors="replace")
    try:
        yield _batches(text, name, live)
    finally:
        if source != "-":
            text.close()
        elif not text.closed:
            text.detach()


def _batches(text: TextIO, name: str, live: bool) -> Iterator[Lines]:
    first = 1
    while block := _read_block(text, name, live):
        texts = block.split("\n")
        unterminated = bool(texts[-1])
        if not unterminated:
            texts.pop()
        lines = Lines(range(first, first + len(texts)), texts, unterminated)
        if first == 1 and not live and texts[0].count("\0") > 1:
            raise UserError(f"{name} is not UTF-8 text; save it as CSV UTF-8")
        if max(map(len, texts)) > MAX_LINE_CHARS:
            at = next(i for i, line in enumerate(texts) if len(line) > MAX_LINE_CHARS)
            raise line_error(name, first + at, f"longer than {MAX_LINE_CHARS:,} characters")
        first += len(texts)
        if '"' in block and not live:
            lines, extra = _join_quoted(lines, text, name)
            first += extra
        if not all(map(str.strip, lines.texts)):
            lines = lines.where(str.strip)
        if lines.texts:
            yield lines


def _read_block(text: TextIO, name: str, live: bool) -> str:
    try:
        return ("" if live else text.read(BLOCK_CHARS)) + text.readline(MAX_LINE_CHARS + 1)
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None


def _join_quoted(lines: Lines, text: TextIO, name: str) -> tuple[Lines, int]:
    """Puts a row with a line break inside quotes on one line. Also counts further lines read."""
    texts, extra, done = lines.texts, 0, -1
    for start in [i for i, line in enumerate(texts) if line.count('"') % 2]:
        if start <= done or texts[start].startswith("#") or not _OPENS_QUOTE.search(texts[start]):
            continue
        done, quotes = start, 1
        while quotes % 2:
            done += 1
            if done < len(texts):
                more, texts[done] = texts[done], ""
                ended = False
            else:
                more = text.readline(MAX_LINE_CHARS + 1)
                ended = not more
                extra += 1
            texts[start] += " " + more.rstrip("\n")
            # Without this check, two stray quotes would swallow the rows between them.
            stray = more.count('"') % 2 and not _CLOSES_QUOTE.match(more)
            if ended or stray or len(texts[start]) > MAX_LINE_CHARS:
                raise line_error(name, lines.numbers[start], "a quote is never closed")
            quotes += more.count('"')
    return lines, extra
