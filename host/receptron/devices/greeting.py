"""The first words to a board, whatever state it was left in."""

from typing import Any

from ..errors import DeviceError
from .link import Link, Silence

_SERVE = b"\r\x02import receptron_fw; receptron_fw.serve(False)\r"


def greet(link: Link) -> Any:
    """The firmware's reply to `hello`."""
    port = link.port
    port.write(b"\r")
    try:
        return link.request("hello", timeout_s=1, tries=2 if port.patience == 1 else 10)
    except Silence as silence:
        if b">>> " not in silence.heard:
            raise DeviceError(
                f"{port.name} does not answer. If it runs a program of your own, stop that "
                "first; if it is new, run `receptron flash`"
            ) from None
    # It is at the prompt, where mpremote leaves it. Serve the link, but drive no pins unasked.
    port.write(_SERVE)
    heard = b""
    while b"serve(False)" not in heard and (data := port.read(2)):
        heard += data
    try:
        return link.request("hello", timeout_s=3)
    except Silence:
        raise DeviceError(
            f"{port.name} has MicroPython but no working firmware; run `receptron flash`"
        ) from None
