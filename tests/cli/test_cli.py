"""The commands as a user types them."""

import csv
import json
import struct
import subprocess
import sys

import pytest

from receptron.devices.simulated.emulator import micropython_image
from support import EXAMPLES, RECEPTRON, ROOT, cli, threshold

CUBE = EXAMPLES / "cube.toml"


@pytest.fixture
def write(tmp_path):
    def to_file(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return to_file


def test_demo():
    text = cli("demo").stdout
    assert "      5     3    10    0   ON" in text
    assert [line.split()[-3] for line in text.splitlines() if line.endswith(" ms")] == list("0110")
    assert "agree bit for bit" in text


def test_check_prints_where_it_switches_and_what_a_broken_wire_does(write):
    config = write(
        "c.toml", threshold(hysteresis=100) + "[receptrons.mid]\nboxes = [{ x = [1500, 2500] }]"
    )
    text = cli("check", config).stdout
    assert "high: on at x >= 2000; off at x < 1900" in text
    assert "mid: on at x 1500 to 2500; off at x < 1400 or x > 2600" in text
    assert "Overlaps\n  high and mid" in text
    assert "x at 0 V: out off\n  x at full scale: out on" in text
    assert (
        "room at full scale: heater off (fault), buzzer on (fault)"
        in cli("check", EXAMPLES / "thermostat.toml").stdout
    )


def test_check_names_a_key_that_has_no_effect(write):
    text = "[inputs.roof]\npin = 26\nhysteresis = 0.1\n[receptrons.warm]\nweights = { roof = 1 }\nthreshold = 2"
    (line,) = cli("check", write("c.toml", text)).stderr.splitlines()
    assert line.startswith("note: inputs.roof.hysteresis has no effect: ")
    assert line.endswith("ignore it; a weighted receptron takes a hysteresis of its own")


def test_an_expansion_keeps_every_other_line(tmp_path):
    start = b"[inputs.a]\r\npin = 26\r\n[spiking.n] # net\r\n# Why\r\ninputs=['a'] # one\r\n"
    end = b"\r\n# The relay\r\n[outputs.o]\r\nwhen = 'n'\r\n"
    (tmp_path / "c.toml").write_bytes(start + b"logic = 'not a' # two\r\n" + end)
    text = subprocess.check_output([*RECEPTRON, "check", "--expand", tmp_path / "c.toml"])
    assert text.startswith(start + b"# two\r\n") and text.endswith(end)
    assert text.count(b"\n") == text.count(b"\r\n")


def test_an_expanded_network_is_the_same_program(write):
    from receptron import load
    from receptron.compiler import compile_plan

    expanded = write("x.toml", cli("check", "--expand", EXAMPLES / "xor.toml").stdout)
    assert "logic" not in expanded.read_text()
    assert compile_plan(load(expanded)).code == compile_plan(load(EXAMPLES / "xor.toml")).code


@pytest.mark.parametrize("device", ["model", "virtual"])
def test_run(device):
    done = cli("run", CUBE, "-", "--trace", "-d", device, stdin="Z,Y,X\n10,3,5\n10,9,25\n10,,5\n")
    assert done.stdout == "cube,led,cube.sum\n1,1,0\n0,0,2\nunknown,0,\n"
    assert "1 values of x lay outside [0, 20], and saturated" in done.stderr


def test_run_holds_rows_and_notices_contradicting_times(write):
    data = write("d.csv", "time (s),a,b\n0,0,0\n0.2,0,3.3\n0.4,3.3,3.3\n")
    assert "use --hold-ms 200" in cli("run", EXAMPLES / "xor.toml", data).stderr
    done = cli("run", EXAMPLES / "xor.toml", data, "--hold-ms", 200)
    assert (done.stdout.split()[200::200], done.stderr) == (["0,0", "1,1", "0,0"], "")
    assert cli("run", EXAMPLES / "xor.toml", data, "--hold-ms", 200, "--last").stdout.split()[
        1:
    ] == ["0,0", "1,1", "0,0"]


def test_a_class_name_stays_text(write):
    config = write(
        "c.toml", "[inputs.x]\npin = 26\n[classifiers.c]\nclasses = ['=1+1, \"x\"']\nbias = [0]"
    )
    assert list(csv.reader(cli("run", config, "-", stdin="x\n1\n").stdout.splitlines()))[1] == [
        '\'=1+1, "x"'
    ]


@pytest.mark.parametrize("name", ["two_cubes", "thermostat", "gas_rig", "vibration", "xor"])
def test_vectors_replay_to_their_own_answers(name):
    config = EXAMPLES / f"{name}.toml"
    rows = cli("vectors", config).stdout
    found = list(csv.DictReader(cli("run", config, "-", stdin=rows).stdout.splitlines()))
    expected = [{key: row[key] for key in found[0]} for row in csv.DictReader(rows.splitlines())]
    assert found == expected and len(found) > 100


def test_verify_exits_1_and_names_the_first_difference():
    assert (
        "agree on all 2 frames"
        in cli("verify", CUBE, "-", "-d", "virtual", stdin="x,y,z\n1,2,3\n5,3,10\n").stdout
    )
    one_entry_wrong = (
        "from receptron_fw import lookups; from receptron_fw.shim import ptr32; real = lookups._integrate\n"
        "def corrupt(table, *rest): real(table, *rest); ptr32(table)[0] ^= 1; lookups._integrate = real\n"
        "lookups._integrate = corrupt\n"
        "from receptron.cli import main; main()"
    )
    command = [sys.executable, "-c", one_entry_wrong, "verify", CUBE, "-d", "virtual"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "cube is 1 on the device and 0 in the model" in done.stderr


def test_push_pull_status_and_a_refusal(write, tmp_path):
    assert "no config is stored" in cli("status", "-d", "virtual").stdout
    cli("push", CUBE, "-d", "virtual")
    bad = write("bad.toml", CUBE.read_text().replace("[4, 6]", "[6, 4]"))
    message = cli("push", bad, "-d", "virtual", status=2).stderr
    assert (
        message == f"error: {bad}: receptrons.cube.boxes[0].x: [6, 4] is reversed; write [4, 6]\n"
    )
    assert cli("pull", "-d", "virtual").stdout == CUBE.read_text()
    assert "--force" in cli("pull", "-d", "virtual", "-o", bad, status=2).stderr
    assert json.loads(cli("status", "-d", "virtual", "--json").stdout)["outputs"] == {"led": 0}
    assert "nothing to feed" in cli("feed", "-d", "virtual", status=2).stderr


def test_teach_forget_undo_and_reset():
    cli("push", EXAMPLES / "colour_sorter.toml", "-d", "virtual")
    assert "Taught 'red'" in cli("teach", "red", "-d", "virtual").stdout
    assert "'red' already claims 100%" in cli("teach", "blue", "-d", "virtual", status=2).stderr
    assert "colour.red" in cli("undo", "-d", "virtual").stdout
    assert "has not been taught" in cli("forget", "red", "-d", "virtual", status=2).stderr
    cli("push", EXAMPLES / "vibration.toml", "-d", "virtual")
    assert cli("reset", "-d", "virtual").stdout == "alarm is off\n"


def test_bench():
    done = cli("bench", CUBE, "-d", "virtual")
    assert "not of a Pico" in done.stderr
    assert all(float(cell) > 0 for cell in done.stdout.split()[-3:])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "nowhere.toml"], "nowhere.toml: cannot be read"),
        (["check", EXAMPLES], "cannot be read"),
        (["run", CUBE, "nowhere.csv"], "nowhere.csv"),
        (["run", CUBE, CUBE], "cube.toml"),
        (["push", CUBE, "-d", "model"], "the model is not a board"),
        (["status", "-d", "no-such-port"], "there is no port no-such-port"),
        (["flash", "-d", "no-such-port"], "there is no port no-such-port"),
        (["image", CUBE, "--micropython", CUBE, "-o", "x.uf2"], "not a UF2 file"),
        (["image", CUBE, "--micropython", "none.uf2", "-o", "x.uf2"], "none.uf2: No such file"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, tmp_path):
    lines = cli(*arguments, status=2, cwd=tmp_path).stderr.splitlines()
    assert len(lines) == 1 and message in lines[0]


def test_a_reader_that_leaves_early_is_no_error(write):
    data = write("d.csv", "x,y,z\n" + "1,2,3\n" * 200_000)
    with subprocess.Popen(
        [*RECEPTRON, "run", CUBE, data], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().strip() == b"cube,led"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_an_images_headers_are_what_the_boot_rom_needs(write, tmp_path):
    cli("image", CUBE, "--micropython", micropython_image(), "-o", tmp_path / "out.uf2")
    blocks = list(struct.iter_unpack("<8I476xI", (tmp_path / "out.uf2").read_bytes()))
    assert len(blocks) % 16 == 0
    assert blocks == [
        (
            0x0A324655,
            0x9E5D5157,
            0x2000,
            0x10000000 + 256 * n,
            256,
            n,
            len(blocks),
            0xE48BFF56,
            0x0AB16F30,
        )
        for n in range(len(blocks))
    ]
    for board, message in (
        ("pico_w", "not MicroPython for a Raspberry Pi Pico W"),
        ("pico2", "receptron flash"),
    ):
        config = write("c.toml", CUBE.read_text().replace('"pico"', f'"{board}"'))
        assert (
            message
            in cli(
                "image",
                config,
                "--micropython",
                micropython_image(),
                "-o",
                tmp_path / "w.uf2",
                status=2,
            ).stderr
        )


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(source, tmp_path):
    def pip(*arguments):
        options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
        subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *options], check=True)

    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    pip("install", package, "--target", tmp_path / "site")
    script = (
        "import sys; sys.path[:] = ['site'] + [p for p in sys.path if not p.endswith(('host', 'firmware'))]\n"
        "from receptron.plan import boards; from receptron.image import uf2 as image; print(sorted(image.board_files(boards.board('pico'), None)))\n"
        "from receptron.cli import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "demo"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "agree bit for bit" in done.stdout and "kernel/sampled_boxes.mpy" in done.stdout
    assert str(tmp_path.resolve() / "site") in done.stdout
