import re

import pytest

from receptron import UserError, load, loads
from receptron.explain.explanation import explain
from receptron.explain.moment import from_board, from_row, from_values
from support import EXAMPLES

XY = "[inputs.x]\npin = 26\nrange = [0, 10]\n[inputs.y]\npin = 27\nrange = [0, 10]\n"


def about(moment, name):
    """The lines on one input, unit or output."""
    text = "\n".join(explain(moment))
    block = re.search(rf"^  {name} (is|has) .*(\n    .*)*", text, re.M)[0]
    return [line.strip() for line in block.splitlines()]


@pytest.fixture
def after(rig, tmp_path):
    """The rig, after these temperatures at 10 ms a row."""

    def play(*temps, row=None, config=rig):
        path = tmp_path / "temps.csv"
        path.write_text("temp\n" + "".join(f"{temp}\n" for temp in temps))
        return from_row(loads(config), path, row)

    return play


def test_the_command_names_the_input_that_missed(command):
    assert command("explain", EXAMPLES / "cube.toml", "x=5", "y=4.5", "z=10").out == (
        "these values, in the first frame after power-up\n\n"
        "Inputs\n  x = 5\n  y = 4.5\n  z = 10\n\n"
        "Units\n  cube is off: the frame misses its box\n    y = 4.5 is 0.5 above the edge at 4\n\n"
        "Outputs\n  led is off (GPIO 15 low): `cube` is false\n"
    )


def test_the_box_that_fired_or_came_nearest(after):
    assert about(after(85), "hot") == [
        "hot is on: box 2 of 2 fired",
        "temp = 85 °C is inside, 6 °C from switching off below 79 °C",
    ]
    assert about(after(77), "hot") == [
        "hot is off: none of its 2 boxes holds the frame; the nearest is box 2",
        "temp = 77 °C is 3 °C below the edge at 80 °C",
    ]


def test_earlier_rows_decide_the_hysteresis(after):
    miss = "temp = 20.5 °C is 0.5 °C above the edge at 20 °C"
    assert about(after(19, 20.5, 30, row=2), "cold") == [
        "cold is on: its box fired",
        f"{miss}, but hysteresis holds it until above 21 °C",
    ]
    assert about(after(30, 20.5), "cold") == [
        "cold is off: the frame misses its box",
        f"{miss}; hysteresis reaches 21 °C, but only once it is on",
    ]


def test_a_falling_calibration_keeps_above_and_below_right():
    plan = loads(
        "[inputs.t]\npin = 26\ncalibration = [[0, 100], [3.3, 0]]\n"
        "[receptrons.r]\nboxes = [{ t = [20, 40] }]"
    )
    assert about(from_values(plan, {"t": 60}), "r")[1] == "t = 60 is 20 above the edge at 40"


def test_the_time_to_go_is_when_the_output_changes(after):
    assert about(after(10, 10), "heater")[1] == "its 50 ms on-delay is running, with 40 ms to go"
    assert [after(*[10] * count).values["heater"] for count in (5, 6)] == [0, 1]
    warm = [*[10] * 6, 40]
    assert about(after(*warm), "heater") == [
        "heater is on (GPIO 15 low): `cold` is false",
        "its 30 ms off-delay is running, with 30 ms to go",
    ]
    assert [after(*warm, *[40] * count).values["heater"] for count in (2, 3)] == [1, 0]


def test_pulses_latches_and_faults(after):
    assert about(after(65, 40), "beep")[1] == "its 40 ms pulse is running, with 30 ms to go"
    assert about(after(*[65] * 4), "beep")[1] == "its 40 ms pulse is running, with 10 ms to go"
    assert about(after(*[65] * 5), "beep")[1].startswith("its pulse is over")
    assert about(after(65, 40), "alarm") == [
        "alarm is on: it is latched, although `hot` is now false",
        "latched until `receptron reset`",
    ]
    assert about(after(65, 0), "alarm") == [
        "alarm is off: held in its safe state, because temp has a fault",
        "its latch is still set, and acts again once the fault clears",
    ]


def test_each_fault_has_its_cause(after, rig):
    stuck = rig.replace("hysteresis = 1", "stuck_ms = 20")
    for moment, name, cause in (
        (after(95), "temp", "it reads 95 °C, outside its valid range, 2 to 90 °C"),
        (after("NA"), "temp", "its value is missing"),
        (after(40, 40, 40, config=stuck), "temp", "it has not moved for 20 ms"),
        (after(95), "mean", "its source, temp, has a fault"),
        (after(40), "mean", "its first 50 ms window is not over"),
    ):
        assert about(moment, name) == [f"{name} has a fault: {cause}"]


def test_a_live_board_says_what_the_model_says(cable, after):
    temps = [*[10] * 7, 20.5, *[40] * 4, *[65] * 6, 40, 95, 40]
    for count, temp in enumerate(temps, 1):
        cable.set(temp)
        cable.board.run(1)
        model = "\n".join(list(explain(after(*temps[:count])))[1:])
        # A board does not report how far its timers have run.
        model = re.sub(r", with \d+ ms to go", "", model)
        assert "\n".join(list(explain(from_board(cable.connect())))[1:]) == model


def test_a_sum_against_its_thresholds():
    plan = loads(XY + "[receptrons.r]\nweights = { x = 2, y = -1 }\nthresholds = [5, 10]")
    assert about(from_values(plan, {"x": 10, "y": 0}), "r") == [
        "r is off: S = 20 is 10 too high; it fires when 5 < S <= 10",
        "x adds 20, y adds 0",
    ]
    assert "S = -10 is 15 too low" in about(from_values(plan, {"x": 0, "y": 10}), "r")[0]
    assert "S = 6 is 1 from switching off" in about(from_values(plan, {"x": 4, "y": 2}), "r")[0]


def test_a_sum_that_hysteresis_holds():
    plan = loads(XY + "[receptrons.r]\nweights = { x = 2, y = -1 }\nthreshold = 5\nhysteresis = 3")
    moment = from_values(plan, {"x": 4, "y": 2})
    assert "S = 6 is 4 from switching off" in about(moment, "r")[0]
    moment = from_values(plan, {"x": 2, "y": 0})
    assert "S = 4 is 1 too low" in about(moment, "r")[0]
    moment.values["r"] = 1
    assert "S = 4 is held by hysteresis while 2 < S <= inf" in about(moment, "r")[0]


def test_logic_over_windows():
    moment = from_values(load(EXAMPLES / "open_domains.toml"), {"x": 4.5, "y": 9, "z": 12})
    assert about(moment, "formula") == [
        "formula is off: `(x or y) and z` is false",
        "x is true: x = 4.5 is inside, 0.5 from switching off below 4",
        "y is false: y = 9 is 5 above the edge at 4",
        "z is false: z = 12 is 1 above the edge at 11",
    ]


def test_rules_and_taught_boxes():
    plan = loads(
        XY + '[classifiers.c]\nclasses = ["a", "b"]\n'
        'rules = [{ class = "a", where = { x = [1, 4] } }]\n'
        'taught = [{ class = "b", where = { x = [3, 6] } }]'
    )
    assert about(from_values(plan, {"x": 3.5, "y": 0}), "c") == [
        "c is a: rule 1 (a) is the first that holds the frame",
        "x = 3.5 is inside, 0.5 from switching off above 4",
        "it comes before taught box 1 (b)",
    ]
    assert about(from_values(plan, {"x": 8, "y": 0}), "c") == [
        "c is unknown: no box holds the frame; the nearest is taught box 1 (b)",
        "x = 8 is 2 above the edge at 6",
    ]


def test_votes():
    plan = loads(
        XY + '[classifiers.c]\nclasses = ["a", "b"]\nbias = [3, 0]\nknown = { y = [0, 8] }\n'
        "boxes = [{ votes = [0, 10], where = { x = [4, 6] } }]\n"
        "weights.y = { edges = [5], votes = [[0, 0], [2, 0]] }"
    )
    assert about(from_values(plan, {"x": 5, "y": 6}), "c") == [
        "c is b: it leads a by 5 votes",
        "votes: b 10, a 5",
        "the lead: +10 from box 1, -3 from the bias, -2 from y = 6",
    ]
    assert about(from_values(plan, {"x": 5, "y": 9}), "c") == [
        "c is unknown: the frame is outside its `known` ranges",
        "y = 9 is 1 above the edge at 8",
    ]


def test_a_network_is_given_time_to_find_its_winner():
    plan, values = load(EXAMPLES / "xor.toml"), {"a": 0, "b": 3.3}
    assert about(from_values(plan, values), "xor")[0].startswith(
        "xor is on: the neuron `true` spiked most in the last"
    )
    assert about(from_values(plan, values, hold_ms=1), "led") == [
        "led is off (GPIO 15 low): held in its safe state, because xor has no winner"
    ]


def test_one_output_comes_with_what_it_uses(after):
    heads = [line.split()[0] for line in explain(after(40), ["heater"]) if re.match(r"  \w", line)]
    assert heads == ["temp", "cold", "heater"]


def test_mistakes_name_their_fixes(command, tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n1,2\n")
    for arguments, message in (
        ((), "give a config and then a data file or values"),
        (("x=1",), "add y=VALUE"),
        (("x=1", "yy=2"), "did you mean 'y'"),
        (("x=1", "y=warm"), "is not INPUT=NUMBER"),
        (("x=1", "y=2", "--row", 1), "--row and --timed are for a data file"),
        (("rows.csv", "--row", 2), "has 1 rows of data"),
        (("rows.csv", "--unit", "rign"), "did you mean 'ring'"),
    ):
        with pytest.raises(UserError, match=message):
            command("explain", EXAMPLES / "ring.toml", *arguments)
