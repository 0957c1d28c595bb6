"""A board's life as a series of steps, with an account of its own of what each pin must do.

The virtual and the emulated boards go through the same steps. A rig has a `port`, and can `set`
the inputs, `run`, list the pins' `moves`, fill its flash, and lose its power.
"""

import re
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

import pytest

from receptron import UserError, loads
from receptron.control import deploy, latches, lessons, settings
from receptron.control.status import survey
from receptron.devices.client import Device
from receptron.explain.explanation import explain
from receptron.explain.moment import from_board
from support import stop_and_restart

PINS = {"plain": 15, "trip": 14, "dose": 13, "sort": 12, "spare": 11, "guard": 10}
BROKEN = 0  # what x reads when its wire is off
LEVELS = 500, 1500, 2500  # of y, which classes are taught on
LEASE_MS = 2100

LIMITS = 1000, 2000, 3000  # the first is the default
CONTROLS = """[settings.limit]
default = 1000
range = [0, 4000]
[receptrons.under]
boxes = [{ y = [-inf, 'limit'] }]
[outputs.guard]
pin = 10
when = 'under and plain'
min_off_ms = 5
"""

plan_of = cache(loads)


@dataclass(frozen=True)
class Design:
    board: str = "pico"
    rate_hz: int = 1000
    edge: int = 2000
    active_low: bool = False
    has_spare: bool = False
    comment: int = 0
    bulk: str = ""
    """Sections that take up memory, and drive no pin."""
    has_controls: bool = False
    """A setting, and an output that rests and names another."""

    @property
    def text(self):
        spare = "[outputs.spare]\npin = 11\nwhen = 'high'\nsafe = 'on'\n" * self.has_spare
        return f"""# revision {self.comment}
board = '{self.board}'
rate_hz = {self.rate_hz}
[inputs]
x = {{ pin = 26, range = [0, 4095], valid = [100, 4000] }}
y = {{ pin = 27, range = [0, 4095], hysteresis = 4 }}
z = {{ pin = 28, range = [0, 4095] }}
[receptrons]
high.boxes = [{{ x = [{self.edge}, inf] }}]
over.boxes = [{{ x = [3500, inf] }}]
dry.boxes = [{{ z = [2000, inf] }}]
[classifiers.colour]  # taught on the board
classes = ['red', 'green']
inputs = ['y']
[outputs.plain]
pin = 15
when = 'high'
active_low = {str(self.active_low).lower()}
[outputs.trip]
pin = 14
when = 'over'
latch = true
[outputs.dose]
pin = 13
when = 'dry'
pulse_ms = 10
[outputs.sort]
pin = 12
when = 'colour.red'
{spare}{CONTROLS * self.has_controls}{self.bulk}"""

    @property
    def safe_levels(self):
        levels = {15: int(self.active_low), 14: 0, 13: 0, 12: 0}
        levels |= {10: 0} if self.has_controls else {}
        return levels | ({11: 1} if self.has_spare else {})

    def same_program(self, other):
        return replace(self, comment=0) == replace(other, comment=0)


class Interrupted(BaseException):
    """The host was killed, or the board lost its power."""


class Cable:
    """A `Port` that stops for good at a chosen line."""

    def __init__(self, port):
        self._port, self.name, self.patience = port, port.name, port.patience
        self.read, self.close = port.read, lambda: None
        self.lines_left, self.last_line = None, None

    def write(self, data):
        if self.lines_left is None:
            return self._port.write(data)
        self.lines_left -= 1
        if self.lines_left == 0:
            self.last_line(data)
        if self.lines_left <= 0:
            raise Interrupted
        self._port.write(data)


class Host(Device):
    """Downloads each stored file only once, which spares the emulators most of their work."""

    files = {}  # noqa: RUF012

    def stored(self):
        start = self.request("get", 0)  # with the checksums of the whole
        if start not in self.files:
            self.files[start] = super().stored()
        return self.files[start]


CHANGES = "comment", "edge", "active_low", "has_spare", "rate_hz"
COMMANDS = "push", "comment", "teach", "undo", "verify", "set"
# Each step, and the choices for each of its arguments.
STEPS = {
    "move_x": [(1000, 2200, 3000, 3800, BROKEN)],
    "move_y": [LEVELS],
    "move_z": [(0, 3000)],
    "push": [CHANGES],
    "push_unchanged": [],
    "push_too_fast": [],
    "teach": [("red", "green")],
    "undo": [],
    "forget": [("red", "green")],
    "pull": [],
    "pull_and_push": [],
    "push_an_old_pull": [range(4)],
    "reset": [],
    "set": [LIMITS],
    "restart": [],
    "stop_and_restart": [],
    "verify": [],
    "fill_or_empty_flash": [],
    "kill_host": [COMMANDS, range(1, 12), (0.5, 1)],
    "cut_power": [COMMANDS, range(1, 12), range(8)],
}


class LifeCycle:
    def __init__(self, rig, design):
        self.rig, self.design = rig, design
        self.x, self.y, self.z = 1000, LEVELS[0], 0
        self.lessons, self.pulls, self.limit = [], [], LIMITS[0]
        self.latched = self.flash_is_full = False
        self.levels, self.dropped = {}, {}
        rig.set(self.x, self.y, self.z)
        self.connect()
        deploy.push(plan_of(design.text), self.device)
        self.typed = design.text
        self.settle(interrupted=design)

    def connect(self):
        self.cable = Cable(self.rig.port)
        self.device = Host(self.cable)

    # What must be true

    def answer(self):
        return next((label for label, level in self.lessons if level == self.y), "unknown")

    def outputs(self):
        valid = self.x != BROKEN
        high = valid and self.x >= self.design.edge
        outputs = {"plain": high, "trip": valid and self.latched, "dose": False}
        outputs["sort"] = self.answer() == "red"
        outputs |= {"guard": high and self.y <= self.limit} if self.design.has_controls else {}
        return outputs | ({"spare": high or not valid} if self.design.has_spare else {})

    def settle(self, interrupted=None, doses=0):
        """Each pin goes straight to its new level, unless the `interrupted` design was stopped."""
        self.latched |= self.x >= 3500
        self.rig.run(3000 / self.design.rate_hz + 12)
        outputs = self.outputs()
        wanted = {PINS[name]: int(on) for name, on in outputs.items()}
        wanted[15] ^= self.design.active_low
        if interrupted:
            self.dropped |= interrupted.safe_levels
        wanted = self.dropped | wanted
        moves = self.rig.moves()
        for pin in PINS.values():
            route = [self.levels.get(pin)]
            if interrupted:
                route += [interrupted.safe_levels.get(pin, route[0])]
                route += [self.design.safe_levels.get(pin, route[-1])]
            route += [1] * (pin == 13 and doses) + [wanted.get(pin)]
            steps = iter(route[1:])
            assert all(level in steps for level in moves[pin]), (pin, moves[pin], route)
            assert [route[0], *moves[pin]][-1] == wanted.get(pin), (pin, moves[pin], route)
        assert moves[13].count(1) == doses
        self.levels = wanted
        self.check_reports(outputs)
        assert self.on_board() == self.lessons
        assert self.device.stored().text == self.typed

    def check_reports(self, outputs, lesson=None):
        facts, said = survey(self.device), "\n".join(explain(from_board(self.device)))
        assert (facts["problem"], facts["lesson"]) == ("", lesson)
        assert facts["outputs"] == outputs
        assert facts["settings"] == ({"limit": self.limit} if self.design.has_controls else {})
        assert facts["latched"] == ["trip"] * self.latched
        assert facts["units"]["colour"] == self.answer()
        assert ("its latch is still set" in said) == (self.latched and not outputs["trip"])
        assert ("in a lesson" in said) == bool(lesson)
        for name, on in outputs.items():
            level = ("low", "high")[self.rig.level(PINS[name])]
            assert f"{name} is {'on' if on else 'off'} (GPIO {PINS[name]} {level})" in said

    def on_board(self):
        return [(label, sum(w["y"]) // 2) for _, label, w in self.device.stored().taught]

    @contextmanager
    def refused(self, reason):
        with pytest.raises(UserError, match=reason):
            yield

    # Signals

    def move_x(self, code):
        self.x = code
        self.rig.set(self.x, self.y, self.z)
        self.settle()

    def move_y(self, code):
        self.y = code
        self.rig.set(self.x, self.y, self.z)
        self.settle()

    def move_z(self, code):
        rises, self.z = code > self.z, code
        self.rig.set(self.x, self.y, self.z)
        self.settle(doses=int(rises))

    # Configs

    def changed(self, what):
        design = self.design
        other = {"comment": design.comment ^ 1, "edge": 4500 - design.edge}
        other["rate_hz"] = 1200 - design.rate_hz
        return replace(design, **{what: other.get(what, not getattr(design, what))})

    def adopt(self, design, text):
        """Returns the design that was stopped for it, if one was."""
        old, self.design, self.typed = self.design, design, text
        self.latched &= old.same_program(design)
        return None if old.same_program(design) else old

    def push_text(self, design, text):
        if self.flash_is_full and text != self.typed:
            with self.refused("flash may be full"):
                deploy.push(plan_of(text), self.device)
            return self.settle()
        assert deploy.push(plan_of(text), self.device).changed == (text != self.typed)
        self.settle(self.adopt(design, text))

    def push(self, what):
        design = self.changed(what)
        self.push_text(design, design.text)

    def push_unchanged(self):
        if self.typed == self.design.text:
            self.push_text(self.design, self.typed)

    def push_too_fast(self):
        design = replace(self.changed("active_low"), rate_hz=166_667, has_spare=True)
        with self.refused("too slow|flash may be full"):
            deploy.push(plan_of(design.text + "[inputs.fed]\nrange = [0, 1]\n"), self.device)
        self.settle()

    def pull(self):
        text = deploy.pull(self.device)
        lines = iter(text.splitlines())
        assert all(line in lines for line in self.design.text.splitlines())
        assert re.findall(r'class = "(\w+)"', text) == [label for label, _ in self.lessons]
        self.pulls.append((self.design, text, list(self.lessons)))
        self.settle()

    def pull_and_push(self):
        self.pull()
        self.push_text(*self.pulls[-1][:2])

    def push_an_old_pull(self, number):
        if not self.pulls:
            return
        design, text, listed = self.pulls[number % len(self.pulls)]
        loses = any(self.lessons.count(each) > listed.count(each) for each in self.lessons)
        restores = any(self.lessons.count(each) < listed.count(each) for each in listed)
        is_running_file = plan_of(text).classifiers == plan_of(self.typed).classifiers
        if not listed or listed == self.lessons or (is_running_file and not restores):
            self.push_text(design, text)
        elif loses:
            with self.refused("--discard-taught"):
                deploy.push(plan_of(text), self.device)
            self.settle()
        elif not self.flash_is_full:
            assert deploy.push(plan_of(text), self.device).changed
            self.lessons = list(listed)
            self.settle(self.adopt(design, text))

    # Lessons

    def teach(self, label):
        if len(self.lessons) == 16:
            return
        is_taken = self.answer() not in (label, "unknown")
        if is_taken or self.flash_is_full:
            with self.refused("already claims" if is_taken else "flash may be full"):
                lessons.teach(self.device, label, 0.01)
        else:
            lessons.teach(self.device, label, 0.01)
            self.lessons.append((label, self.y))
        self.settle(self.design)

    def unteach(self, kept, *request):
        if kept == self.lessons or self.flash_is_full:
            with self.refused("been taught" if kept == self.lessons else "flash may be full"):
                self.device.request(*request)
        else:
            self.device.request(*request)
            self.lessons = kept
        self.settle()

    def undo(self):
        self.unteach(self.lessons[:-1], "undo")

    def forget(self, label):
        self.unteach([each for each in self.lessons if each[0] != label], "forget", label)

    # Other commands

    def reset(self):
        _, kept = latches.reset(self.device)
        self.latched &= self.x == BROKEN or self.x >= 3500
        assert len(kept) == self.latched
        assert ("x has a fault" in "".join(kept)) == (self.latched and self.x == BROKEN)
        self.settle()

    def set(self, limit):
        if self.design.has_controls and not self.flash_is_full:
            self.limit = settings.change(self.device, plan_of(self.typed), "limit", limit)
        self.settle()

    def restart(self):
        self.device.request("restart")
        self.settle()

    def stop_and_restart(self):
        stop_and_restart(self.rig.port)
        self.connect()
        self.settle(self.design)

    def verify(self):
        assert self.rig.verify(plan_of(self.typed), self.device)
        self.settle()

    # Accidents

    def fill_or_empty_flash(self):
        self.flash_is_full = not self.flash_is_full
        self.rig.fill_flash(self.device, self.flash_is_full)
        self.settle()

    def interrupt(self, command, lines, last_line):
        """Returns the design that the command would have pushed."""
        design = self.changed("edge" if command == "push" else "comment")
        self.cable.lines_left, self.cable.last_line = lines, last_line
        try:
            if command == "teach":
                lessons.teach(self.device, "red", 0.01)
            elif command == "undo":
                self.device.request("undo")
            elif command == "set":
                settings.change(self.device, plan_of(self.typed), "limit", 4000 - self.limit)
            elif command == "verify":
                self.rig.verify(plan_of(self.typed), self.device)
            else:
                deploy.push(plan_of(design.text), self.device)
        except (Interrupted, UserError):
            pass
        return design

    def take_stock(self, command, design):
        """After an accident, the command has been carried out in whole or not at all."""
        self.connect()
        if command == "set" and self.device.settings().get("limit") == (4000 - self.limit) * 10**9:
            self.limit = 4000 - self.limit
        outcomes = {"teach": [*self.lessons, ("red", self.y)], "undo": self.lessons[:-1]}
        if self.on_board() == outcomes.get(command):
            self.lessons = outcomes[command]
        if command in ("push", "comment") and self.device.stored().text == design.text:
            return self.adopt(design, design.text)
        return None

    def kill_host(self, command, lines, share):
        port = self.rig.port
        design = self.interrupt(
            command, lines, lambda data: port.write(data[: int(share * len(data))])
        )
        stopped = self.take_stock(command, design)
        if lesson := self.device.status()["lesson"]:
            self.rig.run(3000 / self.design.rate_hz)
            self.check_reports({name: name == "spare" for name in self.outputs()}, lesson)
            self.rig.run(LEASE_MS)
        self.settle(self.design if command == "teach" else stopped)

    def cut_power(self, command, lines, moment):
        design = self.interrupt(command, lines, lambda data: self.rig.start_on(data, moment))
        assert 1 not in self.rig.moves()[PINS["dose"]]
        self.rig.power_cycle()
        self.take_stock(command, design)
        self.latched, self.levels, self.dropped = False, {}, {}
        self.settle(self.design, doses=int(self.z > 0))
