"""Real files, as their owners saved them. They are not part of the repository."""

from pathlib import Path

import numpy as np
import pytest

from receptron.readings import Wanted, load_labelled, stream

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


@pytest.mark.parametrize(
    ("file", "rows", "first"),
    [
        ("logs/semicolon_airquality.csv", 1189, {"co": 2.6, "t": 13.6, "ah": 0.7578}),
        ("logs/phyphox_tab_magnetometer.csv", 1364, {"magnetic_field_x": -0.48}),
        ("logs/edgeimpulse_nose.csv", 8, {"temp": 23.71, "co": 2.2}),
        ("logs/thingspeak_export.csv", 1020, {"field7": 28, "field8": 322}),
        ("occupancy/datatest.txt", 2665, {"temperature": 23.7, "co2": 749.2, "occupancy": 1}),
        ("occupancy/datatest2.txt", 9752, {"temperature": 21.76}),
        ("occupancy/datatraining.txt", 8143, {"light": 426}),
    ],
)
def test_logs(file, rows, first):
    chunks = stream([DATA / file], [Wanted(name) for name in first])
    values = np.concatenate([chunk.values for chunk in chunks])
    assert len(values) == rows
    assert values[0] == pytest.approx(list(first.values()))


def test_occupancy_features():
    data = load_labelled([DATA / "occupancy/datatraining.txt"], "occupancy")
    assert data.names == ("temperature", "humidity", "light", "co2", "humidity_ratio")
    assert (set(data.labels), data.period_s) == ({"0", "1"}, 60)


@pytest.mark.parametrize("path", sorted(DATA.glob("sets/*.csv")), ids=lambda path: path.stem)
def test_sets_keep_every_column(path):
    cells = np.loadtxt(path, dtype=object, delimiter=",", skiprows=1)
    data = load_labelled([path], "label")
    np.testing.assert_array_equal(data.values, cells[:, :-1].astype(float))
    assert data.labels.tolist() == cells[:, -1].tolist()
