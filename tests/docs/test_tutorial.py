"""The tutorial as a newcomer with no board follows it, and the example for the board."""

import shlex
import shutil

from support import EXAMPLES, ROOT, cli, code_blocks, emulate, heard, new_pico


def test_the_tutorial(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    (_, config), (_, console), *steps = code_blocks(ROOT / "docs" / "tutorial.md")
    (tmp_path / "motor.toml").write_text(config)
    said = {}
    with emulate(*console.splitlines()[0].split()[3:]) as emulator:
        monkeypatch.setenv("RECEPTRON_DEVICE", emulator.port)
        for language, text in steps:
            if language == "text":
                emulator.stdin.write(text)
            elif language == "toml":
                with open("motor.toml", "a") as file:
                    file.write("\n" + text)
            else:
                for words in map(shlex.split, text.splitlines()):
                    said[words[1]] = cli(*words[1:]).stdout
        pins = [emulator.stdout.readline().split("ms")[1].strip() for _ in range(2)]
    assert "running at 200 frames a second" in said["status"]
    assert "100.0%" in said["fit"]
    assert said["monitor"].splitlines()[-1].endswith(",running,1")
    assert "fan is on" in said["explain"]
    assert said["verify"].startswith("OK")
    assert pins == ["GPIO 15 low", "GPIO 15 high"]


def test_the_plotter_example():
    pico = new_pico(
        (EXAMPLES / "cube.toml").read_text(), main=(EXAMPLES / "plotter.py").read_text()
    )
    pico.codes[:3] = 1024, 614, 2048
    assert "cube:1.000,led:1.000,x:5.001,y:2.999,z:10.002" in heard(pico, b"z:10.002\r\n")
    pico.write(b"\3")
    heard(pico, b">>> ")
    assert pico.level(15) == 0
