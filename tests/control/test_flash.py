"""`flash` cut short in every way, and boards that another tool left in the raw REPL."""

import os
import signal
import subprocess
import time
import zlib
from random import Random

import pytest

from emulators.instruments import FILLER
from emulators.pico import InstrumentedPico
from receptron import DeviceError, loads
from receptron.compiler import compile_plan
from receptron.compiler.stored import in_memory, pack
from receptron.control.flash import flash
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard
from receptron.devices.wire import Wire
from receptron.image import firmware
from receptron.image import uf2 as image
from receptron.plan.boards import board
from receptron.resources import MAIN_PY
from receptron_fw import store
from support import RECEPTRON, analog, heard, on_port, only_on, stored, threshold

PICO = board("pico")
FOLDER = "lib/receptron_fw/"
TEACHABLE = analog() + '[classifiers.level]\nclasses = ["high"]\ninputs = ["x"]\nteach = true\n'
LESSONS = [("level", "high", {"x": (2900, 3100)})]
NEW_STORE = compile_plan(loads(TEACHABLE)).file(LESSONS)

# Stand-ins for two releases. The real modules would make each `flash` take ten times as long.
OLD_MODULES = {"a.mpy": b"old a" * 2000, "same.mpy": b"same", "dropped.mpy": b"old"}
NEW_MODULES = {"a.mpy": b"new a" * 400, "same.mpy": b"same", "added.mpy": b"new"}


def outdated(file, text=None):
    old = in_memory(file)
    taught = b"".join(old.pieces(store.TAUGHT))
    return pack(text or b"".join(old.pieces(store.TEXT)), taught, b"an old program")


OLD_STORE = outdated(NEW_STORE)


def old_release(file=OLD_STORE):
    files = {FOLDER + name: data for name, data in OLD_MODULES.items()}
    return InstrumentedPico(files | {"main.py": b"# mine", "receptron.dat": file})


def modules(disk):
    found = {name: image.read_file(PICO, disk, FOLDER + name) for name in OLD_MODULES | NEW_MODULES}
    return {name: data for name, data in found.items() if data is not None}


@pytest.fixture
def upgrade(monkeypatch, tmp_path):
    """Flashes NEW_MODULES. They cannot run, so after the reset the virtual board runs the store."""
    monkeypatch.setattr(firmware, "library", lambda _: NEW_MODULES)

    def run(pico):
        def ports():
            yield pico
            (tmp_path / "store").write_bytes(pico.file("receptron.dat"))
            yield VirtualBoard(tmp_path / "store")

        return flash(ports().__next__, replace_main=True)

    return run


def assert_upgraded(pico):
    assert modules(pico.disk()) == NEW_MODULES
    assert pico.file("receptron.dat") == NEW_STORE
    assert (pico.file("main.py"), pico.file("main.old.py")) == (MAIN_PY.read_bytes(), b"# mine")
    for path in ("receptron_fw.new/a.mpy", "receptron_fw.old/a.mpy", "main.old1.py"):
        assert pico.file(path) is None


def disks_during(pico, action):
    """The file system as a power cut would leave it, after each operation on the flash."""
    disks = [pico.disk()]
    pico.on_flash_write(lambda: disks.append(pico.disk()))
    action(pico)
    return disks


def test_a_power_cut_never_leaves_a_mixture(upgrade):
    disks, states = disks_during(old_release(), upgrade), []
    for disk in disks:
        file, main, backup = (
            image.read_file(PICO, disk, name)
            for name in ("receptron.dat", "main.py", "main.old.py")
        )
        assert file in (OLD_STORE, NEW_STORE) and b"# mine" in (main, backup)
        found = modules(disk), file, main
        states.append(
            [
                (OLD_MODULES, OLD_STORE, b"# mine"),
                ({}, file, main),
                (NEW_MODULES, NEW_STORE, MAIN_PY.read_bytes()),
            ].index(found)
        )
    assert len(disks) > 30 and states == sorted(states) and set(states) == {0, 1, 2}

    pico = InstrumentedPico(disk=disks[states.index(2) - 1])
    with pytest.raises(DeviceError, match=r"flash` did not finish.*no working firmware.*again"):
        Device(pico)
    upgrade(pico)
    assert_upgraded(pico)


@pytest.mark.long
def test_flash_finishes_after_a_power_cut_at_every_operation(upgrade):
    for disk in disks_during(old_release(), upgrade):
        pico = InstrumentedPico(disk=disk)
        upgrade(pico)
        assert_upgraded(pico)


def test_a_power_cut_is_noticed_although_the_port_stays_open(upgrade):
    pico = old_release()
    write = pico.write

    def write_and_cut(data):
        write(data)
        if b"a2b_base64" in data:
            pico.power_cycle()

    pico.write = write_and_cut
    with pytest.raises(DeviceError, match=r"has restarted.*`receptron flash` again"):
        upgrade(pico)
    assert (modules(pico.disk()), pico.file("receptron.dat")) == (OLD_MODULES, OLD_STORE)


def test_damage_on_the_way_is_not_installed(upgrade):
    pico = old_release()
    write = pico.write
    pico.write = lambda data: write(data.replace(b"a2b_base64(b'bmV3", b"a2b_base64(b'BmV3"))
    with pytest.raises(DeviceError, match="data was damaged"):
        upgrade(pico)
    assert modules(pico.disk()) == OLD_MODULES


def filled(files, spare_blocks):
    pico = InstrumentedPico(files)
    pico.fill_flash(spare_blocks)
    return pico


def test_a_full_flash_changes_nothing(upgrade):
    files = {FOLDER + name: data for name, data in OLD_MODULES.items()}
    pico = filled(files | {"main.py": b"# mine", "receptron.dat": OLD_STORE}, 2)
    with pytest.raises(DeviceError, match=r"is full; remove some files.*`receptron flash` again"):
        upgrade(pico)
    assert (modules(pico.disk()), pico.file("receptron.dat")) == (OLD_MODULES, OLD_STORE)
    pico.write(f"os.remove({FILLER!r}); print(os.listdir('/'))\4".encode())
    heard(pico, b"['lib', 'main.py', 'receptron.dat']\r\n\4\4>")
    upgrade(pico)
    assert_upgraded(pico)


@pytest.mark.parametrize(
    ("text_bytes", "hog_bytes"),
    [(9_000, 206_000), pytest.param(60_000, 170_000, marks=pytest.mark.long)],
)
def test_a_large_config_with_little_memory_and_little_room(upgrade, text_bytes, hog_bytes):
    """The second copy of the config fits only once the old firmware is gone."""
    new = stored(threshold() + "# " + Random(0).randbytes(text_bytes * 7 // 8).hex())
    boot = f"hog = bytearray({hog_bytes})".encode()
    files = {FOLDER + "a.mpy": bytes(40_000), "boot.py": boot, "receptron.dat": outdated(new)}
    pico = filled(files, len(new) // image.BLOCK_BYTES + 2)
    upgrade(pico)
    assert (modules(pico.disk()), pico.file("receptron.dat")) == (NEW_MODULES, new)


def test_a_config_that_no_longer_runs_is_a_failure(upgrade):
    file = outdated(NEW_STORE, text=zlib.compress(b"x = 1"))
    pico = old_release(file)
    with pytest.raises(DeviceError, match=r"stored config is not running: the board's config: x"):
        upgrade(pico)
    assert (modules(pico.disk()), pico.file("receptron.dat")) == (NEW_MODULES, file)


def flash_on_port(pico, meanwhile=lambda process, sent: None):
    """Runs the command, calling `meanwhile` with all that it has sent as more reaches the board."""
    wire, sent = Wire(None), b""
    command = [*RECEPTRON, "flash", "-d", wire.name]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            while process.poll() is None:
                pico.run(0.5)
                wire.send(pico.read(0))
                if data := wire.receive(0.001 if pico.asleep else 0):
                    sent += data
                    meanwhile(process, sent)
                    pico.write(data)
        finally:
            process.kill()
        return process.returncode, process.stderr.read()


@pytest.mark.parametrize(
    ("chip", "number"),
    [("rp2350", signal.SIGINT), pytest.param("rp2040", signal.SIGKILL, marks=pytest.mark.long)],
)
def test_the_commands_after_an_interrupted_flash(new_pico, number):
    crlf_main = {"main.py": MAIN_PY.read_bytes().replace(b"\n", b"\r\n")}
    pico = new_pico(threshold(), files=crlf_main)
    pico.codes[0] = 3000
    pico.boot()
    changes, signalled = pico.watch(15), []

    def interrupt(process, sent):
        if b".mpy" in sent and not signalled:
            signalled.append(os.killpg(process.pid, number))

    status, said = flash_on_port(pico, interrupt)
    done = on_port(pico, *RECEPTRON, "status", "-d", "PORT")
    assert "not running" in done.stdout and "`receptron restart`" in done.stdout
    assert "`receptron flash` did not finish" in done.stderr
    if number == signal.SIGINT:
        assert status == 130 and "Run `receptron flash` again" in said
    assert [level for _, level in changes] == [0]
    assert Device(pico).request("restart")["problem"] == ""
    assert pico.run_until(lambda: pico.level(15) == 1, 10)

    status, said = flash_on_port(pico)
    assert status == 0 and "main.py of its own" not in said, said
    assert pico.run_until(lambda: pico.level(15) == 1, 10)
    assert pico.file("main.py") == crlf_main["main.py"]


@pytest.mark.long
@only_on("rp2040")
def test_flash_waits_for_a_board_that_stalls(new_pico):
    pico = new_pico(threshold())
    pico.codes[0] = 3000
    pico.boot()
    stalls_at = [b"\3", b".mpy", b"hello"]

    def stall(_, sent):
        if stalls_at and stalls_at[0] in sent:
            del stalls_at[0]
            time.sleep(25)

    status, said = flash_on_port(pico, stall)
    assert (status, stalls_at) == (0, []), said
    assert pico.run_until(lambda: pico.level(15) == 1, 10)


@pytest.mark.parametrize("chip", ["rp2040", pytest.param("rp2350", marks=pytest.mark.long)])
def test_every_state_of_the_repl_is_left_without_running_half_sent_code(new_pico):
    pico = new_pico(threshold(), main="")
    pico.codes[0] = 3000
    pico.boot()
    half_sent = b"import machine; machine.Pin(14, machine.Pin.OUT, value=1)"
    raw_paste = b"\1\5A\1"
    for keys in (
        b"\1",
        b"\1" + half_sent,
        raw_paste + half_sent,
        raw_paste + half_sent + b"\n# a comm",
        raw_paste + half_sent + b"\ntext = '''",
        raw_paste + b"1 +* 2\n3\n",  # after a syntax error it silently waits for the end
        b"\5" + half_sent,
        half_sent,
    ):
        pico.write(keys)
        pico.run(15)
        pico.read(0)
        assert "receptron restart" in Device(pico).status()["problem"], keys
        assert (pico.level(14), pico.level(15)) == (None, None), keys
        pico.write(b"\3")
        heard(pico, b">>> ")
