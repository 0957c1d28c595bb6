"""The classifier alone: frames in memory to answers, on the chip's own clock."""

import itertools
from functools import partial

import numpy as np
import tomlkit

from receptron import ConfigError, load, loads
from receptron.compiler import compile_plan
from receptron.conformance.benchmark import synthetic_config, time_plan, time_program
from receptron.frames import Framer
from receptron.resources import EXAMPLES

from . import peers
from .chip import Chip
from .models import Models, plan_of
from .report import Report, number

_POLLED_FRAMES = 300


def skin(chip: Chip, models: Models, report: Report) -> None:
    data = models["skin"]
    columns = "classify only, us", "worst case, us", "polling the ADC, frames/s"
    report.table("skin.csv: 3 inputs, 2 classes", "", "accuracy, %", *columns, "model's RAM, bytes")
    for title, config, limit_us in (
        ("plain boxes (`fit --rules`)", data.rules, 2.0),
        ("voting boxes (`fit`)", data.voting, 4.9),
    ):
        program = compile_plan(plan := plan_of(config))
        times = time_program(chip.device, program, data.frames(plan, data.timed))
        row = (
            data.accuracy(plan),
            times.kernel_us,
            times.worst_us,
            "",
            program.cost.fastest.table_bytes,
        )
        report.row(f"receptron, {len(plan.boxes()) - (config is data.voting)} {title}", *row)
        report.at_most(f"classify only, {title}, us", times.kernel_us, limit_us)

    contenders = [
        (f"32-leaf tree, {style}", data.tree, partial(peers.source_peer, style=style))
        for style in ("m2cgen", "Python", "viper")
    ]
    if chip.emlearn:
        contenders += [
            ("emlearn, 32-leaf tree", data.tree, partial(peers.emlearn_peer)),
            ("emlearn, 10 trees of depth 8", data.forest, partial(peers.emlearn_peer)),
        ]
    for title, model, install in contenders:
        peer = install(chip, model)
        alone_us = peers.classify_us(chip, peer, data, model)
        rows = itertools.cycle(data.codes[data.timed].tolist())
        cancel = chip.pico.every(100, partial(_show_next, chip, rows))
        polled_us = chip.execute(peers.polling_script(peer, _POLLED_FRAMES)) / _POLLED_FRAMES
        cancel()
        report.row(title, data.accuracy(model), alone_us, "", 1e6 / polled_us, peer.ram_bytes)


def _show_next(chip: Chip, rows: "itertools.cycle[list[int]]") -> None:
    chip.pico.codes[:3] = next(rows)


def other_sets(chip: Chip, models: Models, report: Report) -> None:
    sets = {name: models[name] for name in models.paths if name != "skin"}
    ours = {}
    for name, data in sets.items():
        program = compile_plan(plan := plan_of(data.voting))
        ours[name] = program, time_program(chip.device, program, data.frames(plan, data.timed))
    columns = [
        f"{who}, {what}" for what in ("us", "accuracy", "RAM") for who in ("ours", "emlearn")
    ]
    report.table("Default fits beside emlearn's forest", "set", "inputs used", "classes", *columns)
    ratios = []
    for name, data in sets.items():
        program, times = ours[name]
        theirs: list[object] = ["", "", ""]
        if chip.emlearn:
            peer = peers.emlearn_peer(chip, data.forest)
            forest_us = peers.classify_us(chip, peer, data, data.forest)
            theirs = [forest_us, data.accuracy(data.forest), peer.ram_bytes]
            ratios.append(forest_us / times.kernel_us)
        mine = [times.kernel_us, data.accuracy(program.plan), program.cost.fastest.table_bytes]
        sizes = len(program.plan.inputs), int(data.labels.max()) + 1
        report.row(name, *sizes, *itertools.chain(*zip(mine, theirs, strict=True)))
    if ratios:
        report.at_least("other sets, least speed-up over emlearn's forest", min(ratios), 3.5)


def sweep(chip: Chip, models: Models, report: Report) -> None:
    shapes = list(itertools.product((1, 32, 128), (2, 8)))
    titles = [f"{boxes} x {classes}" for boxes, classes in shapes]
    report.table("Synthetic sweep, us a frame (worst case): boxes x classes", "", "inputs", *titles)
    for votes, inputs in itertools.product((False, True), (1, 3, 8, 16)):
        cells = []
        for boxes, classes in shapes:
            try:
                plan = loads(synthetic_config(inputs, boxes, classes, votes))
                times = time_plan(chip.device, plan)
                cells.append(f"{number(times.kernel_us)} ({number(times.worst_us)})")
            except ConfigError:
                cells.append("too large")
        report.row("voting" if votes else "plain", inputs, *cells)


def _layers(width: int = 16) -> str:
    """64 neurons in four layers, each fed by all of the layer before."""
    layers = [["a", "b"], *([f"n{d}_{n}" for n in range(width)] for d in range(4))]
    network = {
        "inputs": layers[0],
        "winners": layers[-1],
        "fields": {"wide": {"centre_hz": 60, "width_hz": 150}},
        "neurons": {n: {"tau_ms": 5, "refractory_ms": 2} for each in layers[1:] for n in each},
        "synapses": [
            {"from": source, "to": target, "weight": 2 / len(sources), "field": "wide"}
            for sources, targets in itertools.pairwise(layers)
            for source, target in itertools.product(sources, targets)
        ],
    }
    inputs = {"a": {"pin": 26}, "b": {"pin": 27}}
    return tomlkit.dumps({"inputs": inputs, "spiking": {"net": network}})


def spiking(chip: Chip, models: Models, report: Report) -> None:
    report.table("Spiking networks, us a frame", "", "mean, with the kernel", "every neuron firing")
    for title, plan, limit_us in (
        ("XOR: 6 neurons, 16 synapses", load(EXAMPLES / "xor.toml"), 25),
        ("64 neurons, 800 synapses", loads(_layers()), 1000),
    ):
        frames = Framer(plan).frames({"a": np.array([3.3]), "b": np.array([0.0])}, 384)
        times = time_program(chip.device, compile_plan(plan), frames)
        report.row(title, times.whole_us, times.worst_us)
        report.at_most(f"a step of {title}, us", times.whole_us, limit_us)
