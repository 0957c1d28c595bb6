# The kernel: frames of codes in, pins out. It runs in a hard interrupt and never allocates.
# tables.py builds the chains of records that it walks; each record's field 0 is the next one.
#
# Viper keeps only a function's first three locals in registers, hence the reuse of `node` and
# `leaf` for every kind of record. `if x:` is half the cost of a comparison, hence the counts
# that run down to zero.
from .viper import const, micropython, ptr8, ptr16, ptr32, uint

# The kernel's own words. The caller sets the first two.
FRAMES = const(0)  # address of the first frame
COUNT = const(1)
STRIDE = const(2)  # bytes from one frame to the next
DIRTY = const(3)  # something other than a code has changed
GROUPS = const(4)
VOTES = const(5)
VOTERS = const(6)
LISTS = const(7)
GATES = const(8)
TIMERS = const(9)
WAIT = const(10)  # frames until the timers are next looked at
SHORTEST = const(11)  # no timer is shorter, so one that starts meanwhile cannot be missed
AGES = const(12)  # for each timer, the frames that it will have run at that next look
LEVELS = const(13)  # outputs -> GPIO levels, a byte at a time
PINS = const(14)
SET = const(15)  # address of the register that drives pins high
CLEAR = const(16)
LATCHED = const(17)  # address of the word that holds the latches
# From here on, one bit an output.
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

UNKNOWN = const(1 << 16)  # a classifier's answer has one bit a class, or this

# A group looks up three inputs at once. For each: code -> interval, and the code's slot.
_INTERVALS = const(1)
_SLOT = const(4)
_MASKS = const(7)
_SUMS = const(8)
# Masks, sums, votes and gates fold their result into their source's, and store it.
_SOURCE = const(1)
_TARGET = const(2)
_TABLE = const(3)  # masks and sums have three: interval -> word
_HELD = const(6)  # with hysteresis: the boxes that held the last frame
_WIDE = const(7)  # and three tables of the boxes widened by it
_BOXES = const(4)  # of votes
_ATOMS = const(4)  # of a gate
# A classifier: its scores or its boxes, and the box outside which it does not answer.
_SIZE = const(3)
_KNOWN = const(4)
_KNOWN_BIT = const(5)
_CLASSES = const(6)
_LOWEST_BIT = const(7)
# An atom contributes its bits when any of the masked signals is set.
_MASK = const(2)
_BITS = const(3)
# A timer runs while its bit is set in its source.
_AGE = const(3)
_FRAMES_WHILE_OFF = const(4)
_FRAMES_WHILE_ON = const(5)


@micropython.viper
def run(s: ptr32) -> object:
    node = s
    leaf = s
    address = s[FRAMES]
    frames_left = s[COUNT]
    wait = s[WAIT]
    changed = s[DIRTY]
    s[DIRTY] = 0
    while frames_left:
        frames_left -= 1
        frame = ptr16(address)
        address += s[STRIDE]

        # Which boxes hold the frame, 32 at a time, and each input's votes.
        node = ptr32(s[GROUPS])
        while node[0]:
            i = ptr8(node[_INTERVALS])[frame[node[_SLOT]]]
            j = ptr8(node[_INTERVALS + 1])[frame[node[_SLOT + 1]]]
            k = ptr8(node[_INTERVALS + 2])[frame[node[_SLOT + 2]]]
            leaf = ptr32(node[_MASKS])
            while leaf[0]:
                word = (
                    ptr32(leaf[_TABLE])[i] & ptr32(leaf[_TABLE + 1])[j] & ptr32(leaf[_TABLE + 2])[k]
                )
                if leaf[_HELD]:
                    word |= (
                        ptr32(leaf[_WIDE])[i]
                        & ptr32(leaf[_WIDE + 1])[j]
                        & ptr32(leaf[_WIDE + 2])[k]
                        & ptr32(leaf[_HELD])[0]
                    )
                word &= ptr32(leaf[_SOURCE])[0]
                if word ^ ptr32(leaf[_TARGET])[0]:
                    ptr32(leaf[_TARGET])[0] = word
                    changed = 1
                leaf = ptr32(leaf[0])
            if node[_SUMS]:
                leaf = ptr32(node[_SUMS])
                while leaf[0]:
                    ptr32(leaf[_TARGET])[0] = (
                        ptr32(leaf[_TABLE])[i]
                        + ptr32(leaf[_TABLE + 1])[j]
                        + ptr32(leaf[_TABLE + 2])[k]
                        + ptr32(leaf[_SOURCE])[0]
                    )
                    leaf = ptr32(leaf[0])
            node = ptr32(node[0])

        # Voting classifiers. A word holds two classes' scores.
        if s[VOTERS]:
            node = ptr32(s[VOTES])
            while node[0]:
                boxes = ptr8(node[_BOXES])
                leaf = ptr32(node[_TABLE])
                ptr32(node[_TARGET])[0] = (
                    leaf[boxes[0]]
                    + leaf[boxes[1] + 256]
                    + leaf[boxes[2] + 512]
                    + leaf[boxes[3] + 768]
                    + ptr32(node[_SOURCE])[0]
                )
                node = ptr32(node[0])
            node = ptr32(s[VOTERS])
            while node[0]:
                word = UNKNOWN
                if ptr32(node[_KNOWN])[0] & node[_KNOWN_BIT]:
                    scores = ptr16(node[_SOURCE])
                    i = node[_SIZE]
                    best = 0
                    while i:
                        i -= 1
                        if scores[i] >= best:
                            best = scores[i]
                            word = 1 << i
                if word ^ ptr32(node[_TARGET])[0]:
                    ptr32(node[_TARGET])[0] = word
                    changed = 1
                node = ptr32(node[0])

        wait -= 1
        if changed:
            changed = 0
            # Ordered classifiers: the first box that holds the frame.
            node = ptr32(s[LISTS])
            while node[0]:
                word = UNKNOWN
                if ptr32(node[_KNOWN])[0] & node[_KNOWN_BIT]:
                    boxes = ptr8(node[_SOURCE])
                    i = 0
                    while i ^ node[_SIZE]:
                        if boxes[i]:
                            j = ptr8(node[_LOWEST_BIT])[boxes[i]]
                            word = 1 << ptr8(node[_CLASSES])[(i << 3) + j]
                            break
                        i += 1
                ptr32(node[_TARGET])[0] = word
                node = ptr32(node[0])

            # Logic: gather bits, and look them up if the gate has a truth table.
            node = ptr32(s[GATES])
            while node[0]:
                word = 0
                leaf = ptr32(node[_ATOMS])
                while leaf[0]:
                    if ptr32(leaf[_SOURCE])[0] & leaf[_MASK]:
                        word |= leaf[_BITS]
                    leaf = ptr32(leaf[0])
                if node[_TABLE]:
                    word = ptr32(node[_TABLE])[word]
                ptr32(node[_TARGET])[0] = word | ptr32(node[_SOURCE])[0]
                node = ptr32(node[0])
        elif wait:
            continue

        # Outputs, all at once: delays, pulse, latch, the safe state, then the pins.
        valid = ~(s[_WANT] >> 16) & s[ACTIVE]
        want = s[_WANT] & valid
        on = (want & s[ON_AT_ONCE] | s[DELAYED]) & (valid & s[OFF_LATER] | want)
        waiting = want ^ on
        started = uint(~s[WAITING] & waiting)
        if not wait:
            s[WAITING] &= waiting
            word = s[WAITING]
            _look_at_timers(s[TIMERS])
            wait = s[WAIT]
            word ^= s[WAITING]
            on ^= word
            waiting ^= word
        s[WAITING] = waiting
        word = s[DELAYED]
        s[DELAYED] = on
        if s[PULSES] | s[LATCHES]:
            word = ~word & on & s[PULSES] & ~s[PULSING]
            started |= uint(word) << 16
            s[PULSING] = (s[PULSING] | word) & valid
            on = ~s[PULSES] & on | s[PULSING]
            leaf = ptr32(s[LATCHED])
            on |= ~((s[_RESET] | s[UNLATCH]) & valid) & leaf[0] & s[LATCHES]
            leaf[0] = on & s[LATCHES]
            s[UNLATCH] = 0
            on &= valid
        on |= ~valid & s[SAFE]
        if on ^ s[_ON]:
            s[_ON] = on
            leaf = ptr32(s[LEVELS])
            word = leaf[on & 255] ^ leaf[(on >> 8) + 256]
            ptr32(s[SET])[0] = word
            ptr32(s[CLEAR])[0] = word ^ s[PINS]
        if started:
            leaf = ptr32(s[AGES])
            i = 0
            while started:
                if started & 1:
                    leaf[i] = wait
                started >>= 1
                i += 1
    s[WAIT] = wait


@micropython.viper
def _look_at_timers(timers: ptr32) -> object:
    # Stop the timers that have run out, and choose when to look again. Nothing here counts
    # upward without bound, so nothing wraps. `timers` holds the kernel's words and the chain.
    s = ptr32(timers[0])
    timer = ptr32(timers[1])
    wait = s[SHORTEST]
    while timer[0]:
        if ptr32(timer[_SOURCE])[0] & timer[_MASK]:
            left = timer[_FRAMES_WHILE_OFF]
            if s[DELAYED] & timer[_MASK]:
                left = timer[_FRAMES_WHILE_ON]
            left -= ptr32(timer[_AGE])[0]
            if left <= 0:
                ptr32(timer[_SOURCE])[0] ^= timer[_MASK]
            elif left < wait:
                wait = left
        timer = ptr32(timer[0])
    timer = ptr32(timers[1])
    while timer[0]:
        if ptr32(timer[_SOURCE])[0] & timer[_MASK]:
            ptr32(timer[_AGE])[0] += wait
        timer = ptr32(timer[0])
    s[WAIT] = wait
