"""The page's files, its form, and the edits that it makes to a config's text."""

import pytest

from receptron import ConfigError, UserError, decide, loads
from receptron.config import parse
from receptron.config.edges import error_line, receptron_edges
from receptron.ui.form import InputRow, OutputRow, config_text
from receptron.ui.project import Project
from support import EXAMPLES, analog


def test_no_link_leads_out_of_the_folder(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.1.csv").write_text("x\n1\n")
    (outside / "secret.toml").write_text("# private")
    (folder / "recordings").symlink_to(outside)
    (folder / "linked.toml").symlink_to(outside / "secret.toml")
    project = Project(folder / "new.toml")
    assert project.clips() == project.configs() == []
    for action in (lambda: project.new_clip("a", ".csv"), lambda: project.open("linked.toml")):
        with pytest.raises(UserError, match="leads out"):
            action()


def test_deleting_twice_and_undoing_loses_nothing(tmp_path):
    project = Project(tmp_path / "p.toml")
    for text in "ab":
        (clip := project.new_clip("idle", ".csv")).write_text(text)
        project.delete(clip)
    project.undo_delete()
    project.undo_delete()
    assert [(c.name, c.read_text()) for c in project.clips()] == [
        ("idle.1.csv", "b"),
        ("idle.2.csv", "a"),
    ]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_moving_an_edge_changes_that_number_alone(path):
    edges = receptron_edges(parse(text := path.read_text("utf-8")))
    for number, edge in enumerate(edges):
        value = edge.value + (0.125 if edge.path[-1] else -0.125)
        moved = edge.moved(text, value)
        expected = [value if n == number else own.value for n, own in enumerate(edges)]
        assert [own.value for own in receptron_edges(parse(moved))] == expected
        assert sum(a != b for a, b in zip(text.split("\n"), moved.split("\n"), strict=True)) == 1


@pytest.mark.parametrize(
    ("more", "line"),
    [
        ("unit = ", 5),
        ("[receptrons.r]\nboxes = [\n{ x = [1, 2] },\n{ y = [1, 2] }]", 8),
        ("\n[outputs.o]\npin = 15", 6),
    ],
)
def test_an_error_is_put_at_its_line(more, line):
    with pytest.raises(ConfigError) as error:
        loads(text := analog() + more)
    assert error_line(text, error.value) == line


def test_the_form_makes_the_config_that_it_says():
    inputs = [InputRow("t", 26, -10, 90, 'a"\n[b'), InputRow("door", 2)]
    outputs = [OutputRow("heat", 15, 0, "below", 20), OutputRow("lamp", 14, 1, "above")]
    plan = loads(config_text(100, inputs, outputs))
    found = decide(plan, {"t": [19, 20.5, 22], "door": [0, 1, 0]}, hold_ms=100)
    assert (found["heat"].tolist(), found["lamp"].tolist()) == ([1, 1, 0], [0, 1, 0])
    assert plan.inputs["door"].pull == "up"  # or an open switch would read as closed
    assert plan.inputs["t"].unit == 'a"\n[b'
