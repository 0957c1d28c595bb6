"""Synthetic signals for a virtual board's inputs: levels, a tone, noise, or a file."""

from collections import deque
from itertools import chain
from pathlib import Path

import numpy as np

from receptron_fw.layout import MAX_STORED_BYTES, MISSING

from ...compiler.fastest import plan_for
from ...compiler.stored import Stored
from ...config import parse
from ...errors import UserError
from ...frames import Framer
from ...plan import Input, Plan
from ...plan.scale import Floats
from ...playback.recording import recording
from ...trace import Frames
from .virtual import VirtualHardware

_BLOCK_MS = 20
_MOST_FILE_FRAMES = 1 << 21  # the rest of a file is not played
_MOST_COUNTS_HZ = 10
_LIVELY_SHARE = 0.01  # of noise, so that an input does not count as stuck


def span(plan: Plan, input_: Input) -> tuple[float, float]:
    """Of the level that can be applied. A counter's is in pulses a second."""
    if plan.config.inputs[input_.name].kind == "counter":
        return 0, _MOST_COUNTS_HZ
    return input_.scale.limits


class Signals:
    """Any thread may set its fields."""

    def __init__(self, hardware: VirtualHardware) -> None:
        self.levels: dict[str, float] = {}
        """By input, in its unit."""
        self.tone_hz, self.tone_share, self.noise_share = 100.0, 0.0, 0.0
        """Both are added to analog inputs, as shares of half of their ranges."""
        self.path: Path | None = None
        self._hardware, self._generator = hardware, np.random.default_rng(0)
        self._plan: Plan | None = None
        self._engine: object = None
        self._file: dict[str, Frames] = {}
        self._rows: deque[list[int]] = deque()
        self._frame = 0
        hardware.before_frame = self._apply

    @staticmethod
    def inputs(plan: Plan) -> list[Input]:
        return [input_ for input_ in plan.frame_inputs if input_.name in plan.config.inputs]

    def level(self, plan: Plan, input_: Input) -> float:
        least, most = span(plan, input_)
        usual = float(input_.pull == "up") if input_.kind == "digital" else (least + most) / 2
        usual *= input_.kind != "pulse"
        if plan.config.inputs[input_.name].kind == "digital":
            usual = round(usual)
        return min(max(self.levels.get(input_.name, usual), least), most)

    def _suit_config(self) -> None:
        """From its first frame, or a latch could trip on 0 V."""
        text = Stored(self._hardware.read_store(0, MAX_STORED_BYTES) or b"").text
        self._plan = plan = plan_for(parse(text))
        self._engine, self._framer = self._hardware.engine, Framer(plan)
        if any(entry.stuck_ms for entry in plan.config.inputs.values()):
            self.noise_share = self.noise_share or _LIVELY_SHARE
        self._rows.clear()
        try:
            self.play(self.path)
        except UserError:
            self.play(None)

    def play(self, path: Path | None) -> None:
        """Over and over, in place of the levels."""
        file: dict[str, Frames] = {}
        if path and self._plan:
            source, parts, count = recording(self._plan, [path]), [], 0
            for frames in chain.from_iterable(source.files):
                parts.append(frames)
                if (count := count + len(frames)) >= _MOST_FILE_FRAMES:
                    break
            for input_, codes in zip(source.plan.frame_inputs, np.vstack(parts).T, strict=True):
                if input_.kind == self._plan.inputs[input_.name].kind != "setting":
                    file[input_.name] = codes
        self.path, self._file = path, file

    def _apply(self) -> None:
        if (hardware := self._hardware).engine is not self._engine:
            self._suit_config()
        plan = self._plan
        assert plan and hardware.engine
        if not self._rows:
            self._rows.extend(self._block(plan).tolist())
        for slot, code in enumerate(self._rows.popleft()):
            input_ = plan.frame_inputs[slot]
            if input_.kind == "fed":
                hardware.engine.set_slot(slot, code)
            elif code >= MISSING or input_.name not in plan.config.inputs:
                continue
            elif input_.channel is not None:
                hardware.codes[input_.channel] = code
            elif input_.pin is not None and input_.slot_kind == "digital":
                hardware.levels[input_.pin] = int(code > 0)
            elif input_.pin is not None:
                hardware.edges[input_.pin] = code

    def _block(self, plan: Plan) -> Frames:
        numbers = self._frame + np.arange(max(1, plan.timing.frames(_BLOCK_MS)))
        self._frame += len(numbers)
        times_s = numbers / plan.timing.rate_hz
        values = {own.name: self._values(plan, own, times_s) for own in self.inputs(plan)}
        frames = self._framer.frames(values)
        for slot, input_ in enumerate(plan.frame_inputs):
            if (codes := self._file.get(input_.name)) is not None:
                frames[:, slot] = codes[numbers % len(codes)]
        return frames

    def _values(self, plan: Plan, input_: Input, times_s: Floats) -> Floats:
        values = np.full(len(times_s), float(self.level(plan, input_)))
        if plan.config.inputs[input_.name].kind != "analog":
            return values
        least, most = input_.scale.limits
        swing = self.tone_share * np.sin(2 * np.pi * self.tone_hz * times_s)
        swing += self.noise_share * self._generator.standard_normal(len(times_s))
        return np.asarray((values + swing * (most - least) / 2).clip(least, most))
