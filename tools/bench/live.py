"""From ADC to pin on the running firmware, watched from outside the chip."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from receptron import load, loads
from receptron.compiler import compile_plan
from receptron.compiler.blocks import scans_per_block
from receptron.compiler.busiest import busiest_frames
from receptron.conformance.benchmark import synthetic_config, synthetic_walk
from receptron.control import deploy
from receptron.model import Model
from receptron.plan import Plan
from receptron.resources import EXAMPLES
from receptron.trace import Frames

from . import peers
from .chip import Chip
from .configs import FEATURES, sixteen_inputs
from .models import DataSet, Models, plan_of
from .report import Report

_LOAD_FRAMES = 2000
_RATE_COLUMNS = "frames/s", "block", "CPU free, %", "CPU free in the worst case, %", "lost"
# What it took before inputs had compact tables at low rates. The target is a third less.
_THERMOSTAT_BYTES = 55_552


@contextmanager
def playing(chip: Chip, frames: Frames) -> Iterator[None]:
    """A new row for every frame that the ADC converts."""
    adc, rows = chip.pico.mcu.adc, itertools.cycle(frames.tolist())
    convert = adc.on_adc_read

    def next_row(channel: int) -> None:
        if channel == 0:
            chip.pico.codes[: frames.shape[1]] = next(rows)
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


def _push(chip: Chip, config: dict[str, Any], rate_hz: float | str = "max") -> Plan:
    chip.restart()  # so that the last config is not taking the processor meanwhile
    deploy.push(plan := plan_of(config, rate_hz=rate_hz), chip.device)
    return plan


def worst_delay_us(
    chip: Chip, rows: list[list[int]], meanwhile: Callable[[], object], off_delay_us: float = 0
) -> float:
    """Steps between two rows, each step coming a varying while after the pin answered the last."""
    pico, random = chip.pico, np.random.default_rng(0)
    count = len(rows[0])
    pico.codes[:count] = rows[0]
    pico.run(3)
    changes = pico.watch(15)
    steps_us: list[float] = []

    def step() -> None:
        if len(changes) == len(steps_us) and random.random() < 0.3:
            steps_us.append(pico.now_us)
            pico.codes[:count] = rows[len(steps_us) % 2]

    cancel = pico.every(29.3, step)
    meanwhile()
    cancel()
    pairs = zip(changes, steps_us, strict=False)
    return max(
        time_us - step_us - off_delay_us * (not level) for (time_us, level), step_us in pairs
    )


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


def _rate_row(
    chip: Chip, report: Report, title: str, plan: Plan, usual: Frames
) -> tuple[float, float]:
    """Returns the rate, or 0 if it lost a frame, and the usual signal's free CPU."""
    count, free = plan.timing.channel_count, []
    for frames in (usual, busiest_frames(plan)):
        with playing(chip, frames[:, :count]):
            free.append(100 - chip.interrupt_share(plan.timing.duration_ms(_LOAD_FRAMES)))
    with playing(chip, usual[:, :count]):
        status = chip.device.status()  # which collects garbage
    rate_hz = 0 if status["problem"] or status["lost"] else plan.timing.rate_hz
    report.row(title, rate_hz, scans_per_block(compile_plan(plan).cost), *free, status["lost"])
    return rate_hz, free[0]


def adc_to_pin(chip: Chip, models: Models, report: Report) -> None:
    data = models["skin"]
    report.table("ADC to pin, skin.csv played into the pins", "", *_RATE_COLUMNS)
    for title, config, least_free in (
        ("32 boxes, hysteresis and delays on 4 outputs", _four_outputs(data), 25),
        ("the fitted classifier", data.voting, 0),
    ):
        plan = _push(chip, config)
        rate_hz, free = _rate_row(
            chip, report, title, plan, data.frames(plan, data.stretches(_LOAD_FRAMES))
        )
        report.at_least(f"ADC to pin, {title}, frames/s", rate_hz, 166_666)
        if least_free:
            report.at_least("and the CPU left free, %", free, least_free)


def features(chip: Chip, models: Models, report: Report) -> None:
    report.table("ADC to pin, on a synthetic random walk", "", *_RATE_COLUMNS)
    for title, config, least_hz in FEATURES:
        plan = _push(chip, config)
        rate_hz, _ = _rate_row(chip, report, title, plan, synthetic_walk(plan, _LOAD_FRAMES))
        if least_hz:
            report.at_least(f"{title}, frames/s", rate_hz, least_hz)


def delays(chip: Chip, models: Models, report: Report) -> None:
    data = models["skin"]
    report.table("Worst delay from an input step to its pin", "", "us")
    # The pin that is watched has an off-delay, which is taken off its times.
    timed = _four_outputs(data, delays=3)
    timed["outputs"]["o0"]["off_delay_ms"] = 0.5
    for title, config, output, limit_us in (
        ("32 boxes, hysteresis and 4 timed outputs", timed, "o0", 20),
        ("the fitted classifier", data.voting, "out", 35),
    ):
        plan = _push(chip, config)
        model = plan.without_timers()
        rows = _off_and_on(
            lambda line, p=model, o=output: Model(p).run(line)[o], data.frames(plan, data.test)
        )
        # Each status request is serial traffic, and a full garbage collection.
        off_us = 1000 * plan.timing.duration_ms(plan.outputs[0].off_delay_frames)
        delay_us = worst_delay_us(
            chip, rows, lambda: [chip.device.status() for _ in range(8)], off_us
        )
        report.row(f"{title}, during garbage collection and serial traffic", delay_us)
        report.at_most(f"worst delay from input to pin, {title}, us", delay_us, limit_us)
    peer = peers.source_peer(chip, data.tree, "viper")
    script = peers.polling_script(peer, 600, "if frame % 200 == 100: gc.collect()")
    rows = _off_and_on(data.tree.predict, data.codes[data.test])
    chip.begin(script)
    chip.pico.run_until(lambda: chip.pico.mcu.adc.busy, 1000, 0.0113)
    report.row(
        "a polling loop that collects a nearly empty heap", worst_delay_us(chip, rows, chip.result)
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
    deploy.push(load(EXAMPLES / "thermostat.toml"), chip.device)
    used_kb = (empty_bytes - chip.device.status()["free_bytes"]) / 1024
    measured("the same with thermostat.toml, KB", used_kb, _THERMOSTAT_BYTES * 2 / 3 / 1024)
    chip.restart()
    text = (EXAMPLES / "thermostat.toml").read_text("utf-8")
    deploy.push(loads(f"{text}\n[log]\nentries = 0"), chip.device)
    report.row(
        "the same with no log, KB", (empty_bytes - chip.device.status()["free_bytes"]) / 1024
    )
    tables_kb = compile_plan(sixteen_inputs()).cost.table_bytes / 1024
    measured("tables of a fit of 16 inputs and 8 classes at 1 kHz, KB", tables_kb, 50)

    chip.restart()
    xor = load(EXAMPLES / "xor.toml").config.spiking["xor"].model_dump(exclude_unset=True)
    network = {"xor": xor | {"inputs": ["u0", "u1"], "logic": "u0 ^ u1"}}
    config["outputs"]["o3"]["when"] = "xor"
    deploy.push(plan := plan_of(config, spiking=network), chip.device)
    with playing(chip, models["skin"].frames(plan, models["skin"].timed)):
        chip.pico.run(100)
        measured("CPU at 1 kHz, with the XOR network too, %", chip.interrupt_share(200), 6)

    plan = loads(synthetic_config(3, 128, 2, votes=False))
    began_us = chip.pico.now_us
    deploy.push(plan, chip.device)
    measured("`push` of 128 boxes, s", (chip.pico.now_us - began_us) / 1e6, 1)
