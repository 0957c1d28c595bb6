# Counts rising edges.
from ..layout import MAX_COUNT, STEP_BYTES, Counter, Word
from ..viper import ptr16, ptr32, step
from .parts import first_code_address, publish

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reader import Reader


@step
def run(i: int) -> int:
    r = ptr32(i)
    while r[0]:
        count = ptr32(r[Counter.COUNT])[0]
        i = ptr16(first_code_address(r))[0]
        if i >> 12:
            i = 0
        if ptr32(r[Counter.RESET])[0] ^ 1:
            r[Counter.WAS_RESET] = 0
            count += i
        else:
            # A counter that resets itself at the end of a batch must not lose the next one's edge.
            count = 0 if r[Counter.WAS_RESET] else i
            r[Counter.WAS_RESET] = 1
        if count >> 30:
            count = MAX_COUNT
        ptr32(r[Counter.COUNT])[0] = count
        i = count - r[Counter.FIRST_COUNT]
        if i >> 31:
            i = 0
        elif r[Counter.STEP] ^ 1:
            i //= r[Counter.STEP]
        if r[Counter.LAST_CODE] - i >> 31:
            i = r[Counter.LAST_CODE]
        words = ptr32(r[Counter.WORDS])
        publish(r, words, i)
        r = ptr32(r[0])
    return STEP_BYTES


def load(reader: "Reader") -> "list[int]":
    record = reader.record(Counter.SPEC)
    # A reset needs the logic of the frame before.
    reader.is_single |= record[Counter.RESET] != reader.base + 4 * Word.ZERO
    return record
