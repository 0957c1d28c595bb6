"""Arithmetic on inputs and settings, which is parsed and never executed."""

import ast
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

Terms = dict[str, float]
"""What each name is multiplied by. The name "" stands for 1."""

_MOST_CHARACTERS = 400
_FORMS = "sums of inputs and settings times constants, and at most one product or ratio of those"
_LOOK_ALIKES = str.maketrans("\u2212\u2013\u00d7\u00b7\u00f7\u00a0\n\r\t", "--**/    ")


@dataclass(frozen=True)
class Formula:
    """`terms`, plus `left` times or divided by `right` if it has an operation."""

    terms: Terms
    operation: Literal["*", "/"] | None = None
    left: Terms | None = None
    right: Terms | None = None

    @property
    def sums(self) -> list[Terms]:
        return [self.terms, self.left or {}, self.right or {}]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for terms in self.sums for name in terms if name))

    def times(self, factor: float) -> "Formula":
        terms, left = ({n: factor * c for n, c in part.items()} for part in self.sums[:2])
        return Formula(terms, self.operation, left or None, self.right)


@lru_cache(maxsize=64)
def parse_formula(text: str) -> Formula:
    """Raises ValueError with a message for the user."""
    if len(text) > _MOST_CHARACTERS:
        raise ValueError(f"a formula is at most {_MOST_CHARACTERS} characters")
    # With a prefix, an input may be called `in` or `return`, which Python keeps for itself.
    source = re.sub(r"(?<![\w.])[^\W\d]\w*", r"_\g<0>", text.translate(_LOOK_ALIKES).strip())
    if stray := re.search(r"[^\w\s.+*/()-]|\*\*|//", source):
        raise ValueError(f"a formula cannot have '{stray[0]}'; it takes + - * / and brackets")
    try:
        formula = _read(ast.parse(source, mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(
            "it is not arithmetic; check its brackets, and write 2 * x for 2x"
        ) from None
    except OverflowError:
        raise ValueError("one of its numbers is too large") from None
    if not formula.names:
        raise ValueError("it names no input or setting")
    if not all(math.isfinite(c) and abs(c) < 1e30 for part in formula.sums for c in part.values()):
        raise ValueError("one of its numbers is too large")
    return formula


def _read(node: ast.expr) -> Formula:
    match node:
        case ast.Constant(value=int(value) | float(value)):
            return Formula({"": float(value)})
        case ast.Name(id=name):
            return Formula({name[1:]: 1.0})
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return _read(operand).times(-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as sign, right=right):
            return _added(_read(left), _read(right).times(-1 if isinstance(sign, ast.Sub) else 1))
        case ast.BinOp(left=left, op=ast.Mult() | ast.Div() as sign, right=right):
            return _combined(_read(left), "/" if isinstance(sign, ast.Div) else "*", _read(right))
    raise ValueError(f"a formula has no functions or attributes; it takes {_FORMS}")


def _added(first: Formula, second: Formula) -> Formula:
    if first.operation and second.operation:
        raise _too_complex()
    terms = {n: first.terms.get(n, 0) + second.terms.get(n, 0) for n in first.terms | second.terms}
    rest = first if first.operation else second
    return Formula(terms, rest.operation, rest.left, rest.right)


def _combined(left: Formula, operation: Literal["*", "/"], right: Formula) -> Formula:
    if not right.names:
        if operation == "/" and not right.terms[""]:
            raise ValueError("it divides by 0")
        return left.times(right.terms[""] if operation == "*" else 1 / right.terms[""])
    if operation == "*" and not left.names:
        return right.times(left.terms[""])
    if left.operation or right.operation:
        raise _too_complex()
    return Formula({}, operation, left.terms, right.terms)


def _too_complex() -> ValueError:
    return ValueError(f"a formula takes {_FORMS}; give a part of this one an input of its own")
