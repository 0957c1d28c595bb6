"""Spiking networks: neurons, synapses and receptive fields as integers."""

import math
from collections.abc import Mapping
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from receptron_fw.layout import LEAK_BITS, MAX_DRIVE, MAX_SILENCE_FRAMES, PHASE_BITS, TOP_CODE

from ..config import schema
from ..errors import ConfigError, suggest
from ..plan import Input, Network, Neuron, Node, Synapse, Timing, Train
from .logic_network import expand
from .receptrons import Resolve, truth_table

DEFAULT_WINDOW_MS = 100

_LEAST_LEAK = 16  # below this, rounding changes a time constant by over 3%


def written_out(name: str, entry: schema.Network, timing: Timing) -> schema.Network:
    """The network as neurons, synapses and fields, which is what `logic` stands for."""
    key = f"spiking.{name}"
    if entry.logic is None and entry.truth_table is None:
        if not entry.neurons:
            raise ConfigError(key, "it needs logic, a truth_table or neurons")
        return entry
    if extra := entry.model_fields_set & {"winners", "fields", "neurons", "synapses"}:
        raise ConfigError(f"{key}.{min(extra)}", "it does not go with logic; remove one of them")
    at = f"{key}.logic" if entry.logic is not None else f"{key}.truth_table"
    table = truth_table(at, entry.logic, entry.truth_table, entry.inputs)
    for operand in table.names:
        if operand not in entry.inputs:
            raise ConfigError(at, f"'{operand}' is not in inputs; {suggest(operand, entry.inputs)}")
    return expand(key, entry, table, timing.rate_hz)


@cache
def field_table(centre_hz: float, width_hz: float, step_hz: float, size: int) -> NDArray[np.uint8]:
    """256 x Eq. 2 for intervals of 0 to `size` steps. The last stands for silence."""
    rate_hz = step_hz / np.arange(1, size)
    strength = np.exp(-(np.clip((centre_hz - rate_hz) / width_hz, -9, 9) ** 2))
    return np.pad(np.minimum(255, np.rint(256 * strength)), 1).astype(np.uint8)


def network(
    name: str, entry: schema.Network, inputs: Mapping[str, Input], timing: Timing, resolve: Resolve
) -> Network:
    key = f"spiking.{name}"
    entry = written_out(name, entry, timing)
    order = _feed_forward_order(key, entry)
    drive = {n: max(neuron.threshold, abs(neuron.reset)) for n, neuron in entry.neurons.items()}
    for target in drive:
        total = sum(abs(synapse.weight) for synapse in entry.synapses if synapse.target == target)
        drive[target] = max(drive[target], total)
    per_unit = 2.0 ** math.floor(math.log2((MAX_DRIVE - 1024) / max(drive.values())))

    nodes: list[Node] = []
    depends_on: set[str] = set()
    for node in order:
        synapses, silence_frames = _synapses(key, entry, node, order, per_unit, timing)
        if node in entry.neurons:
            constants = _neuron(f"{key}.neurons.{node}", entry.neurons[node], per_unit, timing)
            nodes.append(Neuron(node, synapses, silence_frames, *constants))
            continue
        kind: Literal["level", "analog", "pulse"] = "level"
        source = inputs.get(node)
        if source and source.kind == "pulse":
            kind = "pulse"
            # The network uses its edges, so it waits for a frequency only to check for faults.
            if source.valid != (0, TOP_CODE) or any(stage.only_checks for stage in source.stages):
                depends_on.add(node)
        elif source:
            kind = "analog"
            depends_on.add(node)
        else:
            depends_on |= resolve(node, f"{key}.inputs").depends_on
        slowest, fastest = (rate / timing.rate_hz * 2**PHASE_BITS for rate in entry.rates_hz)
        if kind == "pulse":
            slowest = fastest = 0
        elif 2 * max(entry.rates_hz) > timing.rate_hz:
            needed = f"rate_hz = {math.ceil(2 * max(entry.rates_hz))} would work"
            raise ConfigError(f"{key}.rates_hz", f"a spike takes two steps at least; {needed}")
        slope_256 = round((fastest - slowest) * 256 / TOP_CODE)
        # A train that falls to 0 Hz must not be rounded below it, or its phase would run backward.
        slope_256 = max(slope_256, -(round(slowest) * 256 // TOP_CODE))
        nodes.append(Train(node, synapses, silence_frames, kind, round(slowest), slope_256))

    for winner in entry.winners:
        if winner not in entry.neurons or entry.winners.count(winner) > 1 or winner == "unknown":
            hint = suggest(winner, entry.neurons)
            raise ConfigError(f"{key}.winners", f"'{winner}' must be a neuron, listed once; {hint}")
    winners = sorted(entry.winners) if set(entry.winners) == {"false", "true"} else entry.winners
    window_ms = entry.window_ms or DEFAULT_WINDOW_MS
    window_frames = timing.checked_frames(window_ms, f"{key}.window_ms", 0xFFFFF)
    contestants = [order.index(winner) for winner in winners]
    return Network(nodes, contestants, window_frames, frozenset(depends_on), per_unit)


def _feed_forward_order(key: str, entry: schema.Network) -> list[str]:
    names = [*entry.inputs, *entry.neurons]
    for name in names:
        if names.count(name) > 1:
            raise ConfigError(key, f"'{name}' names two of its inputs and neurons; rename one")
    feeds: dict[str, list[str]] = {neuron: [] for neuron in entry.neurons}
    for number, synapse in enumerate(entry.synapses):
        for field, given, choices in (
            ("from", synapse.source, names),
            ("to", synapse.target, list(entry.neurons)),
            ("field", synapse.field, list(entry.fields)),
        ):
            if given is not None and given not in choices:
                at = f"{key}.synapses[{number}].{field}"
                raise ConfigError(at, f"'{given}' cannot go here; {suggest(given, choices)}")
        feeds[synapse.target].append(synapse.source)
    try:
        layers = dict.fromkeys(entry.inputs, 0)
        for name in TopologicalSorter(feeds).static_order():
            if name in feeds:
                layers[name] = 1 + max((layers[source] for source in feeds[name]), default=0)
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise ConfigError(f"{key}.synapses", f"{cycle} is a cycle; remove one synapse") from None
    return sorted(names, key=layers.__getitem__)


def _synapses(
    key: str, entry: schema.Network, node: str, order: list[str], per_unit: float, timing: Timing
) -> tuple[list[Synapse], int]:
    outgoing = [synapse for synapse in entry.synapses if synapse.source == node]
    if len(outgoing) > 512:
        raise ConfigError(f"{key}.synapses", f"at most 512 can come from '{node}'")
    fields = {s.field: entry.fields[s.field] for s in outgoing if s.field}
    silence_frames = 0
    if fields:
        # Two intervals of the slowest rate that anything listens for.
        slowest_hz = min(field.centre_hz for field in fields.values())
        silence_frames = math.ceil(2 * timing.rate_hz / slowest_hz) + 1
        if silence_frames > MAX_SILENCE_FRAMES:
            top_hz = math.floor((MAX_SILENCE_FRAMES - 2) * slowest_hz / 2)
            raise ConfigError(
                key, f"a field at {slowest_hz:g} Hz needs rate_hz = {top_hz} or less; lower it"
            )
    tables = {
        name: field_table(field.centre_hz, field.width_hz, timing.rate_hz, silence_frames)
        for name, field in fields.items()
    }
    synapses = [
        Synapse(order.index(s.target), round(s.weight * per_unit), tables.get(s.field or ""))
        for s in outgoing
    ]
    return synapses, silence_frames


def _neuron(
    key: str, neuron: schema.Neuron, per_unit: float, timing: Timing
) -> tuple[int, int, int, int]:
    # The exact solution of Eq. 1 over one step of constant current.
    leak = round(2**LEAK_BITS * -math.expm1(-timing.duration_ms(1) / neuron.tau_ms))
    if leak < _LEAST_LEAK:
        longest_ms = timing.duration_ms(2**LEAK_BITS // _LEAST_LEAK)
        raise ConfigError(f"{key}.tau_ms", f"the longest is {longest_ms:.4g}; or lower rate_hz")
    threshold, reset = round(neuron.threshold * per_unit), round(neuron.reset * per_unit)
    if threshold < 32:
        raise ConfigError(f"{key}.threshold", "it is too small beside the network's weights")
    if reset >= threshold:
        raise ConfigError(f"{key}.reset", "it must be below the threshold")
    return (
        leak,
        threshold,
        reset,
        timing.checked_frames(neuron.refractory_ms, f"{key}.refractory_ms"),
    )
