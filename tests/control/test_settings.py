"""Settings and counters through the commands, and across pushes and restarts."""

import pytest
from littlefs import LittleFS, UserContext

from receptron import UserError, loads
from receptron.control import deploy, latches, lessons, settings
from receptron.control.status import survey
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard
from support import analog, cli, stop_and_restart

SETTING = "[settings.target]  # the set-point\ndefault = 2000\nrange = [0, 4000]\n"
LOGIC = (
    '[receptrons.low]\nboxes = [{ x = [-inf, "target"] }]\n[outputs.out]\npin = 15\nwhen = "low"\n'
)
TEXT = analog(hysteresis=100) + SETTING + LOGIC


def change(board, value):
    return settings.change(board.device, deploy.board_plan(board.device), "target", value)


def levels(board, frames):
    return [(board.run(1), board.hardware.pins[15])[1] for _ in range(frames)]


def test_a_change_keeps_hysteresis_and_running_timers(virtual):
    virtual.hardware.codes[0] = 1950
    deploy.push(loads(TEXT + "on_delay_ms = 50"), virtual.device)
    virtual.run(30)
    change(virtual, 1900)  # x is now above it, but within the hysteresis
    virtual.run(49 - virtual.hardware.frame_count)
    assert levels(virtual, 2) == [0, 1]
    change(virtual, 1800)
    assert virtual.hardware.pins[15] == 0
    change(virtual, 1900)
    assert levels(virtual, 60) == [0] * 60


def test_it_is_in_force_from_the_first_frame_after_a_power_cut_or_a_push(tmp_path):
    def start():
        board = VirtualBoard(tmp_path / "board.dat")
        board.hardware.codes[0] = 1500
        board.device = Device(board)
        return board

    deploy.push(loads(TEXT), (board := start()).device)
    change(board, 1000.4)
    board = start()
    assert levels(board, 5) == [0] * 5
    pushed = deploy.push(loads(TEXT.replace("2000", "3000")), board.device)
    assert pushed.settings == {"target": 1000} and levels(board, 5) == [0] * 5
    assert change(board, None) == 3000 and levels(start(), 1) == [1]


@pytest.mark.parametrize(
    "section",
    [
        SETTING,
        "[settings]\ntarget = { default = 2000, range = [0, 4000] }\n",
        "[settings]\ntarget.default = 2000\ntarget.range = [0, 4000]  # °C\r\n",
    ],
)
def test_what_is_pulled_can_be_pushed_without_disturbing_anything(virtual, section):
    deploy.push(loads(text := analog() + section + LOGIC), virtual.device)
    for value in (21, 22):
        change(virtual, value)
        pulled, engine = deploy.pull(virtual.device), virtual.server.control.engine
        assert loads(pulled).config.settings["target"].value == value
        deploy.push(loads(pulled), virtual.device)
        assert virtual.server.control.engine is engine and deploy.pull(virtual.device) == pulled
    deploy.push(loads(pulled), other := Device(VirtualBoard()))
    assert survey(other)["settings"] == {"target": 22}
    change(virtual, None)
    assert loads(deploy.pull(virtual.device)).config.settings == loads(text).config.settings


def test_a_push_never_loses_a_value_silently_or_brings_back_an_old_one(virtual):
    deploy.push(loads(TEXT), virtual.device)
    change(virtual, 3500)
    narrow = loads(TEXT.replace("4000]", "3000]"))
    with pytest.raises(
        UserError, match=r"3500, which is outside its new range.*--discard-settings"
    ):
        deploy.push(narrow, virtual.device)
    deploy.push(narrow, virtual.device, discard_settings=True)
    assert survey(virtual.device)["settings"] == {"target": 2000}
    change(virtual, 5)
    with pytest.raises(UserError, match="5, which would be lost"):
        deploy.push(loads(analog()), virtual.device)
    deploy.push(loads(analog()), virtual.device, discard_settings=True)
    deploy.push(loads(TEXT), virtual.device)
    assert survey(virtual.device)["settings"] == {"target": 2000}


def test_the_board_itself_refuses_what_is_out_of_range(virtual):
    deploy.push(loads(TEXT), virtual.device)
    with pytest.raises(UserError, match="outside the range"):
        virtual.device.request("set", "target", 4001 * 10**9)
    assert virtual.device.settings() == {}


def test_the_commands(tmp_path):
    (path := tmp_path / "a.toml").write_text(
        analog() + "[settings.t]\ndefault = 4\nrange = [-25, 10]\nunit = '°C'"
    )

    def run(*words, status=0):
        done = cli(*words, "-d", "virtual", status=status)
        return done.stdout + done.stderr

    run("push", path)
    assert run("set", "t", "-18.5") == "t = -18.5 °C\n"
    assert "t goes from -25 to 10, so it cannot be nan" in run("set", "t", "nan", status=2)
    assert run("set") == "t = -18.5 °C  (from -25 to 10; the default is 4)\n"
    assert "value = -18.5" in run("pull")


def test_a_thousand_changes_a_day_wear_no_block_out_in_ten_years():
    """littlefs with MicroPython's parameters, on a Pico W with only 40 blocks free."""
    erases = [0] * 212

    class Flash(UserContext):
        def erase(self, config, block):
            erases[block] += 1
            return super().erase(config, block)

    sizes = {
        "block_size": 4096,
        "block_count": 212,
        "prog_size": 256,
        "read_size": 32,
        "cache_size": 1024,
    }
    disk = LittleFS(Flash(4096 * 212), block_cycles=100, **sizes)
    with disk.open("others", "wb") as file:
        file.write(bytes(4088 * 168))
    for change_number in range(count := 60_000):
        with disk.open("receptron.settings", "wb") as file:
            file.write(b'{"target": %d, "night_target": 17500000000}' % change_number)
    print(f"{max(erases) * 3_650_000 / count:,.0f} erases of the busiest block")
    assert max(erases) * 3_650_000 / count < 100_000 / 4


def test_no_restart_push_or_lesson_shortens_a_rest(virtual):
    text = TEXT + "min_off_ms = 40\n[classifiers.c]\nclasses = ['k']\n"
    for disturb in (
        lambda: deploy.push(loads(text), virtual.device),
        lambda: stop_and_restart(virtual),
        lambda: deploy.push(loads(text.replace("2000", "2001")), virtual.device),
    ):
        disturb()
        assert levels(virtual, 41 - virtual.hardware.frame_count)[-2:] == [0, 1]
    before = virtual.hardware.frame_count
    lessons.teach(virtual.device, "k", 0.008)
    virtual.run(1)
    assert survey(virtual.device)["resting"] == ["out"]
    assert levels(virtual, before + 41 - virtual.hardware.frame_count)[-2:] == [0, 1]


def test_a_counter_is_cleared_by_name_only(virtual):
    deploy.push(
        loads("[inputs.parts]\nkind = 'counter'\npin = 2\nrange = [0, 100]"), virtual.device
    )
    virtual.hardware.edges[2] = 123
    assert survey(virtual.device)["inputs"] == {"parts": 123}
    with pytest.raises(UserError, match="receptron reset parts"):
        latches.reset(virtual.device)
    assert latches.reset(virtual.device, ["parts"]) == (["parts is 0"], [])
    assert survey(virtual.device)["inputs"] == {"parts": 0}


@pytest.mark.parametrize("wild", [[450], [450, 0], [450, 450, 300]])
def test_wild_samples_do_not_spoil_a_lesson(virtual, tmp_path, wild):
    deploy.push(
        loads("[inputs.w]\nrange = [0, 500]\n[classifiers.c]\nclasses = ['k']"), virtual.device
    )
    rows = [100, 101, 102] * 30 + wild + [100, 101, 102] * 30
    (path := tmp_path / "w.csv").write_text("\n".join(map(str, ["w", *rows])))
    low, high = lessons.teach(virtual.device, "k", data=[path]).windows["w"]
    assert 97 < low < 100 and 102 < high < 105


def test_a_value_is_kept_as_the_step_that_is_in_force(virtual):
    deploy.push(loads(TEXT.replace("[0, 4000]", "[1980, 2020]")), virtual.device)
    assert change(virtual, 2001.234) == 2001.23
    assert "value = 2001.23\n" in deploy.pull(virtual.device)


def test_run_reads_a_setting_from_its_column_and_rounds_a_count_down(tmp_path):
    counter = "[inputs.n]\nkind = 'counter'\npin = 3\nrange = [0, 10000]\n"
    counter += "[receptrons.full]\nboxes = [{ n = [10, inf] }]\n"
    (tmp_path / "c.toml").write_text(TEXT + counter)
    (tmp_path / "d.csv").write_text("x,target,n\n1000,500,9\n1000,1500,10\n")
    result = cli("run", tmp_path / "c.toml", tmp_path / "d.csv")
    assert result.stdout.split() == ["low,full,out", "0,0,0", "1,1,1"]
    assert "the setting target is read from its column" in result.stderr
