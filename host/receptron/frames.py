"""From values in physical units to the frames that a board's pins would have given."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from receptron_fw.layout import MISSING, TOP_CODE

from .arguments import checks_types
from .plan import Input, Ints, Plan
from .plan.scale import Floats
from .trace import Frames


class Framer:
    """NaN is a missing value, which is a fault."""

    @checks_types
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._phases: dict[str, float] = {}
        self.saturated: Counter[str] = Counter()
        """By input: the values that lay outside the range, and read as its end."""

    def start_afresh(self) -> None:
        self._phases.clear()

    def codes(self, input_: Input, values: Floats) -> Frames:
        least, most = input_.scale.limits
        entry = self._plan.config.inputs.get(input_.name)  # a setting has none
        if entry and entry.kind == "digital":
            codes = np.floor(np.clip(values, 0, 1) + 0.5) * TOP_CODE
        elif entry and entry.kind == "counter":
            codes = np.floor((values - least) / round(input_.scale.mean_step))
        else:
            codes = input_.scale.nearest(values)
        if not entry or (entry.is_supplied and not (input_.reading and input_.reading.is_channel)):
            # Nothing limits what a PC or a program feeds, so out of range means wrong.
            return np.where((least <= values) & (values <= most), codes, MISSING).astype(np.uint16)
        inside = np.clip(codes, 0, input_.scale.codes[-1] if entry.kind == "counter" else TOP_CODE)
        self.saturated[input_.name] += int(
            np.count_nonzero(inside < codes) + (inside > codes).sum()
        )
        return np.where(np.isnan(inside), MISSING, inside).astype(np.uint16)

    def frames(self, values: Mapping[str, Floats], hold_frames: int | Ints = 1) -> Frames:
        """`values` are by input. Their rows last `hold_frames`: one number, or one for each."""
        rows = np.arange(len(next(iter(values.values())))).repeat(hold_frames)
        inputs = self._plan.frame_inputs
        frames = np.empty((len(inputs), len(rows)), np.uint16)
        for row, input_ in zip(frames, inputs, strict=True):
            if input_.kind == "setting" and input_.name not in values:
                row[:] = self._plan.setting_code(input_.name)
            elif input_.name not in values:
                row[:] = TOP_CODE  # a reset button that nobody presses
            elif input_.kind == "pulse":
                row[:] = self._edges(input_, values[input_.name][rows])
            else:
                row[:] = self.codes(input_, values[input_.name])[rows]
        return frames.T

    def _edges(self, input_: Input, rates_hz: Floats) -> Frames:
        """An even train of edges at the given frequencies, or a square wave to be debounced."""
        per_frame = np.clip(np.nan_to_num(rates_hz) / self._plan.timing.rate_hz, 0, TOP_CODE)
        phase = self._phases.get(input_.name, 1e-9) + np.cumsum(per_frame)
        self._phases[input_.name] = float(phase[-1] % 1) if len(phase) else 0
        edges = np.minimum(np.diff(np.floor(phase), prepend=0), TOP_CODE)
        if input_.slot_kind == "digital":
            edges = TOP_CODE * (phase % 1 >= 0.5)
        return np.where(np.isnan(rates_hz), MISSING, edges).astype(np.uint16)
