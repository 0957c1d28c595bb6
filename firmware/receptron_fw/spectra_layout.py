"""The records of spectra and features. Like layout.py, this file is not installed on boards.

A *slicer* cuts its sources into slices, and has a *job* done on each. A job is a list of *tasks*,
which pass *figures* to each other in the words. A level is a figure in 1/256 octaves of power.
"""

from .fields import Record, cell, number, source, state, target, word_address
from .layout import MAX_FRAMES, MISSING, Reading, Scaled, Watch

MIN_SLICE_FRAMES = 16
MAX_SLICE_FRAMES = 4096
MAX_SOURCES = 6
MAX_ROWS = 255  # slices in a window or an event
MAX_FEATURES = 400
MAX_DISTANCE_ROWS = 128

OCTAVE = 256
LEVEL_ZERO = 24 * OCTAVE  # the level of 1 code RMS, so that no level is negative
WINDOW_BITS = 15
SINE_BITS = 12
SUM_BITS = 19  # a slice is scaled until its samples could add up to this, so that no product wraps
MOST_GAIN_BITS = 14
SMALL_BITS = 14  # a larger part of a bin is squared without its last COARSE_BITS
COARSE_BITS = 6
AMPLITUDE_OCTAVES = 14
RAIL_CODES = 16  # a code this near to either end counts as clipped
SPREAD_BITS = 8  # a standardised feature counts in 1/256 of its spread
MOST_STANDARD = (32 << SPREAD_BITS) - 1
DISTANCE_SHIFT = 13  # from a row's sum to 1/32 of a spread
MOST_DISTANCE = 2047
DURATION_PER_ROW = 64

# An event starts this far above the background. It is over when it has fallen this far below the
# level that started it, or this far below its peak.
EVENT_RISE = 3 * OCTAVE
EVENT_FALL = OCTAVE
EVENT_DEPTH = 10 * OCTAVE

FIGURES, NO_NEWS, NO_VALUE = range(3)  # how a job ends
MEAN, DEVIATION, CHANGE = range(3)  # how slices are pooled


class Transform(Record):
    """Tables and buffers for slices of one length, and what was found in the last of them."""

    FRAMES = number(MIN_SLICE_FRAMES, MAX_SLICE_FRAMES)
    SIZE = state()  # the next power of two; 0 if no spectrum is needed
    WINDOW = state()  # its first half
    SINES = state()  # SIZE of them to a turn, each plus 2 ** SINE_BITS
    ORDER = state()  # where each complex point is after the butterflies, in bytes
    WORK = state()
    POWERS = state()  # a negative one stands for its size times 4 ** COARSE_BITS
    TOTAL = state()
    MEAN = state()
    LEAST = state()
    MOST = state()
    GAIN_BITS = state()


class Slicer(Record):
    WORDS = word_address(0)
    TRANSFORM = number(0, 15)  # then its address
    STEP_FRAMES = number(1, MAX_FRAMES)
    DELAY_FRAMES = number(1, MAX_SLICE_FRAMES)  # from a slice's last frame to its results
    SOURCES = state()
    RESULTS = state()  # a chain of Pending
    JOB_BYTES = state()  # the length of its steps
    RING_BYTES = state()
    HEAD = state()  # in bytes, in each source's ring
    UNTIL_SLICE = state(slowest=MAX_FRAMES)
    UNTIL_RESULTS = state()  # 0 if none are awaited
    IS_AWAITED = state()
    HAS_FAULT = state()
    GAPS = state()  # as in the words, when it last looked
    GAPS_IN_SLICE = state()
    # Slices are numbered. A number is left out after a fault, so that the job starts afresh.
    NUMBER_STEP = state(2)
    ASKED = state()
    ASKED_START = state()
    # The rest belongs to the job.
    TAKEN = state()
    START = state()
    DONE = state()
    IS_FRESH = state()
    OUTCOME = state()
    ROW_WIDTH = state()
    POOLED = state()  # address of the first row to pool
    POOLED_ROWS = state()


class Source(Reading):
    WATCH = target(size_bytes=4 * Watch.CELLS)
    RING = state()


class Pending(Scaled):
    """A derived input, whose next code waits here until it is due."""

    FIGURE = source()
    CODE = state(MISSING)


class Task(Record):
    SLICER = state()
    TRANSFORM = state()
    TO_END_BYTES = state()  # from its step to the job's last


class Gather(Task):
    RING = number(0, MAX_SOURCES - 1)  # a source's number; then its ring's address


class Shape(Record, first=0):
    """The figures of a slice that need no spectrum."""

    MEAN = state()  # in 1/16 codes
    RMS = state()  # a level
    CREST = state()  # the peak's level, less that
    SKEW = state()  # octaves by which the highest peak passes the lowest, plus 16
    FORM = state()  # the level, less that of the mean size
    CLIPPED = state()  # in 1/4096 of the slice


class Outline(Task):
    FIGURES = target(size_bytes=4 * Shape.CELLS)


class Band(Task):
    FIGURE = target()
    FIRST_BIN = number(1, MAX_SLICE_FRAMES // 2 - 1)
    END_BIN = number(2, MAX_SLICE_FRAMES // 2)
    OFFSET = number(-1 << 20, 1 << 20)  # from the sum's logarithm to a level
    FLOOR = number(0, 1 << 15)


class Amplitude(Task):
    LEVEL = source()
    FIGURE = target()
    OFFSET = number(-1 << 20, 1 << 20)


class History(Task):
    """Keeps a row of figures from each slice."""

    ROW = source()
    WIDTH = number(1, MAX_FEATURES)
    MOST_ROWS = number(1, MAX_ROWS)
    ROWS = state()
    COUNT = state()


class Windows(History):
    STEP_ROWS = number(1, MAX_ROWS)


class Events(History):
    SOURCE_WIDTH = number(Shape.CELLS, MAX_FEATURES)  # each source's figures end with a Shape
    ABOVE = number(0, 1 << 15)  # the least level that starts one
    PAUSE_ROWS = number(1, MAX_ROWS)
    ANSWER_ROWS = number(1, MAX_FRAMES)
    DURATION = target()
    CLEARED = target()  # the figures that are 0 while there is no answer
    CLEARED_COUNT = number(1, 2048)
    LOUDNESS = state()  # of each row
    BACKGROUND = state()
    QUIET_BELOW = state()
    PEAK = state()
    LOUD_COUNT = state()  # the rows up to the last that was not quiet
    ANSWER_LEFT = state()


class Pool(Task):
    FIGURES = target()
    KIND = number(MEAN, CHANGE)
    PART = number(0, 2)
    PARTS = number(1, 3)


class Limit(Task):
    FIGURE = source()
    LOWEST = cell()
    HIGHEST = cell()


class Vector(Task):
    """A task on COUNT figures. Those that need numbers for each have them in TABLE."""

    SOURCE = source()
    COUNT = number(1, MAX_FEATURES)
    TARGET = target()
    TABLE = state()
