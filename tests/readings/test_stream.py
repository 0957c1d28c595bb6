"""Matching columns to inputs, chunks, time steps and live input."""

import os
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from receptron.errors import UserError
from receptron.readings import Wanted, stream


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("temperature", "Temperature (°C)"),
        ("temperature", "TEMPERATURE °C"),
        ("temperature_c", "Temperature (°C)"),
        ("light", "light_lux"),
        ("light_lux", "Light"),
        ("co2", "CO2 [ppm]"),
        ("co2", "CO₂/ppm"),
        ("humidity_pct", "Humidity (%)"),
        ("soil_moisture", "SoilMoisture"),
        ("wind_speed", "Wind speed m/s"),
        ("adc0", "adc[0]"),
    ],
)
def test_loose_match(read, name, header):
    assert read(f"other,{header}\n1,2\n", name) == [[2]]


@pytest.mark.parametrize(
    ("name", "headers"),
    [
        ("humidity", "humidity_ratio,x"),
        ("temp", "temp_min,temp_max"),
        ("temp_c", "Temp (°F),x"),
        ("phase", "phase_a,phase_b"),
    ],
)
def test_another_quantity_is_no_match(read, name, headers):
    with pytest.raises(UserError, match=f"no column for input '{name}'. Its columns are '"):
        read(f"{headers}\n1,2\n", name)


def test_exact_match_wins(read):
    assert read("Light (lx),LIGHT,light\n1,2,3\n", "light") == [[3]]


def test_tie_names_both_columns_and_the_mend(read):
    text = "Temp (°C),Temp (°F)\n20,68\n"
    with pytest.raises(UserError, match=r'°C.*°F.*column = "..." under \[inputs.temp\]'):
        read(text, "temp")
    assert read(text, Wanted("temp", "Temp (°F)")) == [[68]]
    assert read("temp,temp\n1,2\n", Wanted("temp", "column 2")) == [[2]]


def test_two_inputs_do_not_share_a_column_by_accident(read):
    with pytest.raises(UserError, match="and another input"):
        read("temp,x\n1,2\n", "temp_c", "temp_f")


def test_given_column_is_not_replaced_by_the_name(read):
    with pytest.raises(UserError, match="no column 'Probe' for input 'temp'"):
        read("temp,x\n1,2\n", Wanted("temp", "Probe"))


def test_position_must_be_unambiguous(read):
    with pytest.raises(UserError, match=r"no header, and 3 column\(s\) of numbers for 2"):
        read("1000,1,2\n", "a", "b")
    assert read("1000,1,2\n", Wanted("a", "column 2"), Wanted("b", "column 3")) == [[1, 2]]


def test_chunks_of_several_files(save):
    sources = [save("a,b\n1,2\n", "one.csv"), save("a\n3\n", "two.csv")]
    one, two = stream(sources, [Wanted("b", optional=True), Wanted("a")])
    assert (one.values.tolist(), one.present, one.source) == ([[2, 1]], (True, True), "one.csv")
    assert (two.present, two.source, two.first_row) == ((False, True), "two.csv", 0)
    np.testing.assert_array_equal(two.values, [[np.nan, 3]])


def test_absent_file(save):
    with pytest.raises(UserError, match=r"cannot read nope\.csv"):
        list(stream(["nope.csv"], [Wanted("a")]))


def test_long_file_is_read_in_order_and_in_bounded_memory(save):
    name = save("a,note\n" + "".join(f"{i},{'x' * 200}\n" for i in range(60_000)) + "oops,x\n")
    rows = 0
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="line 60002: 'oops'"):
            for chunk in stream([name], [Wanted("a")]):
                assert chunk.first_row == rows == chunk.values[0, 0]
                rows += len(chunk.values)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert rows > 55_000
    assert peak_bytes < os.path.getsize(name) / 2


@pytest.mark.parametrize(
    ("header", "times", "period_s"),
    [
        ("Time (s)", ["0", "0.01", "0.02", "0.5"], 0.01),
        ("time_ms", ["0", "20", "40"], 0.02),
        ("millis", ["0", "20", "40"], 0.02),
        ("timestamp", ["1700000000", "1700000005"], 5),
        ("when", ["2024-01-01 23:59:30 UTC", "2024-01-02 00:00:30 UTC"], 60),
        ("when", ["01/02/2024 10:00:00", "01/02/2024 10:00:02"], 2),
        ("timestamp", ["0", "20", "40"], None),
        ("when", ["01/02/2024", "01/03/2024"], None),
        ("when", ["10:00:00", "10:00:00", "10:00:01"], None),
    ],
)
def test_period(save, header, times, period_s):
    name = save(f"{header},a\n" + "".join(f"{time},1\n" for time in times))
    assert next(stream([name], [Wanted("a")])).period_s == period_s


@pytest.mark.parametrize("header", [b"", b"Ready\r\na,b\r\n"])
def test_live_rows_arrive_before_the_next_line_is_sent(monkeypatch, header):
    out, into = os.pipe()
    # The pipe closes first, so a reader that wrongly waits for more cannot hang the test.
    with open(out) as stdin, ThreadPoolExecutor(1) as pool, open(into, "wb", 0) as sensor:
        monkeypatch.setattr(sys, "stdin", stdin)
        chunks = stream(["-"], [Wanted("a"), Wanted("b")], live=True)
        sensor.write(header)
        sent = {b"nan,2\r\n": [np.nan, 2], b"# gap\n3,4\n": [3, 4], b",\n": [np.nan, np.nan]}
        for row, (line, values) in enumerate(sent.items()):
            sensor.write(line)
            chunk = pool.submit(next, chunks).result(timeout=5)
            np.testing.assert_array_equal(chunk.values, [values])
            assert (chunk.first_row, chunk.source) == (row, "standard input")
        chunks.close()
        assert not stdin.closed
