# Reads each sensor when it is due, and feeds its codes to the engine. It goes by the frames, so a
# sensor that is read once a frame stays in step with them.
from ..layout import COUNTER_MASK
from ..viper import const
from .sensor import Sensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..engine import Engine
    from ..hardware import Hardware, SensorPort

_RETRY_MS = const(100)


class Poller:
    def __init__(self, hardware: "Hardware", engine: "Engine", port: "SensorPort") -> None:
        self._hardware, self._engine, self._port = hardware, engine, port
        self.frame_us = engine.sampling.frame_ns // 1000 + 1
        self.sensors = [Sensor(note, port) for note in engine.sensors]
        self._due_frames = [0] * len(self.sensors)
        self._retry_ms = [0] * len(self.sensors)
        self._began_ms = [0] * len(self.sensors)
        self.has_ticked = False
        port.start(self)

    def tick(self) -> int:
        # Returns how long the foreground may wait before the next, in ms.
        self.has_ticked = True
        return self.read_due(False)

    def read_due(self, is_extra: bool) -> int:
        # An extra turn comes in the middle of other work, so it leaves out what could take long.
        port, wait_us = self._port, 1_000_000
        now = self._hardware.counters().get("frames", 0)
        for number, sensor in enumerate(self.sensors):
            every = sensor.note["every_frames"]
            left = self._due_frames[number] - now & COUNTER_MASK
            is_due = not 0 < left <= every and sensor.deadline_ms is None
            if is_due and sensor.driver is None:
                is_due = not is_extra and port.now_ms() >= self._retry_ms[number]
            if is_due and not (is_extra and port.is_taken(sensor.note)):
                left, self._due_frames[number] = every, now + every
                self._began_ms[number] = port.now_ms()
                sensor.begin()
                port.run(sensor)
            self.sensors[number] = sensor = port.checked(sensor)
            if sensor.codes and sensor.deadline_ms is None:
                self._feed(number, sensor)
            if sensor.deadline_ms is not None:
                wait_us = 0
            elif sensor.driver is not None:
                left = left if left <= every else 0
                wait_us = min(wait_us, max(left - 1, 0) * self.frame_us + self.frame_us // 8)
        return max(1, wait_us // 1000)

    def _feed(self, number: int, sensor: Sensor) -> None:
        engine, codes, sensor.codes = self._engine, sensor.codes, []

        def store_all() -> None:
            for slot, code in codes:
                engine.set_slot(slot, code)

        self._hardware.atomically(store_all)
        if sensor.driver is None:
            # One that hangs must leave time for the others, and for the link.
            now_ms = self._port.now_ms()
            self._retry_ms[number] = now_ms + max(_RETRY_MS, now_ms - self._began_ms[number])

    def facts(self) -> "dict[str, Any]":
        return {"sensors": {sensor.note["name"]: sensor.problem for sensor in self.sensors}}

    def stop(self) -> None:
        self._port.close()
