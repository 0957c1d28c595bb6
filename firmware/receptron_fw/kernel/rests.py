# The least and the longest times for which outputs stay on or off, and their interlocks.
from ..layout import MAX_FRAMES, SECOND_HALF, Rest, Sequence, Word
from ..viper import inline, ptr32


@inline
def _wake_in(sequence: ptr32, i: int) -> None:
    if i > 0 and i < sequence[Sequence.WAIT]:
        sequence[Sequence.WAIT] = i


@inline
def rest(r: ptr32, sequence: ptr32, words: ptr32, elapsed: int) -> int:
    # Returns which outputs are on, given those that would be. Shortens the sequence's wait.
    wanted = words[Word.ON]
    on = wanted
    valid = ~words[Word.WANT] >> SECOND_HALF & words[Word.ACTIVE]
    resting = ptr32(sequence[Sequence.RESTING])
    timed_out = ptr32(sequence[Sequence.TIMED_OUT])
    while r[0]:
        mask = r[Rest.MASK]
        was_on = ptr32(sequence[Sequence.BEFORE])[0] & mask
        age = r[Rest.AGE_FRAMES] + elapsed
        if age > MAX_FRAMES:
            age = MAX_FRAMES
        if was_on and r[Rest.RUN_FRAMES] < r[Rest.MAX_ON_FRAMES]:
            r[Rest.RUN_FRAMES] += elapsed
        resting[0] = resting[0] & ~mask
        if valid & mask:  # a fault acts at once
            if r[Rest.MAX_ON_FRAMES] and r[Rest.RUN_FRAMES] >= r[Rest.MAX_ON_FRAMES]:
                timed_out[0] = timed_out[0] | mask
            if not (words[Word.WANT] | wanted) & mask:
                timed_out[0] = timed_out[0] & ~mask
            on &= ~(timed_out[0] & mask)
            if not was_on and ptr32(sequence[Sequence.NOW])[0] & r[Rest.INTERLOCKS]:
                on &= ~mask
            i = r[Rest.MIN_ON_FRAMES] if was_on else r[Rest.MIN_OFF_FRAMES]
            if on & mask ^ was_on and age < i:
                on ^= mask
                resting[0] = resting[0] | mask
            if not (words[Word.WANT] | wanted | on) & mask:
                r[Rest.RUN_FRAMES] = 0
        if on & mask ^ was_on:
            age = 0
        r[Rest.AGE_FRAMES] = age
        i = r[Rest.MIN_ON_FRAMES] if on & mask else r[Rest.MIN_OFF_FRAMES]
        _wake_in(sequence, i - age)
        if on & mask:
            _wake_in(sequence, r[Rest.MAX_ON_FRAMES] - r[Rest.RUN_FRAMES])
        r = ptr32(r[0])
    return on
