"""Supervised spike-timing-dependent plasticity, for the synapses into the output neurons.

A teacher spikes for the neuron of the row's class. A synapse grows when its spike comes shortly
before one of the teacher's, and shrinks when it comes shortly before one of its own neuron's, by
an amount that falls off exponentially with the time between the two. Learning stops when the
neuron spikes as the teacher does.

Spike trains here are arrays by step, by row and by neuron.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, Mask

OUTPUT_TAU_STEPS = 40
STDP_TAU_STEPS = 40

_TEACHER_INTERVAL_STEPS = 6
_UPDATES = 400
_BATCH_ROWS = 32
_LEARNING_RATE = 0.5
_MOMENTUM = 0.9

Traces = NDArray[np.float32]


def traces(spikes: Mask) -> Traces:
    """At each step, the sum of exp(-elapsed / tau) over the spikes so far."""
    result = spikes.astype(np.float32)
    for step in range(1, len(result)):
        result[step] += result[step - 1] * math.exp(-1 / STDP_TAU_STEPS)
    return result


def weight_change(pre_traces: Traces, post: Mask, teacher: Mask) -> Floats:
    """The rule, summed over every pair of spikes. By presynaptic and postsynaptic neuron."""
    signs = teacher.astype(np.float32) - post
    return np.tensordot(pre_traces, signs, axes=([0, 1], [0, 1])).astype(np.float64)


def respond(pre: Mask, weights: Floats) -> Mask:
    """The output neurons' spikes, in real numbers and for many rows at once."""
    kicks = np.tensordot(pre.astype(np.float32), weights.astype(np.float32), 1)
    potentials = np.zeros(kicks.shape[1:], np.float32)
    spikes = np.zeros(kicks.shape, bool)
    for kick, fired in zip(kicks, spikes, strict=True):
        potentials *= math.exp(-1 / OUTPUT_TAU_STEPS)
        potentials += kick
        np.greater_equal(potentials, 1, out=fired)
        potentials[fired] = 0
    return spikes


def _teacher(post: Mask, labels: Ints, rng: np.random.Generator) -> Mask:
    """An even train, at a random phase, for each row's own class. The others get silence."""
    step_count, row_count, class_count = post.shape
    clock = np.arange(step_count)[:, None] + rng.integers(_TEACHER_INTERVAL_STEPS, size=row_count)
    is_right = np.eye(class_count, dtype=bool)[labels]
    teacher = (clock % _TEACHER_INTERVAL_STEPS == 0)[..., None] & is_right
    # The right neuron is not punished for outdoing its teacher.
    return np.where(is_right & (post.sum(axis=0) >= teacher.sum(axis=0)), post, teacher)


def learn(pre: Mask, labels: Ints, class_count: int, rng: np.random.Generator) -> Floats:
    """Weights by hidden neuron and class, from the hidden neurons' spikes for each row."""
    step_count, row_count, hidden_count = pre.shape
    pre_traces = traces(pre)
    # The busier the hidden layer, the more a weight change does, so the smaller it must be.
    busiest = max(float(np.linalg.norm(pre.mean(axis=0), 2)) ** 2 / row_count, 1e-9)
    gain = busiest * STDP_TAU_STEPS * step_count * _BATCH_ROWS
    weights = np.zeros((hidden_count, class_count))
    momentum = np.zeros_like(weights)
    for update in range(_UPDATES):
        rows = rng.integers(row_count, size=_BATCH_ROWS)
        post = respond(pre[:, rows], weights)
        teacher = _teacher(post, labels[rows], rng)
        momentum = _MOMENTUM * momentum + weight_change(pre_traces[:, rows], post, teacher) / gain
        weights += _LEARNING_RATE * (1 - update / _UPDATES) * momentum
    return weights
