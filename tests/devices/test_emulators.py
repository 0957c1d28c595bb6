"""What the other tests take for granted about the emulated boards, on plain MicroPython."""

import json

import pytest

from emulators.instruments import FILLER
from receptron.plan.boards import board
from support import heard, long_on_rp2040, only_on, threshold

# pico-sdk, hardware/regs/pads_bank0.h and addressmap.h
PADS = {"rp2040": 0x4001C000, "rp2350": 0x40038000}
SET_ALIAS, CLEAR_ALIAS, INPUT_ENABLE = 0x2000, 0x3000, 0x40
PIN = 4


def ask(pico, line):
    """What the REPL prints for one line."""
    pico.write(line.encode() + b"\r")
    return heard(pico, b"\r\n>>> ").partition("\r\n")[2].removesuffix(">>> ").strip()


def to_prompt(pico):
    pico.boot()
    pico.write(b"import machine, os; from machine import Pin, mem32\r")
    heard(pico, b"mem32\r\n>>> ")


@pytest.fixture
def bare(emulator):
    pico = emulator({})
    to_prompt(pico)
    return pico


def enable_input(pico, enabled):
    pad = PADS[pico.board.chip] + 4 + 4 * PIN
    assert (
        ask(pico, f"mem32[{pad + (SET_ALIAS if enabled else CLEAR_ALIAS)}] = {INPUT_ENABLE}") == ""
    )
    return pico.read_word(pad)


def reads(pico):
    level = int(ask(pico, f"Pin({PIN}).value()"))
    assert level == pico.read_word(pico.board.registers["gpio_in"]) >> PIN & 1
    return level


def test_pulls_and_the_input_enable_bit(bare):
    ask(bare, f"pin = Pin({PIN}, Pin.IN, Pin.PULL_UP)")
    assert reads(bare) == 1
    bare.apply(PIN, False)
    assert reads(bare) == 0
    bare.release(PIN)
    assert reads(bare) == 1

    without = enable_input(bare, False)
    assert reads(bare) == 0
    assert enable_input(bare, True) == without + INPUT_ENABLE and without
    assert reads(bare) == 1


def test_a_pull_down_sticks_on_the_rp2350_until_its_input_is_disabled(bare, chip):
    ask(bare, f"pin = Pin({PIN}, Pin.IN, Pin.PULL_DOWN)")
    assert reads(bare) == 0
    bare.apply(PIN, True)
    assert reads(bare) == 1
    bare.release(PIN)
    assert reads(bare) == (chip == "rp2350")
    enable_input(bare, False)
    enable_input(bare, True)
    assert reads(bare) == 0

    # A source that holds the pin high is still seen once the input is enabled again.
    enable_input(bare, False)
    bare.apply(PIN, True)
    assert reads(bare) == 0
    enable_input(bare, True)
    assert reads(bare) == 1


@only_on("rp2350")
def test_the_erratum_can_be_turned_off(bare):
    bare.set_erratum_e9(False)
    ask(bare, f"pin = Pin({PIN}, Pin.IN, Pin.PULL_DOWN)")
    bare.apply(PIN, True)
    bare.release(PIN)
    assert reads(bare) == 0


def test_what_outlasts_a_watchdog_reset_and_a_power_cycle(bare):
    watchdog, words = bare.board.registers["watchdog"], list(range(101, 109))
    scratch = [watchdog + 12 + 4 * n for n in range(8)]
    changes, ticks_us = bare.watch(15), []
    bare.every(1000, lambda: ticks_us.append(bare.now_us))
    bare.apply(PIN, True)
    # The words are written last, since starting the watchdog overwrites word 4.
    ask(bare, "pin = Pin(15, Pin.OUT, value=1); dog = machine.WDT(timeout=50)")
    for address, word in zip(scratch, words, strict=True):
        bare.write_word(address, word)
    assert bare.run_until(lambda: changes[-1][1] is None, 51)
    to_prompt(bare)
    assert ask(bare, f"[mem32[a] for a in {scratch}]") == str(words)
    assert ask(bare, f"mem32[{watchdog + 8}], Pin({PIN}, Pin.IN).value()") == "(1, 1)"

    ask(bare, "pin = Pin(15, Pin.OUT, value=1); dog = machine.WDT(timeout=50)")
    bare.power_cycle()
    to_prompt(bare)
    bare.run(100)  # a watchdog that was still running would show in REASON
    assert [bare.read_word(address) for address in (watchdog + 8, *scratch)] == [0] * 9
    assert [level for _, level in changes] == [1, None, 1, None]
    assert ticks_us == pytest.approx(
        [ticks_us[0] + 1000 * n for n in range(len(ticks_us))], abs=0.1
    )
    assert bare.now_us - ticks_us[-1] <= 1000


def test_a_full_flash(bare):
    write = "f = open('log', 'w'); n = f.write('x' * 3000); f.close()"
    bare.fill_flash(spare_blocks=1)
    to_prompt(bare)
    assert ask(bare, "os.statvfs('/')[2:4]") == f"({bare.board.filesystem['blocks']}, 1)"
    assert ask(bare, write) == ""
    assert "OSError: 28" in ask(bare, write.replace("log", "more"))

    bare.put_files({FILLER: None, "lib/note": b"mine"})
    to_prompt(bare)
    assert ask(bare, write.replace("log", "more")) == ""
    assert ask(bare, "open('lib/note').read()") == "'mine'"
    assert bare.file("log") == bare.file("more") == b"x" * 3000


def test_a_stand_in_for_the_board_with_a_radio(new_pico, chip):
    name = {"rp2040": "pico_w", "rp2350": "pico2_w"}[chip]
    pico = new_pico(threshold(), board_name=name, files={"log.csv": b"1,2"})
    pico.codes[0] = 3000
    assert pico.run_until(lambda: pico.level(15) == 1, 1500)
    assert json.loads(pico.file("lib/receptron_fw/board.json")) == board(name).for_firmware()
    assert pico.file("log.csv") == b"1,2"


@long_on_rp2040
def test_every_run_is_the_same(new_pico):
    def edges():
        pico = new_pico(threshold())
        changes = pico.watch(15)
        pico.every(3300, lambda: pico.codes.__setitem__(0, 3000 - pico.codes[0]))
        assert pico.run_until(lambda: len(changes) > 10, 1500)
        return changes

    assert edges() == edges()
