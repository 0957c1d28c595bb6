import pytest

from receptron import connect
from support import CHIPS, analog, push


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        named = metafunc.config.getoption("--device")
        metafunc.parametrize("device", [named] if named else ["virtual", *CHIPS], indirect=True)


@pytest.fixture(scope="session")
def own_board(request):
    with connect(request.config.getoption("--device")) as board:
        yield board


@pytest.fixture
def chip(request):
    """For `pico`: here it is `device` that varies."""
    return request.node.callspec.params["device"]


@pytest.fixture
def device(request):
    if request.config.getoption("--device"):
        return request.getfixturevalue("own_board")
    board = request.getfixturevalue("virtual" if request.param == "virtual" else "pico")
    push(board, analog(rate_hz=100))  # something live beside the replay, but light
    return board.device
