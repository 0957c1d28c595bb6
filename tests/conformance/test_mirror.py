"""The firmware's source against the host model, on many more configs than an emulator has time for."""

from dataclasses import replace

import numpy as np
import pytest

from random_configs import random_plan, wandering_frames
from receptron import load, loads, verify
from receptron.compiler import compile_plan
from receptron.conformance import compare, compared_columns
from receptron.conformance.vectors import vectors
from receptron.model import Model
from receptron.plan import AnyBox
from receptron.trace import potential_columns
from support import EXAMPLES, analog


def check(seed, device, controls=False):
    plan = random_plan(seed, *((16, 60) if seed % 5 == 0 else ()), controls=controls)
    assert verify(plan, device, seed).difference is None
    # Again in ragged pieces, so that the model's state has to carry over, and with gaps in pins.
    rows = vectors(plan, seed)
    random = np.random.default_rng(seed)
    frames = np.where(random.random(rows.codes.shape) < 0.002, 4096, rows.frames()).astype(
        np.uint16
    )
    cuts = np.unique(random.integers(1, len(frames), 30))
    chunks = zip(np.split(frames, cuts), np.split(rows.resets, cuts), strict=True)
    columns = compared_columns(plan) + potential_columns(plan)
    tables = ("fast", "compact")[seed % 2]
    assert compare(compile_plan(plan, True), device, chunks, columns, tables).difference is None
    # And in blocks, as the interrupt gives them.
    chunks = [(frames, None) for frames in np.array_split(wandering_frames(plan, seed, 2000), 7)]
    every_frames = (3, 13, 32)[seed % 3]
    verdict = compare(compile_plan(plan), device, chunks, columns, "fast", every_frames)
    assert verdict.difference is None


@pytest.mark.parametrize("seed", range(100, 160))
def test_random_configs(virtual, seed):
    check(seed, virtual.device)


@pytest.mark.parametrize("seed", [seed for seed in range(100, 125) if seed % 5])
def test_random_controls(virtual, seed):
    check(seed, virtual.device, controls=True)


@pytest.mark.long
@pytest.mark.parametrize("first", range(200, 1200, 100))
def test_a_thousand_random_configs(virtual, first):
    for seed in range(first, first + 100):
        check(seed, virtual.device)
        check(seed, virtual.device, controls=True)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_examples(virtual, path):
    assert verify(load(path), virtual.device).difference is None


def test_a_spike_train_that_falls_to_0_hz_is_silent_there(virtual):
    network = "[spiking.n]\ninputs = ['x']\nneurons.a = { tau_ms = 5 }\n"
    network += "synapses = [{ from = 'x', to = 'a', weight = 1 }]\n"
    for top_hz in range(30, 50):
        plan = loads(analog(rate_hz=500) + network + f"rates_hz = [{top_hz}, 0]")
        with virtual.device.replay(compile_plan(plan), ["n.x.fired"]) as replay:
            assert not replay.run(np.full((9, 1), 4095, np.uint16))["n.x.fired"].any()


def test_random_configs_exercise_their_outputs():
    changing = []
    for plan in map(random_plan, range(100, 120)):
        trace = Model(plan).run(vectors(plan).frames())
        changing += [len(set(trace[output.name])) > 1 for output in plan.outputs]
    assert np.mean(changing) > 0.7


@pytest.mark.parametrize("seed", range(10))
def test_vectors_sit_on_every_edge_and_either_side(seed):
    plan = random_plan(seed)
    codes = dict(zip((i.name for i in plan.frame_inputs), vectors(plan).codes.T, strict=True))
    analog_names = {n for n in codes if getattr(plan.config.inputs.get(n), "kind", "") == "analog"}
    for name in analog_names:
        edges = [
            edge
            for signal in plan.signals.values()
            if isinstance(signal, AnyBox)
            for window in (box[name] for box in signal.boxes if name in box)
            for edge in (window.low, window.high, window.held_low, window.held_high)
        ]
        wanted = {0, 4095} | {min(4095, max(0, e + step)) for e in edges for step in (-1, 0, 1)}
        assert wanted <= set(codes[name].tolist())


def test_every_edge_of_a_program_matters_to_verify(virtual):
    program = compile_plan(load(EXAMPLES / "two_cubes.toml"))
    frames = vectors(program.plan).frames()
    length = int(np.frombuffer(program.code[4:8], "<i4")[0])
    cells = np.frombuffer(program.code[: 4 * length], "<i4")
    edges = {
        e for _, box in program.plan.boxes() for w in box.values() for e in (w.low, w.high + 1)
    }
    places = np.flatnonzero(np.isin(cells[:-6], list(edges)))
    assert len(places) == 12
    for at in places:
        for step in (-1, 1):
            changed = cells.copy()
            changed[at] += step
            corrupted = replace(program, code=changed.tobytes() + program.code[4 * length :])
            assert not compare(corrupted, virtual.device, [(frames, None)])


@pytest.mark.parametrize("count", [9, 10])
def test_every_row_of_the_largest_truth_tables(virtual, count):
    digits = np.random.default_rng(count).integers(2, size=1 << count)
    names = [f"d{n}" for n in range(count)]
    text = "".join(f"[inputs.{name}]\nkind = 'digital'\n" for name in names)
    text += f"[receptrons.r]\ninputs = {names}\ntruth_table = '{''.join(map(str, digits))}'\n"
    text += f"[outputs.odd]\nwhen = '{' ^ '.join(names)}'"
    bits = np.arange(1 << count)[:, None] >> np.arange(count)[::-1] & 1
    with virtual.device.replay(compile_plan(loads(text)), ["r", "odd"]) as replay:
        found = replay.run((4095 * bits).astype(np.uint16))
    assert (found["r"] == digits).all() and (found["odd"] == bits.sum(axis=1) % 2).all()


def test_the_longest_window_does_not_overflow(virtual):
    text = analog(rate_hz=1000) + "".join(
        f"[inputs.{kind}]\nfrom = 'x'\nmeasure = '{kind}'\nwindow_ms = 131072\nrange = {span}\n"
        for kind, span in (("rms", [0, 2100]), ("rate", [-70, 70]))
    )
    frames = np.repeat(np.array([0, 4095], np.uint16), [3, 131069])[:, None]
    assert compare(compile_plan(loads(text)), virtual.device, [(frames, None)]).difference is None
