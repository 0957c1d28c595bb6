import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from receptron import DeviceError, loads, pull, verify
from receptron.control import deploy, lessons
from receptron.control.status import in_words, survey
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard
from receptron.explain.explanation import explain
from receptron.explain.moment import from_board
from receptron_fw.commands import Commands
from support import analog, push, stop_and_restart

SORTER = (
    "# my sorter\n"
    + analog("xy")
    + """
[classifiers.colour]
classes = ["red", "green", "deep blue"]
buttons = { red = 2, green = 3 }
[outputs.red]
pin = 15
when = "colour.red"
[outputs.other]
pin = 14
when = "not colour.red"
"""
)


def show(board, x, y, noise=0):
    """A synthetic signal with uniform noise, from now on."""
    random = np.random.default_rng(0)

    class Noisy(dict):
        def __getitem__(self, channel):
            return int(np.clip((x, y)[channel] + random.integers(-noise, noise + 1), 0, 4095))

    board.hardware.codes = Noisy()


def teach(board, label, x, y, noise=0):
    show(board, x, y, noise)
    return lessons.teach(board.device, label, 0.05)


def answer(board, x, y):
    show(board, x, y)
    board.run(1)
    program = deploy.running(board.device)
    return [*program.plan.classes("colour"), "unknown"][
        board.device.peek(program, ["colour"])["colour"][0]
    ]


def press(board, pin, duration_ms):
    board.hardware.levels[pin] = 0
    board.run(duration_ms)
    during = dict(board.hardware.pins), board.hardware.led
    board.hardware.levels[pin] = 1
    leds = []
    for _ in range(150):
        board.run(10)
        leds.append(board.hardware.led)
    return during, int((np.diff(np.array(leds, int)) > 0).sum())


@pytest.fixture
def sorter(virtual):
    push(virtual, SORTER)
    return virtual


def test_an_untaught_class_is_false(sorter):
    assert answer(sorter, 0, 0) == "unknown"
    assert sorter.hardware.pins == {15: 0, 14: 1}


def test_the_margin_grows_with_the_noise(sorter):
    assert teach(sorter, "red", 1000, 3000).windows == {"x": [992, 1008], "y": [2992, 3008]}
    low, high = teach(sorter, "green", 3000, 1000, noise=30).windows["x"]
    assert 2935 < low < 2950 and 3050 < high < 3065
    assert [answer(sorter, *p) for p in ((1008, 2992), (1009, 3000), (3050, 950))] == [
        "red",
        "unknown",
        "green",
    ]


def test_by_button_with_outputs_safe_meanwhile(sorter):
    show(sorter, 1000, 3000)
    assert press(sorter, 2, 500) == (({15: 0, 14: 0}, True), 2)
    assert sorter.hardware.pins == {15: 1, 14: 0}
    assert press(sorter, 3, 500)[1] == 6  # refused: that is red
    show(sorter, 200, 200)
    press(sorter, 3, 20)  # a bounce
    press(sorter, 3, 150)  # a slip
    assert [box[1] for box in sorter.device.stored().taught] == ["red"]
    assert sorter.hardware.pins == {15: 0, 14: 1}


def test_what_follows_a_buttons_release_is_not_taught(virtual):
    push(virtual, analog() + "[classifiers.c]\nclasses = ['a']\nbuttons = { a = 2 }")
    virtual.hardware.codes[0], virtual.hardware.levels[2] = 2700, 0
    virtual.run(403)
    virtual.hardware.codes[0], virtual.hardware.levels[2] = 2900, 1
    virtual.run(200)
    assert virtual.device.stored().taught == [("c", "a", {"x": (2692, 2708)})]


def test_a_stuck_button_teaches_nothing_and_lets_control_go_on(sorter):
    assert press(sorter, 2, 61_000)[0][0] == {15: 0, 14: 1}
    assert sorter.device.stored().taught == []


def test_a_lesson_ends_with_its_host_and_leaves_the_led_alone(virtual, monkeypatch):
    push(virtual, SORTER.replace("buttons = { red = 2, green = 3 }", ""))
    monkeypatch.setattr(virtual.hardware, "light", None)
    virtual.device.request("lesson", "red")
    virtual.run(1500)
    other = Device(virtual)
    assert virtual.hardware.pins[14] == 0
    assert "  in a lesson for 'colour.red', with every output held safe" in in_words(survey(other))
    said = "\n".join(explain(from_board(other)))
    assert (
        "other is off (GPIO 14 low): held in its safe state, because the board is in a lesson"
        in said
    )
    other.request("observe", 0)  # another host cannot keep it going
    virtual.run(550)
    assert (virtual.hardware.pins[14], other.status()["lesson"]) == (1, None)
    assert other.stored().taught == []


def test_a_lesson_outlasts_a_pause_in_the_rows_that_it_is_fed(virtual, monkeypatch):
    program = push(virtual, "[inputs.t]\nrange = [0, 4095]\n[classifiers.c]\nclasses = ['warm']")
    renewed, observe = threading.Semaphore(0), Commands.do_observe

    def slowly(device, *_):
        for _ in range(5):
            yield device.feed(program, [100], [])
            for _ in range(2):
                assert renewed.acquire(timeout=60)

    def after_a_while(commands, frames):
        for _ in range(120):
            virtual.hardware.advance(10)
            virtual.server.teacher.tick(10)
        renewed.release()
        return observe(commands, frames)

    monkeypatch.setattr(lessons, "_RENEW_S", 0.001)
    monkeypatch.setattr(lessons.feeding, "feed", slowly)
    monkeypatch.setattr(Commands, "do_observe", after_a_while)
    program = push(virtual, program.plan.config.text.replace("]\n[cl", "]\nstale_ms = 1e6\n[cl"))
    assert lessons.teach(virtual.device, "warm", data=["-"]).windows == {"t": [92, 108]}


def test_a_button_and_a_host_do_not_take_over_each_others_lessons(sorter):
    show(sorter, 1000, 3000)
    sorter.hardware.levels[2] = 0
    sorter.run(300)
    with pytest.raises(DeviceError, match=r"'colour\.red' is being taught"):
        lessons.teach(sorter.device, "green", 0.05)
    assert press(sorter, 2, 100)[1] == 2
    sorter.device.request("lesson", "green")
    show(sorter, 200, 200)
    assert press(sorter, 3, 300)[1] > 2  # refused
    assert sorter.device.request("lesson")["class"] == "green"
    assert [box[1] for box in sorter.device.stored().taught] == ["red", "green"]


def test_forgetting_one_class_leaves_another_held_by_its_hysteresis(virtual):
    push(virtual, SORTER.replace("pin = 26", "pin = 26\nhysteresis = 50"))
    teach(virtual, "green", 900, 0)
    teach(virtual, "red", 1000, 0)
    teach(virtual, "deep blue", 1070, 0)
    assert [answer(virtual, x, 0) for x in (1000, 1030)] == ["red", "red"]
    virtual.device.request("forget", "green")
    assert answer(virtual, 1030, 0) == "red"


def test_a_loose_button_gives_one_lesson(sorter):
    show(sorter, 1000, 3000)
    for _ in range(6):
        for sorter.hardware.levels[2], duration_ms in ((0, 390), (1, 20)):
            sorter.run(duration_ms)
            assert sorter.hardware.pins == {15: 0, 14: 0}
    sorter.run(100)
    assert len(sorter.device.stored().taught) == 1


def test_a_push_ends_a_lesson_by_button_and_the_led_says_so(sorter):
    sorter.hardware.levels[2] = 0
    sorter.run(300)
    push(sorter, SORTER.replace("pin = 15", "pin = 13"))
    sorter.run(1500)
    assert (sorter.hardware.led, sorter.hardware.pins[14]) == (False, 1)
    assert press(sorter, 2, 100)[1] == 0 and sorter.device.stored().taught == []


def test_another_button_works_while_one_is_stuck(sorter):
    sorter.hardware.levels[3] = 0
    sorter.run(62_000)
    assert press(sorter, 2, 500)[1] == 2
    assert (sorter.device.status()["lesson"], sorter.hardware.pins[15]) == (None, 1)


def test_an_edited_box_is_still_held_by_its_hysteresis(virtual):
    push(virtual, SORTER.replace("pin = 26", "pin = 26\nhysteresis = 50"))
    teach(virtual, "red", 1000, 0)
    assert [answer(virtual, x, 0) for x in (1000, 1030)] == ["red", "red"]
    deploy.push(loads(pull(virtual.device).replace("[992.0", "[980.0")), virtual.device)
    assert answer(virtual, 1030, 0) == "red"


def test_a_class_may_have_json_in_its_name(virtual):
    push(virtual, SORTER.replace("deep blue", "}],[{}]"))
    for x in range(0, 1500, 100):
        teach(virtual, "}],[{}]", x, 0)
    assert virtual.device.request("undo") == ["colour", "}],[{}]"]
    stop_and_restart(virtual)
    assert [answer(virtual, x, 0) for x in (1300, 1400)] == ["}],[{}]", "unknown"]


def test_a_conflict_is_refused_by_name_and_an_overlap_takes_the_free_part(sorter):
    teach(sorter, "red", 1000, 1000, noise=50)
    with pytest.raises(DeviceError, match=r"'green' was not taught: 'red' already claims 100%"):
        teach(sorter, "green", 1010, 1000)
    lesson = teach(sorter, "green", 1130, 1000, noise=80)
    assert 0 < lesson.claimed["red"] < lesson.sample_count / 2
    assert "Separation: poor" in str(lesson)
    assert [answer(sorter, x, 1000) for x in (1070, 1150)] == ["red", "green"]
    assert "Separation: good" in str(teach(sorter, "deep blue", 3000, 3000))


def test_forget_and_undo(sorter):
    for label, x in (("red", 100), ("green", 200), ("red", 300), ("deep blue", 400)):
        teach(sorter, label, x, 0)
    assert sorter.device.request("undo") == ["colour", "deep blue"]
    assert sorter.device.request("forget", "colour.red") == 2
    assert [answer(sorter, x, 0) for x in (100, 200, 300, 400)] == [
        "unknown",
        "green",
        "unknown",
        "unknown",
    ]
    with pytest.raises(DeviceError, match="has not been taught"):
        sorter.device.request("forget", "red")


def test_a_full_classifier_says_so(sorter):
    for number in range(16):
        teach(sorter, "red", 100 * number, 0)
    with pytest.raises(DeviceError, match="no room"):
        teach(sorter, "green", 4000, 0)
    assert answer(sorter, 1500, 0) == "red"


def test_a_voting_classifier_and_a_faulty_input_are_refused(virtual):
    push(virtual, analog("xy") + "[classifiers.c]\nclasses = ['a', 'b']\nbias = [0, 1]")
    with pytest.raises(DeviceError, match="'c' votes"):
        teach(virtual, "a", 0, 0)
    push(virtual, SORTER.replace("pin = 27", "pin = 27\nvalid = [10, 4000]"))
    with pytest.raises(DeviceError, match="input y has a fault"):
        teach(virtual, "red", 100, 0)


def test_from_a_file_when_inputs_are_fed(virtual, tmp_path):
    push(virtual, "[inputs.t]\nrange = [0, 4095]\n[classifiers.c]\nclasses = ['warm']")
    (tmp_path / "t.csv").write_text("t\n" + "100\n104\n" * 5)
    assert lessons.teach(virtual.device, "warm", data=[tmp_path / "t.csv"]).windows == {
        "t": [90, 114]
    }


def test_pull_appends_what_was_taught_and_it_can_be_pushed_elsewhere(sorter):
    teach(sorter, "red", 1000, 3000)
    teach(sorter, "deep blue", 50, 60)
    text = pull(sorter.device)
    assert text.startswith(SORTER)
    assert "where = {x = [992.0, 1008.0], y = [2992.0, 3008.0]}" in text
    other = VirtualBoard()
    other.device = Device(other)
    assert verify(loads(text), other.device)
    deploy.push(loads(text), other.device)
    assert (answer(other, 50, 60), pull(other.device)) == ("deep blue", text)
    other.device.request("forget", "red")
    teach(other, "green", 2000, 2000)
    again = pull(other.device)
    assert again.startswith("# my sorter")
    assert [t.label for t in loads(again).classifiers["colour"].taught] == ["deep blue", "green"]


def test_a_push_keeps_what_was_taught(sorter):
    teach(sorter, "red", 1000, 3000)
    changed = SORTER.replace("pin = 15", "pin = 13").replace('["red",', '["new", "red",')
    assert deploy.push(loads(changed), sorter.device).taught_count == 1
    assert answer(sorter, 1000, 3000) == "red"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            "pin = 27\nrange = [0, 4095]",
            "pin = 27\nrange = [0, 100]",
            "the input 'y', which has changed",
        ),
        ("pin = 27", "pin = 28", "the input 'y', which has changed"),
        ("buttons", "inputs = ['x']\nbuttons", "taught on other inputs"),
        (', "deep blue"', "", "'colour.deep blue', which this config lacks"),
    ],
)
def test_a_push_refuses_to_lose_it(sorter, old, new, reason):
    teach(sorter, "deep blue", 1000, 3000)
    plan = loads(SORTER.replace(old, new))
    with pytest.raises(DeviceError, match=f"{reason}.*--discard-taught"):
        deploy.push(plan, sorter.device)
    assert answer(sorter, 1000, 3000) == "deep blue"
    assert deploy.push(plan, sorter.device, discard_taught=True).taught_count == 0


def test_pushing_an_earlier_pull_loses_no_later_lesson(sorter):
    teach(sorter, "red", 1000, 3000)
    earlier = pull(sorter.device)
    teach(sorter, "green", 2000, 2000)
    with pytest.raises(DeviceError, match="'green'"):
        deploy.push(loads(earlier), sorter.device)
    assert answer(sorter, 2000, 2000) == "green"


lesson = st.tuples(
    st.sampled_from(["red", "green", "deep blue"]),
    st.integers(0, 600),
    st.integers(0, 600),
    st.integers(0, 150),
)


@settings(max_examples=25)
@given(st.lists(lesson, min_size=2, max_size=6), st.sampled_from([0, 20]))
def test_teaching_never_changes_an_answer(sequence, hysteresis):
    board = VirtualBoard()
    board.device = Device(board)
    program = push(board, SORTER.replace("pin = 26", f"pin = 26\nhysteresis = {hysteresis}"))
    (word,) = program.watch(["colour"])

    def answers():
        found = []
        for point in np.ndindex(40, 40):
            board.hardware.decide([19 * each for each in point])
            found.append(board.hardware.engine.words[word])
        return np.array(found)

    before = answers()
    for label, x, y, noise in sequence:
        try:
            teach(board, label, x, y, noise)
        except DeviceError as error:
            assert "already claims" in str(error)
        after, claimed = answers(), before != 1 << 16
        assert (after[claimed] == before[claimed]).all()
        before = after
