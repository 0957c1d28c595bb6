"""A formula's value, in the integers that the board works it out in."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from receptron_fw import layout
from receptron_fw.layout import LEAST_DIVISOR, MAX_RATIO, MISSING, PRODUCT_BITS, RATIO_BITS

from ..plan import Curve, Input, Ints, Timing
from ..plan.stage import Codes, Cycles, Simulator, Stage, StagePlaces
from .scaling import FigureScale


class Operand(NamedTuple):
    source: Input
    sum_number: int
    curve: Curve


@dataclass(frozen=True)
class Formula(Stage):
    text: str
    operands: tuple[Operand, ...]
    operation: int
    operation_shift: int
    figure_scale: FigureScale

    duration_key = "formula"
    keys = meaning_keys = frozenset({"formula"})
    cycles = Cycles(frame=0, run=60)
    test_signal = ""

    @property
    def sources(self) -> tuple[Input, ...]:
        return tuple({operand.source.name: operand.source for operand in self.operands}.values())

    def changes_hz(self, timing: Timing) -> float:
        return 0  # only when a source does

    def simulator(self) -> Simulator:
        return self

    def __call__(self, *codes: Codes) -> Codes:
        by_name = {source.name: own for source, own in zip(self.sources, codes, strict=True)}
        sums = np.zeros((3, len(codes[0])), np.int64)
        has_fault = np.zeros(len(codes[0]), bool)
        for source, number, curve in self.operands:
            own = by_name[source.name]
            sums[number] += curve(np.arange(layout.CODE_COUNT)).take(own)
            has_fault |= (own < source.valid[0]) | (own > source.valid[1])
        figures, left, right = sums
        if self.operation == layout.PRODUCT:
            figures += _product(left, right) >> self.operation_shift
        elif self.operation == layout.RATIO:
            has_fault |= np.abs(right) < LEAST_DIVISOR
            figures += _ratio(left, np.where(has_fault, 1, right)) >> self.operation_shift
        return np.where(has_fault, MISSING, self.figure_scale.codes(figures)).astype(np.uint16)

    def record(self, places: StagePlaces) -> list[int]:
        """Its operands follow."""
        return layout.Formula.write(
            codes=places.result_slot,
            result=places.result_slot,
            fault_bit=places.fault_bit,
            operation=self.operation,
            operation_shift=self.operation_shift,
            is_sampled=any(source.kind == "analog" for source in self.sources),
            **self.figure_scale._asdict(),
        )

    def in_words(self, owner: Input, timing: Timing) -> str:
        return " ".join(self.text.split())

    def why_missing(self, timing: Timing) -> str:
        return "it divides by 0" if self.operation == layout.RATIO else ""


def _product(left: Ints, right: Ints) -> Ints:
    high, low = np.divmod(right, 1 << PRODUCT_BITS)
    return np.asarray(left * high + ((left >> 4) * low >> PRODUCT_BITS - 4))


def _ratio(left: Ints, right: Ints) -> Ints:
    ratios = (left << RATIO_BITS) // right
    wholes = ratios >> RATIO_BITS
    return np.where(np.abs(wholes) > MAX_RATIO, np.sign(wholes) * MAX_RATIO << RATIO_BITS, ratios)
