"""Leaky integrate-and-fire networks with receptive fields, in the board's arithmetic.

Being feed-forward, a network can be worked out a node at a time over many frames.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from receptron_fw.layout import LEAK_BITS, PHASE_BITS

from ..plan import Ints, Network, Neuron, Node, Train
from .runs import Flags, last_true

_FLOOR = -(1 << 29)
_LONG_AGO = 1 << 20


@dataclass
class Activity:
    """Arrays by node, with a value for each frame."""

    spikes: list[Flags]
    potentials: dict[int, Ints]
    currents: dict[int, Ints]
    kicks: dict[int, Ints]
    winners: NDArray[np.int8]
    """The winning contestant's number, or -1."""


@dataclass
class _State:
    phase: int = 0
    potential: int = 0
    resting_frames: int = 0
    since_spike_frames: int = _LONG_AGO
    interval_frames: int = 0
    count: int = 0


class Spiking:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._states = [_State() for _ in network.nodes]
        self._window_left = network.window_frames
        self._winner = -1

    def __call__(self, drives: dict[str, Ints], wiped: Flags) -> Activity:
        """`drives` has a code for each train, or its edges; the network rests while `wiped`."""
        nodes = self._network.nodes
        neurons = [number for number, node in enumerate(nodes) if isinstance(node, Neuron)]
        currents = {number: np.zeros(len(wiped), np.int64) for number in neurons}
        kicks = {number: np.zeros(len(wiped), np.int64) for number in neurons}
        all_spikes, potentials = [], {}
        last_wipe = last_true(wiped)
        for number, (node, state) in enumerate(zip(nodes, self._states, strict=True)):
            if isinstance(node, Neuron):
                spikes, potentials[number] = _integrate(
                    node, state, currents[number], kicks[number], wiped
                )
            else:
                assert isinstance(node, Train)
                spikes = _train(node, state, drives[node.name], wiped, last_wipe)
            all_spikes.append(spikes)
            intervals = _intervals(node, state, spikes, last_wipe)
            for synapse in node.synapses:
                if synapse.field is None:
                    kicks[synapse.target] += synapse.weight * spikes
                else:
                    by_interval = synapse.field.astype(np.int64) * synapse.weight >> 8
                    currents[synapse.target] += by_interval[intervals]
        return Activity(all_spikes, potentials, currents, kicks, self._winners(all_spikes, wiped))

    def _winners(self, spikes: list[Flags], wiped: Flags) -> NDArray[np.int8]:
        network, count = self._network, len(wiped)
        winners = np.full(count, -1, np.int8)
        states = [self._states[number] for number in network.contestants]
        totals = [np.append(0, np.cumsum(spikes[number])) for number in network.contestants]
        wipes, rests = np.flatnonzero(wiped), np.flatnonzero(~wiped)
        at = 0
        while at < count:
            if wiped[at]:
                self._winner, self._window_left = -1, network.window_frames
                for state in states:
                    state.count = 0
                following = np.searchsorted(rests, at)
                at = int(rests[following]) if following < len(rests) else count
                continue
            following = np.searchsorted(wipes, at)
            limit = int(wipes[following]) if following < len(wipes) else count
            end = min(at + self._window_left, limit)
            winners[at:end] = self._winner
            for state, total in zip(states, totals, strict=True):
                state.count += int(total[end] - total[at])
            self._window_left -= end - at
            if not self._window_left:
                most = max([1] + [state.count for state in states])
                best = [number for number, state in enumerate(states) if state.count == most]
                if len(best) == 1 or self._winner not in best:
                    self._winner = best[0] if len(best) == 1 else -1
                winners[end - 1] = self._winner
                self._window_left = network.window_frames
                for state in states:
                    state.count = 0
            at = end
        return winners


def _train(
    train: Train, state: _State, drive: Ints, wiped: Flags, last_wipe: NDArray[np.int32]
) -> Flags:
    if train.kind == "pulse":
        return (drive > 0) & ~wiped
    # A phase accumulator, since a period is seldom a whole number of steps.
    total = np.cumsum((train.slowest + (train.slope_256 * drive >> 8)) * ~wiped)
    phase = total + np.where(last_wipe < 0, state.phase, -total[last_wipe])
    state.phase = int(phase[-1]) & (1 << PHASE_BITS) - 1
    return np.diff(phase >> PHASE_BITS, prepend=0) > 0


def _intervals(node: Node, state: _State, spikes: Flags, last_wipe: NDArray[np.int32]) -> Ints:
    """For each frame, the interval that the node's synapses last measured, or 0 for none."""
    frames = np.arange(len(spikes))
    last = last_true(spikes).astype(np.int64)
    fired = last >= 0
    since = frames - np.where(fired, last, -1 - state.since_spike_frames)
    since[(last_wipe >= 0) & (last_wipe > last)] = _LONG_AGO
    gaps = np.append(state.since_spike_frames, since[:-1]) + 1
    intervals = np.where(fired, gaps[last], state.interval_frames)
    intervals[np.maximum(since, intervals) >= node.silence_frames] = 0
    state.since_spike_frames = min(int(since[-1]), _LONG_AGO)
    state.interval_frames = int(intervals[-1])
    return intervals


def _integrate(
    neuron: Neuron, state: _State, currents: Ints, kicks: Ints, wiped: Flags
) -> tuple[Flags, Ints]:
    """Eq. 1, a step at a time: leak toward the current, add the kicks, then fire and reset."""
    leak, threshold = neuron.leak, neuron.threshold << LEAK_BITS
    potential, resting = state.potential, state.resting_frames
    spikes = np.zeros(len(wiped), bool)
    potentials: list[int] = []
    for current, kick, wipe in zip(currents.tolist(), kicks.tolist(), wiped.tolist(), strict=True):
        if wipe:
            potential = resting = 0
        elif resting:
            resting -= 1
        else:
            potential += (current - (potential >> LEAK_BITS)) * leak
            if kick:
                potential = max(_FLOOR, potential + (kick << LEAK_BITS))
            if potential >= threshold:
                spikes[len(potentials)] = True
                potential, resting = neuron.reset << LEAK_BITS, neuron.refractory_frames
        potentials.append(potential)
    state.potential, state.resting_frames = potential, resting
    return spikes, np.array(potentials, np.int64)
