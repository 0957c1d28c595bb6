"""The one emulated RP2040 that every contender runs on."""

import json
from base64 import b64encode
from functools import cached_property
from pathlib import Path
from typing import Any

from receptron.devices.client import Device
from receptron.devices.simulated.emulator import EmulatedPico
from receptron.image.uf2 import board_files
from receptron.plan.boards import board

_FFT = "emlearn_fft.mpy"
_OUR_EXCEPTIONS = [16 + board("pico").registers[name] for name in ("adc_irq", "spare_irq")]


class Chip:
    def __init__(self, emlearn: Path | None) -> None:
        self.emlearn = emlearn
        self.has_emlearn_fft = bool(emlearn and emlearn.with_name(_FFT).is_file())
        self._device: Device | None = None

    @cached_property
    def pico(self) -> EmulatedPico:
        files = board_files(board("pico"), None)
        del files["main.py"]
        if self.emlearn:
            files["emlearn_trees.mpy"] = self.emlearn.read_bytes()
            if self.has_emlearn_fft:
                files[_FFT] = self.emlearn.with_name(_FFT).read_bytes()
        pico = EmulatedPico(files)
        pico.boot()
        return pico

    @property
    def device(self) -> Device:
        """The firmware, which starts from a clean heap whenever a peer has had the chip."""
        if not self._device:
            self.restart()
            self.pico.write(b"\x02")
            self._device = Device(self.pico)
        return self._device

    def restart(self) -> None:
        """To an empty raw prompt."""
        self._device = None
        self.pico.write(b"\r\x03\x03")
        self.pico.run(20)
        self.pico.write(b"\x01\x04")
        self._until(b"soft reboot")
        self.pico.run(20)
        self.pico.read(0)

    def _until(self, ending: bytes) -> bytes:
        text = b""
        while ending not in text:
            if not (more := self.pico.read(30)):
                raise TimeoutError(text)
            text += more
        return text

    def begin(self, script: str) -> None:
        self.pico.write(script.encode() + b"\x04")

    def result(self) -> Any:
        output, error, _ = self._until(b"\x04>").partition(b"OK")[2].split(b"\x04")
        if error:
            raise RuntimeError(error.decode())
        return json.loads(output) if output.strip() else None

    def execute(self, script: str) -> Any:
        """Returns what the script printed, as JSON."""
        self.begin(script)
        return self.result()

    def put(self, name: str, data: bytes) -> None:
        """As a global of that name."""
        self.execute(f"import binascii; {name} = b''")
        for at in range(0, len(data), 6000):
            self.execute(f"{name} += binascii.a2b_base64({b64encode(data[at : at + 6000])!r})")

    def interrupt_share(self, duration_ms: float) -> float:
        """The part of the processor's time that goes to sampling and deciding, in percent."""
        samples: list[bool] = []
        core = self.pico.mcu.core
        period_us = duration_ms * 1000 / 20_011  # out of step with any block
        cancel = self.pico.every(period_us, lambda: samples.append(core.ipsr in _OUR_EXCEPTIONS))
        self.pico.run(duration_ms)
        cancel()
        return 100 * sum(samples) / len(samples)
