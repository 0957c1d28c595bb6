"""The cost model against the emulators: what `check` accepts, a board can do."""

import pytest

import large_configs as large
from cost_samples import (
    KEEPS_ITS_CODE,
    control_plans,
    estimated_cycles,
    measured_cycles,
    plain_plans,
)
from random_configs import random_plan
from receptron import ConfigError, DeviceError, loads
from receptron.compiler import compile_plan
from receptron.compiler.blocks import scans_per_block
from receptron.compiler.cost import CYCLES, FIRMWARE_BYTES
from receptron.compiler.limits import checked
from receptron.conformance import compare
from receptron.conformance.vectors import vectors
from receptron.control import deploy, lessons
from receptron.devices.client import Device
from receptron.plan.boards import board
from support import boxes_32, heard, only_on, push, stop_and_restart, threshold, with_heap

LONG = pytest.mark.long


@only_on("rp2040")  # the other emulator's cycles are approximate
@pytest.mark.parametrize(
    ("step", "seeds"), [(11, range(4)), pytest.param(1, range(4, 100), marks=LONG)], ids=str
)
def test_the_estimated_time_is_never_under_the_boards_own(new_pico, step, seeds):
    device = Device(new_pico(main=KEEPS_ITS_CODE))
    for plan in (plain_plans() + control_plans())[::step]:
        program = compile_plan(plan)
        measured = measured_cycles(device, program, "fast")
        assert measured <= estimated_cycles(program, "fast") <= 1.6 * measured, plan.config.text
    for seed in seeds:  # none of which the model was fitted to
        program, tables = compile_plan(random_plan(seed, 4, 6)), ("fast", "compact")[seed % 2]
        measured = measured_cycles(device, program, tables)
        assert measured <= estimated_cycles(program, tables) <= 2 * measured, seed


@pytest.mark.long
@only_on("rp2040")
def test_the_rate_that_check_advises_runs_on_the_busiest_signal(pico):
    text = threshold(rate_hz=500_000, output="latch = true\nsafe = 'on'\nreset_pin = 2")
    with pytest.raises(ConfigError) as refusal:
        checked(loads(text))
    push(pico, text.replace("500000", str(refusal.value).split("rate_hz = ")[1].split()[0]))
    pico.apply(2, False)  # so that the pin follows every frame
    changes = pico.watch(15)
    stop = pico.on_conversion(lambda _: pico.codes.__setitem__(0, 3000 - pico.codes[0]))
    pico.run(30)
    stop()
    assert len(changes) > 7000
    status = pico.device.status()
    assert (status["problem"], status["lost"]) == ("", 0)
    push(pico, threshold())


@pytest.mark.long
@only_on("rp2040")
def test_max_gives_way_on_a_board_that_is_slower_than_the_estimate(pico, monkeypatch):
    text = threshold(rate_hz="max")
    honest_hz = loads(text).timing.rate_hz
    monkeypatch.setitem(CYCLES, "frame", CYCLES["frame"] - 60)
    plan = loads(text)
    pushed = deploy.push(plan, pico.device)
    assert honest_hz <= pushed.rate_hz < plan.timing.rate_hz and "slower" in pushed.notes[0]
    assert deploy.running(pico.device).plan.timing.rate_hz == pushed.rate_hz
    push(pico, threshold())


def test_check_accepts_the_headline_rate():
    cost = checked(loads(boxes_32("max", 8, "on_delay_ms = 1\noff_delay_ms = 2"))).cost
    assert (round(cost.plan.timing.rate_hz), scans_per_block(cost)) == (166_667, 1)


def test_a_board_has_the_heap_that_its_file_says(new_pico):
    pico = new_pico(
        main="import gc, time\ntime.sleep(0.5)\ngc.collect()\nprint(gc.mem_free(), ';')"
    )
    # Later releases of MicroPython leave about 17 KB less than the one that the tests run.
    assert 15_000 < int(heard(pico, b";").split()[0]) - pico.board.heap_bytes < 25_000


LARGE = {
    "boxes on four inputs": large.many_boxes(4),
    "a long text": large.long_text(),
    "boxes on six inputs": large.many_boxes(6),
    "boxes at a high rate": large.many_boxes(3, 20_000),
    "votes": large.many_votes(6, 96),
    "the largest for a Pico 2": large.many_votes(16, 96, 14, board="pico2"),
    "truth tables": large.many_truth_tables(24),
    "synapses": large.many_synapses(),
    "short spectra": large.many_spectra(32),
    "long spectra": large.many_spectra(1024),
    "lessons": large.many_lessons(8, 4),
}


def sizes(*quick):
    cases = [pytest.param(name, marks=[] if name in quick else [LONG]) for name in LARGE]
    return pytest.mark.parametrize("name", cases)


@only_on("rp2350")  # memory is the same on both chips, and this emulator is the faster
@sizes("boxes on four inputs")
def test_a_config_does_everything_in_the_memory_that_the_model_gives_it(new_pico, name):
    text = LARGE[name]
    program = checked(loads(text))
    heap_bytes = FIRMWARE_BYTES + program.cost.needed_bytes
    pico = new_pico(text, main=with_heap(heap_bytes))
    pico.codes[:3] = 3000, 1000, 1000
    assert pico.run_until(lambda: pico.level(15), 4000, 10)
    device = Device(pico)
    lessons.teach(device, "red", 0.01)
    assert pico.run_until(lambda: pico.level(15), 100)
    changes, written = pico.watch(15), []
    stop = pico.on_flash_write(lambda: written.append(1))
    frames = vectors(program.plan, most_hold_frames=1).frames()[:20]
    assert compare(compile_plan(program.plan, True), device, [(frames, None)])
    stop()
    assert not written, "the replay had to go through the flash"
    assert deploy.push(loads(text + "# one more comment"), device).taught_count >= 1
    device.request("undo")
    assert changes == []
    stop_and_restart(pico)
    assert deploy.push(loads(text.replace("[2000, inf]", "[2001, inf]")), device, True).changed
    assert pico.run_until(lambda: pico.level(15), 100)


@only_on("rp2350")
@pytest.mark.parametrize(
    "names",
    [["boxes on four inputs", "votes"], pytest.param([*LARGE] * 2, marks=LONG)],
    ids=len,
)
def test_on_a_pico_w_each_config_can_replace_another(new_pico, names):
    pico = new_pico(main=with_heap(board("pico_w").heap_bytes))
    pico.codes[0] = 3000
    device, pushed = Device(pico), 0
    for name in names:
        try:
            checked(loads(LARGE[name].replace("'pico2'", "'pico'").replace("'pico'", "'pico_w'")))
        except ConfigError:
            continue
        pushed += deploy.push(loads(LARGE[name]), device, True).changed
        assert pico.run_until(lambda: pico.level(15), 100), name
    assert pushed > len(names) / 2


@only_on("rp2350")
def test_a_config_with_no_room_beside_the_old_one_is_tried_in_its_place(new_pico):
    old = large.many_boxes(3).replace("pin = 15", "pin = 14")
    new, too_large = (
        large.many_votes(3, 32, rate_hz=20_000),
        large.many_votes(3, 96, rate_hz=20_000),
    )
    # The tables take 26, 89 and 181 KB, and the firmware, with its log, about 88 KB while it
    # tries them.
    pico = new_pico(old, main=with_heap(193_000))
    pico.codes[0] = 3000
    device = Device(pico)
    assert pico.run_until(lambda: pico.level(14), 100)
    changes = pico.watch(14)
    with pytest.raises(DeviceError, match="too slow"):
        device.install(compile_plan(loads(large.many_votes(3, 32, rate_hz=166_667))).file())
    assert changes == []
    with pytest.raises(DeviceError, match="does not fit"):
        device.install(compile_plan(loads(too_large)).file())
    pico.run(25)
    assert ([level for _, level in changes], device.stored().text) == ([0, 1], old)
    assert device.install(compile_plan(loads(new)).file())["changed"]
    pico.run(25)
    assert (pico.level(14), pico.level(15)) == (0, 1)
