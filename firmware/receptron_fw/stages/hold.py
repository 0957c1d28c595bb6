# A fed value stands until the next, or until it is stale.
from ..layout import FOR_LOGIC, MISSING, UNCHANGED, Hold
from ..viper import micropython, ptr16, ptr32

RECORD = Hold.SPEC


@micropython.viper
def run(address: int) -> object:
    hold = ptr32(address)
    while hold[Hold.NEXT]:
        code = ptr16(hold[Hold.CODE])[0]
        if code != UNCHANGED:
            ptr16(hold[Hold.CODE])[0] = UNCHANGED
            hold[Hold.AGE_FRAMES] = 0
        else:
            code = ptr16(hold[Hold.RESULT])[0]
            if hold[Hold.AGE_FRAMES] + 1 < hold[Hold.LIMIT_FRAMES]:
                hold[Hold.AGE_FRAMES] += 1
            else:
                code = MISSING
        ptr16(hold[Hold.RESULT])[0] = code
        if (0 - (code >> 12) ^ ptr32(hold[Hold.FAULTS])[0]) & hold[Hold.FAULT_BIT]:
            ptr32(hold[Hold.FAULTS])[0] ^= hold[Hold.FAULT_BIT]
            ptr32(hold[Hold.DIRTY])[0] |= FOR_LOGIC
        hold = ptr32(hold[Hold.NEXT])
