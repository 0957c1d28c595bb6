"""Seeded damage to the link's bytes and to programs."""

import random
from base64 import b64encode
from dataclasses import replace

import numpy as np

from receptron_fw.link import seal


def push_lines(file, seed):
    texts = [f"begin {len(file)}"]
    texts += [
        f"put {at} {b64encode(file[at : at + 150]).decode()}" for at in range(0, len(file), 150)
    ]
    return b"".join(seal(f"{seed}.{n}", text) for n, text in enumerate([*texts, "commit"]))


def damage_stream(data, seed):
    """Never by adding Ctrl-C, which is meant to stop the firmware."""
    r = random.Random(seed)
    for _ in range(r.choice([1, 1, 2, 5])):
        at, size = r.randrange(len(data) + 1), r.choice([1, 1, 2, 10, 300])
        noise = r.randbytes(size).replace(b"\3", b"?")
        data = r.choice(
            [
                data[:at] + data[at + size :],
                data[: at + size] + data[at:],
                data[:at] + noise + data[at + size :],
                data[:at] + r.choice([b"\r", b"\n", b"\0", b"#", b" "]) + data[at:],
                data[:at] + b"x" * 2000 + data[at:],
                data[:at],
                data[:at] + b"AT\rAT+GCAP\r~\x00\x78\xf0~" + data[at:],
            ]
        )
    return data


def damage_file(file, seed):
    r = random.Random(seed)
    at = r.randrange(len(file))
    flipped = file[:at] + bytes([file[at] ^ 1 << r.randrange(8)]) + file[at + 1 :]
    return r.choice([flipped, flipped, file[:at], file[:at] + b"\xff" * (len(file) - at)])


def damage_program(program, seed):
    """With its checksums made right again, so that only the board's own checks stand in the way."""
    r = random.Random(seed)
    length = int(np.frombuffer(program.code[4:8], "<i4")[0])
    cells = np.frombuffer(program.code[: 4 * length], "<i4").astype(np.int64)
    for _ in range(r.choice([1, 1, 1, 3])):
        at = r.randrange(length)
        odd = [
            0,
            1,
            -1,
            2,
            31,
            255,
            256,
            4096,
            4098,
            1 << 16,
            1 << 30,
            -1 << 31,
            cells[r.randrange(length)],
        ]
        cells[at] = r.choice(
            [r.choice(odd), cells[at] ^ 1 << r.randrange(31), cells[at] + r.choice([-4, -1, 1, 4])]
        )
    code = cells.astype("<i4").tobytes() + program.code[4 * length :]
    return replace(program, code=code).replay_file()
