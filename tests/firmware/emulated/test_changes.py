"""Changes of state on real MicroPython: pushes, lessons, resets and wires that break."""

import signal
import subprocess

import pytest

from receptron import ConfigError, DeviceError, loads
from receptron.control import deploy, lessons
from receptron.control.status import survey
from receptron.devices.client import Device
from receptron.devices.wire import Wire
from support import (
    RECEPTRON,
    analog,
    heard,
    long_on_rp2040,
    on_port,
    only_on,
    push,
    stop_and_restart,
    stored,
    threshold,
)

TANK = """
rate_hz = 10
[inputs.tank]
pin = 26
range = [0, 100]
valid = [2, 98]
hysteresis = 10
[receptrons.low]
boxes = [{ tank = [-inf, 30] }]
[outputs.pump]
pin = 15
when = "low"
"""
DOSE = (
    analog("xy")
    + """
[receptrons.dry]
boxes = [{ x = [2000, inf] }]
[classifiers.colour]
classes = ["red"]
inputs = ["y"]
[outputs.dose]
pin = 15
when = "dry"
pulse_ms = 5
[outputs.alarm]
pin = 14
when = "dry"
latch = true
"""
)


def levels(changes):
    return [level for _, level in changes]


@long_on_rp2040
def test_a_push_that_a_full_flash_refuses_changes_no_pin(new_pico):
    pico = new_pico(threshold())
    pico.fill_flash()
    device = Device(pico)
    changes = pico.watch(15), pico.watch(14)
    new = threshold(output="active_low = true\n[outputs.b]\npin = 14\nwhen = 'high'\nsafe = 'on'")
    with pytest.raises(ConfigError, match="flash may be full"):
        deploy.push(loads(new), device)
    pico.run(5)
    assert (changes, pico.level(14), pico.file("receptron.dat.new")) == (([], []), None, None)
    pico.codes[0] = 3000
    pico.run(3)
    assert pico.level(15) == 1


def test_a_wire_that_breaks_during_a_slow_frame_never_starts_the_pump(pico):
    pico.codes[0] = 2457  # 60
    push(pico, TANK)
    changes = pico.watch(15)
    for _ in range(3):
        pico.run(137)
        pico.codes[0] = 0
        pico.run(100)
        pico.codes[0] = 2457
    loose = pico.every(2900, lambda: pico.codes.__setitem__(0, 2457 * (int(pico.now_us) % 3 == 0)))
    pico.run(210)
    assert (changes, survey(pico.device)["faults"]) == ([], ["tank"])
    loose()
    pico.codes[0] = 800
    pico.run(210)
    assert levels(changes) == [1]


@long_on_rp2040
def test_pulses_slower_than_their_window_read_steadily(pico):
    program = push(pico, "[inputs.meter]\nkind = 'pulse'\npin = 5\nrange = [0, 40]\nwindow_ms = 20")
    stop = pico.every(31_250, lambda: pico.apply(5, int(pico.now_us // 31_250) % 2))
    pico.run(200)
    readings = []
    for number in range(16):
        if number == 8:
            stop()
        pico.run(35)
        readings.append(pico.device.peek(program, ["meter"])["meter"][0] * 40 / 4095)
    assert readings[:8] == pytest.approx([16] * 8, abs=0.3)
    assert readings[9:] == sorted(readings[9:], reverse=True) and readings[-1] == 0


@long_on_rp2040
def test_no_command_gives_a_second_dose(pico):
    push(pico, threshold())
    push(pico, DOSE)
    dose, alarm = pico.watch(15), pico.watch(14)
    pico.codes[0] = 3000
    pico.run(10)
    deploy.push(loads(DOSE + "# one more comment"), pico.device)
    assert (levels(dose), levels(alarm)) == ([1, 0], [1])
    lessons.teach(pico.device, "red", 0.01)
    alarm.clear()
    pico.device.request("undo")
    assert alarm == []
    stop_and_restart(pico)
    deploy.push(loads(DOSE.replace("2000", "2100")), pico.device)
    pico.run(10)
    assert levels(dose) == [1, 0]
    for pico.codes[0] in (0, 3000):
        pico.run(10)
    assert levels(dose) == [1, 0, 1, 0]


@only_on("rp2350")
def test_a_watchdog_restart_gives_no_second_dose_and_leaves_the_users_scratch_words(new_pico):
    pico = new_pico(DOSE)
    scratch = [pico.board.registers["watchdog"] + 0x0C + 4 * n for n in range(4)]
    pico.boot()
    pico.codes[0] = 3000
    pico.run(10)
    for address in scratch:
        assert pico.read_word(address) == 0
        pico.write_word(address, 0xFFFF)
    dose = pico.watch(15)
    pico.hang()
    assert pico.run_until(lambda: pico.level(15) is None, 2100, 10)
    pico.boot()
    assert (levels(dose), pico.level(14)) == ([None, 0], 1)
    assert [pico.read_word(address) for address in scratch] == [0xFFFF] * 4


COPIES_A_UF2 = """
import machine, receptron_fw
watchdog = %d
if machine.mem32[watchdog + 8] == 0:
    machine.WDT(timeout=5)
    machine.mem32[watchdog + 0x1C] = 0  # as the boot ROM leaves it
    while True:
        pass
receptron_fw.serve()
"""


@long_on_rp2040
def test_the_timed_reboot_that_ends_a_uf2_copy_is_not_a_hang(new_pico, pico):
    watchdog = pico.board.registers["watchdog"]
    pico = new_pico(threshold(), main=COPIES_A_UF2 % watchdog)
    assert pico.run_until(lambda: pico.level(15) == 0, 1500)
    device = Device(pico)
    assert (pico.read_word(watchdog + 8), device.status()["watchdog_restart"]) == (1, False)


@long_on_rp2040
def test_reset_fails_while_a_fault_hides_the_cause(pico):
    push(pico, threshold(output="latch = true", valid=[10, 4000]))
    for pico.codes[0] in (3000, 0):
        pico.run(3)
    done = on_port(pico, *RECEPTRON, "reset", "-d", "PORT", status=2)
    assert (done.stdout, "still latched, because x has a fault" in done.stderr) == ("", True)
    assert "its latch is still set" in on_port(pico, *RECEPTRON, "status", "-d", "PORT").stdout
    pico.codes[0] = 100
    assert on_port(pico, *RECEPTRON, "reset", "-d", "PORT").stdout == "out is off\n"
    assert pico.level(15) == 0


@only_on("rp2350")
@pytest.mark.parametrize(("number", "most_ms"), [(signal.SIGTERM, 1000), (signal.SIGKILL, 2400)])
def test_a_lesson_ends_with_its_host(pico, number, most_ms):
    push(pico, DOSE.replace("pulse_ms = 5", ""))
    pico.codes[0] = 3000
    pico.run(3)
    wire = Wire(None)

    def carry():
        wire.send(pico.read(0))
        if data := wire.receive(0.002):
            pico.write(data)

    with subprocess.Popen([*RECEPTRON, "teach", "red", "--seconds", "50", "-d", wire.name]) as host:
        while pico.level(15) and host.poll() is None:
            pico.run(1)
            carry()
        host.send_signal(number)
        while host.poll() is None:
            carry()
            pico.run(1)
    assert pico.run_until(lambda: pico.level(15), most_ms, 10)
    pico.device = Device(pico)
    assert (pico.device.status()["lesson"], pico.device.stored().taught) == (None, [])


IN_ORDER = "[receptrons.r]\nboxes = [{ x = [900, 1100], y = [1900, 2100], z = [2900, 3100] }]\n"
IN_ORDER += "[outputs.out]\npin = 15\nwhen = 'r'\n"
READS_THE_ADC = """
import machine, time
from machine import ADC
class Driver:
    def __init__(self):
        self.channels = [(ADC(4), 1)]
class Mine(ADC):
    pass
class Holder:
    read_u16 = None
early, driver, mine, holder = ADC(26), Driver(), Mine(28), Holder()
holder.read_u16 = ADC(28).read_u16
import receptron_fw, umachine
def main():
    local = ADC(machine.Pin(27))
    def late():
        import machine
        return machine.ADC(ADC.CORE_TEMP)
    adcs = [early, driver.channels[0][0], local, mine, holder, umachine.ADC(4)]
    refusals = 0
    with receptron_fw.start() as classifier:
        for adc in adcs + [machine.ADC(4), late()]:
            time.sleep_us(3370)
            try:
                adc.read_u16()
            except OSError as error:
                refusals += "use values()" in str(error)
        print("found", (refusals, classifier.status()["realignments"]), ";")
        time.sleep_ms(20)
    print("after", early.read_u16() >> 4, "!")
main()
"""


@pytest.mark.parametrize("rate_hz", [1000, 60_000])
def test_a_users_own_adc_reading_raises_while_the_classifier_samples(new_pico, rate_hz):
    pico = new_pico(analog("xyz", rate_hz) + IN_ORDER, main=READS_THE_ADC)
    pico.codes[:3] = 1000, 2000, 3000
    changes = pico.watch(15)
    assert "found (8, 0)" in heard(pico, b";", 3)
    assert levels(changes) == [0, 1]
    assert "after 1000" in heard(pico, b"!")


@only_on("rp2040")
@pytest.mark.parametrize("rate_hz", [pytest.param(70_000, marks=pytest.mark.long), 80_000])
def test_blocks_of_one_frame_leave_time_for_the_link(pico, rate_hz):
    push(pico, analog("xyz", rate_hz) + IN_ORDER)
    in_interrupt = [pico.run(0.0071) or bool(pico.mcu.core.ipsr) for _ in range(1000)]
    assert 300 < sum(in_interrupt) < 900
    push(pico, threshold())


HIDES_AN_ADC = """
import machine, time
def main(adc=machine.ADC(4)):
    import receptron_fw
    with receptron_fw.start() as classifier:
        for _ in range(15):
            time.sleep_us(1337)
            adc.read_u16()
        print("realigned", classifier.status()["realignments"] > 0, classifier.decisions()["r"], ";")
        time.sleep_ms(20)
main()
"""


@only_on("rp2040")
def test_a_reading_that_escapes_the_guard_does_not_leave_the_channels_swapped(new_pico):
    pico = new_pico(analog("xyz", 40_000) + IN_ORDER, main=HIDES_AN_ADC)
    pico.codes[:3] = 1000, 2000, 3000
    assert "realigned True True" in heard(pico, b";", 3)


@long_on_rp2040
def test_a_pulled_down_input_falls_when_its_switch_opens(pico):
    push(pico, "[inputs.door]\nkind = 'digital'\npin = 4\n[outputs.lamp]\npin = 15\nwhen = 'door'")
    changes = pico.watch(15)
    for _ in range(2):
        pico.apply(4, True)
        pico.run(3)
        pico.release(4)
        pico.run(3)
    assert levels(changes) == [1, 0, 1, 0]


@only_on("rp2350")
def test_a_pico_2_refuses_a_pulled_down_pulse_input_whatever_board_the_config_names(pico):
    with pytest.raises(ConfigError, match=r"inputs\.p\.pull.*RP2350-E9"):
        deploy.push(loads("[inputs.p]\nkind = 'pulse'\npin = 4"), pico.device)
    assert deploy.push(
        loads("[inputs.p]\nkind = 'pulse'\npin = 4\npull = 'up'"), pico.device
    ).changed


SHOWS_ITS_STEPS = """
import rp2, receptron_fw
from receptron_fw import pico
light = pico.Pico.light
pico.Pico.light = lambda self, on: (print("light", self.capture), light(self, on))
with receptron_fw.start() as classifier:
    running = classifier._control.hardware.capture
    class Spy:
        def __init__(self, dma):
            self.dma, self.channel, self.pack_ctrl = dma, dma.channel, dma.pack_ctrl
            self.irq, self.close = dma.irq, dma.close
        def active(self, on):
            fields = rp2.DMA.unpack_ctrl(self.ctrl)
            print("abort", fields["enable"], fields["chain_to"] == self.channel)
            self.dma.ctrl = self.ctrl
            self.dma.active(on)
    running.channels = list(map(Spy, running.channels))
print(";")
"""


def test_the_light_is_set_up_before_sampling_and_dma_is_unchained_before_an_abort(new_pico):
    config = analog() + "[classifiers.c]\nclasses = ['a']\nbuttons = { a = 2 }"
    said = heard(new_pico(config, main=SHOWS_ITS_STEPS), b";").split()
    assert said == ["light", "None", *["abort", "0", "True"] * 3, ";"]


@long_on_rp2040
def test_a_command_that_leaves_the_board_stopped_fails(new_pico):
    takes_dma = (
        "import rp2, receptron_fw\nheld = []\ntry:\n    while True: held.append(rp2.DMA())\n"
    )
    pico = new_pico(main=takes_dma + "except OSError: pass\nreceptron_fw.serve()")
    device = Device(pico)
    with pytest.raises(DeviceError, match=r"saved, but the board has stopped.*DMA"):
        deploy.push(loads(threshold(output="active_low = true")), device)
    with pytest.raises(DeviceError, match=r"not running.*DMA"):
        device.request("restart")
    assert (pico.level(15), device.stored().file) == (
        1,
        stored(threshold(output="active_low = true")),
    )
