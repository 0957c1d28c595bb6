import io

from rich.console import Console

from receptron.explain.moment import board_columns
from receptron.observe.following import Follower, Waiting
from receptron.observe.monitor import Dashboard, print_rows, printed_columns, show
from support import EXAMPLES


def screen(cable, height=24, then=None):
    follower = Follower(cable.connect, board_columns, duration_s=0.02)
    dashboard = Dashboard(follower)
    for news in [*follower.news(), *([then] if then else [])]:
        dashboard.take(news)
    console = Console(file=io.StringIO(), width=120)
    console.print(dashboard.view(height))
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]


def test_a_pipe_gets_plain_csv(command):
    command("push", EXAMPLES / "ring.toml", "-d", "virtual")
    printed = command("monitor", "-d", "virtual", "--seconds", 0.004, "--every", 2)
    assert printed.out == "time (s),x,y,ring,led\n0.000,-10,-10,0,0\n0.002,-10,-10,0,0\n"
    assert printed.err == ""


def test_the_screen_shows_values_decisions_and_what_holds_an_output(cable):
    cable.set(65)
    cable.board.run(10)
    cable.set(10)
    lines = screen(cable)
    assert lines[1] == "lost: 0 frames on the board, 0 samples on the link"
    assert lines[3] == "inputs temp 10 °C ██·················· 0 to 100"
    assert lines[6:] == [
        "units cold on",
        "hot off",
        "",
        "outputs heater off GPIO 15 high; its 50 ms on-delay is running",
        "alarm on latched until `receptron reset`",
        "beep off",
    ]


def test_the_screen_shows_a_fault_and_never_a_stale_value(cable):
    cable.set(95)
    assert screen(cable)[3] == (
        "inputs temp FAULT it reads 95 °C, outside its valid range, 2 to 90 °C"
    )
    assert screen(cable, then=Waiting("gone"))[2:] == ["", "waiting for the board: gone"]


def test_units_that_are_off_make_way_for_the_outputs(cable, rig):
    cable.push(rig + "".join(f'[receptrons.u{n}]\nlogic = "hot"\n' for n in range(30)))
    cable.set(10)
    lines = screen(cable, height=16)
    assert len(lines) <= 16
    assert lines[6:8] == ["units cold on", "31 more off"]
    assert lines[-1] == "beep off"


def test_users_text_is_neither_markup_nor_a_terminal_code(cable, rig):
    cable.push(rig.replace("°C", r"[red]\u001b[2J"))
    console = Console(file=io.StringIO(), width=120)
    show(Follower(cable.connect, board_columns, duration_s=0.01), console)
    assert "40 [red] [2J" in console.file.getvalue()


def test_it_follows_a_reset_and_a_push(cable, rig):
    class Out(io.StringIO):
        def write(self, text):
            super().write(text)
            count = self.getvalue().count("\n")
            if count == 2:
                cable.board.server.control.start()
            if count == 3:
                cable.push(rig.replace("outputs.beep", "outputs.horn"))

    out, notes = Out(), []
    print_rows(Follower(cable.connect, printed_columns, duration_s=0.03), out, notes.append)
    header = "temp,mean,cold,hot,heater,alarm,"
    row = "40,,0,0,0,0,0"
    found = [line.partition(",")[2] for line in out.getvalue().splitlines()]
    assert found == [header + "beep", row, row, header + "horn", row]
    assert [note[:29] for note in notes] == ["the board stopped or was away"] * 2
