import sys

import matplotlib
import numpy as np
import pytest

from receptron import Receptron, UserError, decide, load, loads, plots
from receptron.plots.cells import creases, faces, rectangles
from receptron.plots.scene import Scene
from support import EXAMPLES

CODE = 20 / 4095


def example(name):
    return load(EXAMPLES / f"{name}.toml")


def corners(collection):
    return np.concatenate([path.vertices for path in collection.get_paths()])


def test_the_cubes_weights_are_eq_23():
    axes = plots.plot_weights(example("cube")).axes
    for weights, terms, centre in zip(axes[::2], axes[1::2], (5, 3, 10), strict=True):
        (x, w), (_, term) = weights.lines[0].get_data(), terms.lines[0].get_data()
        inside, outside = abs(x - centre) < 1 - CODE, (abs(x - centre) > 1 + CODE) & (x > CODE)
        assert not w[inside].any() and not term[inside].any()
        assert w[outside] == pytest.approx(1 / x[outside])
        assert term[0] == 1 and np.isnan(w[0])


def test_the_rings_terms_are_squares():
    x, term = plots.plot_weights(example("ring")).axes[1].lines[0].get_data()
    assert term == pytest.approx(x**2, abs=0.01)


def test_each_pair_shows_the_cubes_shadow():
    axes = plots.plot_regions(example("cube")).axes
    assert [(a.get_xlabel(), a.get_ylabel()) for a in axes] == [("x", "y"), ("x", "z"), ("y", "z")]
    found = corners(axes[1].collections[0])
    assert [*found.min(axis=0), *found.max(axis=0)] == pytest.approx([4, 9, 6, 11], abs=CODE)


def test_a_cut_beside_the_cube_is_empty():
    for z, count in ((10, 1), (12, 0)):
        (axes,) = plots.plot_regions(example("cube"), at={"z": z}).axes
        assert len(axes.collections[0].get_paths()) == count


@pytest.mark.parametrize(
    ("config", "unit", "volume"),
    [("two_cubes", "single", 16), ("open_domains", "formula", 152), ("open_domains", "text", 872)],
)
def test_solids_have_the_papers_volumes(config, unit, volume):
    (layer,) = Scene(example(config), [unit]).layers("xyz", 48)
    sizes = np.einsum("i,j,k", *map(np.diff, layer.walls))
    assert sizes[layer.mask].sum() == pytest.approx(volume, rel=0.01)


def test_the_ring_has_its_area():
    (layer,) = Scene(example("ring")).layers("xy", 400)
    tiles = np.array(list(rectangles(layer.mask, *layer.walls)))
    assert np.ptp(tiles, axis=1).prod(axis=1).sum() == pytest.approx(np.pi * 39, rel=0.005)


def test_a_block_of_cells_is_six_faces_and_twelve_edges():
    mask, walls = np.zeros((4, 5, 6), bool), [np.arange(n + 1.0) for n in (4, 5, 6)]
    mask[1:2, 1:3, 2:5] = True
    assert sum(len(found) for _, found in faces(mask, walls)) == 6
    lengths = np.ptp(creases(mask, walls), axis=1).sum(axis=1)
    assert sorted(lengths) == [1] * 4 + [2] * 4 + [3] * 4


def test_shadows_of_many_boxes_on_many_inputs_miss_none():
    names, random = "abcdef", np.random.default_rng(0)
    centres = random.uniform(5, 95, (120, 6)).round()
    boxes = [
        ", ".join(f"{n} = [{c - 1}, {c + 1}]" for n, c in zip(names, row, strict=True))
        for row in centres
    ]
    text = "".join(f"[inputs.{name}]\nrange = [0, 100]\n" for name in names)
    text += "[receptrons.r]\nboxes = [{" + "}, {".join(boxes) + '}]\n[outputs.o]\nwhen = "r"'
    for unit in ("r", "o"):
        (layer,) = Scene(loads(text), [unit]).layers("ab", 400)
        cells = [np.searchsorted(w, c) - 1 for w, c in zip(layer.walls, centres.T, strict=False)]
        assert layer.mask[*cells].all()
        assert layer.mask.mean() < 0.4


def test_unlabelled_points_take_the_models_answers():
    plan, random = example("ring"), np.random.default_rng(0)
    values = {"x": random.uniform(-10, 10, 500), "y": random.uniform(-10, 10, 500)}
    groups = {name: rows for name, _, rows in Scene(plan, points=plots.Points(values)).groups()}
    assert groups["ring"].tolist() == (decide(plan, values)["ring"] == 1).tolist()


def test_thinning_keeps_a_rare_class():
    labels = np.array(["usual"] * 100_000 + ["rare"] * 3)
    thin = plots.Points({"x": np.arange(len(labels), dtype=float)}, labels).thinned(1000)
    assert thin.values["x"][thin.labels == "rare"].tolist() == [100_000, 100_001, 100_002]
    assert len(thin) < 1010


def test_points_have_derived_inputs_and_labels(rig, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("temp,class\n" + "20,a\n" * 4 + "# gap\n70,b\n95,\n")
    points = plots.read_points(loads(rig), [path])
    assert points.labels.tolist() == [*"aaaab", ""]
    np.testing.assert_allclose(points.values["temp"], [20] * 4 + [70, np.nan], atol=0.02)
    np.testing.assert_allclose(points.values["mean"], [np.nan] * 4 + [30, np.nan], atol=0.02)


def test_one_frame_in_a_million_is_still_drawn():
    frames = np.zeros((1_000_000, 3), np.uint16)
    frames[654_321] = 1024, 614, 2048
    figure = plots.plot_signals(example("cube"), np.array_split(frames, 7), ["led"])
    assert corners(figure.axes[0].collections[0])[:, 1].max() == pytest.approx(5, abs=CODE)
    times = corners(figure.axes[-1].collections[0])[:, 0]
    assert times.min() <= 654.321 < times.max() < times.min() + 0.3
    assert figure.axes[-1].get_xlim() == (0, 1000)


def test_a_span_keeps_the_state_from_before_it(rig):
    frames = np.array([[2700]] + [[1600]] * 399, np.uint16)
    figure = plots.plot_signals(loads(rig), [frames], ["alarm"], start_s=2, end_s=3)
    times = corners(figure.axes[-1].collections[0])[:, 0]
    assert (times.min(), times.max()) == pytest.approx((2, 3))


@pytest.mark.parametrize("kind", ["regions", "3d", "signals"])
def test_users_text_stays_text(command, tmp_path, kind):
    text = (EXAMPLES / "cube.toml").read_text().replace("pin = 26", "pin = 26\nunit = '$\\a^$'")
    text += (
        "[classifiers.c]\nclasses = ['_$b$']\nrules = [{ class = '_$b$', where = { x = [1, 9] } }]"
    )
    (tmp_path / "c.toml").write_text(text)
    (tmp_path / "d.csv").write_text("x,y,z\n5,3,10\n")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        command("plot", "c.toml", "d.csv", "--kind", kind, "-o", "p.svg")
    picture = (tmp_path / "p.svg").read_text("utf-8")
    assert ">_$b$</text>" in picture and ">x ($\\a^$)</text>" in picture


def test_a_picture_is_never_replaced_unasked(command, tmp_path):
    arguments = "plot", EXAMPLES / "ring.toml", "--kind", "weights"
    path = tmp_path / "ring-weights.png"
    path.write_text("mine")
    with pytest.raises(UserError, match="add --force"):
        command(*arguments)
    assert path.read_text() == "mine"
    assert command(*arguments, "--force").err == "Wrote ring-weights.png\n"
    assert path.read_bytes().startswith(b"\x89PNG")


def test_mistakes_name_their_fixes(command):
    for config, arguments, message in (
        ("ring", ("-k", "3d"), "needs three inputs, not 2"),
        ("ring", ("-k", "signals"), "needs a data file"),
        ("ring", ("-o", "ring.txt"), "with .png, .svg or .pdf"),
        ("ring", ("-i", "x,xx"), "did you mean 'x'"),
        ("ring", ("--start", 1), "--start does not go with --kind regions"),
        ("xor", (), "no unit of this config has a region"),
        ("xor", ("-u", "led"), "depends on spikes over time"),
        ("two_cubes", ("-k", "weights", "-u", "network"), "has no weight functions"),
    ):
        with pytest.raises(UserError, match=message):
            command("plot", EXAMPLES / f"{config}.toml", *arguments)


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "receptron.plots")
    with pytest.raises(UserError, match=r'pip install "receptron\[plot\]"'):
        __import__("receptron.plots")


def test_a_receptron_is_drawn_like_a_config():
    cube = Receptron.cube([5, 3, 10], 2)
    axes = plots.plot_regions(cube, points=plots.Points({"x": [5], "z": [10]}, ["a"])).axes
    found = corners(axes[1].collections[0])
    assert [*found.min(axis=0), *found.max(axis=0)] == pytest.approx([4, 9, 6, 11], abs=CODE)
    assert plots.plot_regions_3d(cube).axes[0].get_zlabel() == "z"
    assert plots.plot_weights(cube).axes[0].get_ylabel() == "w(x)"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: plots.plot_regions("cube.toml"), "plan must be a Receptron, or a plan"),
        (lambda _: plots.plot_regions(Receptron(np.sin)), "cannot run a Python function"),
        (lambda plan: plots.plot_regions(plan, "cube"), "units must be a list of names"),
        (lambda plan: plots.plot_regions(plan, points=np.ones((2, 3))), "points must be"),
        (lambda plan: plots.plot_regions(plan, at=3), "at must be"),
        (lambda plan: plots.plot_regions(plan, at={"z": "high"}), "z needs a number"),
        (lambda plan: plots.plot_regions_3d(plan, turn_degrees="a"), "must be a number"),
        (lambda plan: plots.plot_weights(plan, ["cube"]), "unit must be one name"),
        (lambda plan: plots.plot_signals(plan, np.ones((9, 3))), "each with 3 columns"),
        (lambda plan: plots.plot_signals(plan, [], end_s="2"), "end_s must be a number"),
        (lambda _: plots.Points({"x": [1], "y": [1, 2]}), "of the same length"),
        (lambda _: plots.Points({"x": [1]}, ["a", "b"]), "a label for each row"),
    ],
)
def test_a_wrong_argument_is_a_user_error(call, message):
    with pytest.raises(UserError, match=message):
        call(example("cube"))
