import pytest

from receptron import connect


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        named = metafunc.config.getoption("--device")
        metafunc.parametrize("device", [named] if named else ["virtual", "emulated"], indirect=True)


@pytest.fixture(scope="session")
def own_board(request):
    with connect(request.config.getoption("--device")) as board:
        yield board


@pytest.fixture
def device(request):
    if request.config.getoption("--device"):
        return request.getfixturevalue("own_board")
    return request.getfixturevalue("virtual" if request.param == "virtual" else "pico").device
