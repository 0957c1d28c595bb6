# Spreads a calibrated input's codes evenly over its unit, for windows and spike trains.
from ..kernel.weights import along_curve
from ..layout import STEP_BYTES, TOP_CODE, Linear, Stream, Word
from ..viper import ptr16, ptr32, step
from .parts import first_code_address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reader import Reader


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        address = first_code_address(r)
        target = r[Linear.TARGET]
        end = (ptr32(r[Linear.WORDS])[Word.FRAME_COUNT] << 1) + target
        while target ^ end:
            i = along_curve(r, Linear.CURVE, ptr16(address)[0])
            i &= TOP_CODE
            ptr16(target)[0] = i
            address = r[Linear.CODES + Stream.STRIDE] + address
            target += 2
        r = ptr32(r[0])
    return STEP_BYTES


def load(reader: "Reader") -> "list[int]":
    record = reader.record(Linear.SPEC)
    record[Linear.TARGET] = reader.code_address(record[Linear.TARGET])
    return record[: Linear.CURVE] + reader.curve()
