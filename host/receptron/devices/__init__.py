"""Boards, real and simulated, behind one interface."""

from typing import TYPE_CHECKING

from ..errors import DeviceError
from ..resources import home

if TYPE_CHECKING:
    from .client import Device

SIMULATED = ("virtual", "emulator")


def connect(name: str | None = None) -> "Device":
    """`name` is "virtual", "emulator", a port or a pyserial URL; left out, the one Pico attached.

    The simulated boards keep their stored config from one use to the next, as a real one does.
    """
    from .client import Device

    if name == "model":
        raise DeviceError("the model is not a board; choose virtual, emulator or a port")
    if name == "virtual":
        from .simulated.virtual import VirtualBoard

        return Device(VirtualBoard(home() / "virtual.dat"))
    if name == "emulator":
        from .simulated.emulator import KeptPico

        return Device(KeptPico(home() / "emulator.dat"))
    from .serial_port import SerialPort, the_only_board

    return Device(SerialPort(name or the_only_board()))
