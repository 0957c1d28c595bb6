"""What `fit` prints, and which files it will and will not write."""

import pytest
from typer.testing import CliRunner

from learn.synthetic import write_csv
from receptron.cli import app
from receptron.cli.fit import fit
from receptron.config import load
from receptron.errors import UserError


@pytest.fixture
def data(tmp_path):
    values = [[1, 7], [2, 7]] * 3 + [[8, 7], [9, 7]] * 3 + [["", 7]]
    labels = ["dark"] * 6 + ["lit"] * 7
    return str(write_csv(tmp_path / "d.csv", "Light,supply,label", values, labels))


def test_results_go_to_stdout_and_progress_to_stderr(data, tmp_path, capsys):
    fit([data], tmp_path / "out.toml", rules=True)
    out, err = capsys.readouterr()
    assert out.splitlines() == [
        "Columns used: light (Light)",
        "Columns ignored: supply (never changes)",
        "Rows: 12 used, 1 skipped (1 with a missing value in 'Light')",
        "Classifier 'label': an ordered list of 2 rule(s)",
        "",
        "Held-out accuracy: 100.0% "
        "(3 contiguous blocks of each class in turn; unknown counts as wrong)",
        "",
        "true \\ answer  dark  lit  unknown  recall",
        "dark              6    0        0  100.0%",
        "lit               0    6        0  100.0%",
    ]
    assert err.splitlines()[-2:] == ["[4/4] Fitting all the rows", f"Wrote {tmp_path / 'out.toml'}"]
    rule = load(tmp_path / "out.toml").classifiers["label"].rules[0]
    assert (rule.label, rule.where) == ("lit", {"light": (5, float("inf"))})


def test_an_existing_file_is_replaced_only_when_asked(data, tmp_path):
    output = tmp_path / "out.toml"
    output.write_text("mine")
    with pytest.raises(UserError, match="--force"):
        fit([data], output)
    assert output.read_text() == "mine"
    fit([data], output, force=True)
    assert load(output).classifiers["label"].classes == ["dark", "lit"]


def test_a_refit_in_place_keeps_the_rest_and_follows_a_link(data, tmp_path):
    real, link = tmp_path / "real.toml", tmp_path / "link.toml"
    mine = "# Porch\n[inputs.light]\npin = 26  # LDR\nrange = [0, 10]\n"
    real.write_text(mine)
    link.symlink_to(real)
    fit([data], link, config=real)
    first = real.read_text()
    fit([data], link, config=real, rules=True)
    assert real.read_text().startswith(mine) and "weights" not in real.read_text()
    fit([data], link, config=real)
    assert real.read_text() == first and link.is_symlink()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["d.csv", "link.toml", "real.toml"]


@pytest.mark.parametrize(
    ("output", "message"),
    [("d.csv", "one of the recordings"), (".", "not a file"), ("no/out.toml", "no folder")],
)
def test_a_bad_output_is_refused_even_with_force(data, tmp_path, output, message):
    with pytest.raises(UserError, match=message):
        fit([data], tmp_path / output, force=True)


def test_run_reads_the_recording_with_the_fitted_config(data, tmp_path):
    output = str(tmp_path / "out.toml")
    assert CliRunner().invoke(app, ["fit", data, "--label", "label", "-o", output]).exit_code == 0
    answers = CliRunner().invoke(app, ["run", output, data]).stdout.split()
    assert answers == ["label", *["dark"] * 6, *["lit"] * 6, "unknown"]
