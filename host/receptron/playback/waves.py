"""Plays WAV files into a config's inputs."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from receptron_fw.layout import MISSING, TOP_CODE

from ..errors import UserError
from ..plan import Input, Plan
from ..readings.waves import is_same_rate, read_wave, wave_facts
from ..trace import Frames


def wave_inputs(plan: Plan) -> list[Input]:
    """Those that a file's channels stand for: the analog pins, or else the inputs with no pin."""
    pins = [i for i in plan.frame_inputs if i.kind == "analog" and i.pin is not None]
    entries = plan.config.inputs.items()
    fed = [n for n, e in entries if e.kind == "analog" and e.is_supplied]
    if not pins and not fed:
        raise UserError(f"{plan.config.file} has no analog input for a WAV file to play into")
    return pins or [plan.inputs[name] for name in fed]


class WavePlayer:
    """Tells `note` of each thing once, however many files it applies to."""

    def __init__(self, plan: Plan, note: Callable[[str], None]) -> None:
        self._plan, self._note = plan, note
        self._inputs = wave_inputs(plan)
        self._said: set[str] = set()
        played = {input_.name for input_ in self._inputs}
        self._at_rest = at_rest(plan)
        for input_, code in zip(plan.frame_inputs, self._at_rest, strict=True):
            if input_.name in plan.config.inputs.keys() - played:
                state = "has a fault" if code == MISSING else "is left at rest"
                note(f"a WAV file has no channel for {input_.name}, so that {state}")

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._note(text)

    def channels(self, path: str | Path) -> list[int]:
        facts, count, rate_hz = wave_facts(path), len(self._inputs), self._plan.timing.rate_hz
        channels = [n if i.channel is None else i.channel for n, i in enumerate(self._inputs)]
        names = ", ".join(input_.name for input_ in self._inputs)
        if facts.channel_count < count:
            problem = f"{path} has {facts.channel_count} channel(s), and the config needs {count}"
            raise UserError(f"{problem}, for {names}")
        if facts.channel_count <= max(channels):
            channels = list(range(count))
        if facts.channel_count > count:
            used = ", ".join(str(channel + 1) for channel in channels)
            self._say(f"of {facts.channel_count} channels, only {used} played into {names}")
        if not is_same_rate(facts.rate_hz, rate_hz):
            self._say(f"resampled from {facts.rate_hz:,} to {rate_hz:,.6g} samples a second")
        return channels

    def frames(self, path: str | Path) -> Iterator[Frames]:
        channels, names = self.channels(path), [input_.name for input_ in self._plan.frame_inputs]
        slots = [names.index(input_.name) for input_ in self._inputs]
        for codes in read_wave(path, self._plan.timing.rate_hz):
            frames = np.tile(np.array(self._at_rest, np.uint16), (len(codes), 1))
            frames[:, slots] = codes[:, channels]
            yield frames


def at_rest(plan: Plan) -> list[int]:
    """What each slot holds when nothing is applied to it."""

    def code(input_: Input) -> int:
        if input_.kind in ("digital", "pulse"):
            return TOP_CODE * (input_.slot_kind == "digital" and input_.pull == "up")
        return plan.setting_code(input_.name) if input_.kind == "setting" else MISSING

    return [*map(code, plan.frame_inputs)]
