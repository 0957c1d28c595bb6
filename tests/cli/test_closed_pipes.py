"""A reader that has left stops no work, and a result that is lost is no success."""

import os
import subprocess

import pytest

from support import EXAMPLES, RECEPTRON, cli

CUBE = EXAMPLES / "cube.toml"
SORTER = '[inputs.x]\npin = 26\n[classifiers.c]\nclasses = ["red"]\n'


def unread(*arguments, command=RECEPTRON):
    """The exit status, when nobody reads stdout or stderr."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        words = [*command, *map(str, arguments)]
        return subprocess.run(words, stdout=pipe, stderr=pipe, timeout=120).returncode


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def buffering(request, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", request.param)


def test_fit_writes_its_file(tmp_path, buffering):
    (tmp_path / "d.csv").write_text("x,label\n" + "1,a\n2,a\n8,b\n9,b\n" * 5)
    assert unread("fit", tmp_path / "d.csv", "-o", tmp_path / "c.toml") == 0
    assert 'classes = ["a", "b"]' in (tmp_path / "c.toml").read_text()


def test_push_teach_and_record_do_their_jobs(tmp_path):
    (tmp_path / "c.toml").write_text(SORTER)
    assert unread("push", tmp_path / "c.toml", "-d", "virtual") == 0
    assert unread("teach", "red", "--seconds", 0.05, "-d", "virtual") == 0
    assert 'class = "red"' in cli("pull", "-d", "virtual").stdout
    assert unread("record", "-s", 0.1, "-o", tmp_path / "r.csv", "-d", "virtual") == 0
    assert len((tmp_path / "r.csv").read_text().splitlines()) == 101
    assert unread("record", "-s", 0.1, "-d", "virtual") == 141
    assert unread("pull", "-d", "virtual") == 141


def test_verify_keeps_its_verdict():
    assert unread("verify", CUBE, "-d", "virtual") == 0
    failing = (
        "from receptron import cli, conformance\n"
        "class Failed:\n too_long = ['delay']; difference = 'x'; __bool__ = lambda self: False\n"
        "conformance.verify = lambda *args, **keys: Failed()\n"
        "cli.main()"
    )
    assert unread("verify", CUBE, "-d", "virtual", command=[RECEPTRON[0], "-c", failing]) == 1


@pytest.mark.parametrize("command", ["check", "vectors"])
def test_a_result_that_was_cut_short_is_no_success(command, buffering):
    assert unread(command, CUBE) == 141


def test_a_mistake_keeps_its_status():
    assert unread("check", "missing.toml") == 2
    assert unread("check", "--no-such-option") == 2


@pytest.mark.skipif(os.name == "nt", reason="it needs a POSIX shell")
def test_streams_that_are_closed_from_the_start():
    closed = ["sh", "-c", '"$@" >&- 2>&-', "sh", *RECEPTRON]
    assert unread("push", CUBE, "-d", "virtual", command=closed) == 0
    assert cli("pull", "-d", "virtual").stdout == CUBE.read_text("utf-8")
    assert unread("pull", "-d", "virtual", command=closed) == 141
