# Adds a function of a code, in straight segments, to a word: a weight curve, or a calibration.
from array import array

from ..layout import CODE_COUNT, Curve, Segment
from ..program import check
from ..viper import micropython, ptr8, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reader import Reader


@micropython.viper
def run(i: int) -> object:
    curve = ptr32(i)
    while curve[Curve.NEXT]:
        code = ptr16(curve[Curve.CODE])[0]
        segments = ptr32(curve[Curve.SEGMENTS])
        i = ptr8(curve[Curve.INDEX])[code >> 4] * Segment.CELLS
        while segments[i + Segment.CELLS] <= code:
            i += Segment.CELLS
        value = (code - segments[i]) * segments[i + Segment.SLOPE_256] >> 8
        value += segments[i + Segment.VALUE]
        ptr32(curve[Curve.TARGET])[0] = value + ptr32(curve[Curve.ADDEND])[0]
        curve = ptr32(curve[Curve.NEXT])


def load(reader: "Reader") -> "list[int]":
    curve = reader.record(Curve.SPEC)
    count = reader.number(1, 255)
    segments = reader.cells(Segment.CELLS * count) + array("i", (CODE_COUNT,))
    index = bytearray((CODE_COUNT >> 4) + 1)
    check(segments[0] == 0)
    for number in range(count):
        first, end = segments[Segment.CELLS * number], segments[Segment.CELLS * (number + 1)]
        check(first < end <= CODE_COUNT)
        for at in range(first + 15 >> 4, end + 15 >> 4):
            index[at] = number
    curve[Curve.SEGMENTS] = reader.memory.keep(segments)
    curve[Curve.INDEX] = reader.memory.keep(index)
    return curve
