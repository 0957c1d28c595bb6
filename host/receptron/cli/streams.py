"""Standard output and error whose reader may leave early, as `head` does."""

import errno
import io
import os
import sys
from typing import Any, TextIO

CUT_SHORT_STATUS = 141  # what a shell reports for a program that a closed pipe has ended

_READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EBADF, errno.EINVAL)  # the last is Windows'


class _Outlet(io.RawIOBase):
    """Once a write fails, the rest is dropped. That ends the command only if it is `essential`."""

    def __init__(self, descriptor: int, essential: bool) -> None:
        self._descriptor, self.essential = descriptor, essential
        self._failed = False

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        if not self._failed:
            try:
                return os.write(self._descriptor, data)
            except OSError as error:
                self._failed = True
                if self.essential and error.errno in _READER_GONE:
                    sys.exit(CUT_SHORT_STATUS)
                if self.essential:
                    raise
        return len(data)


def guard_streams() -> None:
    """Messages can then never stop a command, and lost results can never pass for success."""
    sys.stdout = _guarded(sys.stdout, essential=True)
    sys.stderr = _guarded(sys.stderr, essential=False)


def stdout_is_optional() -> None:
    """From now on, carry on if stdout is closed."""
    outlet = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    if isinstance(outlet, _Outlet):
        outlet.essential = False


def _guarded(stream: TextIO | Any, essential: bool) -> TextIO:
    """`stream` is None if it was closed before the program started."""
    if stream and stream.isatty():
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        return stream
    outlet = _Outlet(stream.fileno() if stream else -1, essential)
    return io.TextIOWrapper(
        io.BufferedWriter(outlet),
        encoding="utf-8",
        errors="backslashreplace",
        line_buffering=not essential or getattr(stream, "write_through", False),
    )
