# Feed-forward networks of leaky integrate-and-fire neurons, one step a frame.
#
# A node is an input's spike train or a neuron. Nodes come in feed-forward order, so a spike
# reaches its targets within the step. A synapse with a receptive field measures the interval
# between the spikes that arrive, and holds a current of weight x field until the next spike, or
# until its source falls silent. A synapse without a field kicks the membrane once.
from array import array

from . import kernel
from .program import MAX_FRAMES, check
from .viper import const, micropython, ptr8, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .reader import Reader

NEURON = const(0)
LEVEL_TRAIN = const(1)  # one rate for a false signal and another for a true one
ANALOG_TRAIN = const(2)
PULSE_TRAIN = const(3)

PHASE_BITS = const(22)
LEAK_BITS = const(14)  # the fraction bits of a potential, and of the leak factor
MAX_DRIVE = const(1 << 15)  # bounds currents, kicks and thresholds, so that nothing overflows
MAX_SILENCE_FRAMES = const(8191)

_FLOOR = const(-(1 << 29))
_UNKNOWN = const(1 << 16)

# A network
_NODES = const(1)
_SIGNALS = const(2)  # what its trains follow; bit 0 is set while any of it is invalid
_ANSWER = const(3)
_DIRTY = const(4)
_WINDOW_FRAMES = const(5)
_WINDOW_LEFT = const(6)
_CONTESTANTS = const(7)
_WATCHED_FIRED = const(8)  # in the last step, a spike that logic depends on
_SPIKE_WORDS = const(9)  # three of them, which show this step's spikes
# A node: its state,
_CURRENT = const(1)
_KICK = const(2)
_RESTING_FRAMES = const(3)
_PHASE = const(3)
_HEARD_FRAMES = const(4)  # frames left until its last spike is forgotten
_COUNT = const(5)
# its constants,
_KIND = const(6)
_SYNAPSES = const(7)
_SILENCE_FRAMES = const(8)
_SPIKE_WORD = const(9)
_SPIKE_BIT = const(10)
_WATCHED = const(11)
# then, for a neuron,
_POTENTIAL = const(12)
_LEAK = const(13)
_THRESHOLD = const(14)
_RESET = const(15)
_REFRACTORY_FRAMES = const(16)
# or, for a train.
_INPUT = const(12)  # a mask of the network's signals, or the address of a code
_SLOWEST = const(13)  # phase a step
_SLOPE = const(14)  # 256 x further phase a step, for each code
# A synapse
_TARGET = const(1)
_WEIGHT = const(2)
_FIELD = const(3)  # by _HEARD_FRAMES at the spike: 256 x Eq. 2
_HELD = const(4)


@micropython.viper
def step_networks(r: ptr32) -> object:
    # As in kernel.py, `r` and `i` are the two locals that have registers.
    i = 0
    while r[0]:
        network = r
        ptr32(r[_SPIKE_WORDS])[0] = 0
        ptr32(r[_SPIKE_WORDS + 1])[0] = 0
        ptr32(r[_SPIKE_WORDS + 2])[0] = 0
        signals = ptr32(r[_SIGNALS])[0]
        dirty = r[_WATCHED_FIRED]
        r[_WATCHED_FIRED] = 0
        r = ptr32(r[_NODES])

        # An invalid input wipes the network, which must then earn its answer again.
        while signals & 1 and r[0]:
            for i in range(_CURRENT, _COUNT + 1):
                r[i] = 0
            if not r[_KIND]:
                ptr32(r[_POTENTIAL])[0] = 0
            synapse = ptr32(r[_SYNAPSES])
            while synapse[0]:
                synapse[_HELD] = 0
                synapse = ptr32(synapse[0])
            r = ptr32(r[0])

        while r[0]:
            fires = 0
            if not r[_KIND]:
                i = r[_RESTING_FRAMES]
                if i:
                    r[_RESTING_FRAMES] = i - 1
                else:
                    i = ptr32(r[_POTENTIAL])[0]
                    i = ((0 - (i >> LEAK_BITS)) + r[_CURRENT]) * r[_LEAK] + i
                    if r[_KICK]:
                        i += r[_KICK] << LEAK_BITS
                        if i < _FLOOR:
                            i = _FLOOR
                    if i >= r[_THRESHOLD]:
                        fires = 1
                        i = r[_RESET]
                        r[_RESTING_FRAMES] = r[_REFRACTORY_FRAMES]
                    ptr32(r[_POTENTIAL])[0] = i
                r[_KICK] = 0
            else:
                i = r[_KIND]
                if i ^ LEVEL_TRAIN:
                    i = ptr16(r[_INPUT])[0] & 4095
                else:
                    i = 4095 if signals & r[_INPUT] else 0
                if r[_KIND] ^ PULSE_TRAIN:
                    i = (i * r[_SLOPE] >> 8) + r[_SLOWEST] + r[_PHASE]
                    fires = i >> PHASE_BITS
                    r[_PHASE] = i & (1 << PHASE_BITS) - 1
                else:
                    fires = i

            # Its synapses change when it fires, and when it has been silent for too long.
            i = r[_HEARD_FRAMES]
            if i:
                i -= 1
                r[_HEARD_FRAMES] = i
                if i and not fires:
                    r = ptr32(r[0])
                    continue
            elif not fires:
                r = ptr32(r[0])
                continue
            heard = i
            if fires:
                r[_HEARD_FRAMES] = r[_SILENCE_FRAMES]
                r[_COUNT] = r[_COUNT] + 1 & 0xFFFFF
                i = ptr32(r[_SPIKE_WORD])[0]
                ptr32(r[_SPIKE_WORD])[0] = i | r[_SPIKE_BIT]
                if r[_WATCHED]:
                    network[_WATCHED_FIRED] = dirty = 1
            following = r[0]
            r = ptr32(r[_SYNAPSES])
            while r[0]:
                if r[_FIELD]:
                    i = heard
                    i = ptr8(r[_FIELD])[i]
                    held = i * r[_WEIGHT] >> 8
                    i = ptr32(r[_TARGET])[_CURRENT]
                    i = i + held - r[_HELD]
                    r[_HELD] = held
                    ptr32(r[_TARGET])[_CURRENT] = i
                elif fires:
                    i = ptr32(r[_TARGET])[_KICK] + r[_WEIGHT]
                    ptr32(r[_TARGET])[_KICK] = i
                r = ptr32(r[0])
            r = ptr32(following)

        # Winner takes all: the most spikes in the window. A tie keeps the last winner if it is
        # one of the tied, and otherwise has none.
        r = network
        i = r[_WINDOW_LEFT] - 1
        if signals & 1 or not i:
            answer = 0
            most = 1
            bit = 1
            contestant = ptr32(r[_CONTESTANTS])
            while contestant[0]:
                i = ptr32(contestant[1])[_COUNT]
                ptr32(contestant[1])[_COUNT] = 0
                if i > most:
                    most = i
                    answer = 0
                if i == most:
                    answer |= bit
                bit <<= 1
                contestant = ptr32(contestant[0])
            if answer & answer - 1:
                answer &= ptr32(r[_ANSWER])[0]
            ptr32(r[_ANSWER])[0] = answer if answer else _UNKNOWN
            dirty = 1
            i = r[_WINDOW_FRAMES]
        r[_WINDOW_LEFT] = i
        if dirty:
            ptr32(r[_DIRTY])[0] |= 1
        r = ptr32(r[0])


def load(program: "Reader") -> int:
    fields = [program.table(MAX_SILENCE_FRAMES) for _ in program.each(1024)]
    addresses = [program.memory.keep(field) for field in fields]
    return program.memory.chain([_network(program, fields, addresses) for _ in program.each(64)])


def _network(program: "Reader", fields: "list[bytes]", addresses: "list[int]") -> "list[int]":
    # Nodes are stored, and numbered, last first: each can point to all that it feeds.
    memory = program.memory
    following = memory.chain([])
    nodes: list[int] = []
    for _ in program.each(96):
        kind = program.number(NEURON, PULSE_TRAIN)
        silence_frames = program.number(0, MAX_SILENCE_FRAMES)
        synapses = []
        for _ in program.each(512):
            target = nodes[program.number(0, len(nodes) - 1)]
            weight = program.number(-MAX_DRIVE, MAX_DRIVE)
            field = program.number(-1, len(fields) - 1)
            check(field < 0 or 0 < silence_frames <= len(fields[field]))
            synapses.append([target, weight, addresses[field] if field >= 0 else 0, 0])
        node = [following, 0, 0, 0, 0, 0, kind, memory.chain(synapses), silence_frames]
        node += [program.target(), program.any(), program.any()]
        if kind == NEURON:
            node += [program.target(), program.number(0, 1 << LEAK_BITS)]
            node += [program.number(-MAX_DRIVE, MAX_DRIVE) << LEAK_BITS for _ in range(2)]
            node.append(program.number(0, MAX_FRAMES))
        else:
            node.append(program.any() if kind == LEVEL_TRAIN else program.source(2, 2))
            node += [program.number(0, 1 << PHASE_BITS), program.number(-1 << 18, 1 << 18)]
        following = memory.keep(array("i", node))
        nodes.append(following)
        program.strain.append([following + 4 * _KICK, 2 * MAX_DRIVE])
        program.strain.append([following + 4 * _PHASE, 0 if kind == NEURON else 1 << PHASE_BITS])
    signals, answer = program.source(), program.target()
    program.words[answer - program.base >> 2] = _UNKNOWN
    window_frames = program.number(1, 0xFFFFF)
    contestants = [[nodes[program.number(0, len(nodes) - 1)]] for _ in program.each(16)]
    record = [following, signals, answer, program.base + 4 * kernel.DIRTY]
    record += [window_frames, window_frames, memory.chain(contestants), 0]
    return record + [program.target() for _ in range(3)]
