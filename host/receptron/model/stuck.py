"""What each output can do while one input stays at one code, whatever the others read.

The model is run on test frames that reach every extreme: a corner of each box, the least and the
greatest value of each sum, and one frame outside every window. A signal counts as certain only
where those frames prove it. Anything else can be true or false.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from receptron_fw.layout import MISSING, TOP_CODE

from .. import plan as p
from ..config.expression import TruthTable
from ..plan.dependencies import fault_sources
from ..stages import Formula
from ..trace import Trace, sum_columns
from .boxes import in_window
from .memoryless import evaluate, without_memory

State = Literal["on", "off", "either", "safe"]
Case = tuple[str, int]
"""An input, and the code that it stays at."""
_EITHER = {0, 1}


def output_states(plan: p.Plan, cases: Sequence[Case]) -> dict[Case, dict[str, State]]:
    """The state of each output, once any delay has passed."""
    if not cases:
        return {}
    # Copies that answer despite faults. A digital input's signal needs a name of its own.
    asked: dict[str, p.Signal] = {
        f"{name}?": replace(signal, depends_on=frozenset())
        for name, signal in plan.signals.items()
        if isinstance(signal, p.AnyBox | p.Threshold)
        or (isinstance(signal, p.Answer) and signal.owner in plan.classifiers)
    }
    simple = without_memory(replace(plan, signals=asked), {*plan.inputs, *asked, *plan.classifiers})
    frames = _test_frames(plan)
    fixed = [_certain(plan, name, settled_codes(plan, name, code)) for name, code in cases]
    codes = {
        name: np.array([np.broadcast_to(case.get(name, row), row.shape) for case in fixed])
        for name, row in frames.items()
    }
    trace = evaluate(simple, codes, [*asked, *plan.classifiers, *sum_columns(simple)])
    return {
        case: _states(plan, fixed[number], {name: rows[number] for name, rows in trace.items()})
        for number, case in enumerate(cases)
    }


def _test_frames(plan: p.Plan) -> dict[str, p.Ints]:
    """Codes by input. The last frame is the one outside every window."""
    frames = [{}, *({name: w.low for name, w in box.items()} for _, box in plan.boxes())]
    for signal in plan.signals.values():
        if isinstance(signal, p.Threshold):
            terms = {n: curve(np.arange(TOP_CODE + 1)) for n, curve in signal.terms.items()}
            frames.append({name: int(term.argmin()) for name, term in terms.items()})
            frames.append({name: int(term.argmax()) for name, term in terms.items()})
    return {
        name: np.array([*(frame.get(name, input_.valid[0]) for frame in frames), MISSING])
        for name, input_ in plan.inputs.items()
    }


def settled_codes(plan: p.Plan, name: str, code: int) -> dict[str, int]:
    """The code of a stuck input, and of those derived from it. MISSING is a fault."""
    codes = {setting: plan.setting_code(setting) for setting in plan.config.settings}
    codes[name] = code
    for input_ in plan.inputs.values():
        origins = [source.name for source in input_.sources] or [input_.name]
        if stuck := [codes[origin] for origin in origins if origin in codes]:
            if input_.name != name and set(origins) & codes.keys() <= plan.config.settings.keys():
                continue
            code = max(stuck)
            for stage in input_.stages:
                if not isinstance(stage, Formula):
                    code = stage.settled(code, input_)
                elif len(stuck) == len(origins):
                    code = int(stage(*np.array(stuck, np.uint16)[:, None])[0])
                elif code != MISSING:
                    code = input_.valid[0]
            if not input_.valid[0] <= code <= input_.valid[1]:
                codes[input_.name] = MISSING
            elif len(stuck) == len(origins):  # or else it depends on the others
                codes[input_.name] = code
    return codes


def _certain(plan: p.Plan, name: str, codes: dict[str, int]) -> dict[str, int]:
    """Leaves out a derived input that settles within hysteresis, where the past decides."""
    windows = ((n, box[n]) for _, box in plan.boxes() for n in codes if n != name and n in box)
    unsure = {n for n, w in windows if in_window(w, codes[n], True) != in_window(w, codes[n])}
    return {n: code for n, code in codes.items() if n not in unsure}


def _states(plan: p.Plan, fixed: dict[str, int], trace: Trace) -> dict[str, State]:
    faults = {name for name, code in fixed.items() if code == MISSING}
    possible: dict[str, set[int]] = {}

    def table_values(table: TruthTable) -> set[int]:
        rows = np.ix_(*(list(possible[name]) for name in table.names))
        return set(table.values.reshape([2] * len(rows))[rows].astype(int).ravel().tolist())

    for name, signal in plan.signals.items():
        if isinstance(signal, p.Gate):
            possible[name] = table_values(signal.table)
        elif isinstance(signal, p.Invalid) and (signal.of & faults or signal.of <= fixed.keys()):
            possible[name] = {1 if signal.of & faults else 0}
        else:
            possible[name] = _proved_values(plan, name, fixed, trace) or _EITHER
    states: dict[str, State] = {}
    possible |= dict.fromkeys(plan.config.outputs, _EITHER)
    for output in sorted(plan.outputs, key=lambda output: output.level):
        values = table_values(output.when)
        if not (output.latch or output.pulse_frames or output.max_on_frames):
            possible[output.name] = values
        state: State = "either" if values == _EITHER else "on" if 1 in values else "off"
        states[output.name] = "safe" if output.depends_on & faults else state
    return states


def _proved_values(plan: p.Plan, name: str, fixed: dict[str, int], trace: Trace) -> set[int]:
    """The model's answers for a signal, if no other frame can give another. Otherwise none."""
    match plan.signals[name]:
        case p.AnyBox():
            return set(trace[f"{name}?"].tolist())
        case p.Threshold() as unit_sum:
            sums = trace[f"{name}?.sum"][:-1]
            edges = (unit_sum.held_above, unit_sum.above), (unit_sum.up_to, unit_sum.held_up_to)
            proved = not any(sums.min() <= high and low < sums.max() for low, high in edges)
        case p.Answer(owner=owner) if unit := plan.classifiers.get(owner):
            proved = fault_sources(plan, owner) <= fixed.keys() or bool((trace[owner] < 0).all())
            proved &= not (isinstance(unit, p.RuleList) and unit.teachable)
        case _:
            proved = False
    return {int(trace[f"{name}?"][0])} if proved else set()
