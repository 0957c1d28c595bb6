# The `scope` and `scans` commands of docs/protocol.md.
from .layout import MAX_SCOPE_BYTES, Atom, Chains, Gate, Scope, Word
from .program import Refused, refusal
from .scope import Ring, run
from .upload import require_spare_memory
from .viper import collect, const, unload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .engine import Engine
    from .hardware import Hardware

_GATES = const(Word.SAMPLED + Chains.GATES)
_SLOW_NS = const(200_000)  # frames this long are taken one at a time


class Scoping:
    # For a host, in place of a stream's recorder.
    def __init__(
        self, hardware: "Hardware", engine: "Engine", frames: "list[int]", atoms: "list[int]"
    ) -> None:
        # `frames` come before the trigger and after it, and `atoms` are words and masks, turn
        # about. With no atoms, it keeps all frames from now on, in as much memory as it can get.
        before, after = frames
        scan_bytes = engine.words[Word.STRIDE]
        if not scan_bytes or min(frames) < 0 or bool(atoms) != bool(after):
            raise ValueError
        sampler, ring_scans = hardware.workshop().sampler()
        unload("pico_workshop")  # to leave more for the ring
        if engine.sampling.frame_ns >= _SLOW_NS:
            sampler = 0
        self.every_frames = ring_scans // 4 if sampler else 1
        self._hardware, self._engine, self._read_frames = hardware, engine, 0

        size = most = before + after + self.every_frames
        ring = None
        while not ring:
            size = min(size, MAX_SCOPE_BYTES // scan_bytes)
            collect()
            try:
                ring = Ring(engine, size, after)
                require_spare_memory()
            except MemoryError:
                ring, size = None, size * 7 // 8
                if size < 2 * self.every_frames:
                    raise
        if atoms and size < most:
            most_ms = (size - self.every_frames) * engine.sampling.frame_ns / 1e6
            raise refusal("no-memory", "the board has room for %.4g ms in all" % most_ms)
        self._ring, self.step, self.address = ring, run, ring.address
        ring.state[Scope.SAMPLER], ring.state[Scope.EVERY_FRAMES] = sampler, self.every_frames
        ring.state[Scope.BEFORE] = before

        records = []
        for at in range(0, len(atoms), 2):
            if not 0 <= atoms[at] < len(engine.words):
                raise Refused("those words cannot be watched")
            records.append(record := [0] * Atom.CELLS)
            record[Atom.SOURCE], record[Atom.MASK] = engine.base + 4 * atoms[at], atoms[at + 1]
            record[Atom.BITS] = 1
        # A gate ahead of the config's own sees any signal before it can turn off again, so none is
        # too brief. A board that is not being watched pays nothing for this.
        gate = [0] * Gate.CELLS
        gate[Gate.SOURCE] = gate[Gate.TARGET] = ring.address + 4 * Scope.HAS_TRIGGERED
        gate[Gate.HAS_MORE] = 1
        gate[Gate.NEXT_GATE] = self._own_gates = engine.words[_GATES]
        if records:
            engine.words[_GATES] = ring.state[Scope.TRIGGER] = ring.memory.chain(records, gate)

    def close(self) -> None:
        self._engine.words[_GATES] = self._own_gates

    def take(self, most_cells: int) -> bytes:
        # Nothing is sent unasked.
        return b""

    def fetch(self, offset_frames: int) -> "tuple[dict[str, Any], bytes]":
        ring, state = self._ring, self._ring.state
        facts = self._hardware.atomically(ring.facts)
        facts["every"] = self.every_frames
        if state[Scope.AFTER]:
            return facts, ring.kept(offset_frames) if facts["ending"] else b""
        data = ring.read(self._read_frames, state[Scope.SIZE] - state[Scope.ROOM])
        count = len(data) // self._engine.words[Word.STRIDE]
        self._read_frames += count

        def make_room() -> None:
            state[Scope.ROOM] += count

        self._hardware.atomically(make_room)
        return facts, data
