"""Labels, and the choice of features."""

import numpy as np
import pytest

from receptron.errors import UserError
from receptron.readings import Wanted, load_labelled, stream


def test_only_readings_are_features(save):
    text = (
        "created_at,entry_id,millis,count,Temperature (°C),spare,note,light_lux,Class\n"
        "2024-01-01 10:00:00,5,0,1,20.5,,ok,300,dark\n"
        "2024-01-01 10:00:02,9,2000,2,,,ok,310,lit\n"
        "2024-01-01 10:00:04,11,4000,3,21,,7,320,\n"
    )
    data = load_labelled([save(text)], "class")
    assert data.columns == ("Temperature (°C)", "light_lux")
    assert (data.names, data.units) == (("temperature", "light_lux"), ("°C", "lux"))
    np.testing.assert_array_equal(data.values, [[20.5, 300], [np.nan, 310], [21, 320]])
    assert (data.labels.tolist(), data.period_s) == (["dark", "lit", ""], 2)
    assert data.ignored == {
        "created_at": "date or time",
        "entry_id": "row counter",
        "millis": "date or time",
        "count": "row counter",
        "spare": "empty",
        "note": "text",
    }


def test_readings_with_the_names_of_clocks_and_counters_are_kept(save):
    text = "time,T,count,NO,label\n" + "55,20,7,3,a\n37,19,2,1,b\n" * 5
    assert load_labelled([save(text)], None).names == ("time", "t", "count", "no")


def test_clock_is_recognised_without_a_header(save):
    name = save("".join(f"{1000 * i + i % 2}, {i % 3}\n" for i in range(9)), "idle.1.csv")
    data = load_labelled([name], None)
    assert (data.columns, data.ignored) == (("column 2",), {"column 1": "date or time"})


def test_labels_from_file_names_and_columns_in_any_order(save):
    idle = save("timestamp,x,y\n0,1,2\n16,3,4\n", "idle.2a9f.csv")
    wave = save("timestamp,Y,X\n0,6,5\n", "wave.1.csv")
    data = load_labelled([idle, wave], "label")
    assert data.values.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert data.labels.tolist() == ["idle", "idle", "wave"]
    assert (data.file_index.tolist(), data.period_s) == ([0, 0, 1], 0.016)


@pytest.mark.parametrize("names", [["nod.csv", "wave.csv"], ["nod/1.csv", "wave/1.csv"]])
def test_labels_from_plain_names_and_from_folders(save, tmp_path, names):
    for name in ("nod", "wave"):
        (tmp_path / name).mkdir()
    data = load_labelled([save("0.10,1\n0.11,2\n0.12,1\n0.13,1\n", name) for name in names], None)
    assert data.labels.tolist() == ["nod"] * 4 + ["wave"] * 4 and data.values.shape == (8, 2)


def test_labels_that_look_like_comments_or_formulas(save):
    text = "label,x\n#1,10\n# gap\n#2,11\nred,12\n'-ve,13\n"
    assert load_labelled([save(text)], None).labels.tolist() == ["#1", "#2", "red", "-ve"]
    text = "label,x\n#1,10\n#2,11\n"
    assert load_labelled([save(text)], None).labels.tolist() == ["#1", "#2"]


def test_columns_override_every_guess(save):
    name = save(
        "id,second,lux,time,label\n" + "".join(f"{n},{n % 3},{n},{n},a\n" for n in range(30))
    )
    assert load_labelled([name], None).names == ("second", "lux")
    assert load_labelled([name], None, columns=["Time", "1"]).names == ("time", "id")
    with pytest.raises(UserError, match=r"no column 'nope'. Its columns are .* correct --columns"):
        load_labelled([name], None, columns=["nope"])


def test_later_files_are_converted_to_the_units_of_the_first(save):
    files = [save("x\nV\n1\n", "a.1.csv"), save("x\nmV\n500\n", "b.1.csv")]
    assert load_labelled(files, None).values.tolist() == [[1], [0.5]]


def test_one_spelling_per_label(save):
    labels = ["1", "1.0", "1.000e+00", " caf\u00e9 ", "cafe\u0301", "none", "NA", "on"]
    data = load_labelled([save("x,label\n" + "".join(f"5,{text}\n" for text in labels))], None)
    assert data.labels.tolist() == ["1", "1", "1", "café", "café", "none", "", "on"]


def test_names_are_distinct_identifiers_that_find_their_columns(save):
    name = save("Temp (°C),Temp (°F),temp_c,410,if,温度,湿度,x+,x-,label\n1,2,3,4,5,6,7,8,9,a\n")
    data = load_labelled([name], "label")
    assert len(set(data.names)) == 9
    assert all(name.isidentifier() and name.isascii() for name in data.names)
    wanted = [Wanted(*pair) for pair in zip(data.names, data.columns, strict=True)]
    assert next(stream([name], wanted)).values.tolist() == [list(range(1, 10))]


def test_wanted_inputs_are_taken_as_asked(save):
    wanted = [Wanted("b"), Wanted("c", optional=True), Wanted("first", "A")]
    data = load_labelled([save("A,B (V),z,label\n1,2,?!,x\n")], "label", wanted)
    assert (data.names, data.columns) == (("b", "c", "first"), ("B (V)", "", "A"))
    np.testing.assert_array_equal(data.values, [[2, np.nan, 1]])
    assert data.ignored == {"z": "not an input"}


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["x,kind\n1,a\n"], "no column 'label' of labels. Its columns are 'x', 'kind'"),
        (["x,label\n1,a\nERR,a\n2,b\n"], "line 3: 'ERR' in column 'x'"),
        (['x,y,label\n"1,200.5",1,a\n'], "thousands separator"),
        (["x,label\n1,dark\n2,Dark\n"], "line 3: the label 'Dark' is nearly 'dark'"),
        (["x,label\n1,café\n".encode("cp1252")], "is not UTF-8"),
        (["x,label\n1,occupied\n2,occ"], "line 3: .* looks cut off"),
        (["x,label\n1," + "a" * 20_000 + "\n"], "line 2: a label has 20,000 characters"),
        (["x,x,label\n1,2,a\n"], "'x' .column 1. and 'x' .column 2."),
        (
            ["x,y,label\n1,2,a\n", "x,label\n1,b\n"],
            "1.csv has no column 'y'. Its columns are 'x', 'label'",
        ),
        (["id,label\n1,a\n"], r"no column of readings: 'id' \(row counter\)"),
    ],
)
def test_refusal_names_the_cause(save, texts, message):
    with pytest.raises(UserError, match=message):
        load_labelled([save(text, f"{i}.csv") for i, text in enumerate(texts)], "label")
