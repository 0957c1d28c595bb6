"""Prints the path of the emulator's MicroPython image, or fails if none can be had."""

import sys

from receptron.devices.simulated.emulator import micropython_image
from receptron.errors import DeviceError

try:
    print(micropython_image())
except DeviceError:
    sys.exit("The official MicroPython image cannot be downloaded, so one will be built.")
