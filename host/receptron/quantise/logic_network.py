"""Derives a spiking network from a Boolean function and two rates, with no tuning by hand.

The shape is the XOR paper's. There is a hidden neuron for each row of the truth table, with a
receptive field on every input at the rate that its row expects. Two output neurons, `false` and
`true`, listen for the hidden neurons' own rate. Where one sum of fields cannot tell a jittered
match from a miss, a layer of detectors first judges each input alone. docs/spiking.md gives the
reasons for each number.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from receptron_fw.layout import MAX_SILENCE_FRAMES

from ..config import schema
from ..config.expression import TruthTable
from ..errors import ConfigError
from ..plan.scale import Floats

MAX_INPUTS = 4

_FIELDS = {"0": "zero", "1": "one"}
_OUTPUTS = ["false", "true"]
_LEAST_RATIO = 1.1
_LEAST_BEAT_STEPS = 30
_LONGEST_TAU_STEPS = 1000  # the engine's limit, less a margin for rounding
_MISS = 0.6  # how far a hidden neuron's fields may fall short of 1, summed over its inputs
_RIVAL_WEIGHT = -0.5  # at -1, both outputs would fall silent while one row hands over to the next
_DESIGN_JITTER = 0.15  # 1.5 times the jitter that docs/spiking.md promises to tolerate
_MOST_AVERAGED_INTERVALS = 50
_LEAST_THRESHOLD = 0.07  # above what is left of the jitter after that much averaging
_HOLD_TAUS = 3  # how long a detector's spike is remembered

Sources = dict[tuple[str, str], tuple[str, str]]
"""For each input and digit: the node that signals it, and the field of that node's synapses."""


@dataclass
class _Builder:
    fields: dict[str, dict[str, float]] = field(default_factory=dict)
    neurons: dict[str, dict[str, float]] = field(default_factory=dict)
    synapses: list[dict[str, Any]] = field(default_factory=list)

    def add_neuron(self, name: str, tau_ms: float, threshold: float, refractory_ms: float) -> None:
        self.neurons[name] = dict(tau_ms=tau_ms, threshold=threshold, refractory_ms=refractory_ms)

    def connect(self, source: str, target: str, weight: float, through: str) -> None:
        self.synapses.append({"from": source, "to": target, "weight": weight, "field": through})


def expand(key: str, entry: schema.Network, table: TruthTable, step_hz: float) -> schema.Network:
    names, rates_hz = entry.inputs, entry.rates_hz
    slow_hz, fast_hz = sorted(rates_hz)
    if len(names) > MAX_INPUTS:
        raise ConfigError(f"{key}.inputs", f"a logic network takes at most {MAX_INPUTS}")
    if slow_hz <= 0 or fast_hz < _LEAST_RATIO * slow_hz * (1 - 1e-9):
        raise ConfigError(f"{key}.rates_hz", "they must be above 0, and at least 10% apart")
    _check_step(f"{key}.rates_hz", slow_hz, fast_hz, step_hz)

    builder = _Builder()
    for digit, rate_hz in zip("01", rates_hz, strict=True):
        width_hz = _round(_width_hz(rate_hz, slow_hz, fast_hz))
        builder.fields[_FIELDS[digit]] = {"centre_hz": rate_hz, "width_hz": width_hz}
    # The network's own time runs in beats: one slow interval, if that is enough steps.
    beat_ms = 1000 * max(1 / slow_hz, _LEAST_BEAT_STEPS / step_hz)
    if len(names) <= 2 and fast_hz >= 2 * slow_hz and step_hz >= 15 * fast_hz:
        sources = {(name, digit): (name, _FIELDS[digit]) for name in names for digit in "01"}
    else:
        sources = _add_detectors(builder, names, slow_hz, fast_hz, step_hz)
    _add_rows(builder, names, table, sources, beat_ms, step_hz)
    window_ms = entry.window_ms or _round(beat_ms)
    return schema.Network(
        inputs=names, rates_hz=rates_hz, window_ms=window_ms, winners=_OUTPUTS, **vars(builder)
    )


def _add_rows(
    builder: _Builder,
    names: list[str],
    table: TruthTable,
    sources: Sources,
    beat_ms: float,
    step_hz: float,
) -> None:
    """The hidden and the output layer."""
    # Slow enough not to spike twice for a row that the inputs only pass through.
    tau_ms = _tau_ms(0.4 * beat_ms, step_hz)
    threshold, refractory_ms = round(1 - _MISS / len(names), 4), _round(beat_ms / 20)
    top_hz = 1000 / (refractory_ms - tau_ms * math.log(1 - threshold))
    # Jitter only ever slows a hidden neuron, so its field covers every rate up to the top one.
    builder.fields["hidden"] = {"centre_hz": _round(top_hz / 2), "width_hz": _round(1.5 * top_hz)}
    for row, value in enumerate(table.over(names)):
        hidden = f"{row:0{len(names)}b}"
        builder.add_neuron(hidden, tau_ms, threshold, refractory_ms)
        for name, digit in zip(names, hidden, strict=True):
            source, through = sources[name, digit]
            builder.connect(source, hidden, round(1 / len(names), 4), through)
        builder.connect(hidden, "true", 1 if value else _RIVAL_WEIGHT, "hidden")
        builder.connect(hidden, "false", _RIVAL_WEIGHT if value else 1, "hidden")
    for output in _OUTPUTS:
        builder.add_neuron(output, _tau_ms(beat_ms / 8, step_hz), 0.3, _round(beat_ms / 8))


def _tau_ms(wanted_ms: float, step_hz: float) -> float:
    return _round(min(wanted_ms, 1000 * _LONGEST_TAU_STEPS / step_hz))


def _width_hz(centre_hz: float, slow_hz: float, fast_hz: float) -> float:
    """Narrow enough to miss the rate halfway between, but no narrower than the jitter."""
    return min(0.4 * centre_hz, max((fast_hz - slow_hz) / 2.5, 0.1 * fast_hz))


def _evidence(slow_hz: float, fast_hz: float) -> tuple[float, float]:
    """A detector's mean current at its own rate, and the seconds that it must average over."""
    stretches = 1 + _DESIGN_JITTER * np.linspace(-1, 1, 61)

    def strength(centre_hz: float, rate_hz: float) -> Floats:
        width_hz = _width_hz(centre_hz, slow_hz, fast_hz)
        return np.exp(-(((centre_hz - rate_hz / stretches) / width_hz) ** 2))

    means, times_s = [], [1 / slow_hz]
    for own_hz, other_hz in ((slow_hz, fast_hz), (fast_hz, slow_hz)):
        currents = strength(own_hz, own_hz) - strength(other_hz, own_hz)
        means.append(currents.mean())
        # Until the mean stands 2.5 standard errors clear of 0, which is what halfway gives.
        times_s.append((2.5 * currents.std() / currents.mean()) ** 2 / own_hz)
    return float(min(means)), float(min(max(times_s), _MOST_AVERAGED_INTERVALS / slow_hz))


def _add_detectors(
    builder: _Builder, names: list[str], slow_hz: float, fast_hz: float, step_hz: float
) -> Sources:
    """Two for each input. Each is excited by its own rate and inhibited by the other."""
    current, tau_s = _evidence(slow_hz, fast_hz)
    tau_ms = _tau_ms(1000 * max(tau_s, 1.5 / slow_hz, _LEAST_BEAT_STEPS / step_hz), step_hz)
    # This field accepts any rate; its centre only sets how long a spike is remembered.
    hold_hz = 2000 / (_HOLD_TAUS * tau_ms)
    builder.fields["any"] = {"centre_hz": _round(hold_hz), "width_hz": _round(10 * step_hz)}
    # Where one interval is evidence enough, there is room to refuse a jittered halfway rate too.
    threshold = _round(max(current * (0.6 if tau_s <= 1 / slow_hz else 0.5), _LEAST_THRESHOLD))
    sources = {}
    for name in names:
        for digit, other in ("01", "10"):
            detector = f"{name.replace('.', '_')}_is_{digit}"
            builder.add_neuron(detector, tau_ms, threshold, 0)
            builder.connect(name, detector, 1, _FIELDS[digit])
            builder.connect(name, detector, -1, _FIELDS[other])
            sources[name, digit] = detector, "any"
    return sources


def _check_step(key: str, slow_hz: float, fast_hz: float, step_hz: float) -> None:
    # An interval is known to one step, so the two must differ by two.
    least_hz = max(5 * fast_hz, 2 / (1 / slow_hz - 1 / fast_hz))
    # A fine step shortens the longest interval and time constant that the board can count.
    tau_s = _evidence(slow_hz, fast_hz)[1]
    most_hz = (MAX_SILENCE_FRAMES - 2) * slow_hz / 2
    if tau_s > 1 / slow_hz:  # half the averaging still copes with the jitter that is promised
        most_hz = min(most_hz, 2 * _LONGEST_TAU_STEPS / tau_s)
    if least_hz * (1 - 1e-4) <= step_hz <= most_hz:
        return
    too_coarse = step_hz < least_hz
    wanted_hz = least_hz * (1 - 1e-9) if too_coarse else most_hz * (1 - 1e-3)
    digit_hz = 10.0 ** (math.floor(math.log10(wanted_hz)) - 1)
    fix_hz = (math.ceil if too_coarse else math.floor)(wanted_hz / digit_hz) * digit_hz
    if not least_hz * (1 - 1e-6) <= fix_hz <= most_hz:
        raise ConfigError(key, "no rate_hz suits both; keep the faster under 500 times the slower")
    problem = "cannot be told apart" if too_coarse else "are too slow to count"
    raise ConfigError(
        key,
        f"at {step_hz:g} steps a second these rates {problem}; rate_hz = {fix_hz:g} would work",
    )


def _round(value: float) -> float:
    return float(f"{value:.3g}")
