"""Board files against the SDK's headers, and what we say when a board is not ready."""

import errno
import json
import re
from types import SimpleNamespace

import pytest
import serial
from typer.testing import CliRunner

from receptron import DeviceError, connect
from receptron.cli import app
from receptron.control.flash import identify
from receptron.devices import serial_port
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard
from receptron.image import firmware
from receptron.plan import boards
from receptron.resources import BOARDS, cache
from receptron_fw import server

HEADERS = cache() / "pico-image" / "headers"
ARM, RISC_V = 0x1306, 0x2F06


@pytest.mark.skipif(not HEADERS.is_dir(), reason="tools/build-pico-image leaves the SDK's headers")
@pytest.mark.parametrize("name", boards.names())
def test_registers_are_the_sdks(name):
    board = boards.board(name)
    text = "".join(path.read_text() for path in (HEADERS / board.chip).glob("*.h"))
    sdk = {
        key: int(value, 0)
        for key, value in re.findall(r"#define (\w+) +(?:_u\()?(\w+)\)?$", text, re.M)
        if value[0].isdigit()
    }
    chip_file = (BOARDS / "chips" / f"{board.chip}.toml").read_text()
    cited = dict(re.findall(r"^(\w+) = \w+ +# ([A-Z0-9_ +]+)$", chip_file, re.M))
    uncited = {"temperature_channel", "watchdog_ticks_per_ms", "spare_irq"}
    assert board.registers.keys() - cited.keys() == uncited
    last_peripheral = "RTC_IRQ" if board.chip == "rp2040" else "POWMAN_IRQ_TIMER"
    assert board.registers["spare_irq"] == sdk[last_peripheral] + 1
    for key, names in cited.items():
        assert board.registers[key] == sum(sdk[each] for each in names.split(" + ")), key

    # What the firmware takes to be the same on every chip.
    same = {
        "ADC_CS_OFFSET": 0, "ADC_FCS_OFFSET": 8, "ADC_FIFO_OFFSET": 12, "ADC_DIV_OFFSET": 16,
        "ADC_CS_EN_LSB": 0, "ADC_CS_TS_EN_LSB": 1, "ADC_CS_START_ONCE_LSB": 2, "ADC_CS_START_MANY_LSB": 3,
        "ADC_CS_READY_LSB": 8, "ADC_CS_AINSEL_LSB": 12, "ADC_CS_RROBIN_LSB": 16,
        "ADC_FCS_EN_LSB": 0, "ADC_FCS_DREQ_EN_LSB": 3, "ADC_FCS_EMPTY_LSB": 8, "ADC_FCS_UNDER_LSB": 10,
        "ADC_FCS_OVER_LSB": 11, "ADC_FCS_THRESH_LSB": 24, "ADC_DIV_INT_LSB": 8,
        "DMA_CH1_READ_ADDR_OFFSET": 0x40, "DMA_CH0_WRITE_ADDR_OFFSET": 4,
        "DMA_CH0_AL2_WRITE_ADDR_TRIG_OFFSET": 0x2C, "DMA_INTR_OFFSET": 0x400,
        "DMA_INTE0_OFFSET": 0x404, "ADC_INTF_OFFSET": 28,
        "PIO_RXF0_OFFSET": 0x20, "PIO_SM0_INSTR_OFFSET": 0xD8, "PIO_SM1_INSTR_OFFSET": 0xF0,
        "WATCHDOG_CTRL_OFFSET": 0, "WATCHDOG_LOAD_OFFSET": 4, "WATCHDOG_REASON_OFFSET": 8,
        "WATCHDOG_REASON_TIMER_LSB": 0, "WATCHDOG_SCRATCH0_OFFSET": 12, "WATCHDOG_SCRATCH1_OFFSET": 16,
    }  # fmt: skip
    assert {key: sdk[key] for key in same} == same
    core, n = ("M0PLUS", "") if board.chip == "rp2040" else ("M33", "0")
    nvic = [f"NVIC_ISER{n}", f"NVIC_ICER{n}", f"NVIC_ICPR{n}", "NVIC_IPR0", "VTOR"]
    assert [sdk[f"{core}_{name}_OFFSET"] - 0xE100 for name in nvic] == [
        0,
        0x80,
        0x180,
        0x300,
        0xC08,
    ]


@pytest.mark.parametrize(
    ("machine", "name"),
    [
        ("Raspberry Pi Pico with RP2040", "pico"),
        ("Raspberry Pi Pico W with RP2040", "pico_w"),
        ("Raspberry Pi Pico2 with RP2350", "pico2"),
        ("Raspberry Pi Pico 2 W with RP2350", "pico2_w"),
    ],
)
def test_each_board_is_recognised_and_gets_its_own_registers(machine, name):
    board = identify(machine, [1, 25], ARM)
    installed = json.loads(firmware.library(board)["board.json"])
    assert (installed["name"], installed["machine"]) == (name, machine[-6:])
    assert (25 in installed["pins"]) == (" W " not in machine)


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        (("Raspberry Pi Pico with RP2040", [1, 22], ARM), "1.22 is too old.*BOOTSEL.*RPI_PICO/"),
        (("Raspberry Pi Pico2 with RP2350-RISCV", [1, 25], RISC_V), "RISC-V; the Arm build"),
        (("Raspberry Pi Pico with RP2040", [2, 0], 0x1007), "upgrade receptron"),
        (("Generic ESP32 module with ESP32", [1, 25], 0x2B06), "the firmware runs on"),
    ],
)
def test_the_wrong_micropython(facts, message):
    with pytest.raises(DeviceError, match=message):
        identify(*facts)


@pytest.fixture
def attach(monkeypatch):
    def attach(*names):
        ports = [SimpleNamespace(device=name, vid=0x2E8A, pid=5) for name in names]
        ports.append(SimpleNamespace(device="modem", vid=0x1234, pid=5))
        monkeypatch.setattr(serial_port, "comports", lambda: ports)

    return attach


def test_with_two_boards_nothing_is_guessed_and_status_lists_both(attach, monkeypatch):
    attach("COM3", "COM4")
    with pytest.raises(DeviceError, match=r"2 boards are attached \(COM3, COM4\); name one"):
        connect()

    def port(name):
        board = VirtualBoard()
        board.name = name
        return board

    monkeypatch.setattr(serial_port, "SerialPort", port)
    lines = CliRunner().invoke(app, ["status"]).stdout.splitlines()
    assert [line.split()[0] for line in lines[::2]] == ["COM3", "COM4"]


def test_no_board_or_one_in_bootsel_mode(attach, monkeypatch):
    attach()
    monkeypatch.setattr(serial_port, "glob", lambda _: [])
    with pytest.raises(DeviceError, match="cable carries data"):
        connect()
    monkeypatch.setattr(serial_port, "glob", lambda _: ["/media/me/RPI-RP2/INFO_UF2.TXT"])
    with pytest.raises(DeviceError, match="/media/me/RPI-RP2/ is in BOOTSEL mode"):
        connect()


@pytest.mark.parametrize(
    ("number", "fix"), [(errno.EAGAIN, "is busy; close"), (errno.EACCES, "dialout")]
)
def test_a_port_that_will_not_open(monkeypatch, number, fix):
    def refuse(*_, **__):
        raise serial.SerialException(number, "no")

    monkeypatch.setattr(serial, "serial_for_url", refuse)
    with pytest.raises(DeviceError, match=fix):
        connect("port")


@pytest.mark.parametrize(("protocol", "fix"), [(0, "receptron flash"), (2, "upgrade receptron")])
def test_another_protocol(monkeypatch, protocol, fix):
    monkeypatch.setattr(server, "PROTOCOL", protocol)
    with pytest.raises(DeviceError, match=fix):
        Device(VirtualBoard())
