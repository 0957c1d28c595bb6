"""`hysteresis` on a weighted receptron, in the model and in the firmware."""

import pytest

from random_configs import wandering_frames
from receptron import ConfigError, decide, loads, verify
from receptron.compiler import compile_plan
from receptron.conformance import compare
from receptron.model.stuck import output_states


def config(keys="threshold = 3\nhysteresis = 2", roof="pin = 26", pool="pin = 27"):
    return f"""
[inputs.roof]\n{roof}\nrange = [0, 100]\nvalid = [1, 99]
[inputs.pool]\n{pool}\nrange = [0, 100]
[receptrons.warmer]\nweights = {{ roof = 1, pool = -1 }}\n{keys}
[outputs.pump]\npin = 15\nwhen = "warmer"
"""


def pump(text, roof):
    return decide(loads(text), {"roof": roof, "pool": [25] * len(roof)})["pump"].tolist()


def test_it_stays_on_until_the_sum_is_that_far_past_the_threshold():
    roof = [26, 28.2, 27.8, 28.2, 27.8, 26.5, 25.5, 27.8]
    assert pump(config(), roof) == [0, 1, 1, 1, 1, 1, 0, 0]


def test_both_thresholds_have_it():
    text = config("thresholds = [3, 10]\nhysteresis = 2")
    assert pump(text, [36, 30, 36.9, 37.1, 36, 34.9, 26.1, 25.9]) == [0, 1, 1, 0, 0, 1, 1, 0]


def test_a_fault_starts_it_afresh():
    assert pump(config(), [30, 27, 100, 27, 30]) == [1, 1, 0, 0, 1]


@pytest.mark.parametrize(("roof", "pool"), [("pin = 26", "pin = 27"), ("", "pin = 27"), ("", "")])
@pytest.mark.parametrize("tables", ["fast", "compact"])
def test_the_firmware_agrees(virtual, roof, pool, tables):
    plan = loads(config("thresholds = [-20, 10]\nhysteresis = 25", roof, pool))
    assert verify(plan, virtual.device).difference is None
    chunks = [(wandering_frames(plan, 1, 2000), None)]
    verdict = compare(compile_plan(plan), virtual.device, chunks, None, tables, every_frames=7)
    assert verdict.difference is None


def test_check_does_not_call_it_off_where_it_may_be_held_on():
    case = "pool", 4095  # S is then from -99 to -1
    for hysteresis, state in ((5, "either"), (0.5, "off")):
        plan = loads(config(f"threshold = 0\nhysteresis = {hysteresis}"))
        assert output_states(plan, [case])[case] == {"pump": state}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("threshold = 3\nhysteresis = 200", "never gets 200 past a threshold"),
        ("thresholds = [-inf, 90]\nhysteresis = 10", "never gets 10 past a threshold"),
        ("threshold = 3\nhysteresis = { roof = 2 }", "write one number"),
    ],
)
def test_refusals(keys, cause):
    with pytest.raises(ConfigError, match=cause):
        loads(config(keys))
