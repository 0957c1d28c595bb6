"""Each refusal names the file, the key and the fix."""

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from random_configs import random_plan
from receptron import ConfigError, load, loads
from receptron.compiler import compile_plan
from support import EXAMPLES

X = "[inputs.x]\npin = 26\nrange = [0, 20]\n"
R = X + "[receptrons.r]\nboxes = [{ x = [4, 6] }]\n"
OUT = R + "[outputs.o]\nwhen = 'r'\n"
MANY = "[receptrons.r]\nboxes = [" + "{ x = [1, 2] }," * 129 + "]"
VOTER = X + "[classifiers.c]\nclasses = ['a', 'b']\n"
NET = X + "[spiking.n]\ninputs = ['x']\nneurons = { p = { tau_ms = 5 }, q = { tau_ms = 5 } }\n"

CASES = [
    (X + "rnage = [0, 1]", "inputs.x.rnage", "did you mean 'range'?"),
    (R + "[outputs.o]\nwehn = 'r'", "outputs.o.wehn", "did you mean 'when'?"),
    ("[input.x]\npin = 26", "input", "did you mean 'inputs'?"),
    (R + "[outputs.o]\npin = 3", "outputs.o.when", "is missing"),
    ("[inputs.x]\npin = '26'", "inputs.x.pin", "must be a whole number or 'temperature'"),
    ("[inputs.x]\npin = true", "inputs.x.pin", "must be a whole number"),
    ("format = 2\n" + X, "format", "upgrade"),
    ("board = 'pico3'\n" + X, "board", "did you mean"),
    ("rate_hz = 600000\n" + X, "rate_hz", "to 500000"),
    ("rate_hz = 'fast'\n" + X, "rate_hz", "a number or 'max'"),
    ("", "inputs", "add a section"),
    (X + "[receptrons.r]\nboxes = [{ x = [6, 4] }]", "receptrons.r.boxes[0].x", "write [4, 6]"),
    (X + "[receptrons.r]\nwindows = { x = [6, 4] }", "receptrons.r.windows.x", "write [4, 6]"),
    (X + "[receptrons.r]\nwindows.w = { x = [6, 4] }", "receptrons.r.windows.w.x", "write [4, 6]"),
    (X + "[receptrons.r]\nboxes = [{ x = [4, nan] }]", "receptrons.r.boxes[0].x", "use inf"),
    (X + "[receptrons.r]\nboxes = [{ x = 4 }]", "receptrons.r.boxes[0].x", "two numbers"),
    (X + "[receptrons.r]\nboxes = [{ x = [15, 30] }]", "receptrons.r.boxes[0].x", "range of x, [0, 20]"),
    (X + "[receptrons.r]\nboxes = [{ x = [inf, inf] }]", "receptrons.r.boxes[0].x", "outside"),
    (X + "[receptrons.r]\nboxes = [{ X = [1, 2] }]", "receptrons.r.boxes[0].X", "did you mean 'x'?"),
    (X + "[receptrons.r]\nboxes = [{}]", "receptrons.r.boxes[0]", "empty"),
    (X + "[receptrons.r]", "receptrons.r", "it needs boxes"),
    (R + "logic = 'x'", "receptrons.r.logic", "does not go with boxes"),
    (R + "hysteresis = 5", "receptrons.r.boxes[0].x", "can never be reached"),
    (X + "valid = [10, 19]\n[receptrons.r]\nboxes = [{ x = [4, 6] }]", "receptrons.r.boxes[0].x", "never switch on"),
    (X + "[receptrons.r]\nwindows.x = [1, 2]\ntruth_table = '011'", "receptrons.r.truth_table", "2 digits"),
    (X + "[receptrons.r]\nweights = { x = 1 }", "receptrons.r", "thresholds"),
    (X + "[receptrons.r]\nweights.x = [[2, 1], [1, 1]]\nthreshold = 1", "receptrons.r.weights.x", "in order"),
    ("[inputs.x]\npin = 15", "inputs.x.pin", "use one of 26, 27, 28"),
    ("[inputs.x]\npin = 29", "inputs.x.pin", "has no ADC"),
    ("[inputs.x]\nunit = 'V'", "inputs.x.range", "needs it"),
    ("[inputs.x]\npin = 26\nstale_ms = 5", "inputs.x.stale_ms", "does not apply"),
    ("[inputs.x]\npin = 26\ncalibration = [[0, 1], [1, 5], [2, 3]]", "inputs.x.calibration", "all rise"),
    ("[inputs.x]\npin = 26\ncalibration = [[0, 1], [5, 2]]", "inputs.x.calibration", "3.3 volts"),
    ("[inputs.'my x']\npin = 26", "inputs.my x", "rename it"),
    (X + "[inputs.y]\npin = 26", "inputs.y.pin", "already used by inputs.x.pin"),
    (X + "[inputs.y]\nfrom = 'y'\nmeasure = 'rms'", "inputs.y.from", "y -> y is a cycle"),
    (X + "[inputs.y]\nfrom = 'x'\nmeasure = 'rms'\nwindow_ms = 1e6\nrange = [0, 1]", "inputs.y.window_ms", "131072 ms"),
    (OUT + "pin = 24", "outputs.o.pin", "reserved"),
    (OUT + "pin = 25", "outputs.o.pin", 'write pin = "LED"'),
    ("board = 'pico_w'\n" + OUT + "pin = 'LED'", "outputs.o.pin", "radio"),
    (OUT + "pin = 26", "outputs.o.pin", "already used by inputs.x.pin"),
    (OUT + "pin = 3\n[outputs.p]\nwhen = 'r'\npin = 3", "outputs.p.pin", "used by outputs.o.pin"),
    (OUT + "pin = 3\nlatch = true\nreset_pin = 3", "outputs.o.pin", "used by outputs.o.reset_pin"),
    (OUT + "reset = 'r'", "outputs.o", "add latch = true"),
    (OUT + "on_delay_ms = -1", "outputs.o.on_delay_ms", "greater than or equal to 0"),
    (OUT + "on_delay_ms = 1e12", "outputs.o.on_delay_ms", "lower rate_hz"),
    (R + "[outputs.o]\nwhen = 'rr'", "outputs.o.when", "did you mean 'r'?"),
    (R + "[outputs.o]\nwhen = 'x'", "outputs.o.when", "give it a window"),
    (R + "[outputs.o]\nwhen = 'x.falut'", "outputs.o.when", "did you mean 'x.fault'?"),
    (R + "[outputs.r]\nwhen = 'r'", "outputs.r", "receptrons.r has the same name"),
    (X + "[receptrons.a]\nlogic = 'b'\n[receptrons.b]\nlogic = 'not a'", "receptrons.b.logic", "a -> b -> a is a cycle"),
    (X + MANY, "receptrons", "129, and the limit is 128"),
    ("".join(f"[inputs.i{n}]\nrange = [0, 1]\n" for n in range(17)), "inputs", "there are 17"),
    (R + "".join(f"[outputs.o{n}]\nwhen = 'r'\n" for n in range(17)), "outputs", "the limit is 16"),
    (VOTER + "bias = [1]", "classifiers.c.bias", "2 votes"),
    (VOTER + "bias = [0, 40000]", "classifiers.c", "scale them"),
    (VOTER + "bias = [1, 2]\nbuttons = { a = 3 }", "classifiers.c.buttons", "cannot be taught"),
    (VOTER + "rules = [{ class = 'c', where = {} }]", "classifiers.c.rules[0].class", "choose from: a, b"),
    (VOTER + "[outputs.o]\nwhen = 'c'", "outputs.o.when", "not true or false"),
    (NET + "synapses = [{ from = 'p', to = 'q', weight = 1 }, { from = 'q', to = 'p', weight = 1 }]", "spiking.n.synapses", "is a cycle"),
    (NET + "synapses = [{ from = 'p', to = 'x', weight = 1 }]", "spiking.n.synapses[0].to", "choose from: p, q"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "key", "advice"), CASES, ids=[f"{k} {m}" for _, k, m in CASES])
def test_refused(tmp_path, text, key, advice):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    with pytest.raises(ConfigError) as caught:
        load(path)
    assert str(caught.value).startswith(f"{path}: {key}: ")
    assert advice in str(caught.value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"[inputs.x\npin = 26", "not valid TOML: .* line 1"),
        ("unit = '°C'".encode("cp1252"), "save it as UTF-8"),
        (b"#" * 600_000, "at most 512 KB"),
        (b"a = " + b"[" * 100_000, "not valid TOML"),
    ],
    ids=["syntax", "encoding", "size", "depth"],
)
def test_unreadable_files(tmp_path, data, message):
    (tmp_path / "c.toml").write_bytes(data)
    with pytest.raises(ConfigError, match=message):
        load(tmp_path / "c.toml")


def test_as_windows_saves_it(tmp_path):
    text = (EXAMPLES / "occupancy.toml").read_text("utf-8")
    (tmp_path / "c.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert compile_plan(load(tmp_path / "c.toml")).code == compile_plan(loads(text)).code


def leaves(value):
    for key, each in list(value.items() if isinstance(value, dict) else enumerate(value)):
        yield value, key
        if isinstance(each, dict | list):
            yield from leaves(each)


ODD = [
    0,
    -1,
    1e-300,
    1e15,
    1e300,
    10**18,
    float("inf"),
    float("nan"),
    "",
    "i0",
    "r0",
    True,
    [],
    {},
    [0, 0],
]


@settings(max_examples=300)
@given(st.integers(0, 30), st.randoms(), st.sampled_from([*ODD, None]))
def test_any_one_mistake_is_refused_cleanly_or_runs(seed, random, odd):
    from receptron.conformance import verify
    from receptron.devices.client import Device
    from receptron.devices.simulated.virtual import VirtualBoard
    from receptron.explain.describe import describe

    document = tomlkit.parse(random_plan(seed, 4, 2).config.text).unwrap()
    owner, key = random.choice(list(leaves(document)))
    if odd is None:
        del owner[key]
    else:
        owner[key] = odd
    try:
        plan = loads(tomlkit.dumps(document))
        assert list(describe(compile_plan(plan)))
    except ConfigError as error:
        assert error.file == "config" and error.problem
    else:
        assert verify(plan, Device(VirtualBoard()), most_hold_frames=50).difference is None


@pytest.mark.parametrize(
    "text",
    ["a." * 20_000 + "a = 1", "x = { " + "'a'." * 9000 + "a = 1 }", "rate_hz = " + "1" * 5000],
    ids=len,
)
def test_a_huge_key_or_number_is_refused_at_once(text):
    with pytest.raises(ConfigError, match="line 1 has a key or a number that is far too long"):
        loads(text)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_config_as_windows_saves_it_or_a_web_page_gives_it(tmp_path, encoding):
    from receptron import load

    (path := tmp_path / "c.toml").write_bytes(
        "[inputs.x]\rpin =\xa026\r\nunit = '°C'".encode(encoding)
    )
    assert load(path).inputs["x"].unit == "°C"
