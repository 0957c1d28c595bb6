# Weighted receptrons: a sum of curves, and whether it lies between two thresholds.
from ..layout import FOR_LOGIC, Curve, Segment, Term, Weighted
from ..viper import inline, ptr8, ptr16, ptr32


@inline
def along_curve(r: ptr32, curve: int, i: int) -> int:
    # The value at the code `i` of the curve that starts at this cell of the record.
    code = i
    i >>= 4
    i = ptr8(r[curve + Curve.INDEX])[i]
    i = i * (4 * Segment.CELLS) + r[curve + Curve.SEGMENTS]
    while ptr32(i)[Segment.CELLS] - 1 - code >> 31:  # the next segment starts at or below it
        i += 4 * Segment.CELLS
    rise = (code - ptr32(i)[Segment.FIRST_CODE]) * ptr32(i)[Segment.SLOPE_256] >> 8
    return rise + ptr32(i)[Segment.VALUE]


@inline
def weigh(r: ptr32, frame: ptr16, changed: int) -> int:
    while r[0]:
        unit = r
        total = ptr32(r[Weighted.SOURCE])[0]
        r = ptr32(r[Weighted.TERMS])
        while r[0]:
            i = r[Term.SLOT]
            i = along_curve(r, Term.CURVE, frame[i])
            total = i + total
            r = ptr32(r[0])
        r = unit
        i = total
        ptr32(r[Weighted.SUM])[0] = i
        i = 1 if i > r[Weighted.ABOVE] and i <= r[Weighted.UP_TO] else 0
        if i ^ ptr32(r[Weighted.TARGET])[0]:
            ptr32(r[Weighted.TARGET])[0] = i
            changed |= FOR_LOGIC
        r = ptr32(r[0])
    return changed
