"""Writes the spiking networks' section."""

from receptron_fw import network as firmware
from receptron_fw.kernel import UNKNOWN

from ..plan import Neuron, Plan, Spike, Train
from .layout import Cells, Layout, slot_offset

_SPIKE_WORDS = 3
_TRAINS = {
    "level": firmware.LEVEL_TRAIN,
    "analog": firmware.ANALOG_TRAIN,
    "pulse": firmware.PULSE_TRAIN,
}


class Networks:
    def __init__(self, plan: Plan, layout: Layout) -> None:
        self._plan, self._layout = plan, layout
        self.signal_words: dict[str, int] = {}
        self.level_bits: dict[str, dict[str, int]] = {}
        self.spikes: dict[str, list[tuple[int, int]]] = {}
        self.potential_words: dict[str, dict[int, int]] = {}
        for name, network in plan.networks.items():
            nodes = list(enumerate(network.nodes))
            self.signal_words[name] = layout.new_words()
            self.level_bits[name] = {
                node.name: 2 << n for n, node in nodes if getattr(node, "kind", "") == "level"
            }
            first = layout.new_words(_SPIKE_WORDS)
            self.spikes[name] = [(first + n // 32, 1 << n % 32) for n, _ in nodes]
            self.potential_words[name] = {
                n: layout.new_words() for n, node in nodes if isinstance(node, Neuron)
            }
            layout.answer_words[name] = layout.new_words()
            layout.invalid[name] = [(layout.answer_words[name], UNKNOWN)]

    def section(self) -> Cells:
        plan, layout = self._plan, self._layout
        if not plan.networks:
            return Cells([False])
        tally = layout.tally
        tally.is_staged = True
        tally.work["spiking"] = 1
        raw_slots = [each.name for each in plan.frame_inputs]
        watched = {(s.network, s.node) for s in plan.signals.values() if isinstance(s, Spike)}
        fields: dict[bytes, int] = {}
        body = Cells([len(plan.networks)])
        for name, network in plan.networks.items():
            body.add(len(network.nodes))
            last = len(network.nodes) - 1  # the board numbers them from the last
            for number, node in reversed(list(enumerate(network.nodes))):
                kind = _TRAINS[node.kind] if isinstance(node, Train) else firmware.NEURON
                body.add(kind, node.silence_frames, len(node.synapses))
                for synapse in node.synapses:
                    field = -1
                    if synapse.field is not None:
                        # The board counts down from the last spike, so its tables run backward.
                        field = fields.setdefault(synapse.field[:0:-1].tobytes(), len(fields))
                    body.add(last - synapse.target, synapse.weight, field)
                word, mask = self.spikes[name][number]
                body.add(4 * word, mask, (name, number) in watched)
                tally.charge(20 * len(node.synapses) + 4)
                tally.charge(68)
                tally.work["neuron" if isinstance(node, Neuron) else "spike train"] += 1
                tally.work["synapse"] += len(node.synapses)
                if isinstance(node, Neuron):
                    body.words(self.potential_words[name][number])
                    body.add(node.leak, node.threshold, node.reset, node.refractory_frames)
                    continue
                assert isinstance(node, Train)
                if node.kind == "level":
                    body.add(self.level_bits[name][node.name])
                elif node.kind == "analog":
                    body.add(layout.linear_offsets[node.name])
                else:
                    body.add(slot_offset(raw_slots.index(node.name)))
                body.add(node.slowest, node.slope_256)
            body.words(self.signal_words[name], layout.answer_words[name])
            body.add(network.window_frames)
            tally.charge(8 * len(network.contestants) + 100)
            tally.charge(24 * len(network.nodes))  # the stores that strain them, for timing
            tally.bookkeeping_bytes += 80 * len(network.nodes)
            tally.work["network"] += 1
            body.records([[last - number] for number in network.contestants])
            body.words(*(self.spikes[name][0][0] + n for n in range(_SPIKE_WORDS)))
        cells = Cells([True, len(fields)])
        for table in fields:
            cells.table(table)
            tally.charge(len(table))
        return Cells(cells + body)
