"""Hardware for the firmware under CPython. Subclasses say where frames come from and go to."""

import hashlib
import io
import os
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Self

from receptron_fw.engine import Engine, Sampling
from receptron_fw.hardware import Service, Tap
from receptron_fw.layout import COUNTER_MASK, Kept, Word
from receptron_fw.program import Refused
from receptron_fw.viper import Memory, run_steps, zeros

from ...files import replace_file


class _Draft(io.BytesIO):
    def close(self) -> None:
        """It is read after it has been written."""


class SoftHardware:
    """Everything in `receptron_fw.hardware.Hardware` that needs no chip."""

    has_spare_memory = has_hung = False

    def __init__(self, name: str, store: Path | None = None) -> None:
        self.name = name
        self.engine: Engine | None = None
        self.frame_count = 0
        self.lost_count = 0
        self.from_host = bytearray()
        self.to_host = bytearray()
        self._store_path = store
        self._stored: bytes | None = None
        self._saved: dict[str, bytes] = {}
        self._problem = ""
        self._tap: Tap | None = None
        self._tap_frames = self._tap_left = 0
        self._draft = _Draft()
        self._memory = Memory()
        self.kept_address = self._memory.keep(zeros(Kept.CELLS))
        self._clock = zeros(1)
        self.clock_us = self._memory.keep(self._clock)
        self._unique_id = os.urandom(8)

    def workshop(self) -> Self:
        return self

    def uptime_us(self) -> int:
        raise NotImplementedError

    def unique_id(self) -> bytes:
        if not self._store_path:
            return self._unique_id
        return hashlib.sha256(f"{platform.node()} {self._store_path}".encode()).digest()[:8]

    def show_latest(self) -> None:
        self._clock[0] = self.uptime_us() & COUNTER_MASK

    def drive(self, pin: int, level: int) -> None:
        raise NotImplementedError

    def decide(self, slots: Sequence[int]) -> None:
        """Run one frame on these analog, digital and pulse slots, and drive the pins."""
        engine = self.engine
        assert engine
        for slot, code in enumerate(slots):
            engine.set_slot(slot, code)
        before, self._clock[0] = engine.words[Word.LEVELS_SET], self.uptime_us() & COUNTER_MASK
        engine.words[Word.FRAMES], engine.words[Word.FRAME_COUNT] = engine.slots, 1
        run_steps(engine.entry)
        after = engine.words[Word.LEVELS_SET]
        if after != before:
            for pin in engine.safe_levels:
                if (after ^ before) >> pin & 1:
                    self.drive(pin, after >> pin & 1)
        self.frame_count += 1
        if self._tap:
            self._tap_left -= 1
            if not self._tap_left:
                self._tap_left = self._tap_frames
                self._tap.step(self._tap.address)

    def fail(self, problem: str) -> None:
        """Stop sampling, as the interrupt does when it cannot go on."""
        self.stop()
        self._problem = problem

    def check(self, engine: Engine) -> None:
        raise NotImplementedError

    def check_speed(self, engine: Engine) -> int:
        raise NotImplementedError

    def check_estimate(self, sampling: Sampling) -> None:
        """A Pico's times say nothing about other hardware."""

    def get_ready(self, engine: Engine) -> None:
        """It starts at once."""

    def hold_safe(self, engine: Engine) -> None:
        for pin, level in engine.safe_levels.items():
            self.drive(pin, level)

    def start(self, engine: Engine, attended: bool) -> None:
        self.engine, self.frame_count, self.lost_count = engine, 0, 0

    def stop(self) -> None:
        engine, self.engine, self._tap, self._problem = self.engine, None, None, ""
        if engine:
            self.hold_safe(engine)

    def fault(self) -> str:
        return self._problem

    def counters(self) -> dict[str, int]:
        counts = {"frames": self.frame_count, "lost": self.lost_count, "realignments": 0}
        return {name: n & COUNTER_MASK for name, n in counts.items()} if self.engine else {}

    def tap(self, recorder: Tap | None, every_frames: int) -> None:
        self._tap, self._tap_frames, self._tap_left = recorder, every_frames, every_frames

    def sampler(self) -> tuple[int, int]:
        return 0, 0

    def tapped(self) -> bool:
        return bool(self._tap)

    def atomically(self, action: Callable[[], Any]) -> Any:
        return action()

    def keep_up(self) -> None:
        """Its time passes only while it idles."""

    def time_ns(self, function: Callable[[Any], object], argument: Any) -> int:
        began_ns = time.perf_counter_ns()
        function(argument)
        return time.perf_counter_ns() - began_ns

    def read_store(self, offset: int, size: int, draft: bool = False) -> bytes | None:
        path, data = self._store_path, self._draft.getvalue() if draft else self._stored
        if path and path.exists() and not draft:
            with path.open("rb") as file:
                file.seek(offset)
                return file.read(size)
        return None if data is None else data[offset : offset + size]

    def close_store(self) -> None:
        """`read_store` keeps nothing open."""

    def write_store(self, file: bytes) -> None:
        if self._store_path:
            replace_file(self._store_path, file)
        else:
            self._stored = file

    def open_draft(self) -> BinaryIO:
        self.drop_draft()
        return self._draft

    def keep_draft(self, name: str = "") -> None:
        if name:
            raise Refused("this board imports drivers from its own Python environment")
        self.write_store(self._draft.getvalue())

    def drop_draft(self) -> None:
        self._draft = _Draft()

    def read_saved(self, name: str, offset: int = 0, size: int = -1) -> bytes:
        path = self._store_path and self._store_path.with_suffix(f".{name}")
        data = path.read_bytes() if path and path.exists() else self._saved.get(name, b"")
        return data[offset:] if size < 0 else data[offset : offset + size]

    def save(self, name: str, data: bytes) -> None:
        if self._store_path:
            replace_file(self._store_path.with_suffix(f".{name}"), data)
        else:
            self._saved[name] = data

    def append_saved(self, name: str, pieces: Iterable[bytes]) -> None:
        self.save(name, self.read_saved(name) + b"".join(pieces))

    def rename_saved(self, name: str, new_name: str) -> None:
        self.save(new_name, self.read_saved(name))
        self.save(name, b"")

    def saved_bytes(self, name: str) -> int:
        return len(self.read_saved(name))

    def drop_drivers(self, kept: str) -> None:
        """It keeps none."""

    def start_sensors(self, engine: Engine) -> Service:
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        return {}

    def receive(self, wait_ms: int) -> bytes:
        data = bytes(self.from_host[: self.from_host.replace(b"\r", b"\n").find(b"\n") + 1 or 512])
        del self.from_host[: len(data)]
        return data

    def send(self, data: bytes) -> None:
        self.to_host += data
