# Decides each frame of a run, for a config whose outputs rest, or are named in expressions.
#
# `switch` works on all outputs at once, but here one may need another's result. So it is run once
# for each level, each time from the state that the frame found, with the later levels held safe.
# Only the last of those runs counts.
from ..layout import (
    FOR_LISTS,
    FOR_RESPONSE,
    MAX_FRAMES,
    SECOND_HALF,
    Chains,
    Level,
    Rest,
    Sequence,
    Word,
)
from ..viper import inline, ptr16, ptr32, step
from .logic import first_boxes, run_gates
from .outputs import drive, levels, set_pins, switch
from .passes import classify, end_run
from .rests import rest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reader import Reader


@inline
def _copy(target: ptr32, to: int, source: ptr32, first: int) -> None:
    i = Word.KEPT - Word.LOOK_AT
    while i:
        i -= 1
        target[to + i] = source[first + i]


@inline
def _respond(sequence: ptr32, words: ptr32, wait: int, frame: ptr16) -> int:
    elapsed = sequence[Sequence.WAITED] - sequence[Sequence.WAIT]
    sequence[Sequence.WAIT] = MAX_FRAMES
    now = ptr32(sequence[Sequence.NOW])
    driven = words[Word.ON]
    active = words[Word.ACTIVE]
    next_wait = wait
    level = ptr32(sequence[Sequence.LEVELS])
    if ptr32(level[0])[0]:
        _copy(sequence, Sequence.SAVED, words, Word.LOOK_AT)
    while True:
        i = run_gates(words[Word.SAMPLED + Chains.GATES], 0)
        if not level[0]:  # that last time was for a counter's reset
            break
        words[Word.ACTIVE] = active & level[Level.SO_FAR]
        next_wait = switch(words, wait, frame, False)
        i = rest(ptr32(level[Level.RESTS]), sequence, words, elapsed)
        now[0] = now[0] & ~level[Level.OWN] | i & level[Level.OWN]
        level = ptr32(level[0])
        if level[0]:
            _copy(words, Word.LOOK_AT, sequence, Sequence.SAVED)
    on = words[Word.ON] >> SECOND_HALF << SECOND_HALF | now[0]
    words[Word.ON] = driven
    if driven & ~on:  # off before on, so that interlocked outputs never overlap
        i = levels(words, driven & on)
        set_pins(words, i)
    drive(words, on, words, frame)
    i = (words[Word.WANT] >> SECOND_HALF | words[Word.WANT]) & now[0]
    if ptr32(sequence[Sequence.BEFORE])[0] ^ now[0] or ptr32(sequence[Sequence.HELD])[0] ^ i:
        ptr32(sequence[Sequence.HELD])[0] = i
        ptr32(sequence[Sequence.BEFORE])[0] = now[0]
        sequence[Sequence.WAIT] = 1
    sequence[Sequence.WAITED] = sequence[Sequence.WAIT]
    return next_wait


@step
def run(i: int) -> int:
    r = ptr32(i)
    sequence = r
    words = ptr32(r[Sequence.WORDS])
    changed = words[Word.DIRTY]
    words[Word.DIRTY] = 0
    wait = words[Word.WAIT]
    address = words[Word.FRAMES]
    left = words[Word.FRAME_COUNT]
    while left:
        changed = classify(words, Word.SAMPLED, ptr16(address), changed, True)
        wait -= 1
        r = sequence
        i = r[Sequence.WAIT] - 1
        r[Sequence.WAIT] = i
        if changed & FOR_RESPONSE or not wait or not i:
            if changed & FOR_LISTS:
                i = first_boxes(ptr32(words[Word.LISTS]), 0)
            wait = _respond(sequence, words, wait, ptr16(address))
        changed = 0
        address += words[Word.STRIDE]
        left -= 1
    return end_run(words, wait)


def load(reader: "Reader") -> int:
    sequence, chained = reader.record(Sequence.SPEC), []
    for _ in range(reader.number(1, 16)):
        chained.append(level := reader.record(Level.SPEC))
        level[Level.RESTS] = reader.memory.chain(reader.records(Rest.SPEC, 16))
        # The outputs' bits index a table.
        level[Level.OWN] &= reader.words[Word.ACTIVE]
    sequence[Sequence.LEVELS] = reader.memory.chain(chained)
    return reader.memory.chain([sequence])
