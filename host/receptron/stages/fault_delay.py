"""The last good code stands in for a bad one, for a while."""

from dataclasses import dataclass

import numpy as np

from receptron_fw import layout

from ..plan import Input, Timing
from ..plan.stage import Codes, Cycles, Simulator, Stage, StagePlaces


@dataclass(frozen=True)
class FaultDelay(Stage):
    valid: tuple[int, int]

    duration_key = "fault_delay_ms"
    keys = frozenset({"fault_delay_ms"})
    cycles = Cycles(frame=75, run=230)
    test_signal = "gaps"
    only_checks = True

    def simulator(self) -> Simulator:
        return _Bridge(self, age_frames=self.frames)

    def record(self, places: StagePlaces) -> list[int]:
        return layout.FaultDelay.write(
            codes=places.code_slot,
            result=places.result_slot,
            fault_bit=places.fault_bit,
            lowest=self.valid[0],
            highest=self.valid[1],
            limit_frames=self.frames,
        )

    def in_words(self, owner: Input, timing: Timing) -> str:
        return f"keeps its last good value through {timing.duration_ms(self.frames):g} ms of fault"

    def why_missing(self, timing: Timing) -> str:
        return ""


@dataclass
class _Bridge:
    stage: FaultDelay
    age_frames: int
    good: int = 0

    def __call__(self, codes: Codes) -> Codes:
        (lowest, highest), numbers = self.stage.valid, np.arange(len(codes))
        is_good = (lowest <= codes) & (codes <= highest)
        good_at = np.maximum.accumulate(np.where(is_good, numbers, -1 - self.age_frames))
        good = np.where(good_at < 0, self.good, codes[good_at.clip(0)])
        self.good, self.age_frames = int(good[-1]), int(numbers[-1] - good_at[-1])
        return np.where(numbers - good_at <= self.stage.frames, good, codes).astype(np.uint16)
