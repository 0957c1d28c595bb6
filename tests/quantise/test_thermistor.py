"""`ntc`, against the beta equation."""

import numpy as np
import pytest

from receptron import ConfigError, decide, loads
from receptron.model import Model


def config(ohms=10_000, beta=3950, series_ohms=10_000, more=""):
    ntc = f"{{ ohms = {ohms}, beta = {beta}, series_ohms = {series_ohms} }}"
    return f"[inputs.t]\npin = 26\nntc = {ntc}\n{more}\n"


def true_codes(celsius, ohms=10_000, beta=3950, series_ohms=10_000):
    resistance = ohms * np.exp(beta * (1 / (celsius + 273.15) - 1 / 298.15))
    return 4095 * resistance / (resistance + series_ohms)


@pytest.mark.parametrize(
    "parts", [(10_000, 3950, 10_000), (10_000, 3435, 4700), (100_000, 4250, 47_000)]
)
def test_it_reads_its_equation(parts):
    input_ = loads(config(*parts)).inputs["t"]
    celsius = np.linspace(-20, 100, 2401)
    assert input_.scale.value(true_codes(celsius, *parts)) == pytest.approx(celsius, abs=0.04)
    assert input_.unit == "°C"


def test_a_mean_of_it_is_within_a_tenth_of_a_degree():
    mean = "[inputs.m]\nfrom = 't'\nmeasure = 'mean'\nwindow_ms = 2\nrange = [-25, 105]"
    plan = loads(config(more=mean))
    codes = np.unique(true_codes(np.linspace(-20, 100, 999)).round()).astype(np.uint16)
    found = Model(plan).run(codes.repeat(2)[:, None], ["m"])["m"][1::2]
    expected = 1 / (1 / 298.15 + np.log(codes / (4095 - codes)) / 3950) - 273.15
    assert plan.inputs["m"].scale.value(found) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(
    "parts", [(10_000, 3950, 10_000), (100_000, 3950, 4700), (100, 3950, 10_000)]
)
def test_an_open_or_shorted_probe_is_a_fault_despite_the_adc_s_offset(parts):
    plan = loads(config(*parts, more="[outputs.o]\nwhen = 't.fault'"))
    middle = round(true_codes(20, *parts))
    frames = np.array([[0], [35], [middle], [4060], [4095]], np.uint16)
    assert Model(plan).run(frames)["o"].tolist() == [1, 1, 0, 1, 1]


def test_a_range_is_what_it_can_read():
    plan = loads(config(more="range = [0, 50]\n[outputs.o]\nwhen = 't.fault'"))
    assert decide(plan, {"t": [-0.2, 0, 50, 50.2]})["o"].tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (config(more="range = [-40, 300]"), "inputs.t.range.*reads like an open or shorted probe"),
        (config(ohms=10, series_ohms=1e6), "inputs.t.ntc.*cannot measure -40 to 125"),
        (config(more="unit = '°F'"), "inputs.t.unit.*°C"),
        (config(beta=3.95), "inputs.t.ntc.beta"),
        (config(more="calibration = [[0, 0], [3, 9]]"), "inputs.t.ntc.*calibration"),
        (config().replace("pin = 26\n", ""), "inputs.t.ntc.*does not apply"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(ConfigError, match=cause):
        loads(text)
