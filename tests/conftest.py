import os
import signal

import pytest
from hypothesis import settings

import support
from cables import cable, command, rig  # noqa: F401
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background jobs ignore Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

LONG_TIMEOUT_S = 4 * 3600  # pyproject.toml has the other tests' time-out


def pytest_addoption(parser):
    parser.addoption("--device", help="run tests/conformance on this board, not the simulated ones")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("long") and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(LONG_TIMEOUT_S))


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("RECEPTRON_HOME", os.fspath(tmp_path / "home"))
    monkeypatch.delenv("RECEPTRON_DEVICE", raising=False)


@pytest.fixture
def virtual():
    """A virtual board with no config. `virtual.device` talks to it."""
    board = VirtualBoard()
    board.device = Device(board)
    return board


@pytest.fixture(params=support.CHIPS)
def chip(request):
    """A test that needs an emulated board runs once for each chip, but see `support.only_on`."""
    return request.param


@pytest.fixture
def _started():
    boards = []
    yield boards
    for board in boards:
        board.shut_down()


@pytest.fixture
def emulator(chip, _started):
    """Makes an emulated board with no firmware of ours, from `files` or a `disk`."""
    from emulators import EMULATORS

    def start(*arguments, **options):
        _started.append(EMULATORS[chip](*arguments, **options))
        return _started[-1]

    return start


@pytest.fixture
def new_pico(chip, _started):
    """`support.new_pico`, for each chip."""

    def start(*arguments, **options):
        _started.append(support.new_pico(*arguments, chip=chip, **options))
        return _started[-1]

    return start


@pytest.fixture(scope="session")
def _booted():
    boards = {}
    yield boards
    for board in boards.values():
        board.shut_down()


@pytest.fixture
def pico(chip, _booted, request):
    """An emulated board that serves the link, with whatever config the last test left on it.

    Booting takes seconds, so it is shared. A test that interrupts, resets or instruments the
    firmware makes its own with `new_pico`. `pico.device` talks to it.
    """
    if chip not in _booted:
        board = support.new_pico(chip=chip)
        board.device = Device(board)
        _booted[chip] = board
    board = _booted[chip]
    board.codes[:] = [0] * len(board.codes)
    failures = request.session.testsfailed
    yield board
    if request.session.testsfailed > failures:
        _booted.pop(chip).shut_down()
    else:
        for pin in board.board.pins:
            board.release(pin)
