"""A fault once a code has stayed near one value for too long, until it moves."""

from dataclasses import dataclass

from receptron_fw.layout import MISSING

from ..plan import Input, Timing
from ..plan.stage import Codes, Cycles, Simulator, Stage, StagePlaces
from .hold import hold_record


@dataclass(frozen=True)
class Stuck(Stage):
    tolerance_codes: int

    duration_key = "stuck_ms"
    keys = frozenset({"stuck_ms", "stuck_within"})
    cycles = Cycles(frame=71, run=208)
    test_signal = "steady"
    only_checks = True

    def settled(self, code: int, owner: Input) -> int:
        return MISSING

    def simulator(self) -> Simulator:
        return _Follower(self)

    def record(self, places: StagePlaces) -> list[int]:
        return hold_record(places, self.frames, self.tolerance_codes)

    def in_words(self, owner: Input, timing: Timing) -> str:
        within = self.tolerance_codes * owner.scale.mean_step
        return f"a fault after {timing.duration_ms(self.frames):g} ms within {within:.3g}"

    def why_missing(self, timing: Timing) -> str:
        return f"it has not moved for {timing.duration_ms(self.frames):g} ms"


@dataclass
class _Follower:
    stage: Stuck
    anchor: int = -MISSING
    age_frames: int = 0

    def __call__(self, codes: Codes) -> Codes:
        anchor, age_frames, result = self.anchor, self.age_frames, codes.copy()
        for at, code in enumerate(codes.tolist()):
            if code >= MISSING:
                anchor, age_frames = -MISSING, 0
            elif abs(code - anchor) > self.stage.tolerance_codes:
                anchor, age_frames = code, 0
            else:
                age_frames += 1
                if age_frames >= self.stage.frames:
                    result[at] = MISSING
        self.anchor, self.age_frames = anchor, age_frames
        return result
