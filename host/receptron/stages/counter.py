"""Counts rising edges."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import MAX_COUNT, MISSING

from ..plan import Input, Timing
from ..plan.scale import Scale
from ..plan.stage import Codes, Cycles, Stage, StagePlaces

_MOST_BLOCKS_HZ = 3000  # a busy board takes its blocks together, and reads the pin once for all


@dataclass(frozen=True)
class Counter(Stage):
    first_count: int
    step: int
    last_code: int

    duration_key = "range"
    keys = frozenset({"reset"})
    cycles = Cycles(frame=0, run=380)
    test_signal = ""

    @classmethod
    def across(cls, scale: Scale) -> Self:
        return cls(1, round(scale.values[0]), round(scale.mean_step), round(scale.codes[-1]))

    def changes_hz(self, timing: Timing) -> float:
        return min(timing.rate_hz, _MOST_BLOCKS_HZ)

    def simulator(self) -> "Count":
        return Count(self)

    def record(self, places: StagePlaces) -> list[int]:
        return layout.Counter.write(
            codes=places.code_slot,
            result=places.result_slot,
            fault_bit=places.fault_bit,
            count=places.own_offsets[0],
            reset=places.own_offsets[1],
            first_count=self.first_count,
            step=self.step,
            last_code=self.last_code,
        )

    def in_words(self, owner: Input, timing: Timing) -> str:
        return "counted"

    def why_missing(self, timing: Timing) -> str:
        return ""


@dataclass
class Count:
    stage: Counter
    count: int = 0
    is_reset: bool = False
    """Whether `reset` held in the frame before each of the next ones. The model sets it."""
    was_reset: bool = False

    def __call__(self, edges: Codes) -> Codes:
        added = np.where(edges < MISSING, edges, 0).astype(np.int64)
        counts = np.minimum(self.count + added.cumsum(), MAX_COUNT)
        if self.is_reset:
            counts[:] = 0
            counts[0] = 0 if self.was_reset else added[0]
        self.count, self.was_reset, stage = int(counts[-1]), self.is_reset, self.stage
        codes = (counts - stage.first_count) // stage.step
        return np.asarray(codes.clip(0, stage.last_code), np.uint16)
