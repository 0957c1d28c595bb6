"""Rests, interlocks, counters and the filters on inputs, against values worked out by hand."""

import numpy as np
import pytest

from receptron import ConfigError, decide, loads
from receptron.compiler import compile_plan
from receptron.model import Model
from receptron_fw.layout import MISSING, TOP_CODE

SWITCHES = "[inputs]\na.kind = 'digital'\nb.kind = 'digital'\n"


def levels(text):
    """From digits, where "?" is a fault."""
    return [np.nan if digit == "?" else int(digit) for digit in text]


@pytest.fixture
def run(virtual):
    """Columns as digits, at one frame a millisecond. The firmware and the model must agree."""

    def digits(text, columns, **slots):
        plan = loads(text)
        rows = [levels(slots.get(i.name, "0" * len(slots["a"]))) for i in plan.frame_inputs]
        scales = [1 if i.slot_kind == "pulse" else TOP_CODE for i in plan.frame_inputs]
        frames = np.nan_to_num(np.array(rows).T * scales, nan=MISSING).astype(np.uint16)
        expected = Model(plan).run(frames, columns)
        with virtual.device.replay(compile_plan(plan), columns) as replay:
            found = replay.run(frames)
        assert all((expected[name] == found[name]).all() for name in columns)
        words = {MISSING: "?", TOP_CODE: "1"}
        return ["".join(words.get(v, str(v)) for v in found[name].tolist()) for name in columns]

    return digits


@pytest.mark.parametrize(
    ("keys", "when", "on"),
    [
        ("min_off_ms = 5", "1000011111", "0000011111"),  # the rest counts from the start
        ("min_off_ms = 3", "0001101111", "0001100011"),
        ("min_on_ms = 3", "0100001111", "0111001111"),
        ("min_on_ms = 9\nmin_off_ms = 2", "0011?11111", "0011001111"),  # a fault acts at once
        ("max_on_ms = 3", "1111110111", "1110000111"),
        ("max_on_ms = 3", "1111?11011", "1110000011"),  # a fault earns no other run
        ("max_on_ms = 3", "11?11?1101", "1101000001"),  # nor a longer one
        ("max_on_ms = 2\nmin_off_ms = 3", "0001110111", "0001100011"),
        ("max_on_ms = 3\nlatch = true", "0100001000", "0111000000"),
        ("min_on_ms = 3\non_delay_ms = 1", "1011000000", "0001110000"),
        ("min_off_ms = 4\nsafe = 'on'", "11?0111111", "0010000111"),
    ],
)
def test_rests(run, keys, when, on):
    assert run(f"{SWITCHES}[outputs.o]\nwhen = 'a'\n{keys}", ["o"], a=when) == [on]


def test_a_compressor_follows_its_fan_in_the_same_frame_and_shares_its_faults(run):
    text = f"{SWITCHES}[outputs]\ncompressor = {{ when = 'b and fan', on_delay_ms = 2 }}\n"
    text += "fan = { when = 'a', safe = 'on' }"
    found = run(text, ["fan", "compressor"], a="0111101111????", b="1" * 14)
    assert found == ["01111011111111", "00011000110000"]


def test_interlocked_outputs_are_never_both_on(run):
    text = f"{SWITCHES}[outputs]\nup.when = 'a and not down'\ndown.when = 'b and not up'"
    assert run(text, ["up", "down"], a="0110011110", b="0111110010") == ["0110000110", "0001110000"]
    a, b = ("".join(np.random.default_rng(seed).choice([*"01"], 300)) for seed in (1, 2))
    assert ("1", "1") not in zip(*run(text, ["up", "down"], a=a, b=b), strict=True)


def test_an_output_that_names_itself_stays_on(run):
    text = f"{SWITCHES}[outputs]\nmotor.when = '(a or motor) and not b'"
    assert run(text, ["motor"], a="0100001000?0", b="000100000000") == ["011000111100"]


def test_a_latch_sees_no_half_decided_frame(run):
    text = f"{SWITCHES}[outputs]\nfan.when = 'a'\nheat.when = 'fan'\n"
    text += "trip = { when = 'heat and not fan', latch = true }"
    assert run(text, ["trip"], a="0110110") == ["0000000"]


def test_debouncing(run):
    text = "[inputs.a]\nkind = 'digital'\ndebounce_ms = 2"
    assert run(text, ["a"], a="0101101111001000?11") == ["0000000011111110?11"]


def test_a_contact_that_bounces_twice_at_4_hz_reads_4_hz():
    plan = loads("[inputs.a]\nkind = 'pulse'\npin = 2\nrange = [0, 50]\ndebounce_ms = 5")
    period = levels("0" * 100 + "10110" + "1" * 140 + "01001")
    codes = Model(plan).run(TOP_CODE * np.array(period * 9, np.uint16)[:, None], ["a"])["a"]
    assert plan.inputs["a"].scale.digits(codes[-1]) == 4


COUNTER = "[inputs.b]\nkind = 'digital'\n[inputs.a]\nkind = 'counter'\npin = 2\nrange = [0, 8]\n"


def test_a_counter_saturates_and_is_held_at_0_by_its_reset(run):
    assert run(COUNTER, ["a"], a="01203040") == ["01336688"]
    assert run(COUNTER + "reset = 'b'", ["a"], a="1110111011", b="00111000?0") == ["1230001123"]


def test_a_batch_counter_loses_no_edge(run):
    text = (
        COUNTER
        + "reset = 'push'\n[receptrons]\nfull.boxes = [{ a = [3, inf] }]\n[outputs]\npush.when = 'full'"
    )
    assert run(text, ["a", "push"], a="1111110111") == ["1231230123", "0010010001"]


def test_a_large_count_is_exact_at_its_edges():
    text = "[inputs.n]\nkind = 'counter'\npin = 2\nrange = [0, 10000]\n[receptrons]\n"
    plan = loads(text + "full.boxes = [{ n = [5000, inf] }]")
    assert Model(plan).run(np.ones((5001, 1), np.uint16))["full"].tolist() == [0] * 4999 + [1, 1]
    with pytest.raises(ConfigError, match="in steps of 5"):
        loads(text + "full.boxes = [{ n = [5001, inf] }]")


WEIGHT = "rate_hz = 10\n[inputs.w]\nrange = [0, 500]\nvalid = [5, 480]\n"
MOTOR = "[receptrons]\nloaded.boxes = [{ %s = [100, inf] }]\n[outputs]\nmotor.when = 'loaded'"


def test_a_fault_delay_hides_short_faults_and_only_those():
    plan = loads(WEIGHT + "fault_delay_ms = 200\n" + MOTOR % "w")
    values = [np.nan, 170, -140, 170, 490, np.nan, 170, 0, 0, 0, 0, 170]
    assert decide(plan, values)["motor"].tolist() == [0, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 1]


@pytest.mark.parametrize("size", [2, 3, 10, 33])
def test_a_median_is_numpys(size):
    text = f"[inputs]\nx.range = [0, 4095]\nm = {{ from = 'x', measure = 'median', window_ms = {size}, range = [0, 4095] }}"
    values = np.random.default_rng(size).integers(2048, size=(20, size)) * 2
    found = decide(loads(text), values.ravel())["m"][size - 1 :: size]
    assert found.tolist() == np.median(values, axis=1).tolist()


TIMERS = ["", "off_delay_ms = 5", "pulse_ms = 4", "latch = true", "on_delay_ms = 2\nmin_on_ms = 3"]


@pytest.mark.parametrize("first", TIMERS)
@pytest.mark.parametrize("second", TIMERS)
def test_interlocked_outputs_are_never_on_together(run, first, second):
    text = f"{SWITCHES}[outputs.up]\nwhen = 'a and not down'\nmin_off_ms = 3\n{first}\n"
    text += f"[outputs.down]\nwhen = 'b and not up'\nmin_off_ms = 2\n{second}\n"
    draws = np.random.default_rng(1).choice(list("0001111?"), (2, 100)).repeat(2, axis=1)
    up, down = run(text, ["up", "down"], a="".join(draws[0]), b="".join(draws[1]))
    assert "1" in up + down
    assert ("1", "1") not in zip(up, down, strict=True)


@pytest.mark.parametrize(
    ("keys", "on"), [("min_on_ms = 5", "1111100000"), ("off_delay_ms = 4", "1111110000")]
)
def test_a_short_press_of_stop_is_not_lost_while_a_timer_runs(run, keys, on):
    text = f"{SWITCHES}[outputs.motor]\nwhen = '(a or motor) and not b'\n{keys}"
    assert run(text, ["motor"], a="1000000000", b="0010000000") == [on]


def test_an_output_that_negates_itself_blinks(run):
    text = f"{SWITCHES}[outputs.lamp]\nwhen = 'not lamp'\non_delay_ms = 2\noff_delay_ms = 2"
    assert run(text, ["lamp"], a="0" * 12) == ["001110001110"]


EDGE = "[receptrons.r]\nboxes = [{ x = ['k', inf] }]\n[settings.k]\ndefault = 2\nrange = [1, 3]\n"
ADS = "[sensors.adc]\ndriver = 'adafruit_ads1x15.ads1115.ADS1115'\ni2c = { sda = 4, scl = 5 }\n"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (f"{EDGE}unit = '°F'\n[inputs.x]\nunit = '°C'\nrange = [0, 9]", "x is in °C, and k in °F"),
        (
            "[inputs]\na = { pin = 26, unit = 'V' }\nb = { pin = 27, unit = 'mV' }\n"
            "x = { formula = 'a - b', range = [-3, 3] }",
            "mV",
        ),
        (f"{EDGE}[inputs.x]\nkind = 'counter'\npin = 3\nrange = [0, 10000]", "steps of 5"),
        (f"{ADS}options.gain = 2\n[inputs.x]\nsensor = 'adc.channel[0]'", "a broken wire"),
        (
            f"{SWITCHES}[outputs]\nx = {{ when = 'a and not y', safe = 'on' }}\n"
            "y = { when = 'b and not x', safe = 'on' }",
            "would switch both on",
        ),
    ],
)
def test_what_would_switch_at_the_wrong_value_is_refused(text, problem):
    with pytest.raises(ConfigError, match=problem):
        loads(text)
