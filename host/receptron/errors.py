"""The errors that a user can fix. The CLI prints them as one message, with no traceback."""

import reprlib
from collections.abc import Iterable
from difflib import get_close_matches
from types import UnionType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .plan.scale import Floats


class UserError(Exception):
    """Something is wrong with what the user gave us. The message says what, and how to fix it."""


class ConfigError(UserError):
    """A config that cannot be used, with the key at fault and, once known, the file."""

    def __init__(self, key: str, problem: str, file: str = "") -> None:
        super().__init__(key, problem)
        self.key, self.problem, self.file = key, problem, file

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.key, self.problem) if part)


class DeviceError(UserError):
    """A board cannot be reached, or refuses what was asked of it."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint for a misspelt name: the nearest choice, or else all of them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold(), by_folded, n=1):
        return f"did you mean '{by_folded[near[0]]}'?"
    return f"choose from: {', '.join(by_folded.values())}" if by_folded else "none is defined"


def wrong_argument(name: str, value: object, wanted: str) -> UserError:
    shape = getattr(value, "shape", ())
    shown = f"an array of shape {shape}" if shape else reprlib.repr(value)
    if shape and (kind := getattr(value, "dtype", None)) is not None and kind.kind not in "biuf":
        shown += f" and type {kind}"
    elif shown.startswith("<"):
        shown = f"a {type(value).__name__}"
    return UserError(f"{name} must be {wanted}, not {shown}")


def check_type(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    if not isinstance(value, kind):
        raise wrong_argument(name, value, wanted)


def as_numbers(name: str, value: object, wanted: str, *dimensions: int) -> "Floats":
    """An argument as an array of floats. `dimensions` are the values of `ndim` to accept."""
    import numpy as np  # here, so that the CLI starts quickly

    try:
        array = np.asarray(value)
        is_numeric = array.dtype.kind in "biufO" and value is not None
        if is_numeric and (array.ndim in dimensions or not dimensions):
            numbers = array.astype(np.float64, copy=False)
            mask = getattr(
                value, "mask", None
            )  # of a masked array, whose hidden values are missing
            return np.where(mask, np.nan, numbers) if isinstance(mask, np.ndarray) else numbers
    except (TypeError, ValueError, OverflowError):
        pass
    raise wrong_argument(name, value, wanted)
