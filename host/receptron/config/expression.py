"""Boolean expressions, parsed into truth tables and never executed.

Precedence is Python's: `^` binds tightest, then `not`, `and`, `or`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_NAMES = 10
KEYWORDS = ("and", "or", "not")

_MAX_DEPTH = 50
_OPERATORS = (("or", np.logical_or), ("and", np.logical_and), ("^", np.logical_xor))
_PART = r"""\w+|"[^"]*"|'[^']*'"""
_TOKEN = re.compile(rf"\w+(?:\.(?:{_PART}))*|\S")
_REPLACEMENTS = {"&": "and", "|": "or", "!": "not", "~": "not"}
_REPLACEMENTS |= {word.upper(): word for word in KEYWORDS}

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class TruthTable:
    names: tuple[str, ...]
    values: Flags
    """By the names' values as a binary number, the first name being the highest bit."""

    def is_any(self) -> bool:
        """Whether it is just the OR of its names."""
        return not self.values[0] and bool(self.values[1:].all())

    def given(self, name: str, value: bool) -> Flags:
        """The rows in which this name has this value. All of them, if it is not used."""
        return (
            self.values[_columns(self.names)[name] == value] if name in self.names else self.values
        )

    def over(self, names: Sequence[str]) -> Flags:
        """The same function, as a table over more names or another order."""
        columns = _columns(names)
        rows = np.zeros(1 << len(names), np.intp)
        for name in self.names:
            rows = 2 * rows + columns[name]
        return self.values[rows]


def _columns(names: Sequence[str]) -> dict[str, Flags]:
    rows = np.arange(1 << len(names))
    return {name: (rows >> bit & 1).astype(bool) for bit, name in enumerate(reversed(names))}


def _check_count(names: Sequence[str]) -> None:
    if len(names) > MAX_NAMES:
        raise ValueError(
            f"it uses {len(names)} names, and the limit is {MAX_NAMES}; "
            "move some of them into a receptron of their own"
        )


def from_digits(digits: str, names: Sequence[str]) -> TruthTable:
    _check_count(names)
    digits = re.sub(r"[\s_]", "", digits)
    if len(digits) != 1 << len(names) or set(digits) - {"0", "1"}:
        raise ValueError(
            f"for {len(names)} names it must be {1 << len(names)} digits, each 0 or 1, "
            "starting with the row where all are false"
        )
    return TruthTable(tuple(names), np.array([digit == "1" for digit in digits]))


def _plain(token: str) -> str:
    return ".".join(p[1:-1] if p[0] in "\"'" else p for p in re.findall(_PART, token))


def parse(text: str) -> TruthTable:
    """Raises ValueError with a message for the user."""
    tokens = _TOKEN.findall(text)
    is_name = [bool(re.match(r"\w", token)) and token not in KEYWORDS for token in tokens]
    for token in tokens:
        if token in _REPLACEMENTS:
            raise ValueError(f"write '{_REPLACEMENTS[token]}' in place of '{token}'")
        if token in "<>=":
            raise ValueError("comparisons belong in a receptron's boxes or windows; name it here")
    names = list(dict.fromkeys(_plain(t) for t, name in zip(tokens, is_name, strict=True) if name))
    _check_count(names)
    columns = _columns(names)
    at = 0

    def accept(token: str) -> bool:
        nonlocal at
        found = tokens[at : at + 1] == [token]
        at += found
        return found

    def unexpected(wanted: str) -> ValueError:
        if tokens[at : at + 1] == ["xor"]:  # a fine name for a unit, but not an operator
            return ValueError("write '^' in place of 'xor'")
        found = f"'{tokens[at]}'" if at < len(tokens) else "the end"
        return ValueError(f"expected {wanted} but found {found}")

    def operation(depth: int, level: int = 0) -> Flags:
        """Operands joined by the operator at this level of precedence, or by tighter ones."""
        if level == len(_OPERATORS):
            return term(depth)
        symbol, combine = _OPERATORS[level]
        value = operation(depth, level + 1)
        while accept(symbol):
            value = combine(value, operation(depth, level + 1))
        return value

    def term(depth: int) -> Flags:
        nonlocal at
        if depth > _MAX_DEPTH:
            raise ValueError(f"it nests more than {_MAX_DEPTH} deep")
        if accept("not"):  # where `not` sits among XORs makes no difference to the result
            return ~term(depth + 1)
        if accept("("):
            value = operation(depth + 1)
            if not accept(")"):
                raise unexpected("')'")
            return value
        if at == len(tokens) or not is_name[at]:
            raise unexpected("a name")
        at += 1
        return columns[_plain(tokens[at - 1])]

    values = operation(0)
    if at < len(tokens):
        raise unexpected("'and', 'or' or '^'")
    return TruthTable(tuple(names), values)
