"""Sensors: their drivers, their pins, and what inputs read from them."""

import re
from collections.abc import Mapping

from ..config import Config, schema
from ..errors import ConfigError, suggest
from ..plan import Timing
from ..plan.sensors import Reading, Sensor
from .pins import Pins

MAX_SENSORS = 8
_NAME = r"[^\W\d]\w*"
_READING = re.compile(
    rf"({_NAME})\.({_NAME}(?:\.{_NAME})*)(?:\(((?:-?\d{{1,9}},?){{0,4}})\))?(?:\[(\d{{1,3}})\])?"
)
# A chip has two controllers of each kind. A pin's number fixes its role, and its controller.
_ROLES = {
    "i2c": (2, {"sda": 0, "scl": 1}, "sda = 4, scl = 5"),
    "spi": (4, {"miso": 0, "sck": 2, "mosi": 3}, "sck = 18, mosi = 19, miso = 16, cs = 17"),
}


def controller(kind: str, pin: int) -> int:
    return pin >> (1 if kind == "i2c" else 3) & 1


def quantise_sensors(config: Config, timing: Timing, pins: Pins) -> dict[str, Sensor]:
    if len(config.sensors) > MAX_SENSORS:
        raise ConfigError("sensors", f"the limit is {MAX_SENSORS}; remove some")
    buses: dict[tuple[str, int], tuple[str, dict[str, int]]] = {}
    sensors = {}
    for name, entry in config.sensors.items():
        key = f"sensors.{name}"
        if not re.fullmatch(rf"{_NAME}(\.{_NAME})+", entry.driver, re.ASCII):
            problem = 'write its module and its class, such as "adafruit_sht31d.SHT31D"'
            raise ConfigError(f"{key}.driver", problem)
        if entry.i2c and entry.spi:
            raise ConfigError(key, "give either i2c or spi, not both")
        if entry.address is not None and not entry.i2c:
            raise ConfigError(f"{key}.address", "only a sensor with i2c has one; remove it")
        if bus := entry.i2c or entry.spi:
            _claim_bus(key, bus, buses, pins)
        if entry.spi:
            pins.digital(entry.spi.cs, f"{key}.spi.cs")
        module, _, class_name = entry.driver.rpartition(".")
        every_frames = max(1, timing.checked_frames(entry.every_ms, f"{key}.every_ms", 1 << 27))
        sensors[name] = sensor = Sensor(module, class_name, every_frames)
        if sensor.is_converter and not bus:
            raise ConfigError(key, "it needs i2c or spi; add its pins")
        for field in ("options", "attributes"):
            gain = getattr(entry, field).get("gain")
            if sensor.is_converter and isinstance(gain, int | float) and gain > 1:
                problem = "it would read 3.3 V, and so a broken wire, as a lower voltage; remove it"
                raise ConfigError(f"{key}.{field}.gain", problem)
    return sensors


def _claim_bus(
    key: str,
    bus: schema.I2c | schema.Spi,
    buses: dict[tuple[str, int], tuple[str, dict[str, int]]],
    pins: Pins,
) -> None:
    kind = "i2c" if isinstance(bus, schema.I2c) else "spi"
    key, (period, roles, example) = f"{key}.{kind}", _ROLES[kind]
    own = bus.model_dump(exclude={"cs"})
    wired = {role: pin for role, pin in own.items() if role in roles}
    numbers = {controller(kind, pin) for pin in wired.values()}
    if len(numbers) > 1 or any(pin % period != roles[role] for role, pin in wired.items()):
        problem = f"these are not the pins of one {kind.upper()} controller"
        raise ConfigError(key, f"{problem}; see the board's pinout, or write {{ {example} }}")
    first_key, first = buses.setdefault((kind, number := numbers.pop()), (key, own))
    if first != own:
        problem = (
            f"it shares {kind.upper()}{number} with {first_key}, so it must be written the same"
        )
        raise ConfigError(key, f"{problem}, or use the other controller's pins")
    for role, pin in wired.items():
        pins.digital(pin, f"{first_key}.{role}")


def reading(key: str, text: str, sensors: Mapping[str, Sensor]) -> Reading:
    if not (parts := _READING.fullmatch(text.replace(" ", ""))):
        examples = '"air.temperature", "imu.acceleration[0]" or "adc.channel[3]"'
        raise ConfigError(key, f"write a sensor's name and what to read, such as {examples}")
    name, attribute, listed, index = parts.groups()
    if name not in sensors:
        hint = suggest(name, sensors) if sensors else f"add a [sensors.{name}] section"
        raise ConfigError(key, f"'{name}' is not a sensor; {hint}")
    is_channel = sensors[name].is_converter and attribute == "channel"
    if is_channel:
        count = 8 if sensors[name].class_name.endswith("8") else 4
        count = 2 if sensors[name].class_name.endswith("2") else count
        if listed is not None or index is None or int(index) >= count:
            raise ConfigError(key, f'write "{name}.channel[N]", with N from 0 to {count - 1}')
    arguments = None if listed is None else tuple(map(int, re.findall(r"-?\d+", listed)))
    return Reading(name, attribute, arguments, None if index is None else int(index), is_channel)
