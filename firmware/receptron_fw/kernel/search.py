# Compact tables. In place of a byte for each of an input's codes, they have a sorted list of edges,
# which is searched when the code leaves its interval. The kernel then sees tables of one entry.
from ..layout import Searched
from ..viper import inline, ptr16, ptr32


@inline
def interval_of(code: int, edges: ptr16, count: int) -> int:
    # The last of the first `count` edges that is at or below the code.
    low = 0
    i = count >> 1
    while i:
        count -= i
        i += low
        if not code - edges[i] >> 31:
            low = i
        i = count >> 1
    return low


@inline
def search(r: ptr32, has_moved: int) -> int:
    while r[0]:
        i = ptr16(r[Searched.CODE])[0]
        if i - r[Searched.LOW] >> 31 or not i - r[Searched.HIGH] >> 31:
            has_moved = 1
            edges = ptr16(r[Searched.EDGES])
            i = interval_of(i, edges, r[Searched.INTERVAL_COUNT])
            offset = i << 2
            r[Searched.LOW] = edges[i]
            i += 1
            r[Searched.HIGH] = edges[i]
            i = r[Searched.END]
            while i ^ Searched.CELLS:
                i -= 1
                value = ptr32(r[i] + offset)[0]
                i -= 1
                r[i] = value
        r = ptr32(r[0])
    return has_moved
