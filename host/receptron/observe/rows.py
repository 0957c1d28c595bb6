"""A live board's rows as CSV with a time column, and as a recording on disk."""

import csv
import os
import sys
from pathlib import Path
from typing import BinaryIO, Literal

from ..errors import UserError
from ..playback.table import CsvFormat, cell
from ..readings.labels import USUAL_HEADERS, clean_label
from .following import Rows, Started

TIME_HEADER = "time (s)"
_TAIL_BYTES = 1 << 16


class TimedCsv:
    """The time, the watched columns, and the label if there is one."""

    def __init__(self, started: Started, label: str | None = None) -> None:
        self._format = CsvFormat(started.program.plan, started.columns)
        self.header = f"{TIME_HEADER},{self._format.header()}"
        self._ending = "\n"
        if label is not None:
            taken = {name.casefold() for name in next(csv.reader([self.header]))}
            heading = next(h for h in (*USUAL_HEADERS, "recorded label") if h not in taken)
            self.header = f"{self.header[:-1]},{heading}\n"
            self._ending = f",{cell(label)}\n"
        # Enough decimals for a reader to find the step to within 0.1%.
        step_s = 1 / started.rows_hz
        self._decimals = next(n for n in range(3, 12) if abs(round(step_s, n) / step_s - 1) < 1e-3)

    def text(self, rows: Rows, offset_s: float = 0) -> str:
        pairs = zip((rows.times_s + offset_s).tolist(), self._format.lines(rows.trace), strict=True)
        return "".join([f"{t:.{self._decimals}f},{line}{self._ending}" for t, line in pairs])


def checked_label(label: str) -> str:
    """The label as `fit` will read it."""
    if not (cleaned := clean_label(label)):
        raise UserError(f"'{label}' would be read as a missing label; choose another, such as idle")
    return cleaned


class RecordingFile:
    """Nothing is created or replaced until there is a row, and every row is flushed at once."""

    def __init__(self, path: Path | None, mode: Literal["new", "append", "replace"]) -> None:
        """With no path, it writes to standard output."""
        self._path, self._mode = path, mode
        self._file: BinaryIO | None = None
        self._opening = ""
        self.name = str(path or "standard output")
        self.last_time_s: float | None = None
        """The time of the last row that the file already had."""
        if path is None:
            return
        if path.is_dir():
            raise UserError(f"{path} is a folder; give -o the name of a file")
        if not path.parent.is_dir():
            raise UserError(f"cannot write {path}: there is no folder {path.parent}")
        if path.exists() and mode == "new":
            raise UserError(
                f"{path} exists; add --append to record another class into it, "
                "or --force to replace it"
            )

    def begin(self, header: str) -> None:
        path, self._opening = self._path, header
        if not (path and self._mode == "append" and path.is_file() and path.stat().st_size):
            return
        with path.open("rb") as file:
            first = file.readline(_TAIL_BYTES).decode("utf-8-sig", "replace").strip()
            file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            tail = file.read()
        if first != header.strip():
            raise UserError(
                f"cannot append to {path}: it starts with `{first[:200]}`, and this recording "
                f"with `{header.strip()}`; record to another file, and give `fit` both"
            )
        self._opening = "\n" * (not tail.endswith(b"\n")) + "# gap: a new recording starts here\n"
        for line in reversed(tail.splitlines()):
            if (time := line.partition(b",")[0]).replace(b".", b"", 1).isdigit():
                self.last_time_s = float(time)
                break

    def write(self, text: str) -> None:
        if self._file is None:
            flags = {"new": "xb", "append": "ab", "replace": "wb"}[self._mode]
            self._file = self._path.open(flags) if self._path else sys.stdout.buffer  # type: ignore[assignment]
            assert self._file
            text = self._opening + text
        self._file.write(text.encode())
        self._file.flush()

    def close(self) -> None:
        if self._file and self._path:
            with self._file:
                if self._path.is_file():
                    os.fsync(self._file.fileno())
