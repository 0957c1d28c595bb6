"""Random lives of the virtual board. tests/life_cycle.py has the steps, and what must hold."""

import errno
from collections import Counter, defaultdict
from functools import cache

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from life_cycle import STEPS, Design, Interrupted, LifeCycle
from receptron import verify
from receptron.control import deploy
from receptron.devices.simulated.virtual import VirtualBoard, VirtualHardware
from receptron_fw.server import Server


class FallibleHardware(VirtualHardware):
    def __init__(self, rig):
        super().__init__()
        self.rig = rig

    def drive(self, pin, level):
        if level != self.pins.get(pin):
            self.rig.log[pin].append(level)
        super().drive(pin, level)

    def open_draft(self):
        self.rig.use_flash()
        draft = super().open_draft()
        write = draft.write

        def write_or_fail(data):
            self.rig.use_flash()
            if self.rig.is_full:
                raise OSError(errno.ENOSPC)
            return write(data)

        draft.write = write_or_fail
        return draft

    def keep_draft(self):
        self.rig.use_flash()
        super().keep_draft()
        self.rig.use_flash()

    def save(self, name, data):
        self.rig.use_flash()
        super().save(name, data)
        self.rig.use_flash()


class VirtualRig:
    verify = staticmethod(verify)

    def __init__(self):
        self.port = VirtualBoard()
        self.is_full = False
        self.power_cycle()

    def power_cycle(self):
        old, new = self.port.hardware, FallibleHardware(self)
        new.codes, new._stored, new._saved = old.codes, old._stored, old._saved
        self.log, self._writes_left = defaultdict(list), -1
        self.port.hardware, self.port.server = new, Server(new)
        self.port.server.control.start()

    def use_flash(self):
        self._writes_left -= 1
        if self._writes_left == -1:
            raise Interrupted

    def start_on(self, line, moment):
        self._writes_left = moment
        self.port.write(line)

    def set(self, *codes):
        self.port.hardware.codes.update(enumerate(codes))

    def run(self, duration_ms):
        self.port.run(int(1e6 * duration_ms / self.port.hardware.engine.sampling.frame_ns) + 1)

    def level(self, pin):
        return self.port.hardware.pins.get(pin)

    def moves(self):
        log, self.log = self.log, defaultdict(list)
        return log

    def fill_flash(self, device, is_full):
        self.is_full = is_full


def live_through(count, first_seed, monkeypatch):
    """Returns how many lives there were, and how often each step was taken."""
    monkeypatch.setattr(deploy, "stored_plan", cache(deploy.stored_plan))
    taken = Counter()

    @initialize(has_controls=st.booleans())
    def start(machine, has_controls):
        machine.life = LifeCycle(VirtualRig(), Design(has_controls=has_controls))
        taken["lives"] += 1

    def as_rule(name):
        def step(machine, arguments):
            taken[name] += 1
            getattr(machine.life, name)(*arguments)

        step.__name__ = name
        return rule(arguments=st.tuples(*map(st.sampled_from, STEPS[name])))(step)

    rules = {name: as_rule(name) for name in STEPS}
    machine = type("Life", (RuleBasedStateMachine,), {"start": start, **rules})
    options = settings(
        max_examples=count, stateful_step_count=25, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(seed(first_seed)(machine), settings=options)
    return taken.pop("lives"), taken


def test_a_sample_of_lives(monkeypatch):
    lives, taken = live_through(40, 0, monkeypatch)
    assert lives >= 40 and taken.keys() == STEPS.keys()


@pytest.mark.long
@pytest.mark.parametrize("first_seed", range(1, 9))
def test_two_thousand_lives(monkeypatch, first_seed):
    lives, taken = live_through(250, first_seed, monkeypatch)
    assert lives >= 250 and min(taken[name] for name in STEPS) > 50
