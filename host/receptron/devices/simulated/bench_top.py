"""An emulated Pico on a port, with signals to apply to it and its pins in view."""

import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from receptron_fw.layout import MISSING, TOP_CODE

from ...compiler.fastest import plan_for
from ...compiler.stored import Stored
from ...config import parse
from ...errors import UserError, suggest
from ...frames import Framer
from ...image.firmware import STORE
from ...plan import Plan
from ...plan.boards import FULL_SCALE_VOLTS, board
from ...playback.waves import WavePlayer, wave_inputs
from ...readings import Wanted, stream
from ...readings.waves import is_wave
from ..wire import Wire
from .emulator import EmulatedPico

_SLICE_MS = 0.5


class BenchTop:
    """`plan` gives names and units to the signals; the board itself may run any config."""

    def __init__(self, pico: EmulatedPico, plan: Plan | None, say: Callable[[str], None]) -> None:
        self._pico, self._plan, self._say = pico, plan, say
        self._channels = board("pico").adc_channels
        self._inputs = {
            input_.name: input_
            for input_ in (plan.frame_inputs if plan else ())
            if plan and input_.kind != "fed" and input_.name in plan.config.inputs
        }
        self._cancel_play: Callable[[], None] = lambda: None
        self._pulses: dict[int, tuple[float, Callable[[], None]]] = {}
        self._changes = {pin: pico.watch(pin) for pin in [*board("pico").pins, 25]}

    def set(self, name: str, value: float) -> None:
        """An input in its unit, or a pin: volts on an analog one, and 0 or 1 on another."""
        pico, input_ = self._pico, self._inputs.get(name)
        if input_ and input_.kind == "pulse" and input_.pin is not None:
            self._pulse(input_.pin, value)
        elif input_ and self._plan:
            code = int(Framer(self._plan).codes(input_, np.array([value]))[0])
            if code < MISSING and input_.channel is not None:
                pico.codes[input_.channel] = code
            elif code < MISSING and input_.pin is not None:
                pico.apply(input_.pin, bool(code))
        elif name in self._channels:
            pico.codes[self._channels[name]] = round(
                np.clip(value / FULL_SCALE_VOLTS, 0, 1) * TOP_CODE
            )
        elif name.isdigit() and int(name) in self._changes:
            pico.apply(int(name), value >= 0.5)
        else:
            raise UserError(
                f"'{name}' is not a pin's number or an input; {suggest(name, self._inputs)}"
            )

    def _pulse(self, pin: int, rate_hz: float) -> None:
        last_hz, cancel = self._pulses.get(pin, (0, lambda: None))
        if rate_hz != last_hz:
            cancel()
            self._pulses.pop(pin, None)
            if 0 < rate_hz <= 1e6:
                levels = itertools.cycle((True, False))
                cancel = self._pico.every(
                    5e5 / rate_hz, lambda: self._pico.apply(pin, next(levels))
                )
                self._pulses[pin] = rate_hz, cancel

    def play(self, path: Path, hold_ms: float) -> None:
        """A file's rows, over and over."""
        if not self._inputs:
            raise UserError("to play a file, give `emulate` a config whose inputs have pins")
        if is_wave(path) and self._plan:
            self._play_wave(self._plan, path)
            return
        wanted = [Wanted(i.name, i.column, unit=i.unit) for i in self._inputs.values()]
        values = np.concatenate([chunk.values for chunk in stream([path], wanted)])
        rows: Iterator[list[float]] = itertools.cycle(values.tolist())

        def next_row() -> None:
            for name, value in zip(self._inputs, next(rows), strict=True):
                self.set(name, value)

        self._cancel_play()
        next_row()
        self._cancel_play = self._pico.every(1000 * hold_ms, next_row)

    def _play_wave(self, plan: Plan, path: Path) -> None:
        """At its own speed, and resampled for the config that the board has now."""
        if file := self._pico.file(STORE):
            plan = plan_for(parse(Stored(file).text, "the board's config"))
        inputs = [input_ for input_ in wave_inputs(plan) if input_.channel is not None]
        if not inputs:
            raise UserError("to play a WAV file, give `emulate` a config that has analog pins")
        frames = np.concatenate([*WavePlayer(plan, lambda _: None).frames(path)])
        channels = [input_.channel or 0 for input_ in inputs]
        self._cancel_play()
        self._cancel_play = self._pico.play(channels, frames[:, : len(inputs)], plan.timing.rate_hz)

    def obey(self, line: str, hold_ms: float) -> None:
        """`play FILE`, `power`, or `NAME VALUE`."""
        verb, _, rest = line.replace("=", " ", 1).strip().partition(" ")
        if verb == "play":
            self.play(Path(line.strip()[4:].strip()), hold_ms)
        elif verb == "power":
            self._pico.power_cycle()
        elif verb:
            try:
                value = float(rest)
            except ValueError:
                raise UserError("type `NAME VALUE`, `PIN VALUE`, `play FILE` or `power`") from None
            if verb in self._inputs or verb in self._channels:
                self._cancel_play()
            self.set(verb, value)

    def turn(self, wire: Wire) -> None:
        """Run for a moment, never faster than real time."""
        pico = self._pico
        began_s = time.monotonic()
        pico.run(_SLICE_MS)
        if data := pico.read(0):
            wire.send(data)
        if data := wire.receive(max(0, _SLICE_MS / 1000 - (time.monotonic() - began_s))):
            pico.write(data)
        for pin, changes in self._changes.items():
            for time_us, level in changes:
                state = "undriven" if level is None else ("low", "high")[level]
                self._say(f"{time_us / 1000:10.3f} ms  GPIO {pin} {state}")
            changes.clear()
