"""A contact's new level counts only once it has lasted."""

from dataclasses import dataclass

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import MISSING, TOP_CODE

from ..plan import Input, Timing
from ..plan.stage import Codes, Cycles, Simulator, Stage, StagePlaces


@dataclass(frozen=True)
class Debounce(Stage):
    as_edges: bool
    """Whether it gives 1 in the frame of a rise and otherwise 0, for a frequency or a count."""

    duration_key = "debounce_ms"
    keys = frozenset({"debounce_ms"})
    cycles = Cycles(frame=0, run=290)
    test_signal = "bounces"

    def changes_hz(self, timing: Timing) -> float:
        return 2 * super().changes_hz(timing)

    def settled(self, code: int, owner: Input) -> int:
        return 0 if self.as_edges and code != MISSING else code

    def simulator(self) -> Simulator:
        return _Contact(self)

    def record(self, places: StagePlaces) -> list[int]:
        return layout.Debounce.write(
            codes=places.code_slot,
            result=places.result_slot,
            fault_bit=places.fault_bit,
            limit_frames=self.frames,
            as_edges=self.as_edges,
        )

    def in_words(self, owner: Input, timing: Timing) -> str:
        return f"debounced for {timing.duration_ms(self.frames):g} ms"

    def why_missing(self, timing: Timing) -> str:
        return ""


@dataclass
class _Contact:
    stage: Debounce
    seen: int = MISSING
    seen_frames: int = 0
    level: int = MISSING

    def __call__(self, codes: Codes) -> Codes:
        seen, numbers = (
            np.where(codes < MISSING, (codes >> 11) * TOP_CODE, MISSING),
            np.arange(len(codes)),
        )
        before = np.append(self.seen, seen[:-1])
        since = np.maximum.accumulate(np.where(seen != before, numbers, -self.seen_frames))
        # Neither a fault nor the first level after one is a bounce.
        counts = (numbers - since >= self.stage.frames) | (seen == MISSING) | (before == MISSING)
        counted_at = np.maximum.accumulate(np.where(counts, numbers, -1))
        result = levels = np.where(counted_at < 0, self.level, seen[counted_at.clip(0)])
        if self.stage.as_edges:
            rises = np.diff(levels, prepend=self.level) == TOP_CODE
            result = np.where(levels == MISSING, MISSING, rises)
        self.seen, self.level = int(seen[-1]), int(levels[-1])
        self.seen_frames = len(codes) - int(since[-1])
        return result.astype(np.uint16)
