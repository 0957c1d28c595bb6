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


def _readings(plan: Plan, sensor: str) -> list[Any]:
    """Each attribute is read once, for all the inputs that take a part of it."""
    targets: dict[tuple[Any, ...], list[Any]] = {}
    for slot, input_ in enumerate(plan.frame_inputs):
        if (reading := input_.reading) and reading.sensor == sensor:
            source: tuple[Any, ...]
            target: tuple[Any, ...]
            if reading.is_channel:
                source, target = (reading.index, None), (None, 0, TOP_CODE / FULL_SCALE_VOLTS)
            else:
                source = reading.attribute, reading.arguments
                target = reading.index, input_.scale.limits[0], 1 / input_.scale.mean_step
            targets.setdefault(source, []).append([input_.name, slot, *target])
    return [[*source, own] for source, own in targets.items()]
