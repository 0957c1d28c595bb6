"""Lives of an emulated board, with a config near the limit of a Pico W's memory."""

from functools import cache
from random import Random

import pytest

from large_configs import boxes, means
from life_cycle import PINS, STEPS, Design, LifeCycle
from receptron import loads
from receptron.compiler import compile_plan
from receptron.compiler.cost import room_bytes
from receptron.conformance import compare
from receptron.conformance.vectors import vectors
from receptron.control import deploy
from receptron.plan.boards import board
from support import long_on_rp2040, only_on, with_heap

CAN_FILL_ITS_FLASH = """
import os, receptron_fw.server
def fill(server, full):
    if full == "False":
        return os.remove("more.bin")
    with open("more.bin", "wb") as file:
        for _ in range(os.statvfs("/")[3]):
            file.write(bytes(4000))
receptron_fw.server.Server.do_fill = fill
"""
BULK = means(_MEANS := [f"m{n}" for n in range(6)]) + boxes(["y", *_MEANS], 108)


class EmulatedRig:
    def __init__(self, pico):
        self.port, self.run, self.level = pico, pico.run, pico.level
        self._changes = {pin: pico.watch(pin) for pin in PINS.values()}

    def set(self, *codes):
        self.port.codes[:3] = codes

    def moves(self):
        moves = {pin: [level for _, level in changes] for pin, changes in self._changes.items()}
        for changes in self._changes.values():
            changes.clear()
        return moves

    def fill_flash(self, device, is_full):
        device.request("fill", is_full)

    def start_on(self, line, moment):
        self.port.write(line)
        self.port.run(3 * moment**3)

    def power_cycle(self):
        self.port.power_cycle()
        self.moves()

    @staticmethod
    def verify(plan, device):
        return compare(compile_plan(plan), device, [(vectors(plan).frames()[:10], None)])


def live(new_pico, monkeypatch, design, steps):
    monkeypatch.setattr(deploy, "stored_plan", cache(deploy.stored_plan))
    pico = new_pico(main=with_heap(board("pico_w").heap_bytes, CAN_FILL_ITS_FLASH))
    pico.fill_flash(spare_blocks=20)
    life = LifeCycle(EmulatedRig(pico), design)
    for name, *arguments in steps:
        print(name, *arguments)
        getattr(life, name)(*arguments)


def every_step(seed):
    random = Random(seed)
    names = random.sample([*STEPS, "teach", "move_x", "move_z"], len(STEPS) + 3)
    return [(name, *map(random.choice, STEPS[name])) for name in names]


def test_the_large_design_is_near_the_limit():
    program = compile_plan(loads(Design(bulk=BULK).text))
    assert 0.85 < program.cost.needed_bytes / room_bytes(board("pico_w")) <= 1


@only_on("rp2350")
def test_a_life_near_the_limits(new_pico, monkeypatch):
    live(new_pico, monkeypatch, Design(bulk=BULK), every_step(0)[:7])


@long_on_rp2040
def test_a_short_life(new_pico, monkeypatch):
    steps = [("move_x", 3800), ("move_z", 3000), ("teach", "red"), ("move_x", 0), ("reset",)]
    steps += [("pull_and_push",), ("cut_power", "undo", 1, 3)]
    steps += [("move_x", 2200), ("move_y", 1500), ("set", 2000), ("cut_power", "set", 1, 2)]
    live(new_pico, monkeypatch, Design(has_controls=True), steps)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(1, 3))
def test_whole_lives_near_the_limits(new_pico, monkeypatch, seed):
    live(new_pico, monkeypatch, Design(bulk=BULK), every_step(seed))
