"""The integers against the real-valued equations, within the bounds that the docs state."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from receptron import Receptron, decide, load, loads
from receptron.frames import Framer
from receptron.model import Model
from receptron.quantise.receptrons import weight_at
from receptron.quantise.timing import timing
from support import EXAMPLES, analog

THERMISTOR = """
[inputs.t]
pin = 26
calibration = [[0.3, 100], [1.0, 50], [1.65, 25], [2.55, 0], [3.0, -20]]
[receptrons.cold]
boxes = [{ t = [-inf, 5] }]
[outputs.heater]
when = "cold"
"""


def values_of(plan, name, frames):
    codes = Model(plan).run(frames, [name])[name]
    return np.where(codes < 4096, plan.inputs[name].scale.value(codes), np.nan)


def test_a_window_includes_both_ends_and_nothing_more():
    plan = loads(analog() + "[receptrons.r]\nboxes = [{ x = [100, 200] }]")
    assert np.flatnonzero(decide(plan, {"x": np.arange(4096)})["r"]).tolist() == [*range(100, 201)]
    assert decide(plan, {"x": [99.49, 99.51, 200.49, 200.51]})["r"].tolist() == [0, 1, 1, 0]


def test_pins_saturate_but_fed_values_fault():
    plan = loads(
        analog()
        + "[inputs.f]\nrange = [0, 10]\n[receptrons.r]\nboxes = [{ x = [4095, inf], f = [0, 10] }]"
    )
    found = decide(plan, {"x": [9e9, -1, np.nan, 4095, 4095], "f": [10, 0, 5, 10.001, np.nan]})
    assert found["r"].tolist() == [1, 0, -1, -1, -1]


@given(st.floats(0.1, 120_000), st.integers(0, 4))
def test_the_achieved_rate_is_close(rate_hz, channels):
    assert timing(rate_hz, channels).rate_hz == pytest.approx(rate_hz, rel=2.1e-5)


@pytest.mark.parametrize("rate_hz", [0.1, 1, 10, 50, 100, 500, 1000, 10_000, 100_000])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_round_rates_are_exact(rate_hz, channels):
    pace = timing(rate_hz, channels)
    assert pace.rate_hz == pytest.approx(rate_hz, rel=1e-12)
    assert pace.frames(10_000) == 10 * rate_hz


def test_max_is_the_adcs_limit_and_durations_round_up():
    assert round(timing("max", 3).rate_hz) == 166_667
    assert [timing(1000, 1).frames(ms) for ms in (0, 0.01, 1, 1.01)] == [0, 1, 1, 2]


weights = st.floats(-5, 5) | st.lists(
    st.tuples(st.integers(-20, 20), st.floats(-5, 5)),
    min_size=1,
    max_size=5,
    unique_by=lambda p: p[0],
).map(sorted)


@given(weights, weights)
def test_s_is_within_the_error_that_check_prints(first, second):
    listed = [w if isinstance(w, float) else [list(point) for point in w] for w in (first, second)]
    plan = loads(
        "[inputs.x]\nrange = [-20, 20]\n[inputs.y]\nrange = [0, 7]\n"
        f"[receptrons.r]\nweights = {{ x = {listed[0]}, y = {listed[1]} }}\nthresholds = [-3, 9]"
    )
    x = np.random.default_rng(0).uniform([-20, 0], [20, 7], (3000, 2))
    real = Receptron(
        lambda v: np.column_stack([weight_at(first, v[:, 0]), weight_at(second, v[:, 1])]), (-3, 9)
    )
    unit = plan.signals["r"]
    trace = Model(plan).run(Framer(plan).frames({"x": x[:, 0], "y": x[:, 1]}), ["r", "r.sum"])
    assert np.abs(trace["r.sum"] / unit.per_unit - real.sum(x)).max() <= unit.worst_error + 1e-12
    clear = np.abs(real.sum(x)[:, None] - [-3, 9]).min(axis=1) > unit.worst_error
    assert (trace["r"] == real.output(x))[clear].all()


def test_the_ring_example_is_accurate_to_a_thousandth():
    assert load(EXAMPLES / "ring.toml").signals["ring"].worst_error < 200 / 1000


def test_a_threshold_is_exclusive_below_and_inclusive_above():
    digital = "".join(f"[inputs.{n}]\nkind = 'digital'\n" for n in "abc")
    plan = loads(digital + "[receptrons.r]\nweights = { a = 1, b = 1, c = 1 }\nthresholds = [1, 2]")
    found = decide(plan, {"a": [0, 1, 1, 1], "b": [0, 0, 1, 1], "c": [0, 0, 0, 1]})
    assert found["r"].tolist() == [0, 0, 1, 0]


def test_tenths_add_up_as_written():
    digital = "".join(f"[inputs.{n}]\nkind = 'digital'\n" for n in "abc")
    plan = loads(
        digital + "[receptrons.r]\nweights = { a = 0.1, b = 0.2, c = 0.3 }\nthreshold = 0.3"
    )
    found = decide(plan, {"a": [1, 0, 1, 0], "b": [1, 0, 0, 1], "c": [0, 1, 1, 1]})
    assert found["r"].tolist() == [0, 0, 1, 1]


def test_a_calibration_passes_through_its_points():
    plan = loads(THERMISTOR)
    volts = np.array([0.3, 1.0, 1.65, 2.1, 2.55, 3.0])
    frames = np.rint(volts / 3.3 * 4095).astype(np.uint16)[:, None]
    assert values_of(plan, "t", frames) == pytest.approx([100, 50, 25, 12.5, 0, -20], abs=0.03)


def test_an_open_thermistor_does_not_read_as_cold():
    trace = Model(loads(THERMISTOR)).run(np.array([[3700], [3724], [4095], [0]], np.uint16))
    assert trace["cold"].tolist() == [1, -1, -1, -1]
    assert trace["heater"].tolist() == [1, 0, 0, 0]


def test_the_chips_temperature_sensor():
    plan = loads("[inputs.t]\npin = 'temperature'")
    frames = np.rint(np.array([[0.706], [0.706 - 50 * 0.001721]]) / 3.3 * 4095).astype(np.uint16)
    assert values_of(plan, "t", frames) == pytest.approx([27, 77], abs=0.25)


def derived(measure, low, high, source="range = [-2, 2]"):
    return loads(
        f"[inputs.x]\npin = 26\n{source}\n"
        f"[inputs.d]\nfrom = 'x'\nmeasure = '{measure}'\nwindow_ms = 100\nrange = [{low}, {high}]"
    )


@pytest.mark.parametrize("source", ["range = [-2, 2]", "calibration = [[0, 2], [1, 0], [3.3, -2]]"])
@pytest.mark.parametrize(
    ("measure", "span", "exact"),
    [
        ("mean", (-1, 1), np.mean),
        ("rms", (0, 1), np.std),
        ("peak_to_peak", (0, 3), np.ptp),
        ("min", (-1, 1), np.min),
        ("max", (-1, 2), np.max),
    ],
)
def test_measures_over_consecutive_windows(measure, span, exact, source):
    plan = derived(measure, *span, source)
    x = 0.3 + np.linspace(0.01, 0.9, 1000) * np.sin(np.arange(1000) * 0.7)
    found = values_of(plan, "d", Framer(plan).frames({"x": x}))
    assert np.isnan(found[:99]).all()
    assert found[99::100] == pytest.approx(exact(x.reshape(10, 100), axis=1), abs=0.003)
    assert (found[99:199] == found[99]).all()


def test_a_faint_vibration_is_resolved_below_one_code():
    plan = derived("rms", 0, 0.01)
    frames = (2000 + (np.arange(100) % 10 == 0)).astype(np.uint16)[:, None]
    assert values_of(plan, "d", frames)[-1] == pytest.approx(0.3 * 4 / 4095, abs=4 / 4095 / 16)


def test_rate_of_change_is_per_second_from_the_first_window():
    plan = derived("rate", -5, 5)
    found = values_of(plan, "d", Framer(plan).frames({"x": 1.5 - 3 * np.arange(1000) / 1000}))
    assert found[99::100] == pytest.approx([-3] * 10, abs=0.01)


def test_a_step_between_windows_is_not_missed():
    plan = derived("rate", -20, 20)
    found = values_of(plan, "d", Framer(plan).frames({"x": np.repeat([0.0, 0, 1, 1], 100)}))
    assert found[99::100] == pytest.approx([0, 0, 10, 0], abs=0.02)


@pytest.mark.parametrize("rate_hz", [0, 2.5, 25, 51, 999, 40_000])
def test_a_pulse_inputs_frequency(rate_hz):
    plan = loads(f"[inputs.p]\nkind = 'pulse'\npin = 2\nrange = [0, {1.5 * rate_hz or 1}]")
    found = values_of(plan, "p", Framer(plan).frames({"p": np.full(4000, rate_hz)}))
    assert found[999::1000] == pytest.approx([rate_hz] * 4, rel=0.003)
