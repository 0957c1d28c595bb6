"""Last lines that look like data but are not: one cut off in mid-value, or a row of totals."""

import logging
import re
from collections.abc import Sequence

from .cells import fold, is_number
from .lines import line_error

RECENT_ROWS = 50
_PROOF_ROWS = 7  # after this many values in one format, a shorter one is no accident
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|(sum|summe|gesamt|average|avg|mean|min|max):?")

_log = logging.getLogger("receptron")


def check_not_cut(rows: Sequence[list[str]], source: str, line: int, live: bool) -> None:
    """Refuses a last line with no line end if its last cell looks cut off, beside those above.

    Many editors leave the line end off, so its absence alone proves nothing.
    """
    width, last = len(rows[-1]), rows[-1][-1].strip()
    above = [row[width - 1].strip() for row in rows[:-1] if len(row) >= width]
    numbers = [cell for cell in above if is_number(cell)]
    if is_number(last) or last in ("", "-"):
        decimals = {_decimals(cell) for cell in numbers}
        shorter = any(len(cell.lstrip("-")) > len(last.lstrip("-")) for cell in numbers)
        fixed = len(numbers) >= _PROOF_ROWS and len(decimals) == 1
        whole = len(decimals) == 1 and _decimals(last) == min(decimals) > 0
        # A live reading drives relays at once, so nobody would see a warning in time.
        cut = (fixed and _decimals(last) < min(decimals)) or (live and shorter and not whole)
    else:
        whole = last in above
        cut = not whole and any(cell.startswith(last) for cell in above)
    lost_separators = len(rows) > _PROOF_ROWS and all(len(row) > width for row in rows[:-1])
    if cut or lost_separators:
        problem = f"the input ends in {last!r}, which looks cut off"
        raise line_error(source, line, f"{problem}; delete the line, or end it if it is whole")
    if not whole:
        _log.warning("%s, line %d has no line end; check that %r is whole", source, line, last)


def _decimals(cell: str) -> int:
    """How many characters follow the decimal mark."""
    return len(re.split("[.,]", cell)[-1]) if "." in cell or "," in cell else 0


def check_not_summary(
    rows: Sequence[list[str]], first_cells: Sequence[str], source: str, line: int
) -> None:
    """Refuses a last row headed "Total", unless that word heads other rows too, as a label."""
    word = next((cell.strip() for cell in rows[-1][:1]), "")
    above = {fold(row[0]) for row in rows[:-1] if row} | set(map(fold, first_cells))
    if _SUMMARY.fullmatch(fold(word)) and fold(word) not in above:
        raise line_error(source, line, f"the row {word!r} is a summary, not a reading; delete it")
