# A fault once a code has stayed near one value for too long, until it moves.
from ..layout import FOR_LOGIC, MISSING, Hold
from ..viper import micropython, ptr16, ptr32

RECORD = Hold.SPEC


@micropython.viper
def run(address: int) -> object:
    hold = ptr32(address)
    while hold[Hold.NEXT]:
        code = ptr16(hold[Hold.CODE])[0]
        change = code - hold[Hold.ANCHOR]
        if code >= MISSING or change > hold[Hold.TOLERANCE] or 0 - change > hold[Hold.TOLERANCE]:
            hold[Hold.AGE_FRAMES] = 0
            hold[Hold.ANCHOR] = code if code < MISSING else 0 - MISSING
        elif hold[Hold.AGE_FRAMES] + 1 < hold[Hold.LIMIT_FRAMES]:
            hold[Hold.AGE_FRAMES] += 1
        else:
            code = MISSING
        ptr16(hold[Hold.RESULT])[0] = code
        if (0 - (code >> 12) ^ ptr32(hold[Hold.FAULTS])[0]) & hold[Hold.FAULT_BIT]:
            ptr32(hold[Hold.FAULTS])[0] ^= hold[Hold.FAULT_BIT]
            ptr32(hold[Hold.DIRTY])[0] |= FOR_LOGIC
        hold = ptr32(hold[Hold.NEXT])
