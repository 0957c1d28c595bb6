import os

import pytest
from hypothesis import settings

from receptron.devices.client import Device
from receptron.devices.virtual import VirtualBoard
from support import new_pico

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--device", help="run tests/conformance on this board, not the simulated ones")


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


@pytest.fixture(scope="session")
def _booted():
    return []


@pytest.fixture
def pico(_booted, request):
    """An emulated Pico that serves the link, with whatever config the last test left on it.

    Booting takes seconds, so it is shared. A test that interrupts, resets or instruments the
    firmware makes its own with `support.new_pico`. `pico.device` talks to it.
    """
    if not _booted:
        _booted.append(new_pico())
        _booted[0].device = Device(_booted[0])
    board = _booted[0]
    board.codes[:] = [0] * len(board.codes)
    failures = request.session.testsfailed
    yield board
    for pin in board.mcu.gpio:
        pin.release_input()
    if request.session.testsfailed > failures:
        _booted.clear()
