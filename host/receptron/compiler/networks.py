"""Writes the spiking networks' records."""

from receptron_fw import layout
from receptron_fw.layout import LEAK_BITS, SPIKE_WORDS, UNKNOWN

from ..plan import Neuron, Plan, Spike, Train
from .allocation import Allocation, Cells
from .tally import FRAME

_TRAINS = {"level": layout.LEVEL_TRAIN, "analog": layout.ANALOG_TRAIN, "pulse": layout.PULSE_TRAIN}
_UNUSED = dict.fromkeys(["potential", "leak", "threshold", "reset", "refractory_frames"], 0)
_UNUSED |= dict.fromkeys(["level_mask", "code", "slowest", "slope_256"], 0)


class Networks:
    def __init__(self, plan: Plan, places: Allocation) -> None:
        self._plan, self._places = plan, places
        self.signal_words: dict[str, int] = {}
        self.level_bits: dict[str, dict[str, int]] = {}
        self.spikes: dict[str, list[tuple[int, int]]] = {}
        self.potential_words: dict[str, dict[int, int]] = {}
        for name, network in plan.networks.items():
            nodes = list(enumerate(network.nodes))
            self.signal_words[name] = places.new_words()
            self.level_bits[name] = {
                node.name: 2 << n for n, node in nodes if getattr(node, "kind", "") == "level"
            }
            first = places.new_words(SPIKE_WORDS)
            self.spikes[name] = [(first + n // 32, 1 << n % 32) for n, _ in nodes]
            self.potential_words[name] = {
                n: places.new_words() for n, node in nodes if isinstance(node, Neuron)
            }
            places.answer_words[name] = places.new_words()
            places.invalid[name] = [(places.answer_words[name], UNKNOWN)]

    def record(self, name: str) -> Cells:
        network, tally = self._plan.networks[name], self._places.tally
        key = f"spiking.{name}"
        last = len(network.nodes) - 1  # the board numbers them from the last
        fields: dict[bytes, int] = {}
        nodes = Cells([len(network.nodes)])
        for number, node in reversed(list(enumerate(network.nodes))):
            synapses = []
            for synapse in node.synapses:
                field = 0
                if synapse.field is not None:
                    # The board counts down from the last spike, so its tables run backward.
                    field = fields.setdefault(synapse.field[:0:-1].tobytes(), len(fields) + 1)
                target = last - synapse.target
                synapses.append(
                    layout.Synapse.write(target=target, weight=synapse.weight, field=field)
                )
            nodes += self._node(name, number)
            nodes.records(synapses)
            tally.charge(4 * layout.Synapse.CELLS * len(synapses) + 4)
            tally.charge(4 * layout.Node.CELLS)
            tally.add(FRAME, "neuron" if isinstance(node, Neuron) else "spike train", key)
            tally.add(FRAME, "synapse", key, len(synapses))
        cells = Cells(
            layout.Network.write(
                signals=4 * self.signal_words[name],
                answer=4 * self._places.answer_words[name],
                spikes=[4 * (self.spikes[name][0][0] + n) for n in range(SPIKE_WORDS)],
                window_frames=network.window_frames,
            )
        )
        cells.add(len(fields))
        for table in fields:
            cells.table(table)
            tally.charge(len(table))
        cells += nodes
        cells.records([layout.Contestant.write(node=last - n) for n in network.contestants])
        tally.charge(8 * len(network.contestants) + 100)
        tally.charge(36 * len(network.nodes))  # what the board stores in them, to time them
        tally.bookkeeping_bytes += 120 * len(network.nodes)
        tally.add(FRAME, "network", key)
        tally.is_single = True
        return cells

    def _node(self, name: str, number: int) -> list[int]:
        plan, node = self._plan, self._plan.networks[name].nodes[number]
        if isinstance(node, Neuron):
            own = {
                "kind": layout.NEURON,
                "potential": 4 * self.potential_words[name][number],
                "leak": node.leak,
                "threshold": node.threshold << LEAK_BITS,
                "reset": node.reset << LEAK_BITS,
                "refractory_frames": node.refractory_frames,
            }
        else:
            assert isinstance(node, Train)
            own = {"kind": _TRAINS[node.kind], "slowest": node.slowest, "slope_256": node.slope_256}
            if node.kind == "level":
                own["level_mask"] = self.level_bits[name][node.name]
            elif node.kind == "analog":
                own["code"] = self._places.value_slots[node.name]
            else:
                own["code"] = self._places.edge_slots[node.name]
        word, mask = self.spikes[name][number]
        spikes = (signal for signal in plan.signals.values() if isinstance(signal, Spike))
        return layout.Node.write(
            silence_frames=node.silence_frames,
            spike_word=4 * word,
            spike_bit=mask,
            is_watched=any((spike.network, spike.node) == (name, number) for spike in spikes),
            **_UNUSED | own,
        )
