"""What each output does when one input is at 0 V or at full scale, as a broken wire leaves it.

It reasons over all values of the other inputs, so "on" and "off" are certain.
"""

import itertools
from functools import cached_property
from typing import Literal

import numpy as np

from receptron_fw.program import MISSING, TOP_CODE

from .. import plan as p
from ..config.expression import TruthTable
from ..model import Model
from ..quantise import quantise

State = Literal["on", "off", "either", "safe"]
_EITHER = frozenset({False, True})
_MOST_PROBES = 8  # keeps `push` quick


class Extremes:
    def __init__(self, plan: p.Plan) -> None:
        self._plan = plan

    @cached_property
    def _still(self) -> p.Plan:
        """The plan with its measures given, so that one frame is enough to decide."""
        measured = [name for name, each in self._plan.inputs.items() if each.measure]
        return quantise(self._plan.config, measured) if measured else self._plan

    def switches_on(self, name: str, code: int) -> bool:
        """Whether this reading is no fault, and turns an output on or lets other inputs do so."""
        here = self.states(name, code)
        if name in self._faults:
            return False
        users = [o.name for o in self._plan.outputs if o.depends_on & self._codes.keys()]
        if any(here[user] == "on" for user in users):
            return True
        unsure = [user for user in users if here[user] == "either"]
        # An output that can be on or off is this input's doing if another reading holds it off.
        inside = (box[name].low for _, box in self._plan.boxes() if name in box)
        probes = list(dict.fromkeys([*self._plan.inputs[name].valid, *inside]))[:_MOST_PROBES]
        others = (self.states(name, probe) for probe in probes if unsure and probe != code)
        return any(other[user] == "off" for other in others for user in unsure)

    def states(self, name: str, code: int) -> dict[str, State]:
        """By output, once any delay has passed."""
        self._codes = self._steady({name: code})
        self._faults = {n for n, c in self._codes.items() if c == MISSING}
        self._possible: dict[str, frozenset[bool]] = {}
        for signal_name, signal in self._plan.signals.items():
            self._possible[signal_name] = self._signal(signal_name, signal)
        states: dict[str, State] = {}
        for output in self._plan.outputs:
            values = self._table(output.when)
            state: State = "either" if len(values) > 1 else "on" if True in values else "off"
            states[output.name] = "safe" if output.depends_on & self._faults else state
        return states

    def _steady(self, codes: dict[str, int]) -> dict[str, int]:
        """These codes, and those of the inputs that are derived from them."""
        for name, each in self._plan.inputs.items():
            source = each.measure and each.measure.source
            if each.measure and source in codes:
                value = self._plan.inputs[source].scale.value(codes[source])
                code = int(each.scale.code(value if each.measure.kind == "mean" else 0))
                codes[name] = MISSING if codes[source] == MISSING else code
            if name in codes and (
                each.stuck_frames or not each.valid[0] <= codes[name] <= each.valid[1]
            ):
                codes[name] = MISSING
        return codes

    def _decide(self, name: str) -> bool:
        inputs = self._still.frame_inputs
        frame = [[self._codes.get(each.name, sum(each.valid) // 2) for each in inputs]]
        return bool(Model(self._still).run(np.array(frame, np.uint16), [name])[name][0] == 1)

    def _table(self, table: TruthTable) -> frozenset[bool]:
        rows = itertools.product(*(self._possible[name] for name in table.names))
        numbers = (sum(bit << n for n, bit in enumerate(reversed(row))) for row in rows)
        return frozenset(bool(table.values[number]) for number in numbers)

    def _box(self, box: p.Box) -> frozenset[bool]:
        fixed = [w.low <= self._codes[n] <= w.high for n, w in box.items() if n in self._codes]
        return frozenset({all(fixed)}) if not all(fixed) or len(fixed) == len(box) else _EITHER

    def _signal(self, name: str, signal: p.Signal) -> frozenset[bool]:
        match signal:
            case p.AnyBox(boxes=boxes):
                each = [self._box(box) for box in boxes]
                return frozenset({any(map(min, each)), any(map(max, each))})
            case p.Gate(table=table):
                return self._table(table)
            case p.Threshold(terms=terms):
                every_code = np.arange(TOP_CODE + 1)
                parts = [
                    curve(np.array([self._codes[n]]) if n in self._codes else every_code)
                    for n, curve in terms.items()
                ]
                least, most = sum(part.min() for part in parts), sum(part.max() for part in parts)
                if most <= signal.above or least > signal.up_to:
                    return frozenset({False})
                return (
                    frozenset({True}) if signal.above < least and most <= signal.up_to else _EITHER
                )
            case p.Invalid(of=sources):
                if sources & self._faults:
                    return frozenset({True})
                return frozenset({False}) if sources <= self._codes.keys() else _EITHER
            case p.Answer(owner=owner) if owner in self._plan.classifiers:
                unit = self._plan.classifiers[owner]
                boxes = (
                    [unit.known]
                    if isinstance(unit, p.Voter)
                    else [b for b, _ in self._plan.ordered_boxes(unit)]
                )
                ruled_out = not any(True in self._box(box) for box in boxes)
                settled = all(n in self._codes for box in boxes for n in box)
                if (ruled_out or settled) and not getattr(unit, "teachable", False):
                    return frozenset({self._decide(name)})
        return _EITHER
