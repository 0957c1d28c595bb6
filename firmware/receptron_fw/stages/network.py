# Feed-forward networks of leaky integrate-and-fire neurons, one step a frame.
#
# A node is an input's spike train or a neuron. Nodes come in feed-forward order, so a spike
# reaches its targets within the step. A synapse with a receptive field measures the interval
# between the spikes that arrive, and holds a current of weight x field until the next spike, or
# until its source falls silent. A synapse without a field kicks the membrane once.
from array import array

from ..layout import (
    FOR_LOGIC,
    LEAK_BITS,
    LEVEL_TRAIN,
    MAX_SILENCE_FRAMES,
    PHASE_BITS,
    PULSE_TRAIN,
    STEP_BYTES,
    TOP_CODE,
    UNKNOWN,
    Contestant,
    Network,
    Node,
    Synapse,
)
from ..program import check
from ..viper import const, ptr8, ptr16, ptr32, step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reader import Reader


_FLOOR = const(-(1 << 29))


@step
def run(i: int) -> int:
    # As in the kernel, `i` and `r` are the two locals that have registers.
    r = ptr32(i)
    while r[0]:
        network = r
        ptr32(r[Network.SPIKES])[0] = 0
        ptr32(r[Network.SPIKES + 1])[0] = 0
        ptr32(r[Network.SPIKES + 2])[0] = 0
        signals = ptr32(r[Network.SIGNALS])[0]
        dirty = r[Network.WATCHED_FIRED]
        r[Network.WATCHED_FIRED] = 0
        r = ptr32(r[Network.NODES])

        # An invalid input wipes the network, which must then earn its answer again.
        while signals & 1 and r[0]:
            for i in range(Node.CURRENT, Node.KIND):
                r[i] = 0
            if not r[Node.KIND]:
                ptr32(r[Node.POTENTIAL])[0] = 0
            synapse = ptr32(r[Node.SYNAPSES])
            while synapse[0]:
                synapse[Synapse.HELD] = 0
                synapse = ptr32(synapse[0])
            r = ptr32(r[0])

        while r[0]:
            fires = 0
            if not r[Node.KIND]:
                i = r[Node.RESTING_FRAMES]
                if i:
                    r[Node.RESTING_FRAMES] = i - 1
                else:
                    i = ptr32(r[Node.POTENTIAL])[0]
                    i = ((0 - (i >> LEAK_BITS)) + r[Node.CURRENT]) * r[Node.LEAK] + i
                    if r[Node.KICK]:
                        i += r[Node.KICK] << LEAK_BITS
                        if i < _FLOOR:
                            i = _FLOOR
                    if i >= r[Node.THRESHOLD]:
                        fires = 1
                        i = r[Node.RESET]
                        r[Node.RESTING_FRAMES] = r[Node.REFRACTORY_FRAMES]
                    ptr32(r[Node.POTENTIAL])[0] = i
                r[Node.KICK] = 0
            else:
                i = r[Node.KIND]
                if i ^ LEVEL_TRAIN:
                    i = ptr16(r[Node.CODE])[0] & TOP_CODE
                else:
                    i = TOP_CODE if signals & r[Node.LEVEL_MASK] else 0
                if r[Node.KIND] ^ PULSE_TRAIN:
                    i = (i * r[Node.SLOPE_256] >> 8) + r[Node.SLOWEST] + r[Node.PHASE]
                    fires = i >> PHASE_BITS
                    r[Node.PHASE] = i & (1 << PHASE_BITS) - 1
                else:
                    fires = i

            # Its synapses change when it fires, and when it has been silent for too long.
            i = r[Node.HEARD_FRAMES]
            if i:
                i -= 1
                r[Node.HEARD_FRAMES] = i
                if i and not fires:
                    r = ptr32(r[0])
                    continue
            elif not fires:
                r = ptr32(r[0])
                continue
            heard = i
            if fires:
                r[Node.HEARD_FRAMES] = r[Node.SILENCE_FRAMES]
                r[Node.SPIKE_COUNT] = r[Node.SPIKE_COUNT] + 1 & 0xFFFFF
                i = ptr32(r[Node.SPIKE_WORD])[0]
                ptr32(r[Node.SPIKE_WORD])[0] = i | r[Node.SPIKE_BIT]
                if r[Node.IS_WATCHED]:
                    network[Network.WATCHED_FIRED] = dirty = 1
            following = r[0]
            r = ptr32(r[Node.SYNAPSES])
            while r[0]:
                if r[Synapse.FIELD]:
                    i = heard
                    i = ptr8(r[Synapse.FIELD])[i]
                    held = i * r[Synapse.WEIGHT] >> 8
                    i = ptr32(r[Synapse.TARGET])[Node.CURRENT]
                    i = i + held - r[Synapse.HELD]
                    r[Synapse.HELD] = held
                    ptr32(r[Synapse.TARGET])[Node.CURRENT] = i
                elif fires:
                    i = ptr32(r[Synapse.TARGET])[Node.KICK] + r[Synapse.WEIGHT]
                    ptr32(r[Synapse.TARGET])[Node.KICK] = i
                r = ptr32(r[0])
            r = ptr32(following)

        # Winner takes all: the most spikes in the window. A tie keeps the last winner if it is
        # one of the tied, and otherwise has none.
        r = network
        i = r[Network.WINDOW_LEFT] - 1
        if signals & 1 or not i:
            answer = 0
            most = 1
            bit = 1
            contestant = ptr32(r[Network.CONTESTANTS])
            while contestant[0]:
                i = ptr32(contestant[Contestant.NODE])[Node.SPIKE_COUNT]
                ptr32(contestant[Contestant.NODE])[Node.SPIKE_COUNT] = 0
                if i > most:
                    most = i
                    answer = 0
                if i == most:
                    answer |= bit
                bit <<= 1
                contestant = ptr32(contestant[0])
            if answer & answer - 1:
                answer &= ptr32(r[Network.ANSWER])[0]
            ptr32(r[Network.ANSWER])[0] = answer if answer else UNKNOWN
            dirty = 1
            i = r[Network.WINDOW_FRAMES]
        r[Network.WINDOW_LEFT] = i
        if dirty:
            ptr32(r[Network.DIRTY])[0] |= FOR_LOGIC
        r = ptr32(r[0])
    return STEP_BYTES


def load(reader: "Reader") -> "list[int]":
    # Nodes are stored, and numbered, last first: each can point to all that it feeds.
    memory, network = reader.memory, reader.record(Network.SPEC)
    reader.is_single = True  # it needs the logic of the frame before
    fields = [b""] + [reader.table(MAX_SILENCE_FRAMES) for _ in reader.count(1024)]
    field_addresses = [memory.keep(field) if field else 0 for field in fields]
    following = memory.chain([])
    nodes: list[int] = []
    for _ in reader.count(96):
        node, synapses = reader.record(Node.SPEC), reader.records(Synapse.SPEC, 512)
        check(node[Node.KIND] or node[Node.POTENTIAL])
        for synapse in synapses:
            field = synapse[Synapse.FIELD]
            check(not field or 0 < node[Node.SILENCE_FRAMES] <= len(fields[field]))
            synapse[Synapse.FIELD] = field_addresses[field]
            synapse[Synapse.TARGET] = nodes[synapse[Synapse.TARGET]]
        node[Node.NEXT], node[Node.SYNAPSES] = following, memory.chain(synapses)
        nodes.append(following := memory.keep(array("i", node)))
        reader.note_slowest(following, Node.SPEC)
    contestants = reader.records(Contestant.SPEC, 16)
    for contestant in contestants:
        contestant[Contestant.NODE] = nodes[contestant[Contestant.NODE]]
    network[Network.NODES], network[Network.CONTESTANTS] = following, memory.chain(contestants)
    network[Network.WINDOW_LEFT] = network[Network.WINDOW_FRAMES]
    reader.words[network[Network.ANSWER] - reader.base >> 2] = UNKNOWN
    return network
