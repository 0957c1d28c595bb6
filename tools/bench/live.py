"""From ADC to pin on the running firmware, watched from outside the chip."""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from receptron import ConfigError, load, loads
from receptron.compiler import compile_plan
from receptron.compiler.busiest import busiest_frames
from receptron.conformance.benchmark import synthetic_config
from receptron.control import deploy
from receptron.model import Model
from receptron.plan import Plan
from receptron.resources import EXAMPLES
from receptron.trace import Frames

from . import peers
from .chip import Chip
from .models import DataSet, Models, plan_of
from .report import Report

_LOAD_FRAMES = 2000


@contextmanager
def _playing(chip: Chip, frames: Frames) -> Iterator[None]:
    """A new row for every frame that the ADC converts."""
    adc, rows = chip.pico.mcu.adc, itertools.cycle(frames.tolist())
    convert = adc.on_adc_read

    def next_row(channel: int) -> None:
        if channel == 0:
            chip.pico.codes[:3] = next(rows)
        convert(channel)

    adc.on_adc_read = next_row
    yield
    adc.on_adc_read = convert


def _four_outputs(data: DataSet, delays: int = 4) -> dict[str, Any]:
    """The 32 fitted boxes, eight to an output, with hysteresis of about 8 codes."""
    boxes = [rule["where"] for rule in data.rules["classifiers"]["label"]["rules"] if rule["where"]]
    boxes = list(itertools.islice(itertools.cycle(boxes), 32))
    timed = {"on_delay_ms": 1, "off_delay_ms": 2}
    return {
        "inputs": {name: e | {"hysteresis": 1} for name, e in data.rules["inputs"].items()},
        "receptrons": {f"u{n}": {"boxes": boxes[n::4]} for n in range(4)},
        "outputs": {
            f"o{n}": {"pin": 15 - n, "when": f"u{n}"} | (timed if n >= 4 - delays else {})
            for n in range(4)
        },
    }


def _push_fastest(chip: Chip, config: dict[str, Any]) -> Plan:
    chip.restart()  # so that the last config is not taking the processor meanwhile
    try:
        deploy.push(plan := plan_of(config, rate_hz="max"), chip.device)
    except ConfigError as error:
        rate_hz = int(re.findall(r"rate_hz = (\d+)", str(error))[0])
        deploy.push(plan := plan_of(config, rate_hz=rate_hz), chip.device)
    return plan


def _worst_delay_us(chip: Chip, rows: list[list[int]], meanwhile: Callable[[], object]) -> float:
    """Steps between two rows, each step coming a varying while after the pin answered the last."""
    pico, random = chip.pico, np.random.default_rng(0)
    pico.codes[:3] = rows[0]
    pico.run(0.5)
    changes = pico.watch(15)
    steps_us: list[float] = []

    def step() -> None:
        if len(changes) == len(steps_us) and random.random() < 0.3:
            steps_us.append(pico.now_us)
            pico.codes[:3] = rows[len(steps_us) % 2]

    cancel = pico.every(29.3, step)
    meanwhile()
    cancel()
    return max(change[0] - step_us for change, step_us in zip(changes, steps_us, strict=False))


def _off_and_on(answers: Any, rows: Any) -> list[list[int]]:
    """Two rows that differ in one input alone, so that no frame can mix them."""
    for row in rows[:200]:
        line = np.tile(row, (256, 1))
        line[:, 0] = np.linspace(rows[:, 0].min(), rows[:, 0].max(), 256)
        found = answers(line)
        steady = [
            np.flatnonzero(np.convolve(found == level, np.ones(9), "same") == 9) for level in (0, 1)
        ]
        if all(map(len, steady)):
            return [line[at[0]].tolist() for at in steady]
    raise RuntimeError("no input alone changes the answer")


def adc_to_pin(chip: Chip, models: Models, report: Report) -> None:
    data = models["skin"]
    columns = "frames/s", "block", "CPU free, %", "CPU free in the worst case, %", "lost"
    report.table("ADC to pin, skin.csv played into the pins", "", *columns)
    for title, config, least_hz, least_free in (
        ("32 boxes, hysteresis and delays on 4 outputs", _four_outputs(data), 166_666, 25),
        ("the fitted classifier", data.voting, 110_000, 0),
    ):
        plan = _push_fastest(chip, config)
        free = []
        for frames in (data.frames(plan, data.stretches(_LOAD_FRAMES)), busiest_frames(plan)):
            with _playing(chip, frames):
                free.append(100 - chip.interrupt_share(plan.timing.duration_ms(_LOAD_FRAMES)))
        status = chip.device.status()
        rate_hz = 0 if status["problem"] or status["lost"] else plan.timing.rate_hz
        report.row(title, rate_hz, compile_plan(plan).cost.scans_per_block, *free, status["lost"])
        report.at_least(f"ADC to pin, {title}, frames/s", rate_hz, least_hz)
        if least_free:
            report.at_least("and the CPU left free, %", free[0], least_free)

    report.table("Worst delay from an input step to its pin", "", "us")
    plan = _push_fastest(chip, _four_outputs(data, delays=3))
    rows = _off_and_on(lambda line: Model(plan).run(line)["o0"], data.frames(plan, data.test))
    # Each status request is serial traffic, and a full garbage collection.
    delay_us = _worst_delay_us(chip, rows, lambda: [chip.device.status() for _ in range(3)])
    report.row("receptron, during garbage collection and serial traffic", delay_us)
    report.at_most("worst delay from input to pin, us", delay_us, 60)
    peer = peers.source_peer(chip, data.tree, "viper")
    script = peers.polling_script(peer, 600, "if frame % 200 == 100: gc.collect()")
    rows = _off_and_on(data.tree.predict, data.codes[data.test])
    chip.begin(script)
    chip.pico.run_until(lambda: chip.pico.mcu.adc.busy, 1000, 0.0113)
    report.row(
        "a polling loop that collects a nearly empty heap", _worst_delay_us(chip, rows, chip.result)
    )


def costs(chip: Chip, models: Models, report: Report) -> None:
    report.table("Costs", "", "")

    def measured(what: str, value: float, limit: float) -> None:
        report.row(what, value)
        report.at_most(what, value, limit)

    chip.restart()
    empty_bytes = chip.execute("import gc; gc.collect(); print(gc.mem_free())")
    config = _four_outputs(models["skin"])
    deploy.push(plan_of(config, rate_hz="max"), chip.device)
    used_kb = (empty_bytes - chip.device.status()["free_bytes"]) / 1024
    measured("RAM for firmware, ring and tables, after a push, KB", used_kb, 64)

    chip.restart()
    xor = load(EXAMPLES / "xor.toml").config.spiking["xor"].model_dump(exclude_unset=True)
    network = {"xor": xor | {"inputs": ["u0", "u1"], "logic": "u0 ^ u1"}}
    config["outputs"]["o3"]["when"] = "xor"
    deploy.push(plan := plan_of(config, spiking=network), chip.device)
    with _playing(chip, models["skin"].frames(plan, models["skin"].timed)):
        chip.pico.run(100)
        measured("CPU at 1 kHz, with the XOR network too, %", chip.interrupt_share(200), 6)

    plan = loads(synthetic_config(3, 128, 2, votes=False))
    began_us = chip.pico.now_us
    deploy.push(plan, chip.device)
    measured("`push` of 128 boxes, s", (chip.pico.now_us - began_us) / 1e6, 1)
