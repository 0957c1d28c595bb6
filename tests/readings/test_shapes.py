"""The same readings, saved in the ways that loggers, spreadsheets and people save them."""

import random

import pytest

from receptron.errors import UserError
from receptron.readings import Wanted, lines, stream

ROWS = [[21.5, 300], [-3.25, 1200], [22, 7]]
BODY = "21.5,300\n-3.25,1200\n22,7\n"
CLEAN = "temp,light\n" + BODY


def each(line):
    return "".join(line.format(n=n, t=t, l=light) + "\n" for n, (t, light) in enumerate(ROWS, 1))


SHAPES = {
    "clean": CLEAN,
    "no header": BODY,
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", "   "),
    "bars": CLEAN.replace(",", "|"),
    "European": "\ufefftemp;light\r\n21,5;300\r\n-3,25;1200\r\n22;7\r\n",
    "European, no header": "21,5;300,0\n-3,25;1200,0\n22,0;7,0\n",
    "European, commas in names": "Temp, °C;Light, lx\n21,5;300\n-3,25;1200\n22,0;7\n",
    "commas and tabs": CLEAN.replace(",", ",\t"),
    "tabs and decimal commas": "temp\tlight\n21,5\t300\n-3,25\t1200\n22,0\t7\n",
    "semicolons in a note": "note,temp,light\n" + "".join(f"a;b,{row}\n" for row in BODY.split()),
    "commas in a note": "temp;light;note\n" + BODY.replace(",", ";").replace("\n", ";ok, dry\n"),
    "European, a comma in a message": "Ready, logging\n21,5;300\n-3,25;1200\n22,0;7\n",
    "quoted decimal commas": 'temp,light\n"21,5",300\n"-3,25",1200\n22,7\n',
    "phyphox": '"Temp (°C)"\t"Light (lx)"\n2.15E1\t3.0E2\n-3.25E0\t1.2E3\n2.2E1\t7.0E0\n',
    "Arduino": "Initializing SD card...done.\nmillis,stamp,datetime,temp,light\n"
    '999, 1262304000, "2010/1/1 0:0:0", 21.5, 300\n'
    '1999, 1262304001, "2010/1/1 0:0:1", -3.25, 1200\n'
    '2999, 1262304002, "2010/1/1 0:0:2", 22, 7\n',
    "message, no header": "card initialized.\n" + BODY,
    "message with a number": "Logger version 2\n" + CLEAN,
    "message below the header": "temp,light\nLogging started\n" + BODY,
    "dates, no header": '"2010/1/1", 21.5, 300\n"2010/1/2", -3.25, 1200\n"2010/1/3", 22, 7\n',
    "restart": "Ready\ntemp,light\n21.5,300\nReady\ntemp,light\n-3.25,1200\n22,7\n",
    "OpenLog": "temp,light,\n" + BODY.replace("\n", ",\n"),
    "trailing commas on rows only": "temp,light\n" + BODY.replace("\n", ",\n"),
    "trailing commas, no header": BODY.replace("\n", ",\n"),
    "R": '"temp","light"\n"7",21.5,300\n"8",-3.25,1200\n"9",22,7\n',
    "R with spaces": '"temp" "light"\n"1" 21.5 300\n"2" -3.25 1200\n"3" 22 7\n',
    "R, last column empty": '"temp","light","x"\n"1",21.5,300,\n"2",-3.25,1200,\n"3",22,7,\n',
    "row counter": "n,temp,light\n1,21.5,300,\n2,-3.25,1200,\n3,22,7,\n",
    "pandas": ",temp,light\n0,21.5,300\n1,-3.25,1200\n2,22,7\n",
    "NumPy": "# light,temp\n300,21.5\n1200,-3.25\n7,22\n",
    "comments": "# rate 10\n" * 300 + "temp,light\n# go\n21.5,300\n# gap: 3\n-3.25,1200\n22,7\n",
    "blank lines": "\ntemp,light\n\n21.5,300\n  \n-3.25,1200\n22,7\n\n",
    "title": "Greenhouse,\n,\n" + CLEAN,
    "settings above": "Rate,100\nt,temp,light\n0,21.5,300\n1,-3.25,1200\n2,22,7\n",
    "group names": "Inside,Outside\n" + CLEAN,
    "units row": "temp,light\n°C,lx\n" + BODY,
    "code fence": f"```csv\n{CLEAN}```\n",
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "Arduino's monitor": each("14:02:0{n}.113 -> {t},{l}"),
    "the same with a header": "14:02:00.000 -> Ready\n14:02:00.001 -> temp,light\n"
    + each("14:02:0{n}.113 -> {t},{l}"),
    "a terminal's stamps": "temp,light\n"
    + each("[2025-03-01 14:02:0{n}] {t}\t{l}").replace("\t", ","),
    "a time and a space": each("14:02:0{n} {t},{l}"),
    "a tag": each("DATA: {t},{l}"),
    "a plotter's names": each("temp:{t},light:{l}"),
    "names in any order": "temp=21.5 light=300\nlight=1200 temp=-3.25\ntemp=22 light=7\n",
    "names and units": "Version: 2\n" + each("Light: {l} lx  Temp: {t} °C  Mode: auto"),
    "names, units and stamps": each("14:02:0{n}.113 -> Temp = {t}C | Light = {l}"),
    "a name on each line": each("temp: {t}\nlight: {l}"),
    "a message among names": "temp:21.5 light:300\nRetrying\ntemp:-3.25 light:1200\ntemp:22 light:7\n",
    "a log's own prefix": each("2025-03-01 14:02:0{n},123 INFO app: temp={t} light={l}"),
    "a topic and nested JSON": each('home/shed {{"temp":{t},"sun":{{"light":{l}}}}}'),
    "milliseconds in brackets": each("[{n}234] {t},{l}"),
    "a time of the afternoon": each("2:02:0{n} PM -> {t},{l}"),
    "JSON lines": each('{{"at": "2025-03-01T14:02:0{n}Z", "temp": {t}, "light": {l}, "ok": true}}'),
    "a printed dict": each("{{'temp': {t}, 'light': {l}}}"),
    "printed tuples": each("({t}, {l})"),
    "printed lists": each("[{t}, {l}]"),
    "NumPy's rows": each("[ {t}  {l}]"),
    "printed bytes": each("b'{t},{l}\\r\\n'"),
    "a tuple after a time": each("14:02:0{n},({t}, {l})"),
    "units in cells": "temp,light\n" + each("{t} °C,{l}lx"),
    "units in cells, among spaces": "temp light\n" + each("{t} °C {l} lx"),
    "units in names, among spaces": "Temp (°C) Light (lx)\n" + each("{t} {l}"),
    "two rows of units": '"TOA5","Hut","1"\n"RECORD","temp","light"\n"RN","Deg C","lx"\n"","Max","Avg"\n'
    + each("{n},{t},{l}"),
    "a header with more names": "X,temp,light,Start,Increment,\nSequence,Volt,Volt,-2e-03,1e-03\n"
    + each("{n},{t},{l},"),
    "a header with fewer names": "temp,light\n" + each("{t},{l},0.5,ok"),
    "a time that has no name": "temp,light\n" + each("2025-03-01 14:02:0{n},{t},{l}"),
    "a date and a time under one name": "time temp light\n" + each("2025-03-01 14:02:0{n} {t} {l}"),
    "a note on some rows": "temp,light,note\n21.5,300\n-3.25,1200,door open\n22,7\n",
    "a number in a name": each("Temp for device 1 (index 0) is: {t}\nLight on pin 26: {l}"),
    "Windows-1252 unit": ("Temp (°C),light\n" + BODY).encode("cp1252"),
}


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_shape_reads_as_the_clean_file(read, shape, live):
    assert read(SHAPES[shape], "temp", "light", live=live) == ROWS


@pytest.mark.parametrize(
    "word", ["", "NA", "n/a", "NaN", "unavailable", "Unknown", "#N/A", "inf", "∞"]
)
def test_missing_values(read, word):
    text = f"a,b\n{word},1\n2,{word}\n{word},{word}\n3,4\n"
    assert read(text, "a", "b") == [[None, 1], [2, None], [None, None], [3, 4]]


def test_unquoted_row_names_of_an_excerpt(read):
    assert read("a,b\n" + "".join(f"{140 + i},5,6\n" for i in range(9)), "a") == [[5]] * 9


def test_padding_in_a_note_does_not_hide_the_delimiter(read):
    assert read("a;note\n1,5;ok\0\0\n2,5;ok\0\0\n", "a") == [[1.5], [2.5]]


def test_settings_that_look_like_a_row(read):
    text = "Interval,10,1\ndate,temp,light\n" + each("2025-03-0{n},{t},{l}")
    assert read(text, "temp", "light") == ROWS


@pytest.mark.parametrize(
    "text",
    [
        '"Temp, °F (LGR S/N: 123)",x\n68,1\n77,1\n',
        "Temp (°F) #2,x\n68,1\n77,1\n",
        "Temp (°F) (avg),x\n68,1\n77,1\n",
        "temp_F_avg,x\n68,1\n77,1\n",
        "tempF,x\n68,1\n77,1\n",
        "Temp (0.1 °C),x\n200,1\n250,1\n",
        "x,temp,unit\n1,68,°F\n1,25,°C\n",
        '{"Temp": 68, "x": 1, "TempUnit": "F"}\n{"Temp": 77, "x": 1, "TempUnit": "F"}\n',
    ],
)
@pytest.mark.parametrize("live", [False, True])
def test_a_unit_counts_wherever_it_stands(read, text, live):
    assert read(text, Wanted("temp", unit="°C"), live=live) == [[20], [25]]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a: 1\n" * 5 + "WARNING hot a: 95\na: 1\n", "line 6: lines such as 'WARNING hot a: 95'"),
        ("Ready\na: 1\nOut of range\na: 1\n", "line 3: lines such as 'Out of range'"),
        ("b: 1\na: 2\n" * 3 + "b: 1\n", "ends in part of a row; check that each starts at 'b'"),
    ],
)
def test_named_values_that_may_be_missed_or_shifted_get_a_note(read, caplog, text, note):
    read(text, "a")
    assert note in caplog.text


def test_columns_that_only_sound_like_sensors_or_units_are_passed_over(read):
    assert read("a,sensor\n" + "5,0\n" * 250 + "6,1\n", "a")[-1] == [6]
    assert read("b,a,unit\n1,5,A\n1,6,B\n", "a", "b") == [[5, 1], [6, 1]]
    assert read("a,unit\n5 V,V\n6 V,V\n", "a") == [[5], [6]]


def test_a_list_of_nested_objects(save):
    name = save('[{"xy": [5, 6], "s": {"a": 1, "b": 2}}, {"s": {"a": 3, "b": 4}}]', "log.json")
    assert next(stream([name], [Wanted("b")])).values.tolist() == [[2], [4]]


def test_switch_words(read):
    assert read("door\non\nOFF\nTrue\nfalse\n", "door") == [[1], [0], [1], [0]]


def test_bare_separators_below_the_data_are_not_rows(read):
    assert read(CLEAN + ",\n,\n", "temp", "light") == ROWS


def test_dashes_under_the_header_are_not_a_row(read):
    assert read("temp,light\n-,-\n" + BODY, "temp", "light") == ROWS


def test_three_decimals_are_not_thousands(read):
    assert read("a;b\n1,250;2\n3,300;4\n", "a") == [[1.25], [3.3]]
    assert read("a;b\n1.250;2\n3.300;4\n", "a") == [[1.25], [3.3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n\n# note\n3,oops\n", "log.csv, line 5: 'oops' in column 'b' is not a number"),
        ("a,b\nabout 1,2\n3,4\n5,6\n", "line 2: 'about 1' in column 'a'"),
        ("about 1,2\n3,4\n5,6\n", "line 1: 'about 1' in column 'column 1'"),
        ("a,b\n1_0,2\n", "'1_0' in column 'a'"),
        ('a,b\n"1,500",2\n', "may have a thousands separator or a decimal comma"),
        ("a;b\n1.500;2\n12;3\n", "may have a thousands separator or a decimal point"),
        ("a;b\n1,5;1.200\n", "'1.200' in column 'b' may have a thousands separator"),
        ("a;b\n1.200,5;2\n", "has a thousands separator"),
        ("a;b\n1,5;2,5\n2.5;3\n", "line 3: '2.5' in column 'a' has a decimal point"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "4 cells and the header 2, so numbers may have decimal commas"),
        ("a,b\n1,5,2\n7,5,4\n", "3 cells and the header 2"),
        ("a,b\n1,2\n1,2\n3,4,5\n", r"line 4: 3 cell\(s\) where 2 are expected"),
        ("a\tb\n1000\t1.5\t2\n2000\t1.5\t2\n3000\t1.5\t2\n", "a clock may come first"),
        ("x,a,b\n1,2\n3,4\n", "the rows end before the column of 'b'"),
        (
            "I (10) app: 5,6,7\nI (20) app: 8,9,1\n",
            "seems to hold a reading|no column|not a number",
        ),
        ("a:1,5,2 b:3\na:1,5,2 b:3\n", "'1,5,2' in column 'a'"),
        ("a,b\n1 V,2\n2 V,2\n3 kg,2\n", "line 4: '3 kg' in column 'a' cannot be converted"),
        ("a,b\n1,2\n2,2\n3 errors,2\n", "line 4: '3 errors' in column 'a' is not a number"),
        ("a;b\n(1,5);2\n(2,5);3\n", "is not a number"),
        (
            "sensor_id,a,b\n1,5,6\n2,7,8\n",
            "line 3: the rows mix the sensors '1' and '2'",
        ),
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", r"line 2: 2 cell\(s\) where 3 are expected"),
        ('a,b,note\n1,2,"x\n3,4,y\n5,6,"z\n', "line 2: a quote is never closed"),
        ("day,a,b\nMon,1,2\nTue,3,4\nTotal,4,6\n", "line 4: the row 'Total' is a summary"),
        ("entity_id,state,a,b\nx,1,1,1\ny,2,2,2\n", "line 3: the rows mix the sensors 'x' and 'y'"),
        ("a,1\nb,2\na,3\nb,4\n", "line 2: the rows mix the sensors 'a' and 'b'"),
        ("room,a,b\n" + "in,1,2\nout,3,4\n" * 2, "the rows mix the sensors 'in' and 'out'"),
        ("Accel: 1, 2\nGyro: 3, 4\n" * 2, "line 2: the rows mix the sensors 'Accel' and 'Gyro'"),
        ("In x: 1 a: 2 b: 3\nOut x: 1 a: 5 b: 6\n" * 2, "mix the sensors 'In x' and 'Out x'"),
        ("Device: 0 a: 2 b: 3\nDevice: 1 a: 5 b: 6\n", "mix the sensors '0' and '1'"),
        ("time,room,a,b\n" + "".join(f"1,{c},2,3\n" for c in "kggkgkkg"), "sensors 'k' and 'g'"),
        ('{"in": {"a": 1}, "out": {"a": 2}, "b": 3}\n' * 2, "'a' matches 'a' .* and 'a'"),
        ("10in, 25, 1\n11in, 26, 1\n", "'10in' seems to hold a reading"),
        ("A1 B2\nA3 B4\n", "no number can be read in lines such as 'A3 B4'"),
        ("a,b\n", "has a header but no rows"),
        ("", "log.csv is empty"),
        pytest.param("a,b\n" + "1" * 5_000_000, "line 2: longer than 262,144", id="long line"),
        pytest.param("1," * 20_000 + "\n", "more than 16,384 columns", id="wide"),
    ],
)
def test_refusal_names_the_cause(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text, "a", "b")


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n" + "1,20.25\n" * 9 + "1",
        "a,b\n" + "1,20.25\n" * 9 + "1,",
        "a,b\n" + "1,20.25\n" * 9 + "1,20.2",
        "a,b\n" + "1,1023,\n" * 9 + "1,10",
    ],
)
def test_cut_off_last_line_is_refused(read, text):
    with pytest.raises(UserError, match=r"line 11: .*(cut off|complete or delete)"):
        read(text, "a", "b")


def test_last_value_that_may_be_cut_off_is_flagged(read, caplog):
    assert read("a,b\n1,1023\n2,10", "a", "b") == [[1, 1023], [2, 10]]
    assert "line 3 has no line end; check that '10' is whole" in caplog.text
    with pytest.raises(UserError, match="cut off"):
        read("a,b\n1,1023\n2,10", "a", "b", live=True)


def test_whole_last_line_needs_no_line_end(read, caplog):
    assert read("a,b\n1,2.20\n2,2.10", "a", "b") == [[1, 2.2], [2, 2.1]]
    assert not caplog.text


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_survive_any_dialect_and_block_size(read, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(lines, "BLOCK_CHARS", rng.choice([1, 50, 4000]))
    delimiter, mark = rng.choice([",.", ";.", ";,", "\t.", "\t,"])
    names, gaps = ["x", "y", "z"][: rng.randint(2, 3)], rng.choice([0, 0.1])
    rows = [
        [None if rng.random() < gaps else rng.randint(-9999, 9999) / 4 for _ in names]
        for _ in range(rng.choice([0, 4, 250]))
    ] + [[0.5] * len(names)]
    quote, tail = rng.choice(["", '"']), rng.choice(["", delimiter])
    notes = rng.choice([[], ["ok", '"a; b, c"', '"two\nlines"', '5" pipe']])
    text = delimiter.join(names + ["note"] * bool(notes)) + tail + "\n"
    for row in rows:
        cells = ["" if value is None else str(value).replace(".", mark) for value in row]
        cells = [quote + cell + quote for cell in cells] + rng.sample(notes, bool(notes))
        text += "# gap\n" * (rng.random() < gaps) + delimiter.join(cells) + tail + "\n"
    assert read(text.replace("\n", rng.choice(["\n", "\r\n"])), *names) == rows
