# What commands, lessons and a user's program do to the engine while it runs.
from .layout import FOR_OUTPUTS, MISSING, Word
from .program import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

    from .controller import Controller


def code_in(words: "array[int]", slot: int) -> int:
    return words[Word.FRAME + (slot >> 1)] >> 16 * (slot & 1) & 0xFFFF


def feed(control: "Controller", codes: "dict[int, int]") -> None:
    # By slot. They all land in the same frame.
    engine = control.live()
    sampling = engine.sampling
    for slot, code in codes.items():
        if not (sampling.first_fed <= slot < sampling.width and 0 <= code <= MISSING):
            raise Refused("that does not fit the running config's fed inputs")

    def store_all() -> None:
        for slot in codes:
            engine.set_slot(slot, codes[slot])

    control.hardware.atomically(store_all)


def await_frame(control: "Controller") -> None:
    before = control.counters().get("frames")
    while control.live() and control.counters().get("frames") == before:
        control.hardware.idle()


def snapshot(control: "Controller") -> "Any":
    # All the words, as one frame left them.
    words = control.live().words
    copy = words[:]

    def take() -> None:
        copy[:] = words

    control.hardware.atomically(take)
    return copy


def hold_outputs_safe(control: "Controller", held: bool) -> None:
    engine = control.live()
    engine.words[Word.ACTIVE] = 0 if held else engine.all_outputs
    engine.words[Word.DIRTY] |= FOR_OUTPUTS


def clear_counts(control: "Controller", words: "list[int]") -> None:
    counts = [word for name, word in control.stored().notes("word") if name.endswith(".count")]
    if not all(word in counts for word in words):
        raise Refused("that is not a counter")
    for word in words:
        control.live().words[word] = 0
    await_frame(control)


def reset_latches(control: "Controller", outputs: int) -> int:
    # Returns those of them that are still latched a frame later.
    words = control.live().words
    words[Word.UNLATCH] = outputs & words[Word.LATCHES]
    words[Word.DIRTY] |= FOR_OUTPUTS
    await_frame(control)
    return words[Word.LATCHED] & outputs
