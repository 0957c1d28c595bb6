"""The binary layout: every sentinel, word and record field, for the compiler and the firmware.

docs/program.md gives the order of the records. This file is not installed on boards: the build
puts its numbers in place of their names, so viper sees constants and the names take no memory.
"""

from .fields import Record, cell, flag, number, slot, source, state, target, word_address

LAYOUT = 3

TOP_CODE = 4095
MISSING = 4096  # the code of an input that has no value
UNCHANGED = 4097  # in a fed input's slot: nothing new came during this frame
CODE_COUNT = 4098
UNKNOWN_BIT = 16  # an answer has one bit for each class, or this one
UNKNOWN = 1 << UNKNOWN_BIT
COUNTER_MASK = (1 << 30) - 1  # counters wrap here, so that MicroPython need not allocate for them

SLOTS = 48
MAX_WORDS = 1024
MAX_FRAMES = 1 << 29  # the longest duration
MAX_WINDOW_FRAMES = 1 << 17  # keeps every sum within 31 bits
MAX_SPAN = 1 << 19
MAX_INTERVALS = 256
MAX_TRADEOFFS = 384  # between fast and compact: one for each lane and each word of votes
CAPACITY = 16  # taught boxes in one classifier
RING_BLOCKS = 64

NO_PULL, PULL_UP, PULL_DOWN = range(3)
# What has to be worked out again after a change.
FOR_LOGIC = 1
FOR_LISTS = 2
SECOND_HALF = 16  # a word that has two bits for each output has the second this much higher


class Word(Record, first=0):
    """One array holds the kernel's state and every signal. Thumb code reaches the first 32 best."""

    FRAMES = state()  # address of the first frame to decide
    FRAME_COUNT = state()
    STRIDE = state()  # bytes from one frame to the next
    DIRTY = state()  # FOR_LOGIC, when something other than a code has changed
    # The chains of records.
    MASKS = state()
    SUMS = state()
    VOTES = state()
    VOTERS = state()  # 0 if there are none
    LISTS = state()
    GATES = state()
    WAIT = state()  # frames until the timers are next looked at
    TIMERS = state()
    AGES = state()
    LEVELS = state()  # a table from the first eight outputs to GPIO levels
    PINS = state()
    SET = state()  # address of the register that drives pins high
    CLEAR = state()
    # One bit for each output.
    LATCHED = state()
    ACTIVE = state()  # the others are held safe
    SAFE = state()
    ON_AT_ONCE = state()
    OFF_LATER = state()
    PULSES = state()
    LATCHES = state()
    EXTRAS = state()  # SAFE | PULSES | LATCHES, so that plain outputs need one test for all three
    DELAYED = state()  # `when`, after its delays
    WAITING = state()
    PULSING = state()
    WANT = state()  # `when` holds; in the second half, it is invalid
    RESET = state()
    ON = state()
    HIGH_LEVELS = state()  # a table of what the other outputs add to LEVELS
    ONES = state()
    LEVELS_SET = state()  # stands in for the GPIO register while an engine has no pins
    SHORTEST = state()  # of the timers' durations
    KEPT = state()  # address of a `Kept`
    FRAME = state(cells=SLOTS // 2)  # 16-bit slots: the frame as it came, then derived codes
    ZERO = state()  # also the slot after the last
    SPENT = state()  # outputs that were interrupted after their pulse, until they are valid again
    PULSED = state()  # those, and all others that have given their pulse
    IDENTITY = state()  # of the program
    UNLATCH = state()  # a bit for each output that a command resets


class Kept(Record, first=0):
    """What outlasts a restart."""

    LATCHES = state()
    CHECK = state()  # the latches ^ IDENTITY, so that they mean nothing to another program
    PULSED = state()  # a bit for each GPIO


class Header(Record):
    LAYOUT = cell()
    LENGTH = number(3, 0xFFFF)  # in cells; the notes follow
    WORD_COUNT = number(Word.CELLS, MAX_WORDS)
    WORST_CYCLES = number(0, 1 << 24)  # of a frame, as the compiler estimates it
    CLOCK_MHZ = number(1, 1000)  # of the board that the config names
    IS_DIRECT = flag()  # with nothing to work out first, the kernel reads blocks where DMA put them
    MAP_COUNT = number(0, 256)
    PERIOD_256 = number(96 << 8, 65536 << 8)  # of a conversion, in 1/256 cycles of the ADC's clock
    SCANS_PER_FRAME = number(1, 1 << 17)
    SCANS_PER_BLOCK = number(1, 32)
    FED_COUNT = number(0, 16)


class Channel(Record):
    NUMBER = number(0, 7)
    LOWEST = cell()  # valid code
    HIGHEST = cell()
    SUM = state()  # while a slow frame is averaged
    BAD_CODE = state(-1)  # one that was not valid


class InputPin(Record):
    GPIO = number(0, 29)
    PULL = number(NO_PULL, PULL_DOWN)


# Stages


class Hold(Record):
    CODE = slot()
    RESULT = slot()
    LIMIT_FRAMES = number(1, MAX_FRAMES)
    TOLERANCE = number(0, TOP_CODE)
    FAULTS = target()  # a word in which FAULT_BIT is set while the result is MISSING
    FAULT_BIT = cell()
    DIRTY = word_address(Word.DIRTY)
    AGE_FRAMES = state()
    ANCHOR = state(-MISSING)  # the code that it has stayed near


class Window(Record):
    """For every measure. Figures are in 1/256 of the source's codes."""

    CODE = slot()  # says whether the source is valid
    LOWEST = cell()
    HIGHEST = cell()
    VALUE = source(2)  # the source's code, spread evenly over its unit
    RESULT = slot()
    SIZE = number(2, MAX_WINDOW_FRAMES)
    ORIGIN = number(-1 << 29, 1 << 29)  # the figure that becomes code 0
    SHIFT = number(0, 30)
    SPAN = number(1, MAX_SPAN)  # how far above the origin, shifted, the top code is
    PARAMETER = number(0, 30)  # for the measure's own use
    BLIND_WINDOWS = number(0, MAX_FRAMES)  # that a measure may take to find its first figure
    SEEN = state(slowest=MAX_WINDOW_FRAMES)  # frames of this window so far
    OWN = state(cells=6)  # for the measure's own use; a fault sets them to 0


STOPPED_PERIODS = 4  # pulses that are this late have stopped


class Curve(Record):
    CODE = slot()
    ADDEND = source()
    TARGET = target()
    SEGMENTS = state()
    INDEX = state()  # a segment for every 16 codes


class Segment(Record, first=0):
    FIRST_CODE = cell()
    VALUE = cell()
    SLOPE_256 = cell()


class Threshold(Record):
    SUM = source()
    TARGET = target()
    ABOVE = cell()
    UP_TO = cell()
    DIRTY = word_address(Word.DIRTY)


NEURON, LEVEL_TRAIN, ANALOG_TRAIN, PULSE_TRAIN = range(4)
PHASE_BITS = 22
LEAK_BITS = 14  # the fraction bits of a potential, and of the leak factor
MAX_DRIVE = 1 << 15  # bounds currents, kicks and thresholds, so that nothing overflows
MAX_SILENCE_FRAMES = 8191
SPIKE_WORDS = 3


class Network(Record):
    SIGNALS = source()  # what its trains follow; bit 0 is set while any of it is invalid
    ANSWER = target()
    SPIKES = target(SPIKE_WORDS)  # a bit for each node that fired in this step
    WINDOW_FRAMES = number(1, 0xFFFFF)
    DIRTY = word_address(Word.DIRTY)
    NODES = state()
    CONTESTANTS = state()
    WINDOW_LEFT = state()
    WATCHED_FIRED = state()  # in the last step, a spike that logic depends on


class Node(Record):
    """A spike train or a neuron. Its state comes first, up to KIND."""

    CURRENT = state()
    KICK = state(slowest=2 * MAX_DRIVE)
    RESTING_FRAMES = state(slowest=0)
    PHASE = state(slowest=1 << PHASE_BITS)
    HEARD_FRAMES = state()  # left until its last spike is forgotten
    SPIKE_COUNT = state()
    KIND = number(NEURON, PULSE_TRAIN)
    SYNAPSES = state()
    SILENCE_FRAMES = number(0, MAX_SILENCE_FRAMES)
    SPIKE_WORD = target()
    SPIKE_BIT = cell()
    IS_WATCHED = flag()
    # A neuron's
    POTENTIAL = target(optional=True)
    LEAK = number(0, 1 << LEAK_BITS)
    THRESHOLD = number(-MAX_DRIVE << LEAK_BITS, MAX_DRIVE << LEAK_BITS)
    RESET = number(-MAX_DRIVE << LEAK_BITS, MAX_DRIVE << LEAK_BITS)
    REFRACTORY_FRAMES = number(0, MAX_FRAMES)
    # A train's
    LEVEL_MASK = cell()  # of the network's signals
    CODE = source(2)
    SLOWEST = number(0, 1 << PHASE_BITS)  # phase a step
    SLOPE_256 = number(-1 << 18, 1 << 18)  # further phase a step, for each code


class Synapse(Record):
    TARGET = number(0, 95)  # a node's number, counted from the last; then its address
    WEIGHT = number(-MAX_DRIVE, MAX_DRIVE)
    FIELD = number(0, 1024)  # 0, or a field's number from 1; then its address
    HELD = state()  # the current that it adds to its target's


class Contestant(Record):
    NODE = number(0, 95)


# The kernel's records. Most fold what they find into their source, and store that in their target.


class Lane(Record):
    """Tables of one input that share a map from code to interval."""

    SLOT = number(0, SLOTS - 1)
    IS_TEACHABLE = flag()
    INTERVAL_COUNT = number(1, MAX_INTERVALS)
    MAP = cell()  # lanes with the same edges have the same number


class Searched(Record):
    """A compact table. Pairs of a code and the value from there on follow, from code 0."""

    CODE = state()
    END = state()  # in pairs of cells
    FOUND = state()


class Mask(Record):
    """Which of 32 boxes hold the frame, on three inputs."""

    SOURCE = source()
    TARGET = target()
    SLOTS = state(cells=3)
    MAPS = state(cells=3)
    TABLES = cell(3)  # by number; then their addresses
    DIRTY_FLAGS = cell()  # what to work out again when the target changes
    HELD = source(optional=True)  # with hysteresis: the boxes that held the last frame
    WIDE_TABLES = cell(3)  # of the boxes, widened by their hysteresis


class Sum(Record):
    """The votes of three inputs."""

    SLOTS = state(cells=3)
    MAPS = state(cells=3)
    TABLES = cell(3)  # any of each input's lane
    PAIRS = state()


class Pair(Record):
    """A sum's part for two classes, whose scores share a word."""

    SOURCE = source()
    TARGET = target()
    TABLES = cell(3)


class Votes(Record):
    """What a word of boxes adds to a pair of scores."""

    SOURCE = source()
    TARGET = target()
    BOXES = source()
    BYTE_TABLES = state(cells=4)  # 0 if it is compact
    BOX_VOTES = state()


class Voter(Record):
    SCORES = source(2)
    TARGET = target()
    CLASS_COUNT = number(1, 16)
    STRAYS = source()  # where the inputs outside its known range are counted
    STRAYS_MASK = cell()


class RuleList(Record):
    BOXES = source(1)
    TARGET = target()
    BYTE_COUNT = number(1, 32)
    CLASSES = state()  # a table from box to class
    LOWEST_BIT = state()  # a table


class Atom(Record):
    """Gives its bits if any of the masked signals is set."""

    SOURCE = source()
    MASK = cell()
    BITS = cell()


class Gate(Record):
    """Ends a chain of atoms."""

    SOURCE = source()
    TARGET = target()
    TRUTH_TABLE = state()  # or 0
    NEXT_GATE = state()


class Output(Record):
    GPIO = number(-1, 29)
    ACTIVE_LOW = flag()
    SAFE = flag()
    LATCH = flag()
    ON_DELAY_FRAMES = number(0, MAX_FRAMES)
    OFF_DELAY_FRAMES = number(0, MAX_FRAMES)
    PULSE_FRAMES = number(0, MAX_FRAMES)


class Timer(Record):
    """Runs while its bit is set in its source."""

    SOURCE = state()
    MASK = state()
    AGE = state()  # address of an Age's FRAMES
    FRAMES_WHILE_OFF = state()
    FRAMES_WHILE_ON = state()


class Age(Record):
    """A delay's for each output, and in the second half a pulse's."""

    FRAMES = state()  # that its timer will have run when the timers are next looked at


class Button(Record):
    GPIO = number(0, 29)
    CLASSIFIER = cell()  # among those that can be taught
    CLASS_NUMBER = cell()


class Row(Record, first=0):
    """Of a replay, in 16-bit cells. A code for each slot follows."""

    FRAME_COUNT = state()
    UNLATCH = state()
