"""The errors that a user can fix. The CLI prints them as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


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
