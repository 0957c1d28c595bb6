"""A push loses no lesson, and a pull loses nothing that was typed."""

import re

import pytest

from receptron import DeviceError, loads, pull
from receptron.control import deploy, lessons
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard

INPUT = "[inputs.x]\npin = 26\nrange = [0, 4095]\n"
CONFIG = INPUT + '[classifiers.c]\nclasses = ["red", "green"]\n'


class Board:
    def __init__(self, text=CONFIG):
        self.virtual = VirtualBoard()
        self.device = Device(self.virtual)
        self.push(text)

    def push(self, text, discard_taught=False):
        deploy.push(loads(text), self.device, discard_taught)

    def refuses(self, text, reason="does not list"):
        before = self.device.stored()
        with pytest.raises(DeviceError, match=f"{reason}.*--discard-taught"):
            self.push(text)
        assert self.device.stored() == before

    def teach(self, label, code):
        self.virtual.hardware.codes[0] = code
        self.virtual.run(5)
        lessons.teach(self.device, label, 0.02)

    def forget(self, label):
        self.device.request("forget", label)

    def pull(self):
        return pull(self.device)

    @property
    def boxes(self):
        return [(label, *windows["x"]) for _, label, windows in self.device.stored().taught]


@pytest.fixture
def board():
    board = Board()
    board.teach("green", 1000)
    board.teach("red", 2000)
    return board


GREEN, RED = ("green", 992, 1008), ("red", 1992, 2008)


def test_a_backup_brings_a_forgotten_class_back(board):
    backup = board.pull()
    for forgotten in ("red", "green"):
        board.push(backup)
        board.forget(forgotten)
        board.push(backup)
        assert board.boxes == [GREEN, RED]


@pytest.mark.parametrize("pushed_before", [False, True])
@pytest.mark.parametrize("marked", [False, True])
def test_an_old_pull_does_not_replace_a_newer_lesson(board, pushed_before, marked):
    old = board.pull() if marked else re.sub("lesson = .*\n", "", board.pull())
    if pushed_before:
        board.push(old)
    board.forget("red")
    board.teach("red", 3000)
    board.refuses(old)
    board.push(board.pull())
    board.refuses(old)
    board.push(old, discard_taught=True)
    assert board.boxes == [GREEN, RED]


def test_the_running_file_can_be_pushed_again_after_another_lesson(board):
    board.push(text := board.pull())
    board.teach("red", 3000)
    before = board.device.stored()
    board.push(text)
    assert board.device.stored() == before


def test_a_pulled_box_can_be_edited_again_and_again(board):
    text = board.pull()
    for high in (2100, 2200, 2008):
        board.push(edited := text.replace("2008", str(high)))
        assert board.boxes == [GREEN, ("red", 1992, high)]
        assert board.pull() == edited
    board.push(text.replace('"red"', '"pink"'))
    assert board.boxes == [GREEN, ("pink", 1992, 2008)]


def test_an_edit_stands_for_its_own_lesson_only(board):
    edited = board.pull().replace("2008", "2100")
    board.device.request("undo")
    board.teach("red", 3000)
    board.refuses(edited)


def test_an_edit_may_make_one_box_what_another_was(board):
    board.teach("red", 3000)
    text = board.pull().replace("3008", "3500").replace("1992", "2992").replace("2008", "3008")
    board.push(text)
    assert board.boxes == [GREEN, ("red", 2992, 3008), ("red", 2992, 3500)]


def test_a_box_typed_by_hand_can_be_edited():
    text = CONFIG + 'taught = [{ class = "red", where = { x = [10, 20] } }]\n'
    board = Board(text)
    board.push(text.replace("20]", "30]"))
    assert board.boxes == [("red", 10, 30)]


def test_the_original_text_keeps_lessons_and_edits(board):
    board.push(board.pull().replace("2008", "2100"))
    board.push(CONFIG)
    assert board.boxes == [GREEN, ("red", 1992, 2100)]


def test_a_second_board_keeps_its_own_lessons(board):
    other = Board()
    other.teach("red", 3000)
    other.refuses(board.pull())
    other.forget("red")
    other.push(board.pull())
    other.push(board.pull().replace("2008", "2100"))
    assert other.boxes == [GREEN, ("red", 1992, 2100)]


@pytest.mark.parametrize(("old", "new"), [("pin = 26", "pin = 27"), ("4095]", "8190]")])
def test_a_listed_box_does_not_outlive_its_inputs_meaning(board, old, new):
    board.refuses(board.pull().replace(old, new), "the input 'x', which has changed")


def test_undo_still_takes_the_newest_lesson_after_a_pull_and_push():
    board = Board(CONFIG + '[classifiers.d]\nclasses = ["blue"]\n')
    board.teach("blue", 500)
    board.teach("red", 2000)
    board.push(board.pull().replace("508", "600"))
    board.device.request("undo")
    assert board.boxes == [("blue", 492, 600)]


@pytest.mark.parametrize(
    "scale", ["range = [0.1234, 9.8765]", "calibration = [[0.001, 97.531], [3.299, -12.345]]"]
)
def test_boxes_at_the_ends_come_back_code_for_code(scale):
    board = Board(CONFIG.replace("range = [0, 4095]", scale))
    for label, code in (("red", 8), ("red", 9), ("green", 4086), ("green", 4087)):
        board.teach(label, code)
    assert Board(board.pull()).boxes == board.boxes


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_text_below_the_taught_boxes_stays_as_written(board, newline):
    text = "\ufeff" + board.pull().replace('class = "red"', '# ripe\nclass = "red"  # not pink')
    text += '\n# The gate\n[outputs.gate]  # left\nwhen = "c.red"\n\n# The end\n'
    board.push(text := text.replace("\n", newline))
    board.teach("red", 3000)
    later = board.pull()
    assert later.startswith(text) and later.count("\n") == later.count(newline)
    board.device.request("undo")
    assert board.pull() == text
    board.forget("red")
    kept = text[: text.rindex(f"{newline}[[")] + f"# ripe{newline}# not pink{newline}"
    assert board.pull() == kept + text[text.index(f"{newline}# The gate") :]


BOX = '{ class = "red", where = { x = [10, 20] } }'


@pytest.mark.parametrize(
    "text",
    [
        f"{CONFIG}taught = [ # one\n    {BOX}, # two\n]  # three\n",
        f"{CONFIG}taught = [{BOX}] # one\n# two\n# three",
        f'{CONFIG}[[classifiers.c.taught]] # one\nclass = "red"\n# two\n[classifiers.c.taught.where]\nx = [ # three\n10, 20]',
        f'{INPUT}[classifiers] # one\nc = {{ classes = ["red", "green"], taught = [{BOX}] }} # two\n# three',
        f'{INPUT}[classifiers] # one\nc = {{ classes = ["red", "green"] }} # two\n# three',
        f'{INPUT}[classifiers] # one\n"c" . classes = ["red", "green"] # two\n# three',
        f'classifiers = {{ c.classes = ["red", "green"] }} # one\n# two\n{INPUT}# three',
    ],
)
def test_however_the_classifier_is_written(text):
    board = Board(text)
    board.teach("green", 1000)
    board.teach("red", 2000)
    for _ in range(2):
        pulled = board.pull()
        assert re.findall(r"# \w+", pulled) == ["# one", "# two", "# three"]
        assert Board(pulled).boxes == board.boxes
        board.push(pulled)
        board.forget(board.boxes[0][0])
    assert Board(board.pull()).boxes == []
