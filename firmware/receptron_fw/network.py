# Feed-forward networks of leaky integrate-and-fire neurons, one step a frame.
#
# A node is an input's spike train or a neuron. Nodes come in feed-forward order, so a spike
# reaches its targets within the step. A synapse with a receptive field measures the interval
# between the spikes that arrive, and holds a current of weight x field until the next spike, or
# until its source falls silent. A synapse without a field kicks the membrane once.
from . import kernel
from .program import MAX_FRAMES, Reader, check
from .viper import const, micropython, ptr8, ptr16, ptr32, zeros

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
_CONTESTANTS = const(6)
_WINDOW_LEFT = const(7)
# A node
_KIND = const(1)
_SYNAPSES = const(2)
_SILENCE_FRAMES = const(3)
_SPIKES = const(4)  # the word that shows this step's spike
_SPIKE_BIT = const(5)
_WATCHED = const(6)  # logic depends on that bit
_STATE = const(7)
# then, for a neuron
_POTENTIAL = const(8)
_LEAK = const(9)
_THRESHOLD = const(10)
_RESET = const(11)
_REFRACTORY_FRAMES = const(12)
# or, for a train
_INPUT = const(8)  # a mask of the network's signals, or the address of a code
_SLOWEST = const(9)  # phase a step
_SLOPE = const(10)  # 256 x further phase a step, for each code
# A node's state
_CURRENT = const(0)
_KICK = const(1)
_RESTING_FRAMES = const(2)
_PHASE = const(2)
_HEARD_FRAMES = const(3)  # frames left until its last spike is forgotten
_COUNT = const(4)
_STATE_CELLS = const(5)
# A synapse
_TARGET = const(1)
_WEIGHT = const(2)
_FIELD = const(3)  # by _HEARD_FRAMES at the spike: 256 x Eq. 2
_HELD = const(4)


@micropython.viper
def step_networks(network: ptr32) -> object:
    node = network
    state = network
    while network[0]:
        signals = ptr32(network[_SIGNALS])[0]
        node = ptr32(network[_NODES])
        while node[0]:
            state = ptr32(node[_STATE])
            spike = 0
            kind = node[_KIND]
            if signals & 1:
                # An invalid input wipes the network, which must then earn its answer again.
                state[_KICK] = 0
                state[_PHASE] = 0
                state[_COUNT] = 0
                if state[_HEARD_FRAMES]:
                    state[_HEARD_FRAMES] = 1
                if not kind:
                    ptr32(node[_POTENTIAL])[0] = 0
            elif not kind:
                if state[_RESTING_FRAMES]:
                    state[_RESTING_FRAMES] -= 1
                else:
                    potential = ptr32(node[_POTENTIAL])[0]
                    potential += (state[_CURRENT] - (potential >> LEAK_BITS)) * node[_LEAK]
                    if state[_KICK]:
                        potential += state[_KICK] << LEAK_BITS
                        if potential < _FLOOR:
                            potential = _FLOOR
                    if potential >= node[_THRESHOLD]:
                        spike = node[_SPIKE_BIT]
                        potential = node[_RESET]
                        state[_RESTING_FRAMES] = node[_REFRACTORY_FRAMES]
                    ptr32(node[_POTENTIAL])[0] = potential
                state[_KICK] = 0
            elif kind == PULSE_TRAIN:
                if ptr16(node[_INPUT])[0] & 4095:
                    spike = node[_SPIKE_BIT]
            else:
                code = 0
                if kind == ANALOG_TRAIN:
                    code = ptr16(node[_INPUT])[0] & 4095
                elif signals & node[_INPUT]:
                    code = 4095
                phase = state[_PHASE] + node[_SLOWEST] + (node[_SLOPE] * code >> 8)
                if phase >> PHASE_BITS:
                    spike = node[_SPIKE_BIT]
                    phase &= (1 << PHASE_BITS) - 1
                state[_PHASE] = phase

            flip = ptr32(node[_SPIKES])[0] & node[_SPIKE_BIT] ^ spike
            if flip:
                ptr32(node[_SPIKES])[0] ^= flip
                ptr32(network[_DIRTY])[0] |= node[_WATCHED]

            heard = state[_HEARD_FRAMES]
            news = spike
            if heard:
                heard -= 1
                state[_HEARD_FRAMES] = heard
                if not heard:
                    news = 1
            if news:
                if spike:
                    state[_HEARD_FRAMES] = node[_SILENCE_FRAMES]
                    state[_COUNT] = state[_COUNT] + 1 & 0xFFFFF
                synapse = ptr32(node[_SYNAPSES])
                while synapse[0]:
                    state = ptr32(synapse[_TARGET])
                    if synapse[_FIELD]:
                        current = ptr8(synapse[_FIELD])[heard] * synapse[_WEIGHT] >> 8
                        state[_CURRENT] += current - synapse[_HELD]
                        synapse[_HELD] = current
                    elif spike:
                        state[_KICK] += synapse[_WEIGHT]
                    synapse = ptr32(synapse[0])
            node = ptr32(node[0])

        # Winner takes all: the most spikes in the window. A tie keeps the last winner if it is
        # one of the tied, and otherwise has none.
        last = ptr32(network[_ANSWER])[0]
        answer = last
        network[_WINDOW_LEFT] -= 1
        if signals & 1 or not network[_WINDOW_LEFT]:
            network[_WINDOW_LEFT] = network[_WINDOW_FRAMES]
            answer = 0
            most = 1
            bit = 1
            node = ptr32(network[_CONTESTANTS])
            while node[0]:
                state = ptr32(node[1])
                if state[_COUNT] > most:
                    most = state[_COUNT]
                    answer = 0
                if state[_COUNT] == most:
                    answer |= bit
                state[_COUNT] = 0
                bit <<= 1
                node = ptr32(node[0])
            if answer & answer - 1:
                answer &= last
            if not answer:
                answer = _UNKNOWN
        if answer ^ last:
            ptr32(network[_ANSWER])[0] = answer
            ptr32(network[_DIRTY])[0] = 1
        network = ptr32(network[0])


def load(program: Reader) -> int:
    fields = [program.table(MAX_SILENCE_FRAMES) for _ in program.each(1024)]
    addresses = [program.memory.keep(field) for field in fields]
    networks = [_network(program, fields, addresses) for _ in program.each(64)]
    return program.memory.chain(networks) if networks else 0


def _network(program: Reader, fields: "list[bytes]", addresses: "list[int]") -> "list[int]":
    memory = program.memory
    count = program.number(1, 96)
    first_state = memory.keep(zeros(_STATE_CELLS * count))

    def state(number: int) -> int:
        return first_state + 4 * _STATE_CELLS * number

    nodes = []
    for number in range(count):
        kind = program.number(NEURON, PULSE_TRAIN)
        silence_frames = program.number(0, MAX_SILENCE_FRAMES)
        synapses = []
        for _ in program.each(512):
            target = state(program.number(number + 1, count - 1))
            weight = program.number(-MAX_DRIVE, MAX_DRIVE)
            field = program.number(-1, len(fields) - 1)
            check(field < 0 or 0 < silence_frames <= len(fields[field]))
            synapses.append([target, weight, addresses[field] if field >= 0 else 0, 0])
        node = [kind, memory.chain(synapses), silence_frames, program.target(), program.any()]
        node += [program.number(0, 1), state(number)]
        if kind == NEURON:
            node += [program.target(), program.number(0, 1 << LEAK_BITS)]
            node += [program.number(-MAX_DRIVE, MAX_DRIVE) << LEAK_BITS for _ in range(2)]
            node.append(program.number(0, MAX_FRAMES))
            program.strain.append([state(number) + 4 * _KICK, 2 * MAX_DRIVE])
            program.strain.append([state(number) + 4 * _RESTING_FRAMES, 0])
        else:
            node.append(program.any() if kind == LEVEL_TRAIN else program.source(2, 2))
            node += [program.number(0, 1 << PHASE_BITS), program.number(-1 << 18, 1 << 18)]
            program.strain.append([state(number) + 4 * _PHASE, 1 << PHASE_BITS])
        nodes.append(node)
    signals, answer = program.source(), program.target()
    program.words[answer - program.base >> 2] = _UNKNOWN
    window_frames = program.number(1, 0xFFFFF)
    contestants = memory.chain([[state(program.number(0, count - 1))] for _ in program.each(16)])
    dirty = program.base + 4 * kernel.DIRTY
    return [memory.chain(nodes), signals, answer, dirty, window_frames, contestants, window_frames]
