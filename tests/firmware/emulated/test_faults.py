"""What the pins do when the board, its power or its host goes wrong."""

from base64 import b64encode

import pytest

from corruptions import damage_file, damage_program, damage_stream, push_lines
from random_configs import random_plan
from receptron import DeviceError
from receptron.compiler import compile_plan
from receptron.devices.client import Device
from receptron.image.uf2 import read_file
from receptron_fw.layout import Sampler, Word
from receptron_fw.link import seal
from support import (
    WINDOW_MEASURES,
    analog,
    boxes_32,
    heard,
    long_on_rp2040,
    push,
    stored,
    threshold,
)

ACTIVE_LOW = threshold(output="active_low = true")
# Its pin is on only while each channel has its own value, so rotated channels would turn it off.
IN_ORDER = "[receptrons.r]\nboxes = [{ x = [900, 1100], y = [1900, 2100], z = [2900, 3100] }]\n"
IN_ORDER += "[outputs.out]\npin = 15\nwhen = 'r'\n"


def levels(changes):
    return [level for _, level in changes]


@pytest.fixture
def running(new_pico):
    """Makes a board whose GPIO 15 has just come on."""

    def start(config, codes, **programs):
        pico = new_pico(config, **programs)
        pico.codes[: len(codes)] = codes
        assert pico.run_until(lambda: pico.level(15) == 1, 1500)
        return pico

    return start


def counters(pico):
    """As the user's program prints them."""
    return eval(heard(pico, b";").split("counters")[1].split(";")[0])


@long_on_rp2040
def test_no_glitch_at_boot_on_a_push_or_on_ctrl_c(new_pico):
    pico = new_pico(ACTIVE_LOW)
    changes = pico.watch(15)
    pico.boot()
    pico.device = Device(pico)
    push(pico, ACTIVE_LOW.replace("2000", "2500"))
    pico.run(5)
    assert levels(changes) == [1]

    pico.codes[0] = 3000
    pico.run(5)
    while_writing = set()
    pico.on_flash_write(lambda: while_writing.add(pico.level(15)))
    push(pico, ACTIVE_LOW)
    pico.run(5)
    # The old config stays in control until the new one has been saved.
    assert (while_writing, levels(changes)) == ({0}, [1, 0, 1, 0])

    pico.write(b"\3")
    pico.run(3)
    assert pico.level(15) == 1
    assert not pico.dma_busy()
    pico.run(2500)
    assert levels(changes) == [1, 0, 1, 0, 1]  # and the watchdog has let it be


OVERLOADED = """
from receptron_fw import pico_workshop, serve, viper
pico_workshop.PicoWorkshop.check_speed = lambda *_: 0
viper.unload = lambda *_: None
serve()
"""


def test_an_overload_or_an_error_stops_dma_and_turns_outputs_off(running):
    pico = running(threshold(), [3000], main=OVERLOADED)
    device = Device(pico)
    measure = "[inputs.m]\nfrom = 'x'\nmeasure = 'rms'\nwindow_ms = 0.008\nrange = [0, 999]"
    device.install(stored(threshold(rate_hz=500_000, stuck_ms=1000) + measure))
    cancel = pico.every(7.3, lambda: pico.codes.__setitem__(0, 3000 - pico.codes[0]))
    pico.run(30)
    cancel()
    pico.codes[0] = 3000
    assert device.status()["problem"].startswith("overload")
    assert pico.level(15) == 0
    assert not pico.dma_busy()

    device.install(stored(threshold()))
    pico.run(3)
    assert pico.level(15) == 1
    number = pico.board.registers["adc_irq"]  # someone disables the interrupt
    pico.write_word(pico.board.registers["nvic"] + 0x80 + 4 * (number >> 5), 1 << number % 32)
    pico.run(40)
    assert pico.level(15) == 0
    assert device.status()["problem"].startswith("sampling stopped")


def test_the_watchdog_restarts_a_hung_board_and_latches_outlast_it(running):
    pico = running(threshold(output="latch = true"), [3000])
    pico.codes[0] = 0
    pico.run(2500)
    changes = pico.watch(15)
    assert (changes, pico.level(15)) == ([], 1)
    pico.hang()
    assert pico.run_until(lambda: pico.level(15) is None, 2100, 10)
    pico.boot()
    assert (pico.level(15), Device(pico).status()["watchdog_restart"]) == (1, True)
    pico.power_cycle()
    pico.boot()
    assert pico.level(15) == 0


WRITES_FILES = """
import machine, os, time, receptron_fw
assert "log.txt" not in os.listdir(), "once only"
classifier = receptron_fw.start()
time.sleep_ms(3)
with open("log.txt", "w") as file:
    file.write("x" * 3000)
time.sleep_ms(3)
print("counters", classifier._control.counters(), ";")
time.sleep_ms(20)
machine.soft_reset()
"""


@long_on_rp2040
def test_a_users_file_write_and_soft_reset(running):
    pico = running(analog("xyz", "max") + IN_ORDER, [1000, 2000, 3000], main=WRITES_FILES)
    changes = pico.watch(15)
    pico.slow_flash()
    found = counters(pico)
    assert found["lost"] > 7000 and changes == []
    pico.codes[0] = 0
    pico.run(0.1)
    assert levels(changes) == [0]  # still deciding
    pico.codes[0] = 1000
    heard(pico, b"soft reboot")
    pico.run(1)
    assert levels(changes) == [0, 1, 0]
    assert not pico.dma_busy()
    heard(pico, b">>> ")
    pico.write(b"print(sum(bytearray(50_000)), 6 * 7)\r")  # nothing is writing into the new heap
    heard(pico, b"0 42")


UPSETS_THE_ADC = """
import machine, time, receptron_fw
adc = %d
with receptron_fw.start() as classifier:
    for _ in range(7):
        time.sleep_us(3370)
        # Skips a channel. Choosing one that is not an input could leave no trace in their order.
        channel = machine.mem32[adc] >> 12 & 7
        machine.mem32[adc + 0x1000] = (channel ^ (1, 2, 0)[channel]) << 12
    time.sleep_ms(5)
    print("counters", classifier._control.counters(), ",", (classifier.decisions(), classifier.values()), ";")
    time.sleep_ms(5)
    raise ValueError
"""


@long_on_rp2040
def test_someone_writes_to_the_adcs_registers_and_then_raises(running, pico):
    main = UPSETS_THE_ADC % pico.board.registers["adc"]
    pico = running(analog("xyz") + IN_ORDER, [1000, 2000, 3000], main=main)
    changes = pico.watch(15)
    found, (decisions, values) = counters(pico)
    assert found["realignments"]
    assert changes == []
    assert (decisions, values) == (
        {"r": True, "out": True},
        pytest.approx({"x": 1000, "y": 2000, "z": 3000}),
    )
    heard(pico, b"ValueError")
    assert pico.level(15) == 0


@long_on_rp2040
def test_a_fifo_overflow_is_counted_and_realigned(pico):
    pico.codes[:3] = 1000, 2000, 3000
    push(pico, analog("xyz", 20_000) + IN_ORDER)
    pico.run(1)
    changes = pico.watch(15)
    for stall_ms in (0.09, 0.11, 0.125, 0.3):
        pico.stall_dma(stall_ms)
        pico.run(1)
    status = pico.device.status()
    assert (changes, pico.level(15), status["realignments"]) == ([], 1, 4)
    push(pico, threshold())


@long_on_rp2040
def test_a_host_that_stops_reading_delays_no_decision(running):
    pico = running(threshold(), [3000])
    checksum = Device(pico).status()["checksum"]
    pico.write(seal("1", f"stream 1 {checksum} 30,36"))
    pico.run(30)
    resume_reading = pico.stop_reading()
    changes, steps_us = pico.watch(15), []
    for number in range(30):
        steps_us.append(pico.now_us)
        pico.codes[0] = 3000 * (number % 2)
        pico.run(77.7)
    assert max(change[0] - us for change, us in zip(changes, steps_us, strict=True)) < 1100
    assert resume_reading()  # some packet was held up
    assert Device(pico).status()["lost"] == 0


NEAR_THE_WRAP = f"""
import machine
from receptron_fw import pico, server
board = server.Server(pico.Pico())
board.control.start()
capture, interrupts = board.control.hardware.capture, machine.disable_irq()
capture.state[{Sampler.FRAMES}] = 0x7FFFFFFF - 100
capture.tap(0, 0, 0)
machine.enable_irq(interrupts)
board.control.counters()
machine.Pin(2, machine.Pin.OUT, value=1)  # the count has been moved
while True:
    board.poll()
"""


@long_on_rp2040
def test_clocks_and_counters_wrap(new_pico):
    pico = new_pico(threshold(output="off_delay_ms = 400"), main=NEAR_THE_WRAP)
    wrap_us = 1000 << 30  # where ticks_ms wraps, and the microsecond timer for the 250th time
    pico.skip(wrap_us / 1000 - 800)
    pico.codes[0] = 3000
    assert pico.run_until(lambda: pico.level(15) == pico.level(2) == 1, 750)
    waited_ms = max(0, (wrap_us - pico.now_us) / 1000 - 300)
    pico.run(waited_ms + 0.001)
    pico.codes[0] = 0
    changes, began_us = pico.watch(15), pico.now_us
    pico.run(450)
    assert began_us < wrap_us < changes[0][0]
    assert changes[0][0] - began_us == pytest.approx(400_500, abs=600)
    status = Device(pico).status()
    assert (status["problem"], status["lost"]) == ("", 0)
    assert 450 <= status["frames"] - ((1 << 30) - 101) - waited_ms <= 500


def disks_during_a_save(pico):
    """The file system as a power cut would leave it, after each operation on the flash."""
    push(pico, threshold(1000))
    disks = [pico.disk()]

    def copy():
        if (disk := pico.disk()) != disks[-1]:
            disks.append(disk)

    cancel = pico.on_flash_write(copy)
    push(pico, boxes_32(1000))
    cancel()
    return disks


def restart_from(disk, emulator):
    pico = emulator(disk=disk)
    pico.codes[:3] = [2000] * 3
    assert pico.run_until(lambda: pico.level(15) or pico.level(10), 1500)
    found = pico.level(15), pico.level(10)
    pico.shut_down()
    return {(1, None): "old", (None, 1): "new"}[found]


@long_on_rp2040
def test_a_power_cut_leaves_the_old_config_or_the_new(pico, emulator):
    disks = disks_during_a_save(pico)
    names = {stored(threshold(1000)): "old", stored(boxes_32(1000)): "new"}
    found = [names[read_file(pico.board, disk, "receptron.dat")] for disk in disks]
    assert len(found) > 10 and found == sorted(found, reverse=True)
    last_old = found.index("new") - 1
    assert [restart_from(disk, emulator) for disk in disks[last_old : last_old + 2]] == [
        "old",
        "new",
    ]


@pytest.mark.long
def test_a_restart_after_every_flash_operation(pico, emulator):
    found = [restart_from(disk, emulator) for disk in disks_during_a_save(pico)]
    assert found == sorted(found, reverse=True) and set(found) == {"old", "new"}


def test_a_damaged_file_leaves_the_pins_undriven(new_pico):
    file = stored(ACTIVE_LOW)
    pico = new_pico(files={"receptron.dat": file[:-40] + b"\0" + file[-39:]})
    changes = pico.watch(15)
    device = Device(pico)
    pico.run(2500)
    assert "damaged" in device.status()["problem"] and changes == []
    assert device.stored().text == ACTIVE_LOW


@pytest.mark.parametrize(
    "seeds", [range(6), pytest.param(range(6, 100), marks=pytest.mark.long)], ids=str
)
@long_on_rp2040
def test_corruptions_where_nothing_checks_bounds(pico, seeds):
    """Forged programs are replayed beside a live one, whose pin shows any stray write."""
    push(pico, threshold())
    pico.codes[0] = 3000
    pico.run(3)
    changes, device = pico.watch(15), pico.device
    programs = [compile_plan(random_plan(seed, 2, 2)) for seed in (1, 4, 7)]
    played = 0
    for seed in seeds:
        pico.write(damage_stream(push_lines(stored(threshold()), seed), seed) + b"\n")
        program = programs[seed % 3]
        device._upload(
            damage_program(program, seed) if seed % 6 else damage_file(program.replay_file(), seed)
        )
        try:
            device.request("load", "30", "own", 1 + seed % 2 * 6)
            width = len(program.plan.frame_inputs)
            rows = b"".join(b"\5\0\0\0" + bytes([7 * n, n | 128]) * width for n in range(16))
            played += device.request("play", b64encode(rows).decode()).startswith("done")
        except DeviceError as error:
            assert "answer" not in str(error), seed
    assert played and changes == []
    assert (device.status()["problem"], device.stored().text) == ("", threshold())


LOCKED = f"""
import micropython
from receptron_fw import loader, pico, store
from receptron_fw.viper import run_steps
loaded = loader.load(store.File(pico.Pico().read_store), True)
entry, set_slot, width = loaded.entry, loaded.set_slot, loaded.sampling.width
def main():
    micropython.heap_lock()
    for frame in range(150):
        for slot in range(width):
            set_slot(slot, (frame // 50 * 2047 + frame * slot) % 4096)
        loaded.words[{Word.FRAMES}] = loaded.slots
        loaded.words[{Word.FRAME_COUNT}] = 1
        run_steps(entry)
    micropython.heap_unlock()
    print("stepped", frame, ";")
main()
"""


def test_every_stage_runs_with_the_heap_locked(new_pico):
    text = analog("xy", hysteresis=5, stuck_ms=9) + "".join(
        f"[inputs.{kind}]\nfrom = 'x'\nmeasure = '{kind}'\nwindow_ms = 60\nrange = [0, 4000]\n"
        for kind in WINDOW_MEASURES
    )
    text += """
        [inputs.f]\nrange = [0, 1]\n[inputs.p]\nkind = 'pulse'\npin = 2\nwindow_ms = 9
        [receptrons.s]\nweights = { x = 1, f = 2 }\nthreshold = 9
        [classifiers.v]\nclasses = ['a', 'b']\nboxes = [{ votes = [0, 1], where = { y = [9, 99] } }]
        [classifiers.l]\nclasses = ['a']\nrules = [{ class = 'a', where = { y = [9, 99] } }]
        [spiking.n]\ninputs = ['p', 'f']\nlogic = 'p ^ f'
        [outputs.o]\nwhen = 'not s'\non_delay_ms = 2\npulse_ms = 2\nlatch = true
    """
    assert "stepped 149" in heard(new_pico(text, main=LOCKED), b";")


@pytest.mark.parametrize("count", [6, pytest.param(1000, marks=pytest.mark.long)])
@long_on_rp2040
def test_pushes_leave_the_free_heap_level(pico, count):
    files = [stored(f"[inputs.x]\npin = 26\n# {n}") for n in range(2)]
    free_bytes = []
    for number in range(count):
        assert pico.device.install(files[number % 2])["changed"]
        if number in (3, count - 1):
            free_bytes.append(pico.device.status()["free_bytes"])
    assert free_bytes[1] >= free_bytes[0] - 256
