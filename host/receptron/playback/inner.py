"""The figures behind the decisions, which `run --trace` adds: sums and spike rates."""

import numpy as np

from .. import trace
from ..model.boxes import in_window
from ..plan import AnyBox, Gate, Plan
from ..trace import NO_VALUE, Trace


class Inner:
    """`needs` lists the columns to ask a model or a board for, and `columns` those it adds."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._selective = [
            name for name in plan.config.receptrons if isinstance(plan.signals[name], AnyBox | Gate)
        ]
        self._spikes = trace.spike_columns(plan)
        self._recent = {name: np.zeros(0, np.int64) for name in self._spikes}
        self.needs = [*plan.inputs, *trace.sum_columns(plan), *self._spikes]
        self.columns = [f"{name}.sum" for name in plan.config.receptrons]
        self.columns += [name.removesuffix("fired") + "hz" for name in self._spikes]

    def extend(self, found: Trace) -> Trace:
        for name in self._selective:
            # Eq. 22: the windows that the nearest box misses. Any other function is 0 or 1.
            signal, missed = self._plan.signals[name], (found[name] != 1).astype(np.int64)
            if isinstance(signal, AnyBox):
                counts = [
                    np.sum([~in_window(w, found[n]) for n, w in box.items()], 0)
                    for box in signal.boxes
                ]
                missed *= np.maximum(1, np.min(counts, axis=0))
            found[f"{name}.sum"] = missed
        for name in self._plan.config.receptrons:
            found[f"{name}.sum"] = np.where(found[name] < 0, NO_VALUE, found[f"{name}.sum"])
        for name in self._spikes:
            # Over the network's last window.
            size = self._plan.networks[name.partition(".")[0]].window_frames
            spikes = np.concatenate([self._recent[name], found[name]])
            self._recent[name] = spikes[-size:]
            totals = np.concatenate([np.zeros(size, np.int64), np.cumsum(spikes)])
            counts_now = (totals[size:] - totals[:-size])[len(spikes) - len(found[name]) :]
            rates_hz = counts_now * self._plan.timing.rate_hz / size
            found[name.removesuffix("fired") + "hz"] = np.rint(rates_hz).astype(np.int64)
        return found
