"""The package without its extras, in a CRLF checkout, and on serial ports as Windows has them."""

import socket
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from receptron import DeviceError, UserError
from receptron.devices.serial_port import SerialPort
from receptron.image import firmware
from receptron.image import uf2 as image
from receptron.plan.boards import board
from support import EXAMPLES, ROOT

OPTIONAL = ["clevercsv", "littlefs", "mpremote", "mpy_cross", "rp2040py"]
CUBE = EXAMPLES / "cube.toml"
IMAGE = ["image", CUBE, "--micropython", "base.uf2", "-o", "out.uf2"]


def without(modules, *arguments, cwd):
    program = f"import sys; sys.modules.update(dict.fromkeys({modules})); from receptron.cli import main; main()"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd)


@pytest.mark.parametrize(
    ("hidden", "arguments", "extra"),
    [
        (OPTIONAL, ["flash", "-d", "no-such-port"], "flash"),
        (OPTIONAL, IMAGE, "image"),
        (["mpy_cross"], IMAGE, "image"),
        (OPTIONAL, ["emulate"], "emulator"),
        (OPTIONAL, ["status", "-d", "emulator"], "emulator"),
    ],
)
def test_a_missing_extra_is_named(tmp_path, hidden, arguments, extra):
    done = without(hidden, *arguments, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and line.endswith(f"again as receptron[{extra}]")
    assert "base.uf2" not in line


def test_the_other_commands_need_no_extra(tmp_path):
    (tmp_path / "rows.csv").write_text("x;y;z\n5,1;3,1;10,1\n8,1;3,1;10,1\n")
    for arguments, expected in (
        (["check", CUBE], "cube"),
        (["run", CUBE, "rows.csv"], "1,1\n0,0\n"),
        (["push", CUBE, "-d", "virtual"], "is running"),
        (["verify", CUBE, "-d", "virtual"], "OK"),
        (["flash", "-d", "virtual"], "nothing to install"),
    ):
        done = without(OPTIONAL, *arguments, cwd=tmp_path)
        assert done.returncode == 0 and expected in done.stdout, done.stderr


def test_an_rp2350_gets_no_image_even_if_its_file_system_is_known():
    pico2 = replace(board("pico2"), filesystem={"address": 0x10100000, "blocks": 768})
    with pytest.raises(UserError, match="images are for RP2040 boards"):
        image.combine(b"", pico2, b"")


def test_a_crlf_checkout_installs_the_same_main_py(tmp_path, monkeypatch):
    ours = (ROOT / "firmware" / "main.py").read_bytes()
    (tmp_path / "main.py").write_bytes(ours.replace(b"\n", b"\r\n"))
    for module in (firmware, image):
        monkeypatch.setattr(module, "MAIN_PY", tmp_path / "main.py", raising=False)
    assert image.board_files(board("pico"), None)["main.py"] == ours


def test_reads_are_short_and_never_reconfigure_the_port(monkeypatch):
    port = SerialPort("loop://")
    kind, timeouts_s, reconfigured = type(port._serial), [], []
    read = kind.read
    monkeypatch.setattr(kind, "_reconfigure_port", lambda self: reconfigured.append(self.timeout))
    monkeypatch.setattr(
        kind, "read", lambda self, n: timeouts_s.append(self.timeout) or read(self, n)
    )
    began_s = time.monotonic()
    assert port.read(0.3) == b"" and time.monotonic() - began_s >= 0.3
    for timeout_s in (0, 5):
        port.write(b"x" * 1000)
        assert port.read(timeout_s) == b"x" * 1000
    assert reconfigured == [] and max(timeouts_s) <= 0.05


def test_a_socket_is_read_to_its_end_and_then_reported_gone():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = SerialPort(f"socket://127.0.0.1:{server.getsockname()[1]}")
        with server.accept()[0] as peer:
            peer.sendall(b"x" * 1000)
            assert port.read(5) == b"x" * 1000
        with pytest.raises(DeviceError, match="has gone"):
            port.read(5)
        port.close()
