# A formula's value: a sum of curves, plus the product or the ratio of two more such sums.
from ..kernel.weights import along_curve
from ..layout import (
    FOR_STEADY,
    LEAST_DIVISOR,
    MAX_FRAME_SLOTS,
    MAX_RATIO,
    MISSING,
    PRODUCT,
    PRODUCT_BITS,
    RATIO,
    RATIO_BITS,
    STEP_BYTES,
    Formula,
    Operand,
    Word,
)
from ..viper import const, inline, ptr16, ptr32, step
from .parts import publish, scaled_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reader import Reader

_HALF_BITS = const(RATIO_BITS // 2)


@inline
def _product(left: int, right: int) -> int:
    # In two parts, each of which fits 32 bits.
    low = (left >> 4) * (right & (1 << PRODUCT_BITS) - 1) >> PRODUCT_BITS - 4
    return left * (right >> PRODUCT_BITS) + low


@inline
def _ratio(left: int, right: int) -> int:
    # By long division, for the same reason. `right` is positive.
    i = left // right
    if i > MAX_RATIO:
        i = MAX_RATIO << RATIO_BITS
    elif i < -MAX_RATIO:
        i = -MAX_RATIO << RATIO_BITS
    else:
        left = left - i * right << _HALF_BITS
        digits = left // right
        left = left - digits * right << _HALF_BITS
        i = ((i << _HALF_BITS) + digits << _HALF_BITS) + left // right
    return i


@inline
def _code(r: ptr32) -> int:
    formula = r
    has_fault = r[Formula.SUMS] = r[Formula.SUMS + 1] = r[Formula.SUMS + 2] = 0
    r = ptr32(r[Formula.OPERANDS])
    while r[0]:
        i = ptr16(r[Operand.CODE])[0]
        has_fault |= (i - r[Operand.LOWEST] | r[Operand.HIGHEST] - i) >> 31
        i = along_curve(r, Operand.CURVE, i)
        at = Formula.SUMS + r[Operand.SUM]
        formula[at] = formula[at] + i
        r = ptr32(r[0])
    r = formula
    left = r[Formula.SUMS + 1]
    right = r[Formula.SUMS + 2]
    i = 0
    if r[Formula.OPERATION] == PRODUCT:
        i = _product(left, right)
    elif r[Formula.OPERATION] == RATIO:
        if right < 0:
            left = 0 - left
            right = 0 - right
        if right < LEAST_DIVISOR:
            has_fault = 1
        else:
            i = _ratio(left, right)
    if has_fault:
        i = MISSING
    else:
        i = scaled_code(r, (i >> r[Formula.OPERATION_SHIFT]) + r[Formula.SUMS])
    return i


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        words = ptr32(r[Formula.WORDS])
        if r[Formula.IS_SAMPLED] or words[Word.DIRTY] & FOR_STEADY:
            i = _code(r)
            publish(r, words, i)
        r = ptr32(r[0])
    return STEP_BYTES


def load(reader: "Reader") -> "list[int]":
    record = reader.record(Formula.SPEC)
    record[Formula.OPERANDS] = reader.memory.chain(
        [
            reader.record(Operand.SPEC)[: Operand.CURVE] + reader.curve()
            for _ in reader.count(3 * MAX_FRAME_SLOTS)
        ]
    )
    # Its result is a steady input, which can change only from one run to the next.
    reader.is_single |= bool(record[Formula.IS_SAMPLED])
    return record
