"""Pulse inputs whose pulses are slow, stop and start, in the model and in the firmware."""

import numpy as np
import pytest

from receptron import loads
from receptron.compiler import compile_plan
from receptron.conformance import compare
from receptron.model import Model
from support import cli

METER = "rate_hz = 200\n[inputs.meter]\nkind = 'pulse'\npin = 5\nrange = [0, {}]\n"


@pytest.fixture
def readings_hz(virtual):
    """At the end of each second, for edges at these times. None is no value."""

    def read(text, edges_s, seconds):
        plan, frames = loads(text), np.zeros((200 * seconds, 1), np.uint16)
        frames[np.rint(200 * np.array(edges_s)).astype(int)] = 1
        assert compare(compile_plan(plan), virtual.device, [(frames, None)])
        codes = Model(plan).run(frames, ["meter"])["meter"][199::200].tolist()
        value = plan.inputs["meter"].scale.value
        return [None if code > 4095 else round(float(value(code)), 2) for code in codes]

    return read


@pytest.mark.parametrize("rate_hz", [0.8, 0.4])
def test_pulses_further_apart_than_the_window_read_steadily_and_then_fall(readings_hz, rate_hz):
    found = readings_hz(METER.format(2), np.arange(0, 10.1, 1 / rate_hz), 25)
    assert found[3:11] == [rate_hz] * 8
    assert found[10:] == sorted(found[10:], reverse=True) and 0 < found[13] < rate_hz
    assert found[-1] == 0


def test_a_pause_does_not_lower_the_reading_after_it(readings_hz):
    bursts = np.concatenate([start + np.arange(0, 0.8, 0.01) for start in (0.1, 10.1, 20.1)])
    assert readings_hz(METER.format(200), bursts, 22) == pytest.approx(
        ([100] + [0] * 9) * 2 + [100, 0], abs=0.05
    )


def test_a_slow_input_has_no_value_until_it_is_known_to_be_below_its_lowest_edge(readings_hz):
    text = METER.format(2) + "[receptrons.drawing]\nboxes = [{ meter = [0.6, inf] }]"
    assert readings_hz(text, [1.2, 2.45, 3.7], 4) == [None, None, 0.8, 0.8]
    assert readings_hz(text, [4.9], 5) == [None, None, None, 0, 0]


def test_check_notes_a_window_that_a_saturated_reading_leaves(tmp_path):
    config = tmp_path / "c.toml"
    config.write_text(METER.format(1000) + "[receptrons.over]\nboxes = [{ meter = [800, 1000] }]")
    assert "over leaves out readings of meter at and beyond" in cli("check", config).stderr
    config.write_text(config.read_text().replace("800, 1000", "800, inf"))
    assert cli("check", config).stderr == ""
