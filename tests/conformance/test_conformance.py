"""A board against the host model, bit for bit. Its stored config and its pins are left alone."""

from dataclasses import replace

import numpy as np
import pytest

from random_configs import random_plan, wandering_frames
from receptron import load, loads, verify
from receptron.compiler import compile_plan
from receptron.conformance import compare, compared_columns
from receptron.conformance.vectors import vectors
from receptron.frames import Framer
from receptron.model import Model
from receptron.trace import potential_columns
from support import EXAMPLES, WINDOW_MEASURES, analog

EVERY_STAGE = (
    analog("xy", hysteresis=40, valid=[20, 4080], stuck_ms=50)
    + """
[inputs.t]\npin = 28\ncalibration = [[0.01, 0], [1.5, 900], [3.29, 4000]]
[inputs.door]\nkind = 'digital'\npin = 2
[inputs.f]\nrange = [0, 4095]\nstale_ms = 45\nstuck_ms = 40
[inputs.p]\nkind = 'pulse'\npin = 3\nwindow_ms = 25\nrange = [0, 200]
[inputs.twice]\nfrom = 'mean'\nmeasure = 'max'\nwindow_ms = 9\nrange = [0, 4000]\nhysteresis = 300
[receptrons.mixed]\nboxes = [{ x = [900, 3000], twice = [1000, 3000] }, { door = [1, 1], y = [0, 2000] }]
[receptrons.s]\nweights = { x = [[0, 0], [4095, 2]], rms = 2 }\nthreshold = 3000\nhysteresis = 900
[classifiers.v]\nclasses = ['a', 'b']\nweights.mean = { edges = [2000], votes = [[0, 1], [1, 0]] }
boxes = [{ votes = [0, 2], where = { y = [9, 1999] } }]
[outputs.o]\npin = 15\nwhen = 'mixed ^ s'\non_delay_ms = 2\npulse_ms = 5
"""
)
EVERY_STAGE += "".join(
    f"[inputs.{kind}]\nfrom = '{'xyt'[n % 3]}'\nmeasure = '{kind}'\nwindow_ms = {6 + 2 * n}\n"
    f"range = {[-4e5, 4e5] if kind == 'rate' else [0, 4000]}\n"
    for n, kind in enumerate(WINDOW_MEASURES)
)

EVERY_CONTROL = (
    analog("xy", valid=[20, 4080], fault_delay_ms=3)
    + """
[settings.k]\ndefault = 1500\nrange = [100, 4000]
[inputs.n]\nkind = 'counter'\npin = 2\nrange = [0, 20]\nreset = 'b'
[inputs.m]\nkind = 'counter'\npin = 3\nrange = [0, 3]\ndebounce_ms = 4
[inputs.power]\nformula = '(x - 2000) * (y - k) / 1000 + m'\nrange = [-6000, 6000]
[inputs.ratio]\nformula = '(k - x) / (y - 2000)'\nrange = [-9, 9]\nfault_delay_ms = 2
[receptrons]\nlow.boxes = [{ x = [-inf, 'k'] }]\nhigh.boxes = [{ power = [0, inf] }]
[outputs.a]\npin = 14\nwhen = 'low and not b'\nmin_on_ms = 4\nmax_on_ms = 15\noff_delay_ms = 2
[outputs.b]\npin = 15\nwhen = 'high and not a'\nmin_off_ms = 9\npulse_ms = 3
"""
)


@pytest.mark.parametrize("name", ["cube", "ring"])
def test_examples(device, name):
    assert verify(load(EXAMPLES / f"{name}.toml"), device).difference is None


@pytest.mark.parametrize("seed", [*(pytest.param(n, marks=pytest.mark.long) for n in (2, 4)), 3, 5])
def test_random_configs(device, seed):
    assert verify(random_plan(seed, 5, 4), device, seed, most_hold_frames=130).difference is None


def test_every_control(device):
    plan = loads(EVERY_CONTROL)
    frames = wandering_frames(plan, 1, 500)
    trace = Model(plan).run(frames, compared_columns(plan))
    assert [name for name, column in trace.items() if len(set(column)) == 1] == []
    assert compare(compile_plan(plan), device, [(frames, None)]).difference is None


@pytest.mark.long
@pytest.mark.parametrize("seed", range(6))
def test_random_controls(device, seed):
    assert verify(random_plan(seed, controls=True), device, seed).difference is None


@pytest.mark.parametrize("seed", [6, 9])
def test_compact_tables(device, seed):
    plan = random_plan(seed, 5, 4)
    frames = vectors(plan, seed, most_hold_frames=10).frames()[:400]
    program = compile_plan(plan)
    assert {"search", "compact votes"} <= {what for _, what, _ in program.cost.smallest.work}
    assert compare(program, device, [(frames, None)], tables="compact").difference is None


def test_every_stage_on_whole_blocks(device):
    plan = loads(EVERY_STAGE)
    frames = wandering_frames(plan, 0, 900)
    trace = Model(plan).run(frames, compared_columns(plan))
    assert all(len(set(column)) > 1 for column in trace.values())
    verdict = compare(compile_plan(plan), device, [(frames, None)], None, "fast", every_frames=13)
    assert verdict.difference is None


@pytest.mark.long
@pytest.mark.parametrize("seed", [0, 1, *range(6, 20)])
def test_more_random_configs(device, seed):
    assert verify(random_plan(seed), device, seed).difference is None


def test_xor_spike_for_spike(device):
    plan = load(EXAMPLES / "xor.toml")
    frames = Framer(plan).frames({"a": np.array([3.3, 3.3]), "b": np.array([3.3, 0])}, 125)
    columns = compared_columns(plan) + potential_columns(plan)
    assert compare(compile_plan(plan), device, [(frames, None)], columns).difference is None


def test_128_boxes_with_more_intervals_than_a_byte_can_number(device):
    boxes = ", ".join(f"{{ x = [{30 * n + 20}, {30 * n + 30}] }}" for n in range(128))
    plan = loads(analog(hysteresis=3) + f"[receptrons.r]\nboxes = [{boxes}]")
    frames = np.arange(0, 4096, 7, dtype=np.uint16)[:, None]
    assert compare(compile_plan(plan), device, [(frames, None)]).difference is None


def test_measures_at_their_largest(device):
    """Full-scale signals over the longest windows come nearest to overflowing."""
    text = analog(rate_hz=10_000) + "".join(
        f"[inputs.{kind}]\nfrom = 'x'\nmeasure = '{kind}'\nwindow_ms = 300\nrange = {span}\n"
        for kind, span in (
            ("mean", [0, 4095]),
            ("rms", [0, 2100]),
            ("rate", [-3e4, 3e4]),
            ("peak_to_peak", [0, 4095]),
        )
    )
    frames = np.repeat(np.array([4095, 0, 4095, 4095], np.uint16), [2000, 1000, 1500, 1500])[
        :, None
    ]
    assert compare(compile_plan(loads(text)), device, [(frames, None)]).difference is None


def test_every_measure_on_an_untidy_signal(device):
    text = (
        analog(valid=[5, 4090])
        + "[inputs.slow]\nkind = 'pulse'\npin = 2\nwindow_ms = 10\nrange = [0, 200]\n"
    )
    text += "[receptrons.fast]\nboxes = [{ slow = [50, inf] }]\n"
    for kind in WINDOW_MEASURES:
        low = -4000 if kind == "rate" else 0
        text += f"[inputs.{kind}]\nfrom = 'x'\nmeasure = '{kind}'\nwindow_ms = 14\nrange = [{low}, 4000]\n"
    random = np.random.default_rng(0)
    wave = 2000 + np.linspace(0, 2100, 500) * np.sin(np.arange(500)) + random.normal(0, 20, 500)
    edges = np.isin(np.arange(500), [23, 28, 33, 40, 67, 94, 300, 330, 333])
    frames = np.column_stack([wave.clip(0, 4095), edges]).astype(np.uint16)
    plan = loads(text)
    assert len(set(Model(plan).run(frames, ["peak_to_peak"])["peak_to_peak"])) > 25
    assert compare(compile_plan(plan), device, [(frames, None)]).difference is None


def test_one_corrupted_table_entry_is_caught(device):
    program = compile_plan(load(EXAMPLES / "cube.toml"))
    cells = np.frombuffer(program.code[: len(program.code) // 4 * 4], "<i4").copy()
    cells[np.flatnonzero(cells == 819)[0]] += 1  # the lower edge of x, by one code
    corrupted = replace(program, code=cells.tobytes() + program.code[4 * len(cells) :])
    difference = compare(corrupted, device, [(vectors(program.plan).frames(), None)]).difference
    assert (difference.inputs["x"], difference.column, difference.model) == (4, "cube", 1)
