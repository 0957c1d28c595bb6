"""Every command judges time and memory by the same cost model."""

import re

import pytest

from large_configs import many_boxes, many_truth_tables, many_votes
from random_configs import random_plan
from receptron import ConfigError, loads
from receptron.compiler import cost
from receptron.compiler.fastest import plan_for
from receptron.compiler.limits import checked
from receptron.control import deploy
from receptron.devices.simulated.emulator import micropython_image
from receptron.quantise import at_rate
from support import analog, boxes_32, cli, threshold

TRIP = threshold(rate_hz=500_000, output="latch = true\nsafe = 'on'\nreset_pin = 2")
MEASURED = "[inputs.m]\nfrom = 'x'\nmeasure = 'rms'\nwindow_ms = {}\nrange = [0, 999]\n"


def test_a_config_that_is_too_fast_is_refused_with_one_rate_that_works(tmp_path):
    config, data = tmp_path / "trip.toml", tmp_path / "rows.csv"
    config.write_text(TRIP)
    data.write_text("x,label\n" + "10,low\n3000,high\n" * 20)
    commands = {
        "check": [config],
        "push": [config, "-d", "virtual"],
        "image": [config, "--micropython", micropython_image(), "-o", tmp_path / "out.uf2"],
        "emulate": [config],
    }
    advice = r"rate_hz: too slow: .*; rate_hz = (\d+) would work"
    rates = {
        re.search(advice, cli(name, *rest, status=2).stderr)[1] for name, rest in commands.items()
    }
    (rate_hz,) = rates
    assert 240_000 <= int(rate_hz) < 300_000
    fit = "fit", data, "--config", config, "-o", tmp_path / "fitted.toml"
    assert re.search(advice, cli(*fit, status=2).stderr)
    assert {path.name for path in tmp_path.iterdir()} <= {"trip.toml", "rows.csv", "home"}

    config.write_text(TRIP.replace("500000", rate_hz))
    for name in ("check", "push", "image"):
        cli(name, *commands[name])


def test_the_advised_rate_allows_for_delays_that_are_fewer_frames_there():
    text = boxes_32(166_667, 8, "on_delay_ms = 0.01\noff_delay_ms = 0.02\npulse_ms = 0.02")
    with pytest.raises(ConfigError) as refusal:
        checked(loads(text))
    checked(loads(text.replace("166667", re.search(r"= (\d+) would", str(refusal.value))[1])))


def test_past_the_boards_memory(virtual):
    text = many_truth_tables(50)
    refusal = r"too large: it needs [\d,]+ bytes of a Raspberry Pi Pico's"
    with pytest.raises(ConfigError, match=refusal):
        checked(loads(text))
    with pytest.raises(ConfigError, match=refusal):
        deploy.push(loads(text), virtual.device)
    assert deploy.push(loads(text.replace("'pico'", "'pico2'")), virtual.device).changed


def test_tables_are_compact_only_where_the_rate_allows():
    slow, fast = (checked(loads(many_boxes(3, rate_hz))).cost for rate_hz in (100, 40_000))
    assert slow.table_bytes < 33_000 and slow.compact
    assert fast.table_bytes > 45_000 and not fast.compact


def test_an_input_gets_its_4_kb_only_where_the_rate_needs_it():
    def maps(text):
        return checked(loads(text)).cost.map_count

    assert [maps(threshold(rate_hz=rate_hz)) for rate_hz in (10, 1000, 100_000)] == [0, 0, 1]
    loud = MEASURED.format(10) + "[receptrons.r]\nboxes = [{ m = [9, 99] }]"
    assert maps(analog(rate_hz=400_000) + loud) == 0


@pytest.mark.parametrize(
    "text",
    [
        threshold(rate_hz="max"),
        TRIP.replace("500000", "'max'"),
        analog(rate_hz="max") + MEASURED.format(2000),  # a window has at most 131,072 frames
        many_votes(3, 96, rate_hz="max"),  # its fast tables do not fit
        analog("ab", "max") + "[spiking.n]\ninputs = ['a', 'b']\nlogic = 'a ^ b'",
    ],
    ids=["one box", "trip", "long window", "large", "network"],
)
def test_max_is_the_fastest_rate_that_works(text, tmp_path):
    plan = loads(text)
    checked(plan)
    rate_hz = plan.config.rate_hz
    faster_hz = rate_hz + 10 ** (len(str(rate_hz)) - 2)
    with pytest.raises(ConfigError):
        checked(loads(text.replace("'max'", str(faster_hz))))
    (tmp_path / "max.toml").write_text(text, "utf-8")
    assert (
        f"{plan.timing.rate_hz:,.6g} frames a second" in cli("check", tmp_path / "max.toml").stdout
    )


@pytest.mark.parametrize("seed", range(8))
def test_no_rate_above_max_is_accepted(seed):
    config = random_plan(seed, 8, 4).config
    plan = plan_for(config.model_copy(update={"rate_hz": "max"}))
    for share in (1.1, 1.2, 1.35, 1.5, 2):
        with pytest.raises(ConfigError):
            checked(at_rate(config, share * plan.timing.rate_hz))


def test_max_is_the_adcs_limit_where_the_config_allows():
    assert loads(analog(rate_hz="max") + MEASURED.format(10)).timing.rate_hz == 500_000


def test_max_does_not_hide_another_mistake():
    with pytest.raises(ConfigError, match="'y' is not an input"):
        loads(threshold(rate_hz="max").replace("{ x =", "{ y ="))


def test_a_board_is_watched_at_the_rate_that_max_had_when_it_was_pushed(virtual, monkeypatch):
    plan = loads(threshold(rate_hz="max"))
    deploy.push(plan, virtual.device)
    monkeypatch.setitem(cost.CYCLES, "frame", 900)  # as another release might have it
    assert loads(plan.config.text).timing.rate_hz < plan.timing.rate_hz
    assert deploy.running(virtual.device).plan.timing == plan.timing


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (many_votes(3, 32, rate_hz=166_667), "classifiers.v"),
        (threshold(rate_hz=400_000) + MEASURED.format(0.01), "inputs.m"),
        (threshold(rate_hz=400_000, output="pulse_ms = 1\nlatch = true"), "outputs.out"),
    ],
    ids=["votes", "window", "outputs"],
)
def test_a_refusal_for_speed_names_the_key_that_costs_the_time(virtual, text, key):
    for refuse in (checked, lambda plan: deploy.push(plan, virtual.device)):
        with pytest.raises(ConfigError, match=rf"too slow.* goes to {key}"):
            refuse(loads(text))


def test_a_pico_w_takes_what_its_fast_tables_would_not_fit():
    program = checked(loads(many_votes(6, 96, board="pico_w")))
    assert program.cost.fastest.table_bytes > 120_000


def test_what_is_taught_does_not_change_the_program():
    text = analog() + "[classifiers.c]\nclasses = ['a']\n"
    taught = "[[classifiers.c.taught]]\nclass = 'a'\nwhere = { x = [5, 9] }\n"
    assert checked(loads(text)).code == checked(loads(text + taught)).code


def test_a_pico_2_refuses_to_pull_a_pulse_input_down():
    text = "[inputs.p]\nkind = 'pulse'\npin = 4\n"
    checked(loads(text))
    with pytest.raises(ConfigError, match=r'inputs\.p\.pull: .*pull = "up"'):
        checked(loads("board = 'pico2'\n" + text))


def test_push_repeats_what_a_broken_wire_would_switch_on(tmp_path):
    config = tmp_path / "pump.toml"
    config.write_text(threshold().replace("[2000, inf]", "[-inf, 2000]"))
    (warning,) = cli("push", config, "-d", "virtual").stderr.splitlines()
    assert (
        warning.endswith("x at 0 V: out on") and "x at 0 V: out on" in cli("check", config).stdout
    )
    config.write_text(config.read_text().replace("pin = 26", "pin = 26\nvalid = [9, 4000]"))
    assert cli("push", config, "-d", "virtual").stderr == ""


def test_inputs_are_where_a_board_of_any_release_has_them():
    assert checked(loads(analog("xyz"))).watch(["x", "z"]) == [36, 37]
