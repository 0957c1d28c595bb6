"""What outputs do in time, spelled out frame by frame, in the model and in the firmware."""

import numpy as np
import pytest

from receptron import loads
from receptron.compiler import compile_plan
from receptron.model import Model
from receptron.trace import PINS
from support import analog, threshold

# A frame a character: low, high, in the hysteresis band, and outside `valid`.
CODES = {".": 500, "#": 3000, "-": 1950, "!": 4095}


@pytest.fixture(params=["model", "firmware"])
def play(request, virtual):
    def run(text, frames, columns=("out",), resets=None):
        plan = loads(text)
        if isinstance(frames, str):
            frames = [[CODES[each]] for each in frames]
        frames = np.array(frames, np.uint16)
        resets = resets and np.array([each == "R" for each in resets], np.uint16)
        if request.param == "model":
            trace = Model(plan).run(frames, columns, resets)
        else:
            trace = virtual.device.replay(compile_plan(plan), columns).run(frames, resets)
        rows = ["".join("?" if v < 0 else ".#"[bool(v)] for v in trace[name]) for name in columns]
        return rows[0] if len(rows) == 1 else rows

    return run


@pytest.mark.parametrize(
    ("keys", "signal", "expected"),
    [
        ("", ".#.##!#", ".#.##.#"),
        ("safe = 'on'", ".#.!.", ".#.#."),
        ("on_delay_ms = 2", "##.###.####.", ".....#...##."),
        ("off_delay_ms = 2", "#..#...#....", "######.###.."),
        ("on_delay_ms = 1\noff_delay_ms = 3", "#.##...#.....", "...########.."),
        ("on_delay_ms = 2", "##!###!#", ".....#.."),
        ("off_delay_ms = 4", "#.!...", "##...."),
        ("pulse_ms = 3", "#.....#######", "###...###...."),
        ("pulse_ms = 3", "#.#..#..#...", "###..######."),
        ("pulse_ms = 5", "#.!...", "##...."),
        ("on_delay_ms = 2\npulse_ms = 2", "##.######", ".....##.."),
        ("latch = true", "..#...!..", "..####.##"),
        ("latch = true\non_delay_ms = 1", "#.#.##..", ".....###"),
        ("latch = true\nsafe = 'on'", "..!..", "..#.."),
    ],
)
def test_an_output(play, keys, signal, expected):
    assert play(threshold(output=keys, valid=[10, 4000]), signal) == expected


def test_a_reset_waits_for_the_cause_to_go(play):
    text = threshold(output="latch = true", valid=[10, 4000])
    assert play(text, "##....#!..", resets=".R..R..R..") == "####..#.##"


def test_reset_by_expression_and_by_pin(play):
    text = threshold(output="latch = true\nreset = 'low'\nreset_pin = 2")
    text += "[receptrons.low]\nboxes = [{ x = [0, 100] }]"
    x = [3000, 500, 50, 500, 3000, 500, 500, 500]
    button = [4095] * 6 + [0, 4095]
    assert play(text, np.column_stack([x, button])) == "##..##.."


def test_active_low_comes_last(play):
    text = threshold(output="active_low = true", valid=[10, 4000])
    assert play(text, ".#!", ["out", PINS]) == [".#.", "#.#"]


def test_hysteresis(play):
    text = threshold(hysteresis=100, valid=[10, 4000])
    assert play(text, "-#--.-#!-") == ".###..#.."
    assert play(text, [[2000], [1900], [1899], [1999]]) == "##.."


def test_a_receptron_overrides_hysteresis_and_weights_have_none(play):
    text = threshold(hysteresis=100) + (
        "[receptrons.sharp]\nboxes = [{ x = [2000, inf] }]\nhysteresis = 0\n"
        "[receptrons.sum]\nweights = { x = 1 }\nthreshold = 2000"
    )
    assert play(text, "#-", ["high", "sharp", "sum"]) == ["##", "#.", "#."]


def test_hysteresis_belongs_to_the_box_not_to_one_window(play):
    text = (
        analog("xy", hysteresis=50) + "[receptrons.r]\nboxes = [{ x = [100, 200], y = [100, 200] }]"
    )
    assert (
        play(text, [[150, 900], [220, 900], [220, 150], [150, 150], [220, 230]], ["r"]) == "...##"
    )


def test_a_fault_passes_through_not_but_fault_itself_is_valid(play):
    text = threshold(valid=[10, 4000]) + (
        "[receptrons.low]\nlogic = 'not high'\n"
        "[outputs.heater]\nwhen = 'low'\n[outputs.alarm]\nwhen = 'x.fault'\n"
        "[outputs.both]\nwhen = 'high or x.fault'"
    )
    assert play(text, ".!#", ["low", "heater", "alarm", "both"]) == ["#?.", "#..", ".#.", "..#"]


def test_a_fault_leaves_other_outputs_alone(play):
    text = analog("xy", valid=[10, 4000]) + "".join(
        f"[receptrons.{n}_high]\nboxes = [{{ {n} = [2000, inf] }}]\n[outputs.{n}_out]\nwhen = '{n}_high'\n"
        for n in "xy"
    )
    assert play(text, [[3000, 3000], [4095, 3000]], ["x_out", "y_out"]) == ["#.", "##"]


def test_a_stuck_sensor_is_a_fault_until_it_moves(play):
    codes = [3000, 3001, 2999, 3002, 3000, 3010, 3010]
    assert play(threshold(stuck_ms=3), [[code] for code in codes], ["high"]) == "###??##"


def test_a_fed_value_holds_and_then_goes_stale(play):
    text = "[inputs.x]\nrange = [0, 4095]\nstale_ms = 3\n[receptrons.r]\nboxes = [{ x = [9, inf] }]"
    slots = [4097, 100, 4097, 4097, 4097, 4097, 0, 4096, 4097]
    assert play(text, [[slot] for slot in slots], ["r"]) == "?###??.??"


def test_a_fault_in_its_source_restarts_a_measure(play):
    text = analog(valid=[10, 4000]) + (
        "[inputs.m]\nfrom = 'x'\nmeasure = 'mean'\nwindow_ms = 3\nrange = [0, 4095]\n"
        "[receptrons.r]\nboxes = [{ m = [2000, inf] }]"
    )
    assert play(text, "###...#!###", ["r"]) == "??###..???#"


def test_unknown_is_a_valid_answer_that_makes_each_class_false(play):
    text = analog(valid=[10, 4000]) + (
        "[classifiers.c]\nclasses = ['a']\nrules = [{ class = 'a', where = { x = [2000, inf] } }]\n"
        "[outputs.other]\nwhen = 'not c.a'\n[outputs.puzzled]\nwhen = 'c.unknown'"
    )
    assert play(text, "#.!", ["other", "puzzled"]) == [".#.", ".##"]


def test_a_noisy_ramp_switches_once(play):
    noise = np.random.default_rng(0).integers(-8, 9, 4000)
    ramp = (np.linspace(1960, 2040, 4000).astype(int) + noise)[:, None]
    assert play(threshold(), ramp).count(".#") > 50
    assert play(threshold(hysteresis=16), ramp).strip(".").count(".") == 0
    assert play(threshold(hysteresis=16), ramp)[::3999] == ".#"
