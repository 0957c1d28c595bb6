# A fed value stands until the next, or until it is stale.
from ..layout import STEP_BYTES, UNCHANGED, Hold
from ..viper import ptr16, ptr32, step
from .parts import first_code_address, hold_through_run

RECORD = Hold.SPEC


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        words = ptr32(r[Hold.WORDS])
        fed = ptr16(first_code_address(r))
        i = fed[0]
        if i ^ UNCHANGED:
            fed[0] = UNCHANGED
            r[Hold.LEFT_FRAMES] = r[Hold.LIMIT_FRAMES]
        else:
            i = ptr16(r[Hold.RESULT])[0]
        hold_through_run(r, words, i)
        r = ptr32(r[0])
    return STEP_BYTES
