"""What can be asked of a board, whichever port it is behind."""

import json
import threading
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from receptron_fw import store
from receptron_fw.layout import COUNTER_MASK, JOINS, LAYOUT, MAX_STORED_BYTES, UNCHANGED
from receptron_fw.link import PROTOCOL
from receptron_fw.program import Refused

from ..compiler import Program, WordMap
from ..compiler.stored import Stored, in_memory
from ..errors import DeviceError
from ..plan import Ints
from ..trace import Frames, Trace
from .greeting import greet
from .link import Link, Port

MOST_WATCHED_WORDS = 255

_CHUNK_BYTES = 1080
_SLOW_S = 20.0  # loading or saving a large config while sampling takes most of the processor
_RENEW_S = 1.0

Tables = Literal["own", "fast", "compact"]
"""How a replay's are built; "own" is as for live control. They are compact if memory is short."""


@dataclass(frozen=True)
class Samples:
    frame_numbers: Ints
    """Counted from the start of the stream. A jump means that the link dropped some."""
    trace: Trace
    lost_frames: int
    """Frames that the board itself has missed since it started."""


class Device:
    def __init__(self, port: Port, quietly: bool = False) -> None:
        """`quietly` sends no keys to a MicroPython prompt, and so starts no firmware."""
        self._link = Link(port)
        self._turn = threading.Lock()  # a lesson is kept alive from a second thread
        self.name, self.patience = port.name, port.patience
        try:
            hello = self._link.request("hello", tries=1) if quietly else greet(self._link)
            protocol, self._layout = hello["protocol"], hello.get("layout")
            if protocol != PROTOCOL:
                advice = "run `receptron flash`" if protocol < PROTOCOL else "upgrade receptron"
                raise DeviceError(
                    f"{port.name} speaks protocol {protocol}, and this program {PROTOCOL}; {advice}"
                )
        except BaseException:
            port.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self._link.port.close()

    def request(self, *words: object, timeout_s: float = _SLOW_S) -> Any:
        """Any command of docs/protocol.md. By default it may take a while, as saving does."""
        with self._turn:
            return self._link.request(*words, timeout_s=timeout_s)

    def wait(self, duration_s: float) -> None:
        """In the board's own time, which a simulated one needs to be given."""
        self._link.listen(duration_s)

    def status(self) -> dict[str, Any]:
        return dict(self._link.request("status"))

    def stored(self) -> Stored | None:
        file = b""
        while part := self._link.request("get", len(file)):
            file += b64decode(part)
            if len(file) > MAX_STORED_BYTES:
                break
        return None if part is None and not file else Stored(file)

    def may_have_taught(self) -> bool:
        """By the stored file's header alone, which is quicker to fetch than the whole."""
        start = b64decode(self._link.request("get", 0) or "")
        try:
            return in_memory(start).parts[store.TAUGHT][0] > len(b"[]")
        except Refused:
            return False

    def require_layout(self) -> None:
        if self._layout != LAYOUT:
            raise DeviceError(f"{self.name} has another release's firmware; run `receptron flash`")

    def _upload(self, file: bytes) -> None:
        self.require_layout()
        self.request("begin", len(file))
        for at in range(0, len(file), _CHUNK_BYTES):
            self.request("put", at, b64encode(file[at : at + _CHUNK_BYTES]).decode(), timeout_s=2)

    def install(self, file: bytes, settings: dict[str, int] | None = None) -> dict[str, Any]:
        """Store and run a file. If the board refuses it, the old config goes on running.

        `settings` take the place of those that the board has saved.
        """
        self._upload(file)
        values = [] if settings is None else [b64encode(json.dumps(settings).encode()).decode()]
        return dict(self.request("commit", *values))

    def install_drivers(self, name: str, file: bytes) -> bool:
        """Returns whether the board did not have them already."""
        if is_new := self.request("drivers", name) != zlib.crc32(file):
            self._upload(file)
            if self.request("drivers", name, 1) != zlib.crc32(file):
                raise DeviceError(
                    f"{self.name} did not store the sensors' drivers whole; try again"
                )
        return bool(is_new)

    def settings(self) -> dict[str, int]:
        """Those that have been set, in billionths."""
        return dict(self.request("set"))

    def replay(
        self,
        program: Program,
        columns: Sequence[str],
        tables: Tables = "own",
        every_frames: int = 1,
    ) -> "Replay":
        """A second engine, with no pins. The stored config and live control are left alone.

        It reports every nth frame, and decides those between in blocks, as the interrupt does.
        """
        watch = program.watch(columns)
        if len(watch) > MOST_WATCHED_WORDS:
            raise DeviceError("that is more columns than a board can report; ask for fewer")
        self._upload(program.replay_file())
        self.request("load", _listed(watch), tables, every_frames)
        return Replay(self, program, columns, every_frames)

    def peek(self, program: WordMap, columns: Sequence[str]) -> Trace:
        """The latest frame of the running program."""
        words = self.request("peek", program.checksum, _listed(program.watch(columns)))
        return program.read(columns, np.array([words]))

    def feed(
        self, program: WordMap, codes: Sequence[int], columns: Sequence[str], hold_frames: int = 1
    ) -> Trace:
        """Give the running program a code for each fed input, and keep it fresh for a while.

        Returns a frame that was decided on those codes.
        """
        request = "feed", program.checksum, _listed(program.watch(columns)), _listed(codes)
        timeout_s = 2 + 2 / program.plan.timing.rate_hz
        first, words = self.request(*request, timeout_s=timeout_s)
        frame = first
        while frame - first < hold_frames - 1:
            frame, words = self.request(*request, timeout_s=timeout_s)
        return program.read(columns, np.array([words]))

    def stream(
        self, program: WordMap, columns: Sequence[str], every_frames: int
    ) -> Generator[Samples, None, None]:
        """Every nth live frame, until the board stops or changes its config.

        While nothing arrives it yields empty samples, so that the caller can look at the clock.
        """
        link, watch = self._link, program.watch(columns)
        link.request("stream", 0)  # an earlier host's may still be running
        link.notices.clear()
        link.request("stream", every_frames, program.checksum, _listed(watch))
        renewed_s, last, lost, turns = time.monotonic(), 0, 0, 0
        try:
            while True:
                link.listen(0.1)
                cells, ended = b"", False
                while link.notices and not ended:
                    kind, *rest = link.notices.popleft().split(" ")
                    ended = kind == "ended"
                    if kind == "samples":
                        lost, cells = int(rest[0]), cells + b64decode(rest[1])
                records = np.frombuffer(cells, "<i4").reshape(-1, 1 + len(watch)).astype(np.int64)
                numbers = last + np.cumsum(np.diff(records[:, 0], prepend=last) & COUNTER_MASK)
                last = int(numbers[-1]) if len(numbers) else last
                yield Samples(numbers, program.read(columns, records[:, 1:]), lost)
                if ended:
                    return
                # The lease runs on the board's clock. A virtual one gains up to 100 frames a turn.
                turns += 1
                board_s = turns * 100 / program.plan.timing.rate_hz
                if max(time.monotonic() - renewed_s, board_s) > _RENEW_S:
                    renewed_s, turns = time.monotonic(), 0
                    if not link.request("renew"):
                        link.notices.append("ended")
        except GeneratorExit:
            with suppress(DeviceError):
                link.request("stream", 0)
            raise


class Replay:
    """Like a `Model`, but on a board."""

    def __init__(
        self, device: Device, program: Program, columns: Sequence[str], every_frames: int
    ) -> None:
        self._device, self._program, self._columns = device, program, columns
        self._every_frames, self._frame_count = every_frames, 0
        self._last = np.zeros((0, len(program.watch(columns))), np.int64)

    def run(self, frames: Frames, resets: Frames | None = None) -> Trace:
        # Both ways, only changes are sent.
        commands = np.zeros(len(frames), np.uint16) if resets is None else resets
        rows = np.column_stack([commands, frames])
        rows[self._joins(frames) & (commands == 0), 1] |= JOINS
        starts = np.ones(len(rows), bool)
        starts[1:] = (rows[1:] != rows[:-1]).any(axis=1)
        starts[::0xFFFF] = True
        at = np.flatnonzero(starts)
        rows = np.column_stack([np.diff(at, append=len(rows)), rows[at]]).astype("<u2")

        cells = []
        per_line = _CHUNK_BYTES // (2 * rows.shape[1])
        for first in range(0, len(rows), per_line):
            text = [b64encode(rows[first : first + per_line].tobytes()).decode()]
            progress = "more"
            while progress == "more":
                progress, records = self._device.request("play", *text).split(" ")
                cells.append(b64decode(records))
                text = []
        changes = np.frombuffer(b"".join(cells), "<i4").reshape(-1, 1 + self._last.shape[1])
        first = self._frame_count // self._every_frames
        self._frame_count += len(frames)
        reports = np.arange(self._frame_count // self._every_frames - first)
        offsets = changes[:, 0] - first & COUNTER_MASK
        states = np.concatenate([self._last, changes[:, 1:]])
        latest = np.searchsorted(offsets, reports, "right") + len(self._last) - 1
        self._last = states[-1:]
        return self._program.read(self._columns, states[latest])

    def _joins(self, frames: Frames) -> NDArray[np.bool_]:
        """Which frames may be in one block with the frame before: only sampled inputs change."""
        joins = np.full(len(frames), self._every_frames > 1)
        joins[:1] = False
        for input_, codes in zip(self._program.plan.frame_inputs, frames.T, strict=True):
            if input_.slot_kind in ("digital", "setting"):
                joins[1:] &= codes[1:] == codes[:-1]
            elif input_.kind == "pulse":
                joins[1:] &= codes[1:] | codes[:-1] == 0
            elif input_.kind == "fed":
                joins &= codes == UNCHANGED
        return joins

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if not isinstance(error, DeviceError):
            self._device.request("unload")


def _listed(numbers: Sequence[int]) -> str:
    return ",".join(map(str, numbers))
