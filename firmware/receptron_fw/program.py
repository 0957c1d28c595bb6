# What the host and the board agree on about a program, and how the board refuses one.
from .viper import const

LAYOUT = const(2)

TOP_CODE = const(4095)
MISSING = const(4096)  # the code of an input that has no value
UNCHANGED = const(4097)  # in a fed input's slot: nothing new came during this frame
MAX_FRAMES = const(1 << 29)  # the longest duration
RING_BLOCKS = const(64)
CAPACITY = const(16)  # taught boxes in one classifier

NO_MEMORY = "the config does not fit in the board's free memory"

# All of an engine's signals are words of one array, which kernel.py keeps its own state in too.
WANT = const(28)  # bit n: output n's `when` holds; bit 16 + n: it is invalid
RESET = const(29)
ON = const(30)
ONES = const(32)
LEVELS_SET = const(33)  # stands in for the GPIO register while an engine has no pins
FRAME = const(36)  # 16-bit slots: the frame as it came, then the codes derived from it
SLOTS = const(48)
ZERO = const(FRAME + SLOTS // 2)  # also the slot after the last
FIRST_FREE = const(ZERO + 4)
MAX_WORDS = const(1024)


class Refused(Exception):
    # A request that the board declines, with the reason in words. Nothing has changed.
    pass


def check(holds: object) -> None:
    if not holds:
        raise Refused("the program is damaged")
