# Voting classifiers: the boxes' votes, and the class that has the most. A word holds two scores.
from ..layout import FOR_LOGIC, FOR_VOTES, UNKNOWN, Voter, Votes
from ..viper import inline, ptr8, ptr16, ptr32, uint


@inline
def add_boxes(r: ptr32, changed: int) -> None:
    if changed & FOR_VOTES:
        while r[0]:
            i = _total(r)
            r[Votes.TOTAL] = i
            _add(r, i)
            r = ptr32(r[0])
    else:
        while r[0]:
            _add(r, r[Votes.TOTAL])
            r = ptr32(r[0])


@inline
def _add(r: ptr32, i: int) -> None:
    i = ptr32(r[Votes.SCORES])[0] + i
    ptr32(r[Votes.SCORES])[0] = i


@inline
def _total(r: ptr32) -> int:
    if r[Votes.BYTE_TABLES]:
        i = ptr8(r[Votes.BOXES])[0]
        word = ptr32(r[Votes.BYTE_TABLES])[i]
        i = ptr8(r[Votes.BOXES])[1]
        other = ptr32(r[Votes.BYTE_TABLES + 1])[i]
        i = ptr8(r[Votes.BOXES])[2]
        third = ptr32(r[Votes.BYTE_TABLES + 2])[i]
        i = ptr8(r[Votes.BOXES])[3]
        i = ptr32(r[Votes.BYTE_TABLES + 3])[i]
        i = word + i + other + third
    else:
        i = ptr32(r[Votes.BOXES])[0]
        word = 0
        other = r[Votes.BOX_VOTES]
        while i:
            if i & 1:
                word += ptr32(other)[0]
            other += 4
            i = int(uint(i) >> 1)
        i = word
    return i


@inline
def elect(r: ptr32, changed: int) -> int:
    while r[0]:
        i = ptr32(r[Voter.KNOWN])[0]
        if not r[Voter.KNOWN_MASK] & i:
            i = UNKNOWN
        elif not r[Voter.CLASS_COUNT] ^ 2:
            i = ptr16(r[Voter.SCORES])[1]
            i = 2 if ptr16(r[Voter.SCORES])[0] - i >> 31 else 1
        else:
            # From the last class down, so that the first wins a tie.
            i = r[Voter.CLASS_COUNT] - 1
            beaten = ptr16(r[Voter.SCORES])[i] - 1
            winner = i
            while i:
                i -= 1
                if beaten - ptr16(r[Voter.SCORES])[i] >> 31:
                    beaten = ptr16(r[Voter.SCORES])[i] - 1
                    winner = i
            i = beaten
            if r[Voter.LEAST_SCORE] - i - 2 >> 31:
                i = winner
                i = 1 << i
            else:
                i = UNKNOWN
        if ptr32(r[Voter.TARGET])[0] ^ i:
            ptr32(r[Voter.TARGET])[0] = i
            changed |= FOR_LOGIC
        r = ptr32(r[0])
    return changed
