"""Derives a spiking network from a Boolean function and two rates, with no tuning by hand.

The shape is the XOR paper's. There is a hidden neuron for each row of the truth table, with a
receptive field on every input at the rate that its row expects. Two output neurons, `false` and
`true`, listen for the hidden neurons' own rate. docs/spiking.md gives the reasons for each number.
"""

import math

from ..config import schema
from ..errors import ConfigError
from ..expression import TruthTable

MAX_INPUTS = 4

_MISS = 0.65  # how much field a hidden neuron can do without, over all its inputs
_LEAST_BEAT_STEPS = 30


def _width_hz(centre_hz: float, gap_hz: float) -> float:
    # Narrow enough that the rate halfway between matches neither field, unless the rates are so
    # close that ordinary jitter needs the room.
    return min(0.4 * centre_hz, max(gap_hz / 2.3, min(0.16 * centre_hz, gap_hz / 1.5)))


def expand(key: str, entry: schema.Network, table: TruthTable, step_hz: float) -> schema.Network:
    names = entry.inputs
    slow_hz, fast_hz = sorted(entry.rates_hz)
    if len(names) > MAX_INPUTS:
        raise ConfigError(f"{key}.inputs", f"a logic network takes at most {MAX_INPUTS}")
    if slow_hz <= 0 or fast_hz < 1.1 * slow_hz:
        raise ConfigError(f"{key}.rates_hz", "they must be above 0, and at least 10% apart")
    widths_hz = [_width_hz(rate, fast_hz - slow_hz) for rate in entry.rates_hz]

    # An interval is known to one step, which blurs a rate r by r^2 / step_hz.
    blur = 1 if len(names) <= 2 else 1.6
    needed_hz = max(
        blur * r * r / width for r, width in zip(entry.rates_hz, widths_hz, strict=True)
    )
    needed_hz = max(needed_hz, 5 * fast_hz)
    if step_hz < needed_hz * (1 - 1e-6):
        digits = 10 ** max(0, math.floor(math.log10(needed_hz)) - 1)
        raise ConfigError(
            f"{key}.rates_hz",
            f"at {step_hz:g} steps a second these rates cannot be told apart; "
            f"rate_hz = {math.ceil(needed_hz / digits) * digits} would work",
        )

    # The network's own time runs in beats: one slow interval, or more when the rates are close
    # and jitter has to be averaged out.
    patience = max(1, (0.48 * fast_hz / (fast_hz - slow_hz)) ** 3)
    beat_ms = 1000 * max(min(patience, 16) / slow_hz, _LEAST_BEAT_STEPS / step_hz)
    tau_ms, refractory_ms = _round(beat_ms / 8), _round(beat_ms / 16)
    threshold = round(1 - _MISS / len(names), 4)
    step_ms = 1000 / step_hz
    rise_steps = math.ceil(-tau_ms * math.log(1 - threshold) / step_ms)
    hidden_hz = 1000 / step_ms / (rise_steps + math.ceil(refractory_ms / step_ms - 1e-6))

    fields = {
        name: {"centre_hz": rate, "width_hz": _round(width)}
        for name, rate, width in zip(("zero", "one"), entry.rates_hz, widths_hz, strict=True)
    }
    fields["hidden"] = {"centre_hz": _round(hidden_hz), "width_hz": _round(0.7 * hidden_hz)}
    timing = {"tau_ms": tau_ms, "refractory_ms": refractory_ms}
    neurons, synapses = {}, []
    for row, value in enumerate(table.over(names)):
        hidden = f"{row:0{len(names)}b}"
        neurons[hidden] = {**timing, "threshold": threshold}
        for name, digit in zip(names, hidden, strict=True):
            field = "one" if digit == "1" else "zero"
            weight = round(1 / len(names), 4)
            synapses.append({"from": name, "to": hidden, "weight": weight, "field": field})
        for output, weight in (("true", 1), ("false", -1)):
            weight *= 1 if value else -1
            synapses.append({"from": hidden, "to": output, "weight": weight, "field": "hidden"})
    neurons |= {output: {**timing, "threshold": 0.3} for output in ("false", "true")}
    return schema.Network.model_validate(
        {
            "inputs": names,
            "rates_hz": entry.rates_hz,
            "window_ms": entry.window_ms or _round(beat_ms),
            "winners": ["false", "true"],
            "fields": fields,
            "neurons": neurons,
            "synapses": synapses,
        }
    )


def _round(value: float) -> float:
    return float(f"{value:.3g}")
