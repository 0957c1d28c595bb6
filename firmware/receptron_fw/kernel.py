# The kernel: frames of codes in, pins out. It runs in a hard interrupt and never allocates.
# It walks the chains of records that layout.py describes; `r[0]` is the next record.
#
# Viper keeps only a function's first two locals in registers, and spills at every turn. So `r` is
# whichever record is in hand and `i` whichever number, and look-ups go a step a line. `if x:` is
# half the cost of a comparison, hence the counts that run down to zero. It is one function because
# a call costs more than a frame, and naming any global adds a microsecond to each entry.
from .layout import (
    FOR_LISTS,
    FOR_LOGIC,
    SECOND_HALF,
    UNKNOWN,
    Age,
    Atom,
    Gate,
    Kept,
    Mask,
    Pair,
    RuleList,
    Sum,
    Timer,
    Voter,
    Votes,
    Word,
)
from .viper import micropython, ptr8, ptr16, ptr32, uint


@micropython.viper
def run(i: int) -> object:
    r = ptr32(i)
    s = r
    changed = r[Word.DIRTY]
    r[Word.DIRTY] = 0
    address = r[Word.FRAMES]
    stride = r[Word.STRIDE]
    end = r[Word.FRAME_COUNT] * stride + address
    masks = ptr32(r[Word.MASKS])
    voters = r[Word.VOTERS]
    wait = r[Word.WAIT]
    while True:
        i = address
        if not i ^ end:
            break
        frame = ptr16(i)
        address = i + stride

        # Which boxes hold the frame, 32 boxes and three inputs at a time.
        r = masks
        while r[0]:
            i = r[Mask.SLOTS]
            i = frame[i]
            i = ptr8(r[Mask.MAPS])[i]
            first = i
            word = ptr32(r[Mask.TABLES])[i]
            i = r[Mask.SLOTS + 1]
            i = frame[i]
            i = ptr8(r[Mask.MAPS + 1])[i]
            second = i
            other = ptr32(r[Mask.TABLES + 1])[i]
            i = r[Mask.SLOTS + 2]
            i = frame[i]
            i = ptr8(r[Mask.MAPS + 2])[i]
            third = i
            i = ptr32(r[Mask.TABLES + 2])[i]
            i = i & word & other
            if r[Mask.HELD] and (i | ptr32(r[Mask.HELD])[0]) ^ i:  # it has left a box
                word = i
                i = first
                first = ptr32(r[Mask.WIDE_TABLES])[i]
                i = second
                second = ptr32(r[Mask.WIDE_TABLES + 1])[i]
                i = third
                i = ptr32(r[Mask.WIDE_TABLES + 2])[i]
                i = i & first & second & ptr32(r[Mask.HELD])[0] | word
            i &= ptr32(r[Mask.SOURCE])[0]
            if i ^ ptr32(r[Mask.TARGET])[0]:
                ptr32(r[Mask.TARGET])[0] = i
                changed |= r[Mask.DIRTY_FLAGS]
            r = ptr32(r[0])

        if voters:
            # Each input's votes, then the boxes'. A word holds two classes' scores.
            r = ptr32(s[Word.SUMS])
            while r[0]:
                i = r[Sum.SLOTS]
                i = frame[i]
                first = ptr8(r[Sum.MAPS])[i]
                i = r[Sum.SLOTS + 1]
                i = frame[i]
                second = ptr8(r[Sum.MAPS + 1])[i]
                i = r[Sum.SLOTS + 2]
                i = frame[i]
                third = ptr8(r[Sum.MAPS + 2])[i]
                following = r[0]
                r = ptr32(r[Sum.PAIRS])
                while r[0]:
                    i = first
                    word = ptr32(r[Pair.TABLES])[i]
                    i = second
                    other = ptr32(r[Pair.TABLES + 1])[i]
                    i = third
                    i = ptr32(r[Pair.TABLES + 2])[i]
                    i = i + word + other + ptr32(r[Pair.SOURCE])[0]
                    ptr32(r[Pair.TARGET])[0] = i
                    r = ptr32(r[0])
                r = ptr32(following)
            r = ptr32(s[Word.VOTES])
            while r[0]:
                if not r[Votes.BYTE_TABLES]:
                    i = ptr32(r[Votes.BOXES])[0]
                    word = ptr32(r[Votes.SOURCE])[0]
                    other = r[Votes.BOX_VOTES]
                    while i:
                        if i & 1:
                            word += ptr32(other)[0]
                        other += 4
                        i = int(uint(i) >> 1)
                    ptr32(r[Votes.TARGET])[0] = word
                    r = ptr32(r[0])
                    continue
                i = ptr8(r[Votes.BOXES])[0]
                word = ptr32(r[Votes.BYTE_TABLES])[i]
                i = ptr8(r[Votes.BOXES])[1]
                other = ptr32(r[Votes.BYTE_TABLES + 1])[i]
                i = ptr8(r[Votes.BOXES])[2]
                third = ptr32(r[Votes.BYTE_TABLES + 2])[i]
                i = ptr8(r[Votes.BOXES])[3]
                i = ptr32(r[Votes.BYTE_TABLES + 3])[i]
                i = i + word + other + third + ptr32(r[Votes.SOURCE])[0]
                ptr32(r[Votes.TARGET])[0] = i
                r = ptr32(r[0])
            r = ptr32(voters)
            while r[0]:
                i = ptr32(r[Voter.STRAYS])[0]
                if i & r[Voter.STRAYS_MASK]:
                    i = UNKNOWN
                else:
                    # From the last class down, so that the first wins a tie.
                    i = r[Voter.CLASS_COUNT] - 1
                    best = ptr16(r[Voter.SCORES])[i]
                    word = i
                    while i:
                        i -= 1
                        if ptr16(r[Voter.SCORES])[i] >= best:
                            best = ptr16(r[Voter.SCORES])[i]
                            word = i
                    i = 1 << word
                if i ^ ptr32(r[Voter.TARGET])[0]:
                    ptr32(r[Voter.TARGET])[0] = i
                    changed |= FOR_LOGIC
                r = ptr32(r[0])

        i = wait - 1
        wait = i
        if not changed and i:
            continue

        if changed & FOR_LISTS:
            # Ordered classifiers: the first box that holds the frame.
            changed &= FOR_LOGIC
            r = ptr32(s[Word.LISTS])
            while r[0]:
                word = UNKNOWN
                i = 0
                while i ^ r[RuleList.BYTE_COUNT]:
                    other = ptr8(r[RuleList.BOXES])[i]
                    if other:
                        word = i << 3
                        i = other
                        i = ptr8(r[RuleList.LOWEST_BIT])[i] + word
                        word = 1 << ptr8(r[RuleList.CLASSES])[i]
                        break
                    i += 1
                i = word
                if i ^ ptr32(r[RuleList.TARGET])[0]:
                    ptr32(r[RuleList.TARGET])[0] = i
                    changed = FOR_LOGIC
                r = ptr32(r[0])

        if changed:
            changed = 0
            # Logic: gather bits, and look them up if the gate has a truth table.
            i = s[Word.GATES]
            while i:
                r = ptr32(i)
                i = 0
                while r[0]:
                    if ptr32(r[Atom.SOURCE])[0] & r[Atom.MASK]:
                        i |= r[Atom.BITS]
                    r = ptr32(r[0])
                if r[Gate.TRUTH_TABLE]:
                    i = ptr32(r[Gate.TRUTH_TABLE])[i]
                i |= ptr32(r[Gate.SOURCE])[0]
                ptr32(r[Gate.TARGET])[0] = i
                i = r[Gate.NEXT_GATE]
        elif wait:
            continue

        # All the outputs at once: delays, pulse, latch, the safe state, then the pins.
        r = s
        i = ~(r[Word.WANT] >> SECOND_HALF)
        i &= r[Word.ACTIVE]
        valid = i
        if r[Word.PULSES]:
            # A lesson or a restart earns no other pulse: its output goes on where it left off.
            word = r[Word.DELAYED] & r[Word.PULSES] & ~r[Word.ACTIVE] | r[Word.SPENT]
            r[Word.DELAYED] |= word & i
            r[Word.SPENT] = word & ~i
        want = i & r[Word.WANT]
        i = (i & r[Word.OFF_LATER] | want) & r[Word.DELAYED]
        i |= want & r[Word.ON_AT_ONCE]
        waiting = i ^ want
        started = ~r[Word.WAITING] & waiting
        if not wait:
            # Stop the timers that have run out, and choose when to look again: at the latest
            # after the shortest duration, so that one that starts meanwhile cannot be missed.
            # Nothing counts upward without bound, so nothing wraps.
            word = r[Word.WAITING] & waiting
            r[Word.WAITING] = word
            wait = r[Word.SHORTEST]
            r = ptr32(r[Word.TIMERS])
            while r[0]:
                if ptr32(r[Timer.SOURCE])[0] & r[Timer.MASK]:
                    left = (
                        r[Timer.FRAMES_WHILE_ON]
                        if s[Word.DELAYED] & r[Timer.MASK]
                        else r[Timer.FRAMES_WHILE_OFF]
                    )
                    left -= ptr32(r[Timer.AGE])[0]
                    if left <= 0:
                        ptr32(r[Timer.SOURCE])[0] ^= r[Timer.MASK]
                    elif left < wait:
                        wait = left
                r = ptr32(r[0])
            r = ptr32(s[Word.TIMERS])
            while r[0]:
                if ptr32(r[Timer.SOURCE])[0] & r[Timer.MASK]:
                    ptr32(r[Timer.AGE])[0] += wait
                r = ptr32(r[0])
            r = s
            word ^= r[Word.WAITING]
            i ^= word
            waiting ^= word
        r[Word.WAITING] = waiting
        word = r[Word.DELAYED]
        r[Word.DELAYED] = i
        if r[Word.EXTRAS]:
            if r[Word.PULSES]:
                word = ~(word | r[Word.PULSING]) & i & r[Word.PULSES]
                started |= word << SECOND_HALF
                r[Word.PULSING] = (word | r[Word.PULSING]) & valid
                word = ~r[Word.PULSES] & i | r[Word.PULSING]
                i = (i | r[Word.SPENT]) & r[Word.PULSES]
                if i ^ r[Word.PULSED]:
                    r[Word.PULSED] = i
                    other = ptr32(r[Word.LEVELS])[i & 255]
                    i >>= 8
                    i = ptr32(r[Word.HIGH_LEVELS])[i] + other
                    i ^= ptr32(r[Word.LEVELS])[0]
                    ptr32(r[Word.KEPT])[Kept.PULSED] = i
                i = word
            if r[Word.LATCHES]:
                # While the on-delay runs, the cause is there.
                i |= (~((r[Word.RESET] | r[Word.UNLATCH]) & valid) | waiting & want) & r[
                    Word.LATCHED
                ]
                r[Word.UNLATCH] = 0
                if i & r[Word.LATCHES] ^ r[Word.LATCHED]:
                    r[Word.LATCHED] = i & r[Word.LATCHES]
                    ptr32(r[Word.KEPT])[Kept.LATCHES] = r[Word.LATCHED]
                    ptr32(r[Word.KEPT])[Kept.CHECK] = r[Word.LATCHED] ^ r[Word.IDENTITY]
                i &= valid
            if r[Word.SAFE]:
                i |= ~valid & r[Word.SAFE]
        if i ^ r[Word.ON]:
            r[Word.ON] = i
            word = ptr32(r[Word.LEVELS])[i & 255]
            i >>= 8
            i = ptr32(r[Word.HIGH_LEVELS])[i] + word
            ptr32(r[Word.SET])[0] = i
            i ^= r[Word.PINS]
            ptr32(r[Word.CLEAR])[0] = i
        i = started
        r = ptr32(r[Word.AGES])
        while i:
            if i & 1:
                r[Age.FRAMES] = wait
            i = int(uint(i) >> 1)
            r = ptr32(r[0])
    s[Word.WAIT] = wait
