"""A fed value stands until the next, or until it is stale."""

from dataclasses import dataclass

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import MISSING, UNCHANGED

from ..plan import Input, Timing
from ..plan.stage import Codes, Cycles, Simulator, Stage, StagePlaces

DEFAULT_STALE_MS = 1000


@dataclass(frozen=True)
class Hold(Stage):
    duration_key = "stale_ms"
    keys = frozenset({"stale_ms"})
    cycles = Cycles(frame=0, run=185)
    test_signal = "silence"

    def simulator(self) -> Simulator:
        return _Holder(self.frames)

    def record(self, places: StagePlaces) -> list[int]:
        return hold_record(places, self.frames, tolerance=0)

    def in_words(self, owner: Input, timing: Timing) -> str:
        return f"stale after {timing.duration_ms(self.frames):g} ms"

    def why_missing(self, timing: Timing) -> str:
        return "it has no fresh value within its range"


@dataclass
class _Holder:
    limit_frames: int
    code: int = MISSING
    age_frames: int = 0

    def __call__(self, fed: Codes) -> Codes:
        if (is_fresh := fed != UNCHANGED).all():
            self.code, self.age_frames = int(fed[-1]), 0
            return fed
        numbers = np.arange(len(fed))
        fed_at = np.maximum.accumulate(np.where(is_fresh, numbers, -1 - self.age_frames))
        codes = np.where(fed_at < 0, self.code, fed[fed_at.clip(0)]).astype(np.uint16)
        codes[numbers - fed_at >= self.limit_frames] = MISSING
        self.code, self.age_frames = int(codes[-1]), int(numbers[-1] - fed_at[-1])
        return codes


def hold_record(places: StagePlaces, limit_frames: int, tolerance: int) -> list[int]:
    return layout.Hold.write(
        codes=places.code_slot,
        result=places.result_slot,
        limit_frames=limit_frames,
        tolerance=tolerance,
        fault_bit=places.fault_bit,
    )
