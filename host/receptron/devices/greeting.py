"""The first words to a board, whatever state it was left in."""

import logging
import re
import time
from typing import Any

from ..errors import DeviceError
from ..image.firmware import STAGING
from .link import PROMPT, Link, Silence, read_until

_SILENCE_S = 2

# Brings MicroPython from the raw REPL, raw-paste mode or paste mode to its normal prompt. It has no
# Ctrl-C, so a running firmware only sees lines that it refuses. Ctrl-D ends any half-sent code, and
# the "$" before it is a syntax error, so that code never runs. The "$" also stops Ctrl-D from being
# a soft reset, which would start main.py. Ctrl-B then leaves the raw REPL. Ctrl-U comes first, to
# clear a half-typed line.
_TO_PROMPT = b"\x15$\r$\x04\r\r\x02\r"
# Without an echo, the reader is the raw REPL or a user's program, which might act on an empty line.
_FROM_RAW_REPL = b"\x15$\r$\x04\x02$\r"

# Serves the link, but drives no pins unasked.
_SERVE = (
    f"\rimport os; print('staged', {STAGING!r} in os.listdir('/'))"
    "\rimport receptron_fw; receptron_fw.serve(False)\r"
).encode()


class NoFirmware(DeviceError):
    """MicroPython answers, but the firmware does not start."""


def greet(link: Link) -> Any:
    """The firmware's reply to `hello`."""
    port = link.port
    if reply := _hello(link):
        return reply
    port.write(_SERVE)
    echo = read_until(port, re.escape(b"serve(False)"), _SILENCE_S * port.patience)
    interrupted = b"staged True" in echo
    reply = _hello(link)
    if reply and interrupted:
        logging.getLogger(__name__).warning(
            "`receptron flash` did not finish on %s, which still has its old firmware and config; "
            "run it again",
            port.name,
        )
    if reply:
        return reply
    if interrupted:
        raise NoFirmware(
            f"`receptron flash` did not finish on {port.name}, which has no working firmware and "
            "is not running; run it again. Any stored config and lessons are still there"
        )
    raise NoFirmware(f"{port.name} has MicroPython but no working firmware; run `receptron flash`")


def _hello(link: Link) -> Any:
    """The firmware's reply, or None if the board is at the MicroPython prompt."""
    port = link.port
    deadline_s = time.monotonic() + _SILENCE_S * port.patience
    pause_s, keys = 0.0, b""  # no keys at first, since a user's program may be reading them
    while True:
        port.write(keys)
        try:
            return link.request("hello", timeout_s=1 if keys else 0.3, tries=1)
        except Silence as silence:
            if keys and PROMPT in silence.heard:
                return None
            is_first, keys = not keys, _TO_PROMPT if b" hello" in silence.heard else _FROM_RAW_REPL
        if is_first:
            continue
        if time.monotonic() > deadline_s:
            raise DeviceError(
                f"{port.name} does not answer. If it runs a program of your own that keeps the "
                "link from working (see docs/micropython.md), stop that first; if it is new, run "
                "`receptron flash`"
            )
        # Ask less and less often: a board whose input fills up unread no longer sees Ctrl-C.
        read_until(port, b"\n", min(pause_s, deadline_s - time.monotonic()))
        pause_s = 2 * pause_s + 1
