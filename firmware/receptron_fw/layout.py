"""The binary layout: every sentinel, word and record field, for the compiler and the firmware.

docs/program.md gives the order of the records. This file is not installed on boards: the build
puts its numbers in place of their names, so viper sees constants and the names take no memory.
"""

from .fields import Record, cell, flag, number, slot, source, state, stream, target, word_address

LAYOUT = 6

TOP_CODE = 4095
MISSING = 4096  # the code of an input that has no value
UNCHANGED = 4097  # in a fed input's slot: nothing new came during this frame
CODE_COUNT = 4098
UNKNOWN_BIT = 16  # an answer has one bit for each class, or this one
UNKNOWN = 1 << UNKNOWN_BIT
COUNTER_MASK = (1 << 30) - 1  # counters wrap here, so that MicroPython need not allocate for them

BILLION = 10**9  # a setting is kept in billionths
MAX_STORED_BYTES = 320 * 1024
SLOTS = 48
MAX_WORDS = 2048
MAX_FRAMES = 1 << 29  # the longest duration
MAX_WINDOW_FRAMES = 1 << 17  # keeps every sum within 31 bits
MAX_SPAN = 1 << 19
MAX_INTERVALS = 256
MAX_TRADEOFFS = 384  # between fast and compact: one for each lane and each word of votes
CAPACITY = 16  # taught boxes in one classifier
MAX_CHANNELS = 8
MAX_BUFFERS = 16  # of `Linear`
MAX_FRAME_SLOTS = 24  # inputs and settings
MAX_RUN_FRAMES = 32
STEP_BYTES = 8  # a step returns how far away the next one is, so this means "go on"

NO_PULL, PULL_UP, PULL_DOWN = range(3)
# What has to be worked out again after a change.
FOR_LOGIC = 1
FOR_LISTS = 2
FOR_VOTES = 4
FOR_OUTPUTS = 8
FOR_STEADY = 16  # the look-ups of the steady inputs
FOR_RESPONSE = FOR_LOGIC | FOR_LISTS | FOR_OUTPUTS
FOR_ALL = FOR_RESPONSE | FOR_VOTES | FOR_STEADY
SECOND_HALF = 16  # a word that has two bits for each output has the second this much higher


class Chains(Record, first=0):
    """What classifies the sampled inputs, or the steady ones."""

    LOOKUPS = state()
    VOTES = state()
    VOTERS = state()  # 0 if there are none
    WEIGHTED = state()  # 0 if there are none
    GATES = state()  # the first, or 0


class Word(Record, first=0):
    """One array holds the kernel's state and every signal. Thumb code reaches the first 32 best."""

    FRAMES = state()  # address of the first frame to decide
    FRAME_COUNT = state()
    STRIDE = state()  # bytes from one frame to the next
    CHANGES = state()  # of ON, so far
    DIRTY = state()  # the FOR_ flags
    SAMPLED = state(cells=Chains.CELLS)
    WAIT = state()  # frames until the timers are next looked at
    TIMERS = state()
    SHORTEST = state()  # of the timers' durations; 0 if there are none
    LOOK_AT = state()  # the number of the frame in which WAIT runs out
    LEVELS = state()  # a table from the first eight outputs to GPIO levels
    HAS_MORE = state()  # to do at a change than look that up: HAS_HIGH_LEVELS and IS_LOGGED
    PINS = state()
    SET = state()  # address of the register that drives pins high
    CLEAR = state()
    # One bit for each output.
    LATCHED = state()
    ACTIVE = state()  # the others are held safe
    SAFE = state()  # in the second half, those whose faults are to show in ON
    ON_AT_ONCE = state()
    OFF_LATER = state()
    PULSES = state()
    LATCHES = state()
    DELAYED = state()  # `when`, after its delays
    WAITING = state()
    WANT = state()  # `when` holds; in the second half, it is invalid
    RESET = state()
    ON = state()  # in the second half, it is held safe
    UNLATCH = state()  # reset by a command
    PULSING = state()
    SPENT = state()  # interrupted after their pulse, until they are valid again
    PULSED = state()  # those, and all others that have given their pulse
    KEPT = state()  # address of a `Kept`
    # Hosts find an input by its slot, in any release's program, so this stays at word 36.
    FRAME = state(cells=SLOTS // 2)  # 16-bit slots: the frame as it came, then derived codes
    ZERO = state()  # also the slot after the last
    IDENTITY = state()  # of the program
    LISTS = state()
    STEADY = state(cells=Chains.CELLS)
    SEARCHED = state()  # the chain of compact tables
    IS_UNSEARCHED = state()  # whether something reads a steady code other than through those
    EACH_FRAME = state()  # FOR_STEADY, if a sampled input has compact tables
    LEFT = state()  # frames of the block that come after this run
    BLOCK_END = state()  # the address after its last frame
    AGAIN = state()  # the distance from the last step back to the first
    FAULTS = state()  # a bit for each stage that reports having no value
    ONES = state()
    LEVELS_SET = state()  # stands in for the GPIO register while an engine has no pins
    GAPS = state()  # how often frames were lost
    IN_JOB = state()
    LATE_JOBS = state()
    JOB_REGISTER = state()  # writing JOB_BIT there has the waiting jobs done
    JOB_BIT = state()
    DUE = state()  # the most frames that the next run may have
    HIGH_LEVELS = state()  # a table of what the other outputs add to LEVELS, or 0
    LOG = state()  # address of a `Changes`
    SAVES = state()  # twice the number of small files saved, and 1 more during a save


HAS_HIGH_LEVELS, IS_LOGGED = 1, 2


class Kept(Record, first=0):
    """What outlasts a restart."""

    LATCHES = state()
    CHECK = state()  # the latches ^ IDENTITY, so that they mean nothing to another program
    PULSED = state()  # a bit for each GPIO


class Header(Record):
    LAYOUT = cell()
    LENGTH = number(3, 0xFFFF)  # in cells; the notes follow
    WORD_COUNT = number(Word.CELLS, MAX_WORDS)
    CYCLES = number(0, 1 << 24, cells=4)  # as the compiler estimates them; pace.py says of what
    JOB_CYCLES = number(0, 1 << 24)  # a frame's share of the jobs, if all are to be on time
    QUIET_CYCLES = number(0, 1 << 24)  # of a frame that changes nothing
    CHANGES_HZ = number(0, 1 << 24)  # how often at most a stage begins a new run
    ENDS_HZ = number(0, 1 << 24)  # how often the shortest window ends
    CLOCK_MHZ = number(1, 1000)  # of the board that the config names
    IS_SINGLE = flag()  # whether it takes one frame at a time, with the tables that it asks for
    MAP_COUNT = number(0, 256)
    PERIOD_256 = number(96 << 8, 65536 << 8)  # of a conversion, in 1/256 cycles of the ADC's clock
    SCANS_PER_FRAME = number(1, 1 << 17)
    SCANS_PER_BLOCK = number(1, 32)
    RING_BITS = number(6, 9)  # the ring has 2 ** this many blocks
    FED_COUNT = number(0, MAX_FRAME_SLOTS)  # with sensors' inputs and settings
    HAS_SENSORS = flag()
    HAS_SETTINGS = flag()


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


class Stream(Record, first=0):
    """A run's codes of one input. The first is at OFFSET plus the word at BASE."""

    OFFSET = state()
    BASE = state()
    STRIDE = state()  # in bytes; 0 for a steady input


class Reading(Record):
    """What the record of every stage that reads an input starts with."""

    WORDS = word_address(0)
    CODES = stream()


class Result(Reading):
    """The same, for a stage that gives a steady input its code."""

    RESULT = slot()
    FAULT_BIT = cell()  # of Word.FAULTS, which is set while the result is MISSING; or 0


class Hold(Result):
    LIMIT_FRAMES = number(1, MAX_FRAMES)
    TOLERANCE = number(0, TOP_CODE)
    LEFT_FRAMES = state()  # until it has no value
    ANCHOR = state(-MISSING)  # the code that it has stayed near


class FaultDelay(Result):
    LOWEST = cell()  # valid code
    HIGHEST = cell()
    LIMIT_FRAMES = number(1, MAX_FRAMES)
    LEFT_FRAMES = state()  # for which the last good code may still stand in
    GOOD = state()


class Debounce(Result):
    LIMIT_FRAMES = number(1, MAX_FRAMES)
    AS_EDGES = flag()  # whether its result is 1 in the frame of a rise, and otherwise 0
    LEFT_FRAMES = state()  # until what it has seen counts
    SEEN = state(MISSING)
    LEVEL = state(MISSING)


MAX_COUNT = (1 << 30) - 1


class Counter(Result):
    COUNT = target()
    RESET = source()  # 1 if `reset` held in the last frame
    FIRST_COUNT = number(0, MAX_COUNT)  # which is code 0
    STEP = number(1, MAX_COUNT)  # counts a code
    LAST_CODE = number(1, TOP_CODE)
    WAS_RESET = state()


class Watch(Record, first=0):
    """Two words, through which `Valid` and the windows on one source talk to each other."""

    SKIP_FRAMES = state()  # of this run, up to its last fault
    HAS_VALUE = state()  # whether a fault would take a window's value away


class Valid(Reading):
    LOWEST = cell()
    HIGHEST = cell()
    WATCH = target(size_bytes=4 * Watch.CELLS)


class Scaled(Result):
    """The same, for one whose code stands for a figure."""

    ORIGIN = number(-1 << 29, 1 << 29)  # the figure that becomes code 0
    SHIFT = number(0, 30)
    SPAN = number(1, MAX_SPAN)  # how far above the origin, shifted, the top code is


class Window(Scaled):
    """For a measure that takes each code as it comes. Figures are in 1/256 of a code."""

    WATCH = target(size_bytes=4 * Watch.CELLS)
    SIZE = number(2, MAX_WINDOW_FRAMES)
    PARAMETER = number(0, 30)  # for the measure's own use
    BLIND_WINDOWS = number(0, MAX_FRAMES)  # that a measure may take to find its first figure
    LEFT_FRAMES = state()  # of this window; 0 if the next frame begins one
    OWN = state(cells=7)  # for the measure's own use; a fault sets them to 0


MAX_MEDIAN_FRAMES = 1 << 14
STOPPED_PERIODS = 4  # pulses that are this late have stopped


class Curve(Record, first=0):
    """An integer function of a code."""

    SEGMENTS = state()
    INDEX = state()  # a segment's number for every 16 codes


class Linear(Reading):
    """Spreads a calibrated input's codes evenly over its unit, for windows and spike trains."""

    TARGET = number(SLOTS, SLOTS + MAX_BUFFERS - 1)  # a buffer's number; then its address
    CURVE = state(cells=Curve.CELLS)


class Segment(Record, first=0):
    FIRST_CODE = cell()
    VALUE = cell()
    SLOPE_256 = cell()


SUM_ONLY, PRODUCT, RATIO = range(3)
FACTOR_BITS = 21  # a factor's size is below 2 ** this
PRODUCT_BITS = 13  # that a product drops
RATIO_BITS = 18  # the fraction bits of a ratio
MAX_RATIO = (1 << 11) - 1
LEAST_DIVISOR = 32  # anything smaller is 0, but for rounding


class Formula(Scaled):
    """A sum, plus the product or the ratio of two more sums."""

    OPERATION = number(SUM_ONLY, RATIO)
    OPERATION_SHIFT = number(0, 30)  # brings its result to the first sum's scale
    IS_SAMPLED = flag()  # whether it reads an analog pin
    OPERANDS = state()
    SUMS = state(cells=3)


class Operand(Record):
    CODE = slot()
    LOWEST = cell()  # valid code
    HIGHEST = cell()
    SUM = number(0, 2)  # which of the formula's it adds to
    CURVE = state(cells=Curve.CELLS)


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
    CODE = slot(or_linear=True)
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
    """Compact tables with the same edges. Each one's present value and address follow."""

    CODE = state()
    LOW = state()  # the codes for which those values hold, from this one and below the next
    HIGH = state()
    EDGES = state()  # address of each interval's first code, in 16 bits, and then of CODE_COUNT
    INTERVAL_COUNT = state()
    END = state()  # the cell after the last table's


class Lookup(Record):
    """For three inputs: which of 32 boxes hold the frame, and the inputs' own votes."""

    SOURCE = source()
    TARGET = target()
    SLOTS = state(cells=3)
    MAPS = state(cells=3)
    TABLES = cell(3)  # by number; then their addresses
    DIRTY_FLAGS = cell()  # what to work out again when the target changes
    HELD = source(optional=True)  # with hysteresis: the boxes that held the last frame
    WIDE_SOURCE = source()
    WIDE_TABLES = cell(3)  # of the boxes, widened by their hysteresis
    PAIRS = state()
    HAS_MORE = state()  # than one input, or hysteresis


class Pair(Record):
    """The votes of a look-up's inputs for two classes, whose scores share a word."""

    SOURCE = source()
    TARGET = target()
    TABLES = cell(3)
    NEXT_LOOKUP = 1  # in the record that ends the chain


class Votes(Record):
    """What a word of boxes adds to a pair of scores."""

    SCORES = target()
    BOXES = source()
    BYTE_TABLES = state(cells=4)  # 0 if it is compact
    BOX_VOTES = state()
    TOTAL = state()  # when the boxes last changed


class Voter(Record):
    SCORES = source(2)
    TARGET = target()
    CLASS_COUNT = number(1, 16)
    KNOWN = source()  # it has an answer only if one of the masked bits is set here
    KNOWN_MASK = cell()
    LEAST_SCORE = number(0, 1 << 15)  # and, with three classes or more, if the winner has this


class Weighted(Record):
    """Adds its terms to its source, and fires if the sum lies between its two thresholds."""

    SOURCE = source()
    SUM = target()
    TARGET = target()
    ABOVE = cell()
    UP_TO = cell()
    TERMS = state()


class Term(Record):
    SLOT = number(0, SLOTS - 1)
    CURVE = state(cells=Curve.CELLS)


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
    HAS_MORE = state()  # than its atoms: a truth table, or a source other than Word.ZERO


class Output(Record):
    GPIO = number(-1, 29)
    ACTIVE_LOW = flag()
    SAFE = flag()
    LATCH = flag()
    CAN_FAULT = flag()
    ON_DELAY_FRAMES = number(0, MAX_FRAMES)
    OFF_DELAY_FRAMES = number(0, MAX_FRAMES)
    PULSE_FRAMES = number(0, MAX_FRAMES)


class Timer(Record):
    """Runs while its bit is set in its source."""

    SOURCE = state()
    MASK = state()
    START_BIT = state()  # its output's bit; a pulse's is in the second half
    STARTED_AT = state()  # a frame's number
    FRAMES_WHILE_OFF = state()
    FRAMES_WHILE_ON = state()


class Sequence(Record):
    """For outputs that rest, or name each other. Its five words have a bit for each output."""

    WORDS = word_address(0)
    NOW = target()  # on in this frame, once its level has been decided
    BEFORE = target()  # on in the last frame
    RESTING = target()  # held as it is by a least time
    TIMED_OUT = target()  # off after its longest time
    HELD = target()  # on in the last frame, and not just because of a timer
    LEVELS = state()
    WAIT = state(1)  # frames until a rest is next looked at
    WAITED = state(1)  # what that was last set to
    SAVED = state(cells=Word.KEPT - Word.LOOK_AT)  # those words, as the frame found them


class Level(Record):
    """Outputs that need only those of earlier levels."""

    OWN = cell()
    SO_FAR = cell()  # with the earlier ones
    RESTS = state()


class Rest(Record):
    MASK = cell()
    MIN_ON_FRAMES = number(0, MAX_FRAMES)
    MIN_OFF_FRAMES = number(0, MAX_FRAMES)
    MAX_ON_FRAMES = number(0, MAX_FRAMES)  # 0 for no limit
    INTERLOCKS = cell()  # the outputs that must be off before it switches on
    AGE_FRAMES = state(-1)  # for which it has been on, or off
    RUN_FRAMES = state()  # for which it has been on in all, since it was last not wanted


class Button(Record):
    GPIO = number(0, 29)
    CLASSIFIER = cell()  # among those that can be taught
    CLASS_NUMBER = cell()


PENDING_CHANGES = 16  # that can wait for the foreground


class Changes(Record, first=0):
    """Where the kernel leaves each change of the outputs, for the event log."""

    HEAD = state()  # these two count up to twice PENDING_CHANGES
    TAIL = state()
    ENTRIES = state()  # address of the first `Change`
    ENTRY_BYTES = state()
    CODE_WORDS = state()  # that hold the slots in use
    CLOCK_US = state()  # its address
    HAS_MORE_WHEN_FULL = state()  # without IS_LOGGED, if there is no time to go on counting
    OUTPUTS = state()
    WAS_ON = state()
    COUNTS = state(cells=16)  # how often each output has switched on


class Change(Record, first=0):
    """The codes in the slots follow."""

    NUMBER = state()
    TIME_US = state()
    ON = state()
    WANT = state()
    ACTIVE = state()


# The kinds of entry in the event log, and why a config was started. Stored logs have these numbers.
CHANGED, CHANGED_IN_LESSON, STARTED, STOPPED, SETTING = range(5)
POWER_UP, WATCHDOG, RESTART, PUSH = range(4)
NEW_CLOCK = 8  # is added to those if its time does not go on from the entry before
MAX_LOG_ENTRIES = 1000


class Row(Record, first=0):
    """Of a replay, in 16-bit cells. A code for each slot follows."""

    FRAME_COUNT = state()
    UNLATCH = state()


JOINS = 1 << 15  # in a row's first code: its frames may be in one block with the frame before


class Recording(Record, first=0):
    """A recorder's state. Places are in cells of its ring."""

    WATCHED = state()  # a chain of [address, the word that was last there]
    RING = state()
    END = state()
    WIDTH = state()
    HEAD = state()
    TAIL = state()
    STEP = state()  # frames from one record to the next
    NUMBER = state()
    CHANGES_ONLY = state()
    IS_FULL = state()


MAX_SCOPE_BYTES = 120_000


class Scope(Record, first=0):
    """Keeps the latest scans in a ring. Counts are in frames."""

    WORDS = state()
    SAMPLER = state()  # where it finds the ADC's ring; 0 to take the slots
    EVERY_FRAMES = state()
    RING = state()
    END = state()
    HEAD = state()
    SIZE = state()
    FILLED = state()
    ROOM = state()  # until it stops; negative while it waits for a trigger
    BEFORE = state()  # that it gathers before it is armed
    AFTER = state()
    TRIGGER = state()  # a gate whose atoms it waits for, or 0
    HAS_TRIGGERED = state()  # that gate sets it
    IS_ARMED = state()
    GAPS = state()  # as in the words, when it last looked
    ENDING = state()
    CAUSE = state()  # the latches that were set


RUNNING, FULL, INTERRUPTED, TOO_BUSY = range(4)  # a scope's endings


class Trips(Record, first=0):
    """Two scopes, so that one can wait for the next trip while the other keeps the last."""

    WAITING = state()
    KEPT = state()
    COUNT = state()
    LATCHED = state()  # as in the words, when it last looked


# A pad's input buffer, and the aliases of a register that set and clear bits.
INPUT_ENABLE, SET_BITS, CLEAR_BITS = 1 << 6, 0x2000, 0x3000


class Adc:
    """The ADC's registers, as words, and their bits (pico-sdk, hardware/regs/adc.h)."""

    CS, FCS, FIFO, DIV, INTF = 0, 2, 3, 4, 7
    ENABLE = 3  # with the temperature sensor
    START_ONE, START_MANY, READY = 1 << 2, 1 << 3, 1 << 8
    FIFO_TO_DMA = 1 << 24 | 1 << 3 | 1
    EMPTY, UNDER, OVER = 1 << 8, 1 << 10, 1 << 11


class Sampler(Record, first=0):
    """The sampling interrupt's state. What every interrupt needs comes first."""

    ADC = state()  # addresses of registers
    CLOCK_US = state()
    DMA_WRITE = state()
    WATCHDOG = state()
    DMA_ENABLES = state()
    DMA_BIT = state()  # which MicroPython clears there when it frees the channel
    WORDS = state()
    RING = state()
    RING_END = state()
    RING_SCANS = state()
    BLOCK_SCANS = state()
    STRIDE = state()  # bytes a scan
    PER_STRIDE = state()  # 65536 / stride, rounded up: dividing is slow
    TAIL = state()  # address of the next scan to decide on
    SEEN_US = state()  # when the head was last read
    LAP_US = state()
    FRAMES = state()
    TAP_AT = state()  # the value of FRAMES at which the next record is due
    IS_CHECK_DUE = state()
    QUICK_FRAMES = state()  # that quick.py may decide before anything else is due
    HAS_QUICK = state()
    LATE = state()  # recent interrupts that found more than a block waiting
    LAPS_LEFT = state()  # until a silent foreground counts as hung; negative for never
    WATCHDOG_LOAD = state()
    CHANNELS = state()  # address of the channel numbers; 0 if the ADC is never seen at rest
    IS_ALWAYS_CHECKED = state()
    STEPS_BYTES = state()  # the length of the engine's steps
    WAITING_SCANS = state()  # that a check has passed
    CHECKED_SCANS = state()
    TAKEN_FRAMES = state()
    TAP_FRAMES = state()  # 0 if nothing is recorded
    SCAN_256_US = state()
    LOST = state()
    REALIGNED = state()
    STRIKES = state()
    RUN_CS = state()  # 0 once it has stopped
    NVIC_DISABLE = state()  # the address of the register that turns the interrupt off
    NVIC_BIT = state()
    SHOWN_SLOTS = state()
    SAFE_LEVELS = state()
    # For slow frames, which are the mean of several scans.
    SUMS = state()  # a chain of Channel
    SCANS_PER_FRAME = state()
    SCANS_LEFT = state()


class PinReader(Record):
    """How the sampling interrupt reads a digital or a pulse input."""

    WORDS = state()
    SLOT = state()
    REGISTER = state()  # of all pins' levels, or the PIO's FIFO
    GPIO = state()
    PAD = state()  # its register, if its input must be off between readings
    INSTRUCTION = state()  # the PIO's register
    COUNT = state()  # the PIO's last
