"""Real Blinka on simulated chips: only gpiod, hid and the kernel's bus devices are replaced."""

import errno
import os
import sys
from contextlib import contextmanager
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from blinka import chips

_BLINKA = ("adafruit_", "board", "busio", "digitalio", "analogio", "microcontroller", "micropython")

WIRINGS = {
    "mcp3008": ("raspberry_pi", "mcp3008"),
    "ads1115": ("raspberry_pi", "ads1115"),
    "mcp2221": ("mcp2221", None),
}


def _gpiod(world):
    line = SimpleNamespace(
        Value=Enum("Value", "INACTIVE ACTIVE", start=0),
        Direction=Enum("Direction", "INPUT OUTPUT"),
        Bias=Enum("Bias", "DISABLED PULL_UP PULL_DOWN"),
    )

    class Request:
        def __init__(self, config, consumer):
            self.name = f"D{next(iter(config))}"
            if self.name in world.busy:
                raise OSError(errno.EBUSY, "Device or resource busy")

        def reconfigure_lines(self, config):
            (self.settings,) = config.values()
            is_output = self.settings.direction == line.Direction.OUTPUT
            world.drive(self.name, self.settings.output_value.value if is_output else None)

        def set_value(self, number, value):
            assert self.settings.direction == line.Direction.OUTPUT
            if self.name in world.busy:
                raise OSError(errno.EIO, "Input/output error")
            world.drive(self.name, value.value)

        def get_value(self, number):
            pulled_up = self.settings.bias == line.Bias.PULL_UP
            return line.Value(int(world.applied.get(self.name, pulled_up)))

        def release(self):
            pass

    info = SimpleNamespace(label="pinctrl-bcm2711", num_lines=58)
    chip = SimpleNamespace(get_info=lambda: info, request_lines=Request, close=lambda: None)
    return SimpleNamespace(
        __version__="2.4.0", line=line, LineSettings=SimpleNamespace, Chip=lambda path: chip
    )


@contextmanager
def simulated(board, world):
    """Yields the chips. Blinka settles on a board as it is imported, so it is imported afresh."""
    parts = SimpleNamespace(
        mcp3008=chips.Mcp3008(world), ads1115=chips.Ads1115(world), mcp2221=chips.Mcp2221(world)
    )
    found = [{"vendor_id": 0x04D8, "product_id": 0x00DD}]
    fakes = {
        "gpiod": _gpiod(world),
        "hid": SimpleNamespace(enumerate=lambda: found, device=lambda: parts.mcp2221),
        "Adafruit_PureIO": SimpleNamespace(
            spi=SimpleNamespace(SPI=lambda device: parts.mcp3008),
            smbus=SimpleNamespace(SMBus=lambda number: parts.ads1115),
        ),
    }
    environment = {k: v for k, v in os.environ.items() if not k.startswith("BLINKA_")}
    environment["BLINKA_SKIP_DEPENDENCY_CHECK"] = "1"
    if board == "raspberry_pi":
        environment |= {"BLINKA_FORCEBOARD": "RASPBERRY_PI_4B", "BLINKA_FORCECHIP": "BCM2XXX"}
    with mock.patch.dict(os.environ, environment, clear=True):
        sys.modules.update(fakes)
        try:
            if board == "raspberry_pi":
                pin = import_module(
                    "adafruit_blinka.microcontroller.generic_linux.raspberry_pi_pin"
                )
                pin._chip_paths = lambda: [Path("gpiochip0")]
            yield parts
        finally:
            for name in [n for n in sys.modules if n in fakes or n.startswith(_BLINKA)]:
                del sys.modules[name]
