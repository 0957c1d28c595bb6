# Reads each sensor when it is due, and feeds its codes to the engine. It goes by the frames, so a
# sensor that is read once a frame stays in step with them.
from ..layout import COUNTER_MASK
from .sensor import HUNG, Sensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..engine import Engine
    from ..hardware import Hardware, SensorPort


class Poller:
    def __init__(self, hardware: "Hardware", engine: "Engine", port: "SensorPort") -> None:
        self._hardware, self._engine, self._port = hardware, engine, port
        self.frame_us = engine.sampling.frame_ns // 1000 + 1
        self.sensors = [Sensor(note, port) for note in engine.sensors]
        self.has_ticked = False
        port.start(self)

    def tick(self) -> int:
        # Returns how long the foreground may wait before the next, in ms.
        self.has_ticked = True
        return self.read_due(False)

    def read_due(self, is_extra: bool) -> int:
        # An extra turn comes in the middle of other work, where a driver that spins cannot be
        # broken off. So it reads only the sensors that work, and that can wait no longer.
        port, wait_us = self._port, 1_000_000
        now = self._hardware.counters().get("frames", 0)
        for sensor in self.sensors:
            waited = now - sensor.read_at_frame & COUNTER_MASK
            if sensor.limit_ms:
                is_due = False
                if port.has_hung(sensor):
                    sensor = self._in_place_of(sensor)
            elif sensor.driver is None:
                is_due = not is_extra and sensor.may_retry()
            elif is_extra:
                is_due = waited >= sensor.note["most_frames"] and not port.is_taken(sensor.note)
            else:
                is_due = waited >= sensor.every_frames
            if is_due and not sensor.codes:
                waited, sensor.read_at_frame = 0, now
                sensor.begin()
                port.run(sensor)
            if sensor.limit_ms:
                wait_us = 0
            elif sensor.codes:
                self._feed(sensor)
            if sensor.driver is not None:
                whole_frames = max(0, sensor.every_frames - waited - 1)
                wait_us = min(wait_us, whole_frames * self.frame_us + self.frame_us // 8)
        return wait_us // 1000 or 1

    def _in_place_of(self, hung: Sensor) -> Sensor:
        # So that whatever the old one finds later is not fed.
        fresh = self.sensors[self.sensors.index(hung)] = Sensor(hung.note, self._port)
        fresh.began_ms = hung.began_ms
        fresh.fail(HUNG)
        return fresh

    def _feed(self, sensor: Sensor) -> None:
        set_slot, codes, sensor.codes = self._engine.set_slot, sensor.codes, []

        def store_all() -> None:
            for slot, code in codes:
                set_slot(slot, code)

        self._hardware.atomically(store_all)

    def facts(self) -> "dict[str, Any]":
        return {"sensors": {sensor.note["name"]: sensor.problem for sensor in self.sensors}}

    def stop(self) -> None:
        self._port.close()
