# A step of the sampling interrupt that reads the digital inputs, once for each run.
from .layout import (
    CLEAR_BITS,
    FOR_STEADY,
    INPUT_ENABLE,
    SET_BITS,
    STEP_BYTES,
    TOP_CODE,
    PinReader,
    Word,
)
from .viper import ptr16, ptr32, step


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        if r[PinReader.PAD]:
            ptr32(r[PinReader.PAD] + SET_BITS)[0] = INPUT_ENABLE
            i = ptr32(r[PinReader.PAD])[0]  # a slow read, which gives the level time to get through
            i = ptr32(r[PinReader.REGISTER])[0]
            ptr32(r[PinReader.PAD] + CLEAR_BITS)[0] = INPUT_ENABLE
        else:
            i = ptr32(r[PinReader.REGISTER])[0]
        i = (i >> r[PinReader.GPIO] & 1) * TOP_CODE
        if i ^ ptr16(r[PinReader.SLOT])[0]:
            ptr16(r[PinReader.SLOT])[0] = i
            ptr32(r[PinReader.WORDS])[Word.DIRTY] |= FOR_STEADY
        r = ptr32(r[0])
    return STEP_BYTES
