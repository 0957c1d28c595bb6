"""Damage to the link and to programs causes no crash, no hang and no wrong pin.

The virtual board raises on any access outside a buffer, which on a chip would go unnoticed.
"""

import random
from functools import cache

import pytest

from corruptions import damage_file, damage_program, damage_stream, push_lines
from random_configs import random_plan
from receptron import DeviceError, loads, verify
from receptron.compiler import compile_plan
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard
from support import push, stored, threshold

OLD, NEW = threshold(1000, pin=15), threshold(3000, pin=14, output="active_low = true")
SEEDS = pytest.mark.parametrize(
    "seeds", [range(400), pytest.param(range(400, 10_000), marks=pytest.mark.long)], ids=str
)


@SEEDS
def test_a_damaged_push_installs_all_or_nothing(virtual, seeds):
    old, new = stored(OLD), stored(NEW)
    virtual.hardware.codes[0] = 2000
    outcomes = set()
    for seed in seeds:
        virtual.device.install(old)
        virtual.hardware.pins.pop(14, None)
        virtual.write(damage_stream(push_lines(new, seed), seed))
        virtual.device = Device(virtual)
        virtual.run(1)
        file = virtual.device.stored().file
        assert (file, virtual.hardware.pins) in ((old, {15: 1}), (new, {15: 0, 14: 1})), seed
        outcomes.add(file)
    assert outcomes == {old, new}


@SEEDS
def test_a_damaged_store_drives_nothing_or_the_right_thing(tmp_path, seeds):
    file, path = stored(OLD), tmp_path / "store"
    refusals = 0
    for seed in seeds:
        path.write_bytes(damage_file(file, seed))
        board = VirtualBoard(path)
        board.hardware.codes[0] = 2000
        board.run(1)
        problem = Device(board).status()["problem"]
        refusals += bool(problem)
        assert ("damaged" in problem, board.hardware.pins) in ((True, {}), (False, {15: 1})), seed
    assert refusals > len(seeds) / 2


@cache
def some_program(seed):
    return compile_plan(random_plan(seed, 5, 3))


@SEEDS
def test_a_forged_program_stays_within_its_memory(virtual, seeds):
    accepted = 0
    for seed in seeds:
        try:
            virtual.device.install(damage_program(some_program(seed % 40), seed))
        except DeviceError as error:
            assert any(word in str(error) for word in ("damaged", "firmware", "free", "lacks")), (
                seed
            )
            continue
        accepted += 1
        engine, r = virtual.hardware.engine, random.Random(seed)
        try:
            for _ in range(30):
                virtual.hardware.decide([r.randrange(4096) for _ in range(engine.sampling.width)])
        except ValueError as error:
            assert "invalid value" in str(error)  # a sum past 32 bits, which a chip lets wrap
        assert set(virtual.hardware.pins) <= {*range(23), 25, 26, 27, 28}
    assert 0.1 < accepted / len(seeds) < 0.9


class NoisyCable:
    name, patience = "a noisy cable", 1.0

    def __init__(self, board, seed):
        self.board, self.random = board, random.Random(seed)

    def _carry(self, data):
        seed = self.random.random()
        return damage_stream(data, seed) if data and seed < 0.03 else data

    def write(self, data):
        self.board.write(self._carry(data))

    def read(self, timeout_s):
        return self._carry(self.board.read(0.002))


@pytest.mark.parametrize("seed", range(10))
def test_the_host_gets_through_a_noisy_cable(virtual, seed):
    device = Device(NoisyCable(virtual, seed))
    plan = random_plan(seed)
    for _ in range(3):
        assert verify(plan, device).difference is None
        device.install(compile_plan(plan).file())
        assert device.stored().text == plan.config.text


def test_a_person_can_type_and_a_modem_manager_does_no_harm(virtual):
    push(virtual, OLD)
    virtual.write(b"AT\rAT\r\n\xff\xfe\ncommit\nfeed 1 2 3\n")
    assert virtual.read(0).count(b"error [bad-request] type one of: status") == 5
    virtual.write(b"#" * 100_000 + b"\n")
    assert virtual.read(0).endswith(b" damaged\n")
    virtual.write(b"status\r\n")
    assert b'"problem": ""' in virtual.read(0)


@pytest.mark.parametrize(
    "request_text",
    ["put 0 AAAA", "put x", "begin 99999999", "begin -1", "commit", "play", "load 0", "get", "peek 0 0",
     "stream 1", "lesson", "lesson nothing", "observe x", "undo", "abandon", "time", "nonsense"],
)  # fmt: skip
def test_wrong_requests_are_refused_and_change_nothing(virtual, request_text):
    program = push(virtual, OLD)
    with pytest.raises(DeviceError):
        virtual.device.request(request_text)
    assert virtual.device.status()["checksum"] == program.checksum


def test_a_thousand_pushes_leak_no_buffers(virtual):
    from receptron_fw import shim

    files = [compile_plan(loads(text)).file() for text in (OLD, NEW)]
    counts = []
    for number in range(1000):
        assert virtual.device.install(files[number % 2])["changed"]
        counts.append(len(shim._regions))
    assert counts[-2:] == counts[2:4]
