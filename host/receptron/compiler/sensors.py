"""The notes from which a board opens its sensors, and reads them into slots."""

import zlib
from collections.abc import Iterator
from typing import Any

from receptron_fw.layout import TOP_CODE

from ..plan import Plan
from ..plan.boards import FULL_SCALE_VOLTS
from ..quantise.sensors import controller


def driver_modules(plan: Plan) -> list[str]:
    used = {input_.reading.sensor for input_ in plan.inputs.values() if input_.reading}
    return sorted({module for name in used for module in plan.sensors[name].modules})


def drivers_name(plan: Plan) -> str:
    """Of the board's file of them. Other drivers go in another, so a push leaves these alone."""
    return f"drivers-{zlib.crc32(' '.join(driver_modules(plan)).encode()):08x}"


def sensor_notes(plan: Plan) -> Iterator[dict[str, Any]]:
    for name, sensor in plan.sensors.items():
        entry = plan.config.sensors[name]
        address = {} if entry.address is None else {"address": entry.address}
        note = {
            "name": name,
            "file": drivers_name(plan),
            "modules": sensor.modules,
            "class": sensor.class_name,
            "options": address | entry.options,
            "attributes": list(entry.attributes.items()),
            "every_frames": sensor.every_frames,
            "most_frames": _most_frames(plan, name),
            "timeout_ms": round(entry.timeout_ms),
            "readings": _readings(plan, name),
        }
        if i2c := entry.i2c:
            note["i2c"] = [controller("i2c", i2c.sda), i2c.sda, i2c.scl, i2c.frequency_hz]
        if spi := entry.spi:
            note["spi"] = [controller("spi", spi.sck), spi.sck, spi.mosi, spi.miso]
            note["cs"] = spi.cs
        if note["readings"]:
            yield note


def _most_frames(plan: Plan, name: str) -> int:
    """From one reading to the next, while the foreground is busy. A waveform has none to spare."""
    every_frames = plan.sensors[name].every_frames
    own = {n: i for n, i in plan.inputs.items() if i.reading and i.reading.sensor == name}
    if any(
        source.name in own for i in plan.inputs.values() if i.has_windows for source in i.sources
    ):
        return every_frames
    return (every_frames + min((i.stages[0].frames for i in own.values()), default=0)) // 2


def _readings(plan: Plan, sensor: str) -> list[Any]:
    """Each attribute is read once, for all the inputs that take a part of it."""
    found: dict[object, list[Any]] = {}
    for slot, input_ in enumerate(plan.frame_inputs):
        if (reading := input_.reading) and reading.sensor == sensor:
            path, index = reading.attribute.split("."), reading.index
            source: list[Any] = [path, reading.arguments]
            low, high = input_.scale.limits
            if reading.is_channel:
                source, index, low, high = [index, None], None, 0, FULL_SCALE_VOLTS
            per_unit = TOP_CODE / (high - low)
            # The board rounds down, and then takes 1 away.
            target = [input_.name, slot, index, per_unit, 1.5 - low * per_unit]
            found.setdefault(str(source), [*source, []])[-1].append(target)
    return list(found.values())
