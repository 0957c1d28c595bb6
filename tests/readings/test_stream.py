"""Matching columns to inputs, chunks, time steps and live input."""

import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import openpyxl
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
        ("dose", "Dose µSv/h"),
        ("flow", "flow_gpm"),
        ("temp", "Temp: inside"),
    ],
)
def test_loose_match(read, name, header):
    assert read(f"other,{header}\n1,2\n", name) == [[2]]


@pytest.mark.parametrize(
    ("name", "headers"),
    [
        ("temp", "temperature,x"),
        ("temp_c", "Temp (°F),x"),
    ],
)
def test_another_quantity_is_no_match(read, name, headers):
    with pytest.raises(UserError, match=f"no column for input '{name}'. Its columns are '"):
        read(f"{headers}\n1,2\n", name)


@pytest.mark.parametrize("headers", ["a_min,a_max", "a_a,a_b"])
def test_a_name_that_starts_two_columns_is_refused(read, headers):
    with pytest.raises(UserError, match="input 'a' matches"):
        read(f"{headers}\n1,2\n", "a")


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("x (°F)\n68\n", "°C", 20),
        ("x_f\n32\n", "C", 0),
        ("x [K]\n300.15\n", "deg C", 27),
        ("x (°F)\n68\n".encode("cp1252"), "℃", 20),
        ("t,x\n(ms),(mV)\n0,120\n", "V", 0.12),
        ("x_mv\n120\n", "V", 0.12),
        ("x\n1.2 kW\n900 W\n800 W\n", "W", 1200),
        ("x: 68°F\nx: 70°F\n", "°C", 20),
        ("x (m/s^2)\n9.80665\n", "g", 1),
        ("x (g)\n1500\n", "kg", 1.5),
        ("x (mg)\n1000\n", "m/s²", 9.80665),
        ("x (rpm)\n3000\n", "Hz", 50),
        ("x inHg\n1\n", "hPa", 33.8639),
        ("x (%RH)\n45\n", "%", 45),
        ("x (inside)\n45\n", "°C", 45),
        ("x (°F)\n68\n", "", 68),
        ("x (in)\n21\n", "°C", 21),
        ("x\n68 °F\n20\n21\n", "°C", 20),
    ],
)
def test_units_are_honoured(read, text, unit, value):
    assert read(text, Wanted("x", unit=unit))[0] == [pytest.approx(value, rel=1e-5)]


@pytest.mark.parametrize(("theirs", "ours"), [("V", "°C"), ("raw", "%"), ("ppm", "µg/m³")])
def test_units_that_cannot_be_converted_are_refused(read, theirs, ours):
    with pytest.raises(UserError, match=f"is in {theirs}, which cannot be converted to {ours}"):
        read(f"x ({theirs})\n1\n", Wanted("x", unit=ours))


def test_the_last_letter_of_a_name_is_not_a_unit(read):
    assert read("sensor_a\n5\n", Wanted("sensor_a", unit="mA")) == [[5]]


def test_the_units_library_is_loaded_only_where_two_differ(save):
    script = "import sys; from receptron.readings import *; "
    script += "[*stream(['log.csv'], [Wanted('x', unit='°C')])]; assert 'pint' not in sys.modules"
    save("x (deg C)\n1\n")
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("times", "steps_s"),
    [
        (["2025-03-01T09:00:00Z", "2025-03-01T11:00:10+01:00"], [3610]),
        (["23:59:58", "00:00:01.5"], [3.5]),
        (["31/01/2025 23:00", "01/02/2025 01:00", "03/02/2025 01:00"], [7200, 172_800]),
        (["1/31/2025 11:00:00 PM", "2/1/2025 12:30:00 AM"], [5400]),
        (["2025/3/1,23:00:00", "2025/3/3,01:00:00"], [93_600]),
    ],
)
def test_times(save, times, steps_s):
    name = save("".join(f"{time},1\n" for time in times))
    assert np.diff(next(stream([name], [Wanted("a")], timed=True)).times_s).tolist() == steps_s


@pytest.mark.parametrize(
    ("text", "message"),
    [("time (s),a\n2,1\n1,1\n", "line 3: the time goes back"), ("t,a\n1,1\n", "no times with")],
)
def test_times_that_cannot_be_followed(save, text, message):
    with pytest.raises(UserError, match=message):
        next(stream([save(text)], [Wanted("a")], timed=True))


@pytest.mark.parametrize(("rate_hz", "decimals"), [(8000, 4), (3000, 3), (44_100, 6)])
def test_rounded_times_give_the_true_step(save, rate_hz, decimals):
    name = save("time (s),a\n" + "".join(f"{n / rate_hz:.{decimals}f},1\n" for n in range(300)))
    assert 1 / next(stream([name], [Wanted("a")])).period_s == pytest.approx(rate_hz, rel=1e-4)


def test_a_workbook_and_its_sheets(save, caplog):
    book = openpyxl.Workbook()
    for row in [["About"], ["Logged in the shed"]]:
        book.active.append(row)
    sheet = book.create_sheet("March")
    for row in [
        [],
        [None, "when", "a"],
        *([None, datetime(2025, 3, 1, n), n / 4] for n in range(3)),
    ]:
        sheet.append(row)
    book.save("log.xlsx")
    for name in ("log.xlsx", "log.xlsx#March"):
        (chunk,) = stream([name], [Wanted("a")])
        assert (chunk.values.tolist(), chunk.period_s) == ([[0], [0.25], [0.5]], 3600)
    assert caplog.text.count("the longest sheet, 'March', was read") == 1
    with pytest.raises(UserError, match="its sheets are Sheet, March"):
        next(stream(["log.xlsx#April"], [Wanted("a")]))
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        next(stream([save("a\n1\n", "text.xlsx")], [Wanted("a")]))


@pytest.mark.parametrize(
    "text",
    [
        '{"payload": {"interval_ms": 10, "sensors": [{"name": "a", "units": "mV"}], "values": [[500], [750]]}}',
        '[{"a": 0.5}, {"a": 0.75, "b": null}]',
        '{"a": 0.5}\n{"a": 0.75}\n',
    ],
)
def test_json(save, text):
    (chunk,) = stream([save(text, "log.json")], [Wanted("a", unit="V")])
    assert chunk.values.tolist() == [[0.5], [0.75]]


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
