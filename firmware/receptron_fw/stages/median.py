# The median of each window. A heap keeps the lower half of the codes and one more, with the
# greatest at its root, so a code takes a few steps and nothing has to be sorted at the end.
from ..layout import MAX_MEDIAN_FRAMES, Window
from ..program import check
from ..viper import const, inline, ptr16, ptr32, step
from .window import measure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reader import Reader

RECORD = Window.SPEC
_HEAP = const(Window.PARAMETER)  # its address, once loaded; the root is entry 1
_ROOM = const(Window.OWN)  # entries that are not yet in use


@inline
def _begin(r: ptr32) -> None:
    r[_ROOM] = (r[Window.SIZE] >> 1) + 1


@inline
def _add(r: ptr32, i: int) -> None:
    # The heap is filled from its end, so a new code always sinks: from its own place, or the root.
    heap = ptr16(r[_HEAP])
    code = i
    at = r[_ROOM]
    if at:
        r[_ROOM] = at - 1
    elif code < heap[1]:
        at = 1
    if at:
        last = (r[Window.SIZE] >> 1) + 1
        i = at << 1
        while i <= last:
            if heap[i + 1] > heap[i]:  # the entry after the last is 0
                i += 1
            if heap[i] <= code:
                break
            heap[at] = heap[i]
            at = i
            i <<= 1
        heap[at] = code


@inline
def _figure(r: ptr32) -> int:
    heap = ptr16(r[_HEAP])
    i = heap[1]
    if not r[Window.SIZE] & 1:
        i = heap[2] if heap[2] > heap[3] else heap[3]
    return heap[1] + i << 7


@step
def run(i: int) -> int:
    return measure(i, _begin, _add, _figure)


def load(reader: "Reader") -> "list[int]":
    record = reader.record(RECORD)
    check(record[Window.SIZE] <= MAX_MEDIAN_FRAMES)
    count = record[Window.SIZE] // 2 + 1
    heap = bytearray(2 * count + 4)
    for at in range(2, 2 * count + 2):
        heap[at] = 255  # so that while it is timed, each code sinks all the way
    record[_HEAP] = reader.memory.keep(heap)
    return record
