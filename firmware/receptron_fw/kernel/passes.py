# The order in which the kernel's parts run: for the steady inputs, and for each frame of a run.
from ..layout import (
    FOR_LISTS,
    FOR_LOGIC,
    FOR_OUTPUTS,
    FOR_RESPONSE,
    FOR_STEADY,
    STEP_BYTES,
    Chains,
    Word,
)
from ..viper import inline, ptr16, ptr32
from .boxes import look_up
from .logic import first_boxes, run_gates
from .outputs import switch
from .search import search
from .votes import add_boxes, elect
from .weights import weigh


@inline
def classify(words: ptr32, chains: int, frame: ptr16, changed: int, has_all: bool) -> int:
    changed = look_up(ptr32(words[chains + Chains.LOOKUPS]), frame, changed, has_all)
    if has_all and words[chains + Chains.VOTERS]:
        add_boxes(ptr32(words[chains + Chains.VOTES]), changed)
        changed = elect(ptr32(words[chains + Chains.VOTERS]), changed)
    if has_all and words[chains + Chains.WEIGHTED]:
        changed = weigh(ptr32(words[chains + Chains.WEIGHTED]), frame, changed)
    return changed


@inline
def _respond(words: ptr32, i: int, wait: int, frame: ptr16) -> int:
    # To these flags, and to the timers.
    if i ^ FOR_LOGIC:
        is_due = i & FOR_OUTPUTS
        flags = i & FOR_LOGIC
        if i & FOR_LISTS:
            flags = first_boxes(ptr32(words[Word.LISTS]), flags)
        i = words[Word.SAMPLED + Chains.GATES] if flags else 0
    else:  # the usual flag, in as few cycles as can be
        is_due = 0
        i = words[Word.SAMPLED + Chains.GATES]
    is_due = run_gates(i, is_due)
    if is_due or not wait:
        wait = switch(words, wait, frame, True)
    return wait


@inline
def end_frame(words: ptr32, i: int, wait: int, frame: ptr16) -> int:
    # With the flags that classifying it has raised.
    wait -= 1
    if i or not wait:
        wait = _respond(words, i, wait, frame)
    return wait


@inline
def classify_steady(i: int, has_all: bool) -> int:
    r = ptr32(i)
    if r[Word.DIRTY] & FOR_STEADY:
        words = r
        slots = ptr16(i + 4 * Word.FRAME)
        changed = r[Word.DIRTY] ^ FOR_STEADY
        has_moved = r[Word.IS_UNSEARCHED]
        has_moved = search(ptr32(r[Word.SEARCHED]), has_moved)
        if has_moved:
            changed = classify(words, Word.STEADY, slots, changed, has_all)
        if changed & FOR_LOGIC:
            flags = run_gates(words[Word.STEADY + Chains.GATES], 0)
            changed |= flags
        words[Word.DIRTY] = changed
    return STEP_BYTES


@inline
def decide_each(i: int, has_all: bool) -> int:
    r = ptr32(i)
    words = r
    changed = r[Word.DIRTY]
    r[Word.DIRTY] = 0
    wait = r[Word.WAIT]
    i = r[Word.STRIDE]
    stride = i
    end = r[Word.FRAME_COUNT] * i + r[Word.FRAMES]
    i = r[Word.FRAMES]
    while end ^ i:
        address = i
        changed = classify(words, Word.SAMPLED, ptr16(address), changed, has_all)
        wait = end_frame(
            words, changed & FOR_RESPONSE if has_all else changed, wait, ptr16(address)
        )
        changed = 0
        i = stride
        i = address + i
    return end_run(words, wait)


@inline
def decide_run(i: int) -> int:
    # With no sampled input to look at, only the first frame and the timers can change anything.
    r = ptr32(i)
    words = r
    changed = r[Word.DIRTY] & FOR_RESPONSE
    r[Word.DIRTY] = 0
    i = r[Word.FRAME_COUNT]
    i = r[Word.WAIT] - i
    if changed or i - 1 >> 31:
        wait = r[Word.WAIT]
        left = r[Word.FRAME_COUNT]
        while left:
            i = 1 if changed else left
            if wait - i >> 31:
                i = wait
            left -= i
            wait -= i
            if changed or not wait:
                i = words[Word.FRAME_COUNT] - left - 1
                address = i * words[Word.STRIDE] + words[Word.FRAMES]
                wait = _respond(words, changed, wait, ptr16(address))
                changed = 0
        i = wait
    return end_run(words, i)


@inline
def end_run(r: ptr32, i: int) -> int:
    # With this many frames to wait.
    r[Word.WAIT] = i
    return r[Word.AGAIN] if r[Word.LEFT] else STEP_BYTES
