"""Places receptive fields, and the hidden neurons whose synapses use them.

As in the XOR paper, a hidden neuron has one field on every input, so it stands for one place in
sensor space. The places are cluster centres of each class.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints

_MOST_NEURONS = 48
_ROWS_PER_NEURON = 8
_FIRING_ROWS = 72  # a neuron fires for about this many, which smooths a small data set
_CLUSTERING_ROUNDS = 20
_LEAST_WIDTH = 0.02  # of an input's range: what one step changes in a measured interval


@dataclass(frozen=True)
class FieldPlacement:
    """Centres and widths are shares of each input's range."""

    centres: Floats  # by hidden neuron and input
    widths: Floats  # by input
    weights: Floats  # by input; they add up to 1
    thresholds: Floats  # by hidden neuron


def place(
    shares: Floats, labels: Ints, most_neurons: int, rng: np.random.Generator
) -> FieldPlacement:
    """`shares` has a row per sample, with each input from 0 to 1 over its range."""
    classes = np.unique(labels)
    spread = np.maximum(shares.std(axis=0), 1e-6)
    weights = _relevance(shares, labels)
    stretch = np.sqrt(weights) / spread
    centres, misses = [], []
    for label in classes:
        rows = shares[labels == label]
        count = max(
            1, min(min(most_neurons, _MOST_NEURONS) // len(classes), len(rows) // _ROWS_PER_NEURON)
        )
        members = _cluster(rows * stretch, count, rng)
        for member in np.unique(members):
            centres.append(rows[members == member].mean(axis=0))
            misses.append(rows[members == member] - centres[-1])
    # Between the size of a cluster and that of the data, so that neighbours overlap well.
    widths = np.maximum(3 * np.sqrt(np.concatenate(misses).std(axis=0) * spread), _LEAST_WIDTH)
    # Neurons share fields, since each field is a table in the board's memory.
    pitch = widths / 3
    snapped = np.unique(np.round(np.array(centres) / pitch) * pitch, axis=0)

    currents = np.exp(-(((shares[:, None] - snapped) / widths) ** 2)) @ weights  # Eq. 2
    thresholds = np.quantile(currents, 1 - np.clip(_FIRING_ROWS / len(shares), 0.2, 0.6), axis=0)
    return FieldPlacement(snapped, widths, weights, thresholds.clip(0.2, 0.8))


def _relevance(shares: Floats, labels: Ints) -> Floats:
    """A weight for each input, from the share of its variance that lies between the classes."""
    within = sum(shares[labels == k].var(axis=0) * np.mean(labels == k) for k in np.unique(labels))
    explained = 1 - within / np.maximum(shares.var(axis=0), 1e-12)
    explained = np.where(np.ptp(shares, axis=0) > 0, explained, 0)
    # The floor keeps inputs that matter only together with others, as in XOR.
    weights = np.sqrt(0.02 + explained.clip(0, 1))
    return np.asarray(weights / weights.sum())


def _cluster(rows: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Each row's cluster, by k-means with k-means++ starts."""
    centres = rows[[rng.integers(len(rows))]]

    def distances() -> Floats:
        return np.asarray(((rows[:, None] - centres) ** 2).sum(axis=2))

    while len(centres) < count and (nearest := distances().min(axis=1)).any():
        centres = np.vstack([centres, rows[rng.choice(len(rows), p=nearest / nearest.sum())]])
    for _ in range(_CLUSTERING_ROUNDS):
        members = distances().argmin(axis=1)
        centres = np.array([rows[members == k].mean(axis=0) for k in np.unique(members)])
    return np.asarray(distances().argmin(axis=1))
