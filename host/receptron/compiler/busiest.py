"""Finds two frames that, turn about, give the board the most work. `push` times them."""

import numpy as np

from receptron_fw.layout import TOP_CODE

from ..model import Model
from ..plan import Plan, Threshold
from ..trace import Frames


def busiest_frames(plan: Plan) -> Frames:
    inputs = plan.frame_inputs
    middle = {input_.name: sum(input_.valid) // 2 for input_ in inputs}
    candidates = [[input_.valid[end] for input_ in inputs] for end in (0, 1)]
    if any(isinstance(signal, Threshold) for signal in plan.signals.values()):
        lows, highs = np.array([input_.valid for input_ in inputs]).T
        candidates += (
            np.random.default_rng(0)
            .integers(lows, highs, (64, len(inputs)), endpoint=True)
            .tolist()
        )
    for _, box in plan.boxes():
        centre = middle | {name: (w.low + w.high) // 2 for name, w in box.items()}
        candidates.append([centre[input_.name] for input_ in inputs])
    frames = np.minimum(candidates, TOP_CODE).astype(np.uint16)

    trace = Model(plan.without_timers()).run(frames, [*plan.decisions, *plan.signals])
    work = np.zeros((len(frames), len(frames)), int)
    for name, column in trace.items():
        # Any change runs the logic; each output that changes may also start a timer.
        work += (column[:, None] != column) * (1000 if name in plan.config.outputs else 1)
    return frames[list(np.unravel_index(work.argmax(), work.shape))]
