# All the outputs at once, a bit each: delays, pulse, latch, the safe state, then the pins.
# Here `r` is the words, except while it walks the timers.
from ..layout import COUNTER_MASK, IS_LOGGED, MAX_FRAMES, SECOND_HALF, Kept, Timer, Word
from ..viper import inline, ptr16, ptr32
from .changes import note_change


@inline
def switch(words: ptr32, wait: int, frame: ptr16, drives: bool) -> int:
    # `wait` is the frames until the timers are next looked at, and 0 if that is now. Unless it
    # `drives` the pins, it only leaves its result in Word.ON.
    r = words
    i = ~r[Word.WANT] >> SECOND_HALF & r[Word.ACTIVE]
    valid = i
    if r[Word.SHORTEST]:
        if r[Word.PULSES]:
            _resume_pulses(r, i)
        i = r[Word.WANT] & i
        want = i
        delayed = (r[Word.OFF_LATER] | i) & valid & r[Word.DELAYED]
        i = r[Word.ON_AT_ONCE] & i | delayed
        delayed = i
        i = want ^ i  # those that are waiting
        started = ~r[Word.WAITING] & i
        if not wait:
            waiting = i
            running = r[Word.WAITING] & i
            r[Word.WAITING] = running
            wait = _stop_timers(words)
            r = words
            i = running ^ r[Word.WAITING]
            delayed = delayed ^ i
            i = waiting ^ i
        r[Word.WAITING] = i
        i = delayed
        if r[Word.PULSES]:
            i = ~(r[Word.DELAYED] | r[Word.PULSING]) & i & r[Word.PULSES]
            started = i << SECOND_HALF | started
            r[Word.PULSING] = (r[Word.PULSING] | i) & valid
            r[Word.DELAYED] = delayed
            _keep_pulsed(r, (r[Word.DELAYED] | r[Word.SPENT]) & r[Word.PULSES])
            i = ~r[Word.PULSES] & delayed | r[Word.PULSING]
        else:
            r[Word.DELAYED] = i
    else:
        i = r[Word.WANT] & i
        r[Word.DELAYED] = i
        started = 0
        wait = MAX_FRAMES
    if r[Word.LATCHES]:
        i = _latch(r, i, valid)
    if r[Word.SAFE]:
        i = ~(valid << SECOND_HALF | valid) & r[Word.SAFE] | i
    if drives:
        drive(r, i, words, frame)
    else:
        r[Word.ON] = i
    if started:
        wait = _start_timers(r, started, wait)
    return wait


@inline
def drive(r: ptr32, i: int, words: ptr32, frame: ptr16) -> None:
    if r[Word.ON] ^ i:
        r[Word.ON] = i
        if r[Word.HAS_MORE]:
            i = levels(r, i)
            set_pins(r, i)
            r[Word.CHANGES] = r[Word.CHANGES] + 1
            if r[Word.HAS_MORE] & IS_LOGGED:
                note_change(words, frame)
                r = words
        else:  # changes are coming too fast for the log, and there is time only to count them
            i &= 255
            i = ptr32(r[Word.LEVELS])[i]
            set_pins(r, i)
            i = r[Word.CHANGES]
            i += 1
            r[Word.CHANGES] = i


@inline
def set_pins(r: ptr32, i: int) -> None:
    ptr32(r[Word.SET])[0] = i
    i = r[Word.PINS] ^ i
    ptr32(r[Word.CLEAR])[0] = i


@inline
def levels(r: ptr32, i: int) -> int:
    # Of the pins, when these outputs are on.
    if r[Word.HIGH_LEVELS]:
        i = ptr32(r[Word.HIGH_LEVELS])[i >> 8 & 255] + ptr32(r[Word.LEVELS])[i & 255]
    else:
        i = ptr32(r[Word.LEVELS])[i & 255]
    return i


@inline
def _resume_pulses(r: ptr32, i: int) -> None:
    # A lesson or a restart earns no other pulse: its output goes on where it left off.
    spent = r[Word.DELAYED] & r[Word.PULSES] & ~r[Word.ACTIVE] | r[Word.SPENT]
    r[Word.DELAYED] = spent & i | r[Word.DELAYED]
    r[Word.SPENT] = ~i & spent


@inline
def _keep_pulsed(r: ptr32, i: int) -> None:
    if i ^ r[Word.PULSED]:
        r[Word.PULSED] = i
        i = levels(r, i)
        i ^= ptr32(r[Word.LEVELS])[0]
        ptr32(r[Word.KEPT])[Kept.PULSED] = i


@inline
def _latch(r: ptr32, i: int, valid: int) -> int:
    on = r[Word.LATCHED] | i
    if r[Word.RESET] or r[Word.UNLATCH]:
        cause = i
        if r[Word.WAITING]:  # while the on-delay runs, the cause is there
            cause = r[Word.WAITING] & r[Word.WANT] | i
        i = r[Word.RESET]
        i = (r[Word.UNLATCH] | i) & valid
        r[Word.UNLATCH] = 0
        i = ~i
        i = cause | i
        on = on & i
    i = on
    if r[Word.LATCHES] & i ^ r[Word.LATCHED]:
        i = r[Word.LATCHES] & i
        r[Word.LATCHED] = i
        ptr32(r[Word.KEPT])[Kept.LATCHES] = i
        i = r[Word.IDENTITY] ^ i
        ptr32(r[Word.KEPT])[Kept.CHECK] = i
        i = on
    return valid & i


@inline
def _stop_timers(words: ptr32) -> int:
    # Stops those that have run out, and returns the frames until the next one does.
    now = words[Word.LOOK_AT]
    soonest = MAX_FRAMES
    r = ptr32(words[Word.TIMERS])
    while r[0]:
        i = r[Timer.MASK]
        if i & ptr32(r[Timer.SOURCE])[0]:
            i = r[Timer.FRAMES_WHILE_ON] if i & words[Word.DELAYED] else r[Timer.FRAMES_WHILE_OFF]
            i -= now - r[Timer.STARTED_AT] & COUNTER_MASK
            if i - 1 >> 31:
                ptr32(r[Timer.SOURCE])[0] ^= r[Timer.MASK]
            elif i - soonest >> 31:
                soonest = i
        r = ptr32(r[0])
    words[Word.LOOK_AT] = now + soonest & COUNTER_MASK
    return soonest


@inline
def _start_timers(r: ptr32, started: int, wait: int) -> int:
    # None can run out before the shortest, so their own durations need not be looked at yet.
    i = wait
    now = r[Word.LOOK_AT] - i
    if r[Word.SHORTEST] - i >> 31:
        wait = r[Word.SHORTEST]
        r[Word.LOOK_AT] = now + wait
    i = started
    r = ptr32(r[Word.TIMERS])
    while r[0]:
        if r[Timer.START_BIT] & i:
            r[Timer.STARTED_AT] = now
        r = ptr32(r[0])
    return wait
