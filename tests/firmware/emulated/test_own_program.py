"""The link and the teach buttons beside a user's own program, under `receptron_fw.start()`."""

import itertools

import pytest

from receptron import DeviceError, loads
from receptron.control import deploy, lessons
from receptron.control.status import survey
from receptron.devices.client import Device
from receptron_fw.link import seal
from support import heard, long_on_rp2040, only_on, threshold

CONFIG = """
rate_hz = 200
[inputs.t]
range = [0, 100]
[classifiers.c]
classes = ["warm", "hot"]
buttons = { hot = 2 }
[outputs.fan]
pin = 15
when = "c.warm"
"""
FEEDS = """
import time, receptron_fw
from machine import Pin
switch = Pin(3, Pin.IN, Pin.PULL_UP)
with receptron_fw.start() as classifier:
    while True:
        classifier.feed(t=40 if switch.value() else 90)
        classifier.wait()
        print(sorted(classifier.decisions().items()))
        time.sleep_ms(20)
"""


@only_on("rp2350")
def test_commands_and_buttons_work_beside_a_program_that_feeds_and_prints(new_pico):
    pico = new_pico(CONFIG, main=FEEDS)
    device = Device(pico)
    assert survey(device)["inputs"] == {"t": 40}
    stream = device.stream(deploy.running(device), ["t"], 1)
    assert {code for rows in itertools.islice(stream, 12) for code in rows.trace["t"]} == {1638}
    stream.close()
    assert lessons.teach(device, "warm", 0.05).windows == {"t": [39.8, 40.2]}
    assert pico.run_until(lambda: pico.level(15), 50)
    assert deploy.push(loads(CONFIG.replace("fan", "blower")), device).taught_count == 1
    heard(pico, b"[('blower', True), ('c', 'warm')]")

    pico.apply(3, False)
    pico.run(100)
    pico.apply(2, False)
    pico.run(600)
    pico.release(2)
    heard(pico, b"[('blower', False), ('c', 'hot')]")


READS_THE_TERMINAL = """
import sys, time, receptron_fw
with receptron_fw.start():
    print("ready")
    time.sleep_ms(150)
    print("late", sys.stdin.readline().strip(), ";")
    print("prompt", input(), "!")
    while True:
        time.sleep_ms(100)
"""


@long_on_rp2040
def test_the_program_keeps_its_own_input_and_its_ctrl_c(new_pico):
    pico = new_pico(CONFIG.replace('"c.warm"', '"t.fault"'), main=READS_THE_TERMINAL)
    heard(pico, b"ready", 3)
    pico.write(b"# typed early\n")
    assert "late # typed early ;" in heard(pico, b";")
    pico.write(b"42\r")
    assert "prompt 42 !" in heard(pico, b"!")
    # In the middle of a request, which runs in the timer's callback.
    device = Device(pico)
    device.request("lesson", "warm")
    device.request("abandon")
    pico.run(10)
    assert pico.level(15) == 1
    pico.write(seal("1", "status"))
    pico.run(8)
    pico.write(b"\3")
    assert "KeyboardInterrupt" in heard(pico, b">>> ")
    assert (pico.level(15), pico.dma_busy()) == (0, False)


ASKS = """
import receptron_fw
classifier = receptron_fw.start()
print("got", float(input("t? ")), ";")
"""


@only_on("rp2350")
def test_a_command_disturbs_neither_input_nor_the_prompt(new_pico):
    pico = new_pico(threshold(), main=ASKS)
    pico.codes[0] = 3000
    heard(pico, b"t? ", 3)
    changes = pico.watch(15)
    assert Device(pico).status()["problem"] == ""
    pico.run(3200)
    pico.write(b"42\r")
    assert "got 42.0 ;" in heard(pico, b">>> ")
    assert Device(pico).status()["problem"] == ""
    assert (pico.level(15), changes) == (1, [])


READS_LINES = """
import sys, receptron_fw
with receptron_fw.start():
    print("ready")
    while sys.stdin.readline()[0] in "#$\\x15":
        pass
"""


@only_on("rp2350")
def test_a_program_that_takes_every_line_gets_only_ones_that_it_can_tell_apart(new_pico):
    pico = new_pico(threshold(), main=READS_LINES)
    pico.codes[0], pico.patience = 3000, 1
    heard(pico, b"ready", 3)
    with pytest.raises(DeviceError, match="a program of your own"):
        Device(pico)
    assert pico.level(15) == 1


NESTED = """
import time, receptron_fw
from machine import Pin
switch = Pin(3, Pin.IN, Pin.PULL_UP)
shows_deep = Pin(4, Pin.OUT)
def nested(calls):
    if calls > 1:
        return nested(calls - 1)
    classifier.feed(t=40)
    time.sleep_ms(20)
    while is_deep and not switch.value():  # or a request could come between two calls
        shows_deep.on()
        classifier.feed(t=40)
        time.sleep_ms(20)
with receptron_fw.start() as classifier:
    while True:
        is_deep = not switch.value()
        nested(8 if is_deep else 4)
"""


@only_on("rp2040")  # which has the smaller stack
def test_requests_leave_the_interrupt_its_share_of_the_stack(new_pico):
    text = CONFIG.replace("rate_hz = 200", "rate_hz = 4000")
    pico = new_pico(text, main=NESTED)
    device = Device(pico)
    lessons.teach(device, "warm", 0.02)
    assert pico.run_until(lambda: pico.level(15), 50)
    assert deploy.push(loads(text.replace("fan", "blower")), device).taught_count == 1
    pico.apply(3, False)
    assert pico.run_until(lambda: pico.level(4), 200)
    with pytest.raises(DeviceError, match="too many calls deep"):
        device.request("undo")
    pico.release(3)
    pico.run(50)
    assert device.request("undo") == ["c", "warm"]
    assert device.status()["problem"] == ""


@only_on("rp2350")
def test_ctrl_c_drops_a_typed_lesson(new_pico):
    pico = new_pico(CONFIG, main=FEEDS)
    Device(pico)
    pico.write(b"teach warm\r")
    pico.run(300)
    pico.write(b"\3")
    assert "dupterm" not in heard(pico, b">>> ", 0.3)
    assert Device(pico).stored().taught == []


ALLOCATES_ATOMICALLY = """
import gc, time
from receptron_fw.pico import Pico
def action():
    began_us = time.ticks_us()
    {"a": 1, "b": 2, "c": 3, "d": began_us}
    return time.ticks_diff(time.ticks_us(), began_us)
pico = Pico()
gc.collect()
ballast = [bytearray(10_000) for _ in range(gc.mem_free() // 10_000 - 3)]
gc.threshold(%d)
longest_us = max(pico.atomically(action) for _ in range(1500))
began_us = time.ticks_us()
gc.collect()
print("ratio", time.ticks_diff(time.ticks_us(), began_us) // longest_us, "end")
"""


@only_on("rp2350")
@pytest.mark.parametrize("threshold_bytes", [-1, 8192])
def test_garbage_is_not_collected_while_the_interrupt_waits(new_pico, threshold_bytes):
    text = heard(new_pico(main=ALLOCATES_ATOMICALLY % threshold_bytes), b"end", 5)
    assert int(text.split()[-2]) > 4
