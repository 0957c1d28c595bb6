# The kernel: frames of codes in, pins out. It runs in a hard interrupt and never allocates.
# tables.py builds the chains of records that it walks; each record's field 0 is the next one.
#
# Viper keeps only a function's first two locals in registers, and spills at every turn. So `r` is
# whichever record is in hand and `i` whichever number, and look-ups go a step a line. `if x:` is
# half the cost of a comparison, hence the counts that run down to zero. It is one function because
# a call costs more than a frame, and naming any global adds a microsecond to each entry.
from .viper import const, micropython, ptr8, ptr16, ptr32, uint

# The kernel's own words. The caller sets the first two.
FRAMES = const(0)  # address of the first frame
COUNT = const(1)
STRIDE = const(2)  # bytes from one frame to the next
DIRTY = const(3)  # FOR_LOGIC, when something other than a code has changed
MASKS = const(4)
SUMS = const(5)
VOTES = const(6)
VOTERS = const(7)  # 0 if there are none
LISTS = const(8)
GATES = const(9)
WAIT = const(10)  # frames until the timers are next looked at
TIMERS = const(11)
AGES = const(12)  # a chain: the frames that each timer will have run at that next look
LEVELS = const(13)  # the first eight outputs -> GPIO levels
PINS = const(14)
SET = const(15)  # address of the register that drives pins high
CLEAR = const(16)
# From here on, one bit an output.
LATCHED = const(17)
ACTIVE = const(18)  # the others are held safe
SAFE = const(19)
ON_AT_ONCE = const(20)
OFF_LATER = const(21)
PULSES = const(22)
LATCHES = const(23)
UNLATCH = const(24)  # a reset by command
DELAYED = const(25)  # `when`, after its delays
WAITING = const(26)
PULSING = const(27)
_WANT = const(28)
_RESET = const(29)
_ON = const(30)
HIGH_LEVELS = const(31)  # the other outputs -> what they add to those
SHORTEST = const(34)  # of the timers' durations
KEPT = const(35)  # address of three words that outlast a restart
SPENT = const(61)  # outputs that were interrupted after their pulse, and owe no other yet
PULSED = const(62)  # those, and all others that have given their pulse
IDENTITY = const(63)  # of the program

KEPT_LATCHES = const(0)
KEPT_CHECK = const(1)  # the latches ^ IDENTITY, so that they mean nothing to another program
KEPT_PULSED = const(2)  # PULSED, with a bit for each GPIO

# What has to be worked out again after a change.
FOR_LOGIC = const(1)
FOR_LISTS = const(2)

UNKNOWN = const(1 << 16)  # a classifier's answer has one bit a class, or this

# Most records fold what they find into their source's word, and store that in their target's.
_SOURCE = const(1)
_TARGET = const(2)
# Masks and sums look up three inputs: each has its code's slot, code -> interval, interval -> word.
_SLOT = const(3)
_INTERVALS = const(4)
_TABLE = const(5)
_LANE = const(3)  # fields from one input to the next
_MATTERS = const(12)  # of a mask: what reads its target
_HELD = const(13)  # 0, or with hysteresis: the boxes that held the last frame
_WIDE = const(14)  # and three tables of the boxes widened by it
_PAIRS = const(1)  # of a sum: a record for each pair of classes,
_PAIR_TABLES = const(3)  # which has three tables of its own
# Votes look up each byte of a word of boxes or, to save memory, add them up a box at a time.
_BOXES = const(3)
_BYTE_TABLES = const(4)  # 0 if there are none
_BOX_VOTES = const(5)
# A classifier's source is its scores or its boxes.
_SIZE = const(3)
_STRAYS = const(4)  # of a voter: where the inputs outside its known range are counted
_STRAYS_MASK = const(5)
_CLASSES = const(4)  # of a list: box -> class
_LOWEST_BIT = const(5)
# An atom gives its bits if any of the masked signals is set. The record that ends a chain of atoms
# is their gate.
_MASK = const(2)
_BITS = const(3)
_TRUTH_TABLE = const(3)
_NEXT_GATE = const(4)
# A timer runs while its bit is set in its source.
_AGE = const(3)
_FRAMES_WHILE_OFF = const(4)
_FRAMES_WHILE_ON = const(5)


@micropython.viper
def run(i: int) -> object:
    r = ptr32(i)
    s = r
    changed = r[DIRTY]
    r[DIRTY] = 0
    address = r[FRAMES]
    stride = r[STRIDE]
    end = r[COUNT] * stride + address
    masks = ptr32(r[MASKS])
    voters = r[VOTERS]
    wait = r[WAIT]
    while True:
        i = address
        if not i ^ end:
            break
        frame = ptr16(i)
        address = i + stride

        # Which boxes hold the frame, 32 boxes and three inputs at a time.
        r = masks
        while r[0]:
            i = r[_SLOT]
            i = frame[i]
            i = ptr8(r[_INTERVALS])[i]
            first = i
            word = ptr32(r[_TABLE])[i]
            i = r[_SLOT + _LANE]
            i = frame[i]
            i = ptr8(r[_INTERVALS + _LANE])[i]
            second = i
            other = ptr32(r[_TABLE + _LANE])[i]
            i = r[_SLOT + 2 * _LANE]
            i = frame[i]
            i = ptr8(r[_INTERVALS + 2 * _LANE])[i]
            third = i
            i = ptr32(r[_TABLE + 2 * _LANE])[i]
            i = i & word & other
            if r[_HELD] and (i | ptr32(r[_HELD])[0]) ^ i:  # it has left a box
                word = i
                i = first
                first = ptr32(r[_WIDE])[i]
                i = second
                second = ptr32(r[_WIDE + 1])[i]
                i = third
                i = ptr32(r[_WIDE + 2])[i]
                i = i & first & second & ptr32(r[_HELD])[0] | word
            i &= ptr32(r[_SOURCE])[0]
            if i ^ ptr32(r[_TARGET])[0]:
                ptr32(r[_TARGET])[0] = i
                changed |= r[_MATTERS]
            r = ptr32(r[0])

        if voters:
            # Each input's votes, then the boxes'. A word holds two classes' scores.
            r = ptr32(s[SUMS])
            while r[0]:
                i = r[_SLOT]
                i = frame[i]
                first = ptr8(r[_INTERVALS])[i]
                i = r[_SLOT + _LANE]
                i = frame[i]
                second = ptr8(r[_INTERVALS + _LANE])[i]
                i = r[_SLOT + 2 * _LANE]
                i = frame[i]
                third = ptr8(r[_INTERVALS + 2 * _LANE])[i]
                following = r[0]
                r = ptr32(r[_PAIRS])
                while r[0]:
                    i = first
                    word = ptr32(r[_PAIR_TABLES])[i]
                    i = second
                    other = ptr32(r[_PAIR_TABLES + 1])[i]
                    i = third
                    i = ptr32(r[_PAIR_TABLES + 2])[i]
                    i = i + word + other + ptr32(r[_SOURCE])[0]
                    ptr32(r[_TARGET])[0] = i
                    r = ptr32(r[0])
                r = ptr32(following)
            r = ptr32(s[VOTES])
            while r[0]:
                if not r[_BYTE_TABLES]:
                    i = ptr32(r[_BOXES])[0]
                    word = ptr32(r[_SOURCE])[0]
                    other = r[_BOX_VOTES]
                    while i:
                        if i & 1:
                            word += ptr32(other)[0]
                        other += 4
                        i = int(uint(i) >> 1)
                    ptr32(r[_TARGET])[0] = word
                    r = ptr32(r[0])
                    continue
                i = ptr8(r[_BOXES])[0]
                word = ptr32(r[_BYTE_TABLES])[i]
                i = ptr8(r[_BOXES])[1]
                other = ptr32(r[_BYTE_TABLES + 1])[i]
                i = ptr8(r[_BOXES])[2]
                third = ptr32(r[_BYTE_TABLES + 2])[i]
                i = ptr8(r[_BOXES])[3]
                i = ptr32(r[_BYTE_TABLES + 3])[i]
                i = i + word + other + third + ptr32(r[_SOURCE])[0]
                ptr32(r[_TARGET])[0] = i
                r = ptr32(r[0])
            r = ptr32(voters)
            while r[0]:
                i = ptr32(r[_STRAYS])[0]
                if i & r[_STRAYS_MASK]:
                    i = UNKNOWN
                else:
                    # From the last class down, so that the first wins a tie.
                    i = r[_SIZE] - 1
                    best = ptr16(r[_SOURCE])[i]
                    word = i
                    while i:
                        i -= 1
                        if ptr16(r[_SOURCE])[i] >= best:
                            best = ptr16(r[_SOURCE])[i]
                            word = i
                    i = 1 << word
                if i ^ ptr32(r[_TARGET])[0]:
                    ptr32(r[_TARGET])[0] = i
                    changed |= FOR_LOGIC
                r = ptr32(r[0])

        i = wait - 1
        wait = i
        if not changed and i:
            continue

        if changed & FOR_LISTS:
            # Ordered classifiers: the first box that holds the frame.
            changed &= FOR_LOGIC
            r = ptr32(s[LISTS])
            while r[0]:
                word = UNKNOWN
                i = 0
                while i ^ r[_SIZE]:
                    other = ptr8(r[_SOURCE])[i]
                    if other:
                        word = i << 3
                        i = other
                        i = ptr8(r[_LOWEST_BIT])[i] + word
                        word = 1 << ptr8(r[_CLASSES])[i]
                        break
                    i += 1
                i = word
                if i ^ ptr32(r[_TARGET])[0]:
                    ptr32(r[_TARGET])[0] = i
                    changed = FOR_LOGIC
                r = ptr32(r[0])

        if changed:
            changed = 0
            # Logic: gather bits, and look them up if the gate has a truth table.
            i = s[GATES]
            while i:
                r = ptr32(i)
                i = 0
                while r[0]:
                    if ptr32(r[_SOURCE])[0] & r[_MASK]:
                        i |= r[_BITS]
                    r = ptr32(r[0])
                if r[_TRUTH_TABLE]:
                    i = ptr32(r[_TRUTH_TABLE])[i]
                i |= ptr32(r[_SOURCE])[0]
                ptr32(r[_TARGET])[0] = i
                i = r[_NEXT_GATE]
        elif wait:
            continue

        # All the outputs at once: delays, pulse, latch, the safe state, then the pins.
        r = s
        i = ~(r[_WANT] >> 16)
        i &= r[ACTIVE]
        valid = i
        want = i & r[_WANT]
        i = (i & r[OFF_LATER] | want) & r[DELAYED]
        i |= want & r[ON_AT_ONCE]
        waiting = i ^ want
        started = ~r[WAITING] & waiting
        if not wait:
            # Stop the timers that have run out, and choose when to look again: at the latest
            # after the shortest duration, so that one that starts meanwhile cannot be missed.
            # Nothing counts upward without bound, so nothing wraps.
            word = r[WAITING] & waiting
            r[WAITING] = word
            wait = r[SHORTEST]
            r = ptr32(r[TIMERS])
            while r[0]:
                if ptr32(r[_SOURCE])[0] & r[_MASK]:
                    left = r[_FRAMES_WHILE_ON] if s[DELAYED] & r[_MASK] else r[_FRAMES_WHILE_OFF]
                    left -= ptr32(r[_AGE])[0]
                    if left <= 0:
                        ptr32(r[_SOURCE])[0] ^= r[_MASK]
                    elif left < wait:
                        wait = left
                r = ptr32(r[0])
            r = ptr32(s[TIMERS])
            while r[0]:
                if ptr32(r[_SOURCE])[0] & r[_MASK]:
                    ptr32(r[_AGE])[0] += wait
                r = ptr32(r[0])
            r = s
            word ^= r[WAITING]
            i ^= word
            waiting ^= word
        r[WAITING] = waiting
        word = r[DELAYED]
        r[DELAYED] = i
        if r[PULSES]:
            # A lesson or a restart does not earn another pulse: `when` must be seen false first.
            other = (word & ~r[ACTIVE] | r[SPENT]) & (want | ~valid)
            r[SPENT] = other & ~i
            word = ~(word | other | r[PULSING]) & i & r[PULSES]
            started |= word << 16
            r[PULSING] = (word | r[PULSING]) & valid
            word = ~r[PULSES] & i | r[PULSING]
            i = (i | other) & r[PULSES]
            if i ^ r[PULSED]:
                r[PULSED] = i
                other = ptr32(r[LEVELS])[i & 255]
                i >>= 8
                i = ptr32(r[HIGH_LEVELS])[i] + other
                i ^= ptr32(r[LEVELS])[0]
                ptr32(r[KEPT])[KEPT_PULSED] = i
            i = word
        if r[LATCHES]:
            i |= ~((r[_RESET] | r[UNLATCH]) & valid) & r[LATCHED]
            r[UNLATCH] = 0
            if i & r[LATCHES] ^ r[LATCHED]:
                r[LATCHED] = i & r[LATCHES]
                ptr32(r[KEPT])[KEPT_LATCHES] = r[LATCHED]
                ptr32(r[KEPT])[KEPT_CHECK] = r[LATCHED] ^ r[IDENTITY]
            i &= valid
        if r[SAFE]:
            i |= ~valid & r[SAFE]
        if i ^ r[_ON]:
            r[_ON] = i
            word = ptr32(r[LEVELS])[i & 255]
            i >>= 8
            i = ptr32(r[HIGH_LEVELS])[i] + word
            ptr32(r[SET])[0] = i
            i ^= r[PINS]
            ptr32(r[CLEAR])[0] = i
        i = started
        r = ptr32(r[AGES])
        while i:
            if i & 1:
                r[1] = wait
            i = int(uint(i) >> 1)
            r = ptr32(r[0])
    s[WAIT] = wait
