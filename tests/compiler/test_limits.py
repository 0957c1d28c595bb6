"""Every command judges time and memory by the same cost model."""

import re

import pytest

from large_configs import many_boxes, many_truth_tables, many_votes
from receptron import ConfigError, loads
from receptron.compiler.limits import checked
from receptron.control import deploy
from receptron.devices.simulated.emulator import micropython_image
from support import analog, cli, threshold

TRIP = threshold(rate_hz="max", output="latch = true\nsafe = 'on'\nreset_pin = 2")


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
    assert 15_000 < int(rate_hz) < 25_000
    fit = "fit", data, "--config", config, "-o", tmp_path / "fitted.toml"
    assert re.search(advice, cli(*fit, status=2).stderr)
    assert {path.name for path in tmp_path.iterdir()} <= {"trip.toml", "rows.csv", "home"}

    config.write_text(TRIP.replace("'max'", rate_hz))
    for name in ("check", "push", "image"):
        cli(name, *commands[name])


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
    assert slow.table_bytes < 33_000 and any(slow.compact)
    assert fast.table_bytes > 45_000 and not any(fast.compact)
    assert not any(checked(loads(threshold())).cost.compact)


def test_a_pico_w_takes_what_its_fast_tables_would_not_fit():
    program = checked(loads(many_votes(6, 96, board="pico_w")))
    assert program.tally.fastest.table_bytes > 120_000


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
