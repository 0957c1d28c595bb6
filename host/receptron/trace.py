"""What goes into a model or a board, and what comes out.

Frames are an array of 16-bit slots with a row a frame and a column for each of the plan's
`frame_inputs`: a code, a count of edges, MISSING, or UNCHANGED for a fed input.

A trace has an array for each column, with a value a frame:

    UNIT                     0 or 1, or a class's number; -1 for unknown
    OUTPUT                   0 or 1, before `active_low`
    INPUT                    its code; MISSING while it has a fault
    UNIT.sum                 S, times the unit's `per_unit`
    FEATURES.NAME            a feature's figure, as the last window or event left it
    NETWORK.NODE.fired       1 in a frame with a spike
    NETWORK.NODE.potential   a neuron's, times the network's `per_unit` and 2**14
    (pins)                   a bit for each GPIO that is driven high
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .plan import Neuron, Plan, Threshold

Frames = NDArray[np.uint16]
Trace = dict[str, NDArray[np.integer]]

PINS = "(pins)"
NO_VALUE = -(1 << 31)
"""In place of a sum whose unit is unknown."""


def concatenate(parts: Sequence[Trace], columns: Sequence[str]) -> Trace:
    empty = [np.zeros(0, np.int8)]
    return {name: np.concatenate([part[name] for part in parts] or empty) for name in columns}


def sum_columns(plan: Plan) -> list[str]:
    return [f"{name}.sum" for name, signal in plan.signals.items() if isinstance(signal, Threshold)]


def spike_columns(plan: Plan) -> list[str]:
    networks = plan.networks.items()
    return [f"{name}.{node.name}.fired" for name, network in networks for node in network.nodes]


def potential_columns(plan: Plan) -> list[str]:
    return [
        f"{name}.{node.name}.potential"
        for name, network in plan.networks.items()
        for node in network.nodes
        if isinstance(node, Neuron)
    ]
