"""Configs with sensors, which the tests of several boards share."""

THERMOSTAT = """rate_hz = 100
[sensors.air]
driver = "adafruit_sht31d.SHT31D"
i2c = { sda = 4, scl = 5 }
every_ms = 100
[inputs.room]
sensor = "air.temperature"
range = [-20, 60]
hysteresis = 0.5
[settings.target]
default = 20
range = [5, 30]
[receptrons.cold]
boxes = [{ room = [-inf, "target"] }]
[outputs.heater]
pin = 15
when = "cold"
"""

EIGHT_CHANNELS = (
    """rate_hz = 50
[sensors.adc]
driver = "adafruit_mcp3xxx.mcp3008.MCP3008"
spi = { sck = 18, mosi = 19, miso = 16, cs = 17 }
every_ms = 40
[receptrons.top]
boxes = [{ v7 = [2, inf] }]
[receptrons.rising]
weights = { v0 = -1, v1 = -1, v2 = -1, v4 = 1, v5 = 1, v6 = 1 }
threshold = 1
[outputs.relay]
pin = 15
when = "top"
[outputs.lamp]
pin = 14
when = "rising"
active_low = true
"""
) + "".join(f'[inputs.v{n}]\nsensor = "adc.channel[{n}]"\n' for n in range(8))

# GPIO 6 to 8 choose how it fails.
OWN_CLASS = """
import time
from machine import Pin


class Steady:
    def __init__(self, gain):
        self.gain = gain

    def level(self, offset):
        return 7 * self.gain + offset


class Moody:
    @property
    def level(self):
        mood = sum(Pin(6 + bit, Pin.IN).value() << bit for bit in range(3))
        while mood == 1:
            pass
        if mood == 2:
            time.sleep(1000)
        return {4: None, 5: float("nan")}.get(mood, 5 / (mood != 3))
"""

OWN_CONFIG = """
[sensors]
moody = { driver = "mine.Moody", every_ms = 20, timeout_ms = 80 }
steady = { driver = "mine.Steady", every_ms = 20, options = { gain = 2 } }
[inputs]
x = { pin = 26 }
a = { sensor = "moody.level", range = [0, 10] }
b = { sensor = "steady.level(-1)", range = [0, 20], stale_ms = 70 }
[receptrons]
a_high.boxes = [{ a = [4, inf] }]
b_high.boxes = [{ b = [12, inf] }]
x_high.boxes = [{ x = [2, inf] }]
[outputs]
first = { pin = 15, when = "a_high" }
second = { pin = 14, when = "b_high" }
fast = { pin = 13, when = "x_high" }
"""

MOTION = """rate_hz = 200
[sensors.imu]
driver = "adafruit_mpu6050.MPU6050"
i2c = { sda = 4, scl = 5, frequency_hz = 400000 }
every_ms = 5
attributes = { accelerometer_range = 1 }
""" + "".join(
    f'[inputs.{name}]\nsensor = "imu.acceleration[{n}]"\nrange = [-40, 40]\n'
    for n, name in enumerate("xyz")
)
