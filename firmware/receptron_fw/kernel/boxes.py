# Which boxes hold a frame, and what its inputs vote for, three inputs at a time.
from ..layout import Lookup, Pair
from ..viper import inline, ptr8, ptr16, ptr32


@inline
def look_up(r: ptr32, frame: ptr16, changed: int, has_all: bool) -> int:
    while r[0]:
        i = r[Lookup.SLOTS]
        i = frame[i]
        i = ptr8(r[Lookup.MAPS])[i]
        if r[Lookup.HAS_MORE]:
            first = i
            word = ptr32(r[Lookup.TABLES])[i]
            i = r[Lookup.SLOTS + 1]
            i = frame[i]
            i = ptr8(r[Lookup.MAPS + 1])[i]
            second = i
            other = ptr32(r[Lookup.TABLES + 1])[i]
            i = r[Lookup.SLOTS + 2]
            i = frame[i]
            i = ptr8(r[Lookup.MAPS + 2])[i]
            third = i
            i = ptr32(r[Lookup.TABLES + 2])[i]
            i = word & i & other & ptr32(r[Lookup.SOURCE])[0]
            if r[Lookup.HELD] and (ptr32(r[Lookup.HELD])[0] | i) ^ i:  # it has left a box
                i = _with_hysteresis(r, i, first, second, third)
            changed = _note(r, i, changed)
            if has_all:
                r = _add_votes(ptr32(r[Lookup.PAIRS]), first, second, third)
        else:
            if has_all:
                first = i
            i = ptr32(r[Lookup.TABLES])[i]
            changed = _note(r, ptr32(r[Lookup.SOURCE])[0] & i, changed)
            if has_all:
                r = _add_votes_of_one(ptr32(r[Lookup.PAIRS]), first)
        if has_all:
            r = ptr32(r[Pair.NEXT_LOOKUP])
        else:
            r = ptr32(r[0])
    return changed


@inline
def _note(r: ptr32, i: int, changed: int) -> int:
    if ptr32(r[Lookup.TARGET])[0] ^ i:
        ptr32(r[Lookup.TARGET])[0] = i
        i = r[Lookup.DIRTY_FLAGS]
        changed |= i
    return changed


@inline
def _with_hysteresis(r: ptr32, i: int, first: int, second: int, third: int) -> int:
    inside = i
    i = first
    word = ptr32(r[Lookup.WIDE_TABLES])[i]
    i = second
    other = ptr32(r[Lookup.WIDE_TABLES + 1])[i]
    i = third
    i = ptr32(r[Lookup.WIDE_TABLES + 2])[i]
    return word & i & other & ptr32(r[Lookup.WIDE_SOURCE])[0] & ptr32(r[Lookup.HELD])[0] | inside


@inline
def _add_votes(r: ptr32, first: int, second: int, third: int) -> ptr32:
    while r[0]:
        i = first
        word = ptr32(r[Pair.TABLES])[i]
        i = second
        other = ptr32(r[Pair.TABLES + 1])[i]
        i = third
        i = ptr32(r[Pair.TABLES + 2])[i]
        i = word + i + other + ptr32(r[Pair.SOURCE])[0]
        ptr32(r[Pair.TARGET])[0] = i
        r = ptr32(r[0])
    return r


@inline
def _add_votes_of_one(r: ptr32, first: int) -> ptr32:
    while r[0]:
        i = first
        i = ptr32(r[Pair.TABLES])[i]
        i = ptr32(r[Pair.SOURCE])[0] + i
        ptr32(r[Pair.TARGET])[0] = i
        r = ptr32(r[0])
    return r
