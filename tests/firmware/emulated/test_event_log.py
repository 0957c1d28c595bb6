"""The event log on the emulated chips: single frames at full rate, saves and power cuts."""

import json

import pytest

from receptron import loads
from receptron.control import deploy, history, settings
from receptron.devices.client import Device
from receptron.image.uf2 import read_file
from receptron.observe.log_text import what_happened
from support import long_on_rp2040, push, stored, threshold

KEEP = "[log]\nkeep = true\n[settings]\nk = { default = 1, range = [0, 9] }\n"


@long_on_rp2040
def test_one_frame_at_full_rate_is_logged_and_chatter_loses_no_frame(pico):
    deploy.push(loads(threshold(rate_hz="max")), pico.device)
    codes = iter([0] * 500 + [3333] + [0] * 500 + [3000, 0] * 1000)
    cancel = pico.on_conversion(lambda _: pico.codes.__setitem__(0, next(codes, 0)))
    pico.run(30)
    cancel()
    found = history.fetch(pico.device)
    on, off = [event for event in found.events if event.kind == "output"][:2]
    assert (on.values, off.values) == ({"x": 3333}, {"x": 0})
    skipped = sum(int(event.state) for event in found.events if event.kind == "skipped")
    kept = [event for event in found.events if event.kind == "output"]
    assert skipped + len(kept) in (2001, 2002) and kept[-1].state == "off"
    assert not found.is_exact and pico.device.status()["lost"] == 0


@long_on_rp2040
def test_a_save_switches_nothing_and_a_power_cut_loses_at_most_the_newest(new_pico, emulator):
    pico = new_pico(text := threshold(output="off_delay_ms = 5") + KEEP)
    pico.device = Device(pico)
    pico.run(300)
    pico.slow_flash()
    changes, disks = pico.watch(15), [pico.disk()]

    def copy():
        if (disk := pico.disk()) != disks[-1]:
            disks.append(disk)

    pico.on_flash_write(copy)
    pico.codes[0] = 3000
    pico.run(500)
    settings.change(pico.device, loads(text), "k", 5)
    pico.run(600)
    assert [level for _, level in changes] == [1] and not pico.device.status()["problem"]

    def kept(disk):
        assert read_file(pico.board, disk, "receptron.dat") == stored(text)
        lines = [*map(json.loads, read_file(pico.board, disk, "receptron.log").splitlines())]
        assert lines[-1][0] == "state"
        saved = json.loads(read_file(pico.board, disk, "receptron.settings") or "{}")
        return sum(kind == "entry" for kind, _ in lines), saved.get("k", 0)

    found = [*map(kept, disks)]
    assert len(found) > 6 and found == sorted(found)
    assert sorted(set(found)) == [(1, 0), (2, 0), (2, 5 * 10**9), (3, 5 * 10**9)]
    cut = emulator(disk=disks[-2])
    assert [*map(what_happened, history.fetch(Device(cut)).events)] == [
        "started: the board was powered up or reset",
        "out on: high",
        "started: the board was powered up or reset",
    ]


@long_on_rp2040
def test_a_save_does_not_upset_a_frequency(new_pico):
    text = "[inputs.f]\nkind = 'pulse'\npin = 3\npull = 'none'\nwindow_ms = 20\nrange = [0, 2000]\n"
    text += "[receptrons.ok]\nboxes = [{ f = [450, 550] }]\n[outputs.out]\npin = 15\nwhen = 'ok'\n"
    pico, ticks = new_pico(), iter(range(10**6))
    pico.device = Device(pico)
    pico.every(1000, lambda: pico.apply(3, next(ticks) % 2 == 0))
    push(pico, text + KEEP)
    assert pico.run_until(lambda: pico.level(15), 300)
    pico.slow_flash()
    changes, writes = pico.watch(15), []
    pico.on_flash_write(lambda: writes.append(1))
    settings.change(pico.device, loads(text + KEEP), "k", 5)
    pico.run(500)
    assert len(writes) > 3 and changes == []


@pytest.mark.long
def test_a_restart_by_the_watchdog_is_logged(new_pico):
    pico = new_pico(threshold() + KEEP)
    Device(pico)
    pico.run(400)
    pico.hang()
    pico.run(12_000)
    assert "watchdog" in history.fetch(Device(pico)).events[-1].cause
