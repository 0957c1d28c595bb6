"""The integer neuron and field against the equations, and against Brian2."""

import math

import numpy as np
import pytest

from model.trains import edges, logic_text
from receptron import loads
from receptron.explain.expansion import expansion
from receptron.model import Model
from receptron.quantise.networks import field_table
from receptron_fw.layout import LEAK_BITS

ONE = 2**LEAK_BITS

# Brian2 2.9 calls pyparsing by its old names.
pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated.* use .(parse|scan|set)_")


def lone_neuron(synapses, step_hz=1000, **constants):
    neuron = ", ".join(f"{key} = {value}" for key, value in constants.items())
    return loads(f"""
        rate_hz = {step_hz}
        inputs.a = {{ kind = "pulse", pin = 2 }}
        inputs.b = {{ kind = "pulse", pin = 3 }}
        [spiking.net]
        inputs = ["a", "b"]
        fields.near = {{ centre_hz = 50, width_hz = 15 }}
        neurons.n = {{ {neuron} }}
        synapses = [{synapses}]
        """)


@pytest.mark.parametrize("step_hz", [200, 1000, 10_000])
@pytest.mark.parametrize(("centre_hz", "width_hz"), [(25, 10), (51, 10.4), (5, 0.5), (40, 900)])
def test_a_field_s_table_is_within_one_least_bit_of_eq_2(step_hz, centre_hz, width_hz):
    size = math.ceil(2 * step_hz / centre_hz) + 1
    table = field_table(centre_hz, width_hz, step_hz, size).tolist()
    for interval in range(1, size):
        exact = 256 * math.exp(-(((centre_hz - step_hz / interval) / width_hz) ** 2))
        # Half a bit, except at the very top, where 256 does not fit a byte.
        assert abs(table[interval] - exact) <= (1 if exact > 255 else 0.5)
    assert table[0] == table[size] == 0


@pytest.mark.parametrize("step_hz", [1000, 10_000])
@pytest.mark.parametrize("weight", [0.99, 1.1, 1.5, 4])
@pytest.mark.parametrize(("tau_ms", "reset", "rest_ms"), [(20, 0, 0), (10, -0.5, 3), (50, 0.6, 8)])
def test_a_lone_neuron_s_rate_is_the_closed_form(step_hz, weight, tau_ms, reset, rest_ms):
    synapse = f'{{ from = "a", to = "n", weight = {weight}, field = "near" }}'
    plan = lone_neuron(synapse, step_hz, tau_ms=tau_ms, reset=reset, refractory_ms=rest_ms)
    frames = np.zeros((step_hz, 2), np.uint16)
    frames[:: step_hz // 50, 0] = 1
    spikes = np.flatnonzero(Model(plan).run(frames, ["net.n.fired"])["net.n.fired"])
    current = weight * 255 / 256
    if current < 1:
        assert not len(spikes)
        return
    period_ms = rest_ms + tau_ms * math.log((current - reset) / (current - 1))
    [period_steps] = set(np.diff(spikes).tolist())
    # A spike waits for the end of its step. The leak factor is rounded to 1 / 2**14.
    slack = period_ms * step_hz / 1000 * (0.5 * tau_ms * step_hz / 1000 / ONE + 1e-3)
    assert -slack <= period_steps - period_ms * step_hz / 1000 < 1 + slack


@pytest.fixture
def brian2():
    module = pytest.importorskip("brian2")
    module.prefs.codegen.target = "numpy"  # needs no compiler
    return module


def brian2_neuron(b2, neuron, step_ms, start, currents, kicks):
    """Eq. 1 in real numbers. Returns its spikes, and each step's potential before any reset."""
    step = step_ms * b2.ms
    namespace = {
        "current": b2.TimedArray(currents, dt=step),
        "kick": b2.TimedArray(kicks, dt=step),
        "tau": neuron.tau_ms * b2.ms,
    }
    group = b2.NeuronGroup(
        1,
        "dv/dt = (current(t) - v) / tau : 1 (unless refractory)",
        threshold=f"v >= {neuron.threshold}",
        reset=f"v = {neuron.reset}",
        # Brian2 counts from the start of the step that fired, and we from its end.
        refractory=(math.ceil(neuron.refractory_ms / step_ms - 1e-9) + 1) * step,
        method="exact",
        dt=step,
        namespace=namespace,
    )
    group.v = start
    group.run_regularly("v += kick(t) * int(not_refractory)", when="before_thresholds")
    spikes = b2.SpikeMonitor(group)
    potentials = b2.StateMonitor(group, "v", record=0, when="after_thresholds")
    b2.Network(group, spikes, potentials).run(len(currents) * step, namespace={})
    fired = np.zeros(len(currents), bool)
    fired[np.rint(spikes.t / step).astype(int)] = True
    return fired, np.array(potentials.v[0])


def rounding_bound(neuron, step_ms, per_unit, most_gap):
    """How far our potential can be from the real one, with the threshold's own rounding.

    With a = 1 - exp(-step / tau), a real step is v += a (I - v). Ours has a + d, |d| <= 2**-15,
    and drops under one unit (1 / per_unit) from v inside the bracket. So the error e becomes at
    most (1 - a - d) e + (a + d) / per_unit + |d| max|I - v|. It starts within half a unit, the
    reset's rounding, and never passes that map's fixed point. The threshold adds half a unit.
    """
    leak = -math.expm1(-step_ms / neuron.tau_ms)
    slip = abs(round(leak * ONE) / ONE - leak)
    return 1.5 / per_unit + slip * most_gap / (leak - slip)


def compare_with_brian2(b2, plan, name, frames):
    """Returns how many spikes fell on the very same step, and how often the two parted."""
    neuron, per_unit = plan.config.spiking["net"].neurons[name], plan.networks["net"].per_unit
    columns = [f"net.{name}.{what}" for what in ("current", "kick", "potential", "fired")]
    ours = np.array([*Model(plan).run(frames, columns).values()], float)
    ours /= np.array([[per_unit], [per_unit], [per_unit * ONE], [1]])
    step_ms, start, agreed, parted = plan.timing.duration_ms(1), 0, 0, 0
    while ours.size:
        currents, kicks, potentials, fired = ours
        theirs, real = brian2_neuron(b2, neuron, step_ms, start, currents, kicks)
        before = np.append(start, np.where(theirs, neuron.reset, real)[:-1])
        bound = rounding_bound(neuron, step_ms, per_unit, np.abs(currents - before).max())
        assert bound < 0.01 * neuron.threshold

        end = np.append(theirs != fired, True).argmax()
        assert np.abs(potentials - real)[:end][fired[:end] == 0].max(initial=0) <= bound
        agreed += int(fired[:end].sum())
        if end == len(fired):
            break
        assert abs(real[end] - neuron.threshold) <= bound
        # Brian2 starts afresh where ours wakes from its next spike.
        wake = end + np.append(fired[end:], 1).argmax() + plan.timing.frames(neuron.refractory_ms)
        ours, start, parted = ours[:, wake + 1 :], neuron.reset, parted + 1
    return agreed, parted


@pytest.mark.parametrize(("name", "least_spikes"), [("11", 40), ("false", 100)])
def test_the_xor_network_s_neurons_spike_as_brian2_s_do(brian2, name, least_spikes):
    rng = np.random.default_rng(0)
    trains = [edges(rates, 0.5, 1000, rng) for rates in ([51, 25, 51, 51], [51, 51, 51, 51])]
    plan = loads(expansion(loads(logic_text("0110"))))
    assert compare_with_brian2(brian2, plan, name, np.column_stack(trains))[0] >= least_spikes


@pytest.mark.parametrize("count", [4, pytest.param(100, marks=pytest.mark.long)])
def test_random_neurons_spike_as_brian2_s_do(brian2, count):
    rng = np.random.default_rng(count)
    results = []
    for _ in range(count):
        synapses = f"""
            {{ from = "a", to = "n", weight = {rng.uniform(1.3, 3):.3f}, field = "near" }},
            {{ from = "b", to = "n", weight = {rng.uniform(-0.4, 0.6):.3f} }}"""
        tau_ms, reset, rest_ms = rng.uniform([2, -0.5, 0], [50, 0.7, 6]).round(2)
        plan = lone_neuron(synapses, tau_ms=tau_ms, reset=reset, refractory_ms=rest_ms)
        trains = [edges([rate_hz], 2, 1000, rng, jitter=0.2) for rate_hz in (50, 30)]
        results.append(compare_with_brian2(brian2, plan, "n", np.column_stack(trains)))
    agreed, parted = np.sum(results, axis=0)
    print(f"{agreed} spikes agree; they part {parted} times, each within the bound")
    assert agreed >= 30 * count
