"""The host model: what a board must decide, in numpy, from the plan and the papers' equations.

It never looks at a compiled program, so it checks the compiler as well as the firmware.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from receptron_fw.layout import MISSING, TOP_CODE

from .. import plan as p
from ..arguments import checks_types
from ..config.expression import TruthTable
from ..trace import PINS, Frames, Trace, concatenate
from .boxes import has_hysteresis, in_box, input_votes
from .inputs import Inputs
from .network import Activity, Spiking
from .outputs import Switch
from .runs import Flags, flip_flop

_CHUNK_FRAMES = 1 << 16  # stays in the processor's cache
_FIRST_GUESS_FRAMES = 256


class Model:
    """Decides frames. Its state carries on from one call to the next, as a board's does."""

    @checks_types
    def __init__(self, plan: p.Plan) -> None:
        self.plan = plan
        self._inputs = Inputs(plan)
        self._networks = {name: Spiking(network) for name, network in plan.networks.items()}
        self.switches = {output.name: Switch(output) for output in plan.outputs}
        self._remembered: dict[object, bool] = {}
        late = [name for output in plan.outputs for name in output.late_names]
        late += [f"{output.name} held" for output in plan.outputs if output.holds_itself]
        self._fed_back = dict.fromkeys([*late, *plan.counter_resets], False)
        """From the last frame: outputs that are named in a circle, and counters' resets."""

    def run(
        self, frames: Frames, columns: Sequence[str] | None = None, resets: Frames | None = None
    ) -> Trace:
        """`columns` default to the plan's decisions; `receptron.trace` lists the others.

        `resets` has, for each frame, a bit for each output whose latch is reset by command.
        """
        names = self.plan.decisions if columns is None else columns
        chunks = self._chunks(frames, resets)
        return concatenate(
            [{name: chunk.column(name) for name in names} for chunk in chunks], names
        )

    def _chunks(self, frames: Frames, resets: Frames | None) -> "Iterator[_Chunk]":
        """What is fed back is the same throughout a chunk, so a chunk ends where that changes."""

        def decided(end: int) -> _Chunk:
            return _Chunk(self, frames[at:end], None if resets is None else resets[at:end])

        plan, at = self.plan, 0
        shared = {id(part): part for part in (plan, *plan.outputs, *plan.networks.values())}
        size = _FIRST_GUESS_FRAMES if self._fed_back else _CHUNK_FRAMES
        while at < len(frames):
            before = deepcopy(vars(self), dict(shared)) if self._fed_back else {}
            chunk = decided(end := min(len(frames), at + size))
            changes = [flags[:-1] != self._fed_back[n] for n, flags in chunk.fed_back.items()]
            if (changed := np.any(changes, axis=0)).any():
                vars(self).update(before)
                chunk = decided(end := at + int(changed.argmax()) + 1)
            yield chunk
            self._fed_back = {name: bool(flags[-1]) for name, flags in chunk.fed_back.items()}
            size, at = min(_CHUNK_FRAMES, max(_FIRST_GUESS_FRAMES, 4 * (end - at))), end


class _Chunk:
    """Everything about some consecutive frames."""

    def __init__(self, model: Model, frames: Frames, resets: Frames | None) -> None:
        self._model, self._plan = model, model.plan
        plan = model.plan
        self._count = len(frames)
        self._never = np.zeros(len(frames), bool)
        for name in plan.counter_resets:
            model._inputs.counts[name].is_reset = model._fed_back[name]
        self._raw, self._codes = model._inputs(frames)
        self._invalid = {
            n: (self._codes[n] < input_.valid[0]) | (self._codes[n] > input_.valid[1])
            for n, input_ in plan.inputs.items()
        }
        self._answers = {name: self._classify(name, c) for name, c in plan.classifiers.items()}
        self._sums: dict[str, p.Ints] = {}
        self._activity: dict[str, Activity] = {}
        self._values: dict[str, Flags] = {}
        for name, signal in plan.signals.items():
            self._values[name] = self._signal(name, signal)
        for name in plan.networks:
            self._network(name)
        self._outputs: dict[str, Flags] = {}
        self.fed_back: dict[str, Flags] = {}
        for number, output in sorted(enumerate(plan.outputs), key=lambda pair: pair[1].level):
            commanded = self._never if resets is None else (resets >> number & 1).astype(bool)
            self._outputs[output.name] = self._switch(output, commanded)
        self.fed_back |= {n: on for n, on in self._outputs.items() if n in model._fed_back}
        for name, own in plan.counter_resets.items():
            holds = self._look_up(own.table, self._values | self._outputs)
            self.fed_back[name] = holds & ~self._any_invalid(own.depends_on)

    def _switch(self, output: p.Output, reset: Flags) -> Flags:
        before, held = self._model._fed_back, f"{output.name} held"
        late = {name: self._never | before[name] for name in output.late_names}
        seen = self._values | self._outputs | late
        if output.reset:
            reset = reset | self._look_up(output.reset, seen)
        if output.holds_itself:
            seen[output.name] = self._never | before[held]
        when, valid = self._look_up(output.when, seen), ~self._any_invalid(output.depends_on)
        blocked = reduce(np.logical_or, (seen[name] for name in output.interlocks), self._never)
        on = self._model.switches[output.name](when, reset, valid, blocked)
        if output.holds_itself:
            self.fed_back[held] = on & (when | ~valid)
        return on

    def _inside(self, box: p.Box, identity: object) -> Flags:
        """With hysteresis, whose state is remembered under `identity`."""
        inside = in_box(box, self._codes) if box else ~self._never
        if not has_hysteresis(*box.values()):
            return inside
        return self._held(inside, in_box(box, self._codes, held=True), identity)

    def _held(self, inside: Flags, near: Flags, identity: object) -> Flags:
        inside = flip_flop(inside, ~near, self._model._remembered.get(identity, False))
        self._model._remembered[identity] = bool(inside[-1])
        return inside

    def _classify(self, name: str, classifier: p.Voter | p.RuleList) -> NDArray[np.int8]:
        answers = np.zeros(self._count, np.int8)  # a class's number + 1
        if isinstance(classifier, p.RuleList):
            free = ~self._never
            for number, (box, label) in enumerate(self._plan.ordered_boxes(classifier)):
                claimed = self._inside(box, (name, number)) & free
                answers += claimed.view(np.int8) * np.int8(label + 1)
                free ^= claimed
            return answers - 1
        scores = np.repeat(classifier.bias.astype(np.int16)[:, None], self._count, axis=1)
        for input_name in classifier.steps:
            by_code = input_votes(classifier, input_name, np.arange(MISSING + 2))
            scores += by_code.T.astype(np.int16).take(self._codes[input_name], axis=1)
        for box, votes in classifier.boxes:
            inside = self._inside(box, None)
            for label in np.flatnonzero(votes):
                scores[label] += inside * np.int16(votes[label])
        for (label, input_name), windows in classifier.near.items():
            insides = [self._inside({input_name: window}, None) for window in windows]
            scores[label, ~np.logical_or.reduce(insides)] = -1
        best = scores[0]
        answers += 1
        for label, score in enumerate(scores[1:], 2):
            answers = np.maximum(answers, (score > best).view(np.int8) * np.int8(label))
            best = np.maximum(best, score)
        answers *= self._inside(classifier.known, None) & (best >= 0)
        return answers - 1

    def _look_up(self, table: TruthTable, values: Mapping[str, Flags]) -> Flags:
        operands = [values[name] for name in table.names]
        if table.is_any():
            return reduce(np.logical_or, operands)
        rows = np.zeros(self._count, np.uint16)
        for operand in operands:
            rows = rows + rows + operand
        return table.values.take(rows)

    def _any_invalid(self, sources: Iterable[str]) -> Flags:
        for name in sources:
            if name in self._plan.networks:
                self._network(name)
        return reduce(np.logical_or, (self._invalid[name] for name in sources), self._never)

    def _signal(self, name: str, signal: p.Signal) -> Flags:
        match signal:
            case p.AnyBox(boxes=boxes):
                inside = (self._inside(box, (name, n)) for n, box in enumerate(boxes))
                return reduce(np.logical_or, inside)
            case p.Gate(table=table):
                return self._look_up(table, self._values)
            case p.Threshold(terms=terms):
                every_code = np.arange(MISSING + 2)
                parts = [curve(every_code).take(self._codes[n]) for n, curve in terms.items()]
                total = self._sums[name] = np.sum(parts, axis=0)
                if not signal.has_hysteresis:
                    return signal.fires(total)
                valid = ~self._any_invalid(terms)
                near = signal.fires(total, held=True) & valid
                return self._held(signal.fires(total) & valid, near, name)
            case p.Answer(owner=owner, bit=bit):
                if owner in self._plan.networks:
                    self._network(owner)
                return np.asarray(self._answers[owner] == (-1 if bit == p.UNKNOWN_BIT else bit))
            case p.Invalid(of=sources):
                return self._any_invalid(sources)
            case _:
                assert isinstance(signal, p.Spike)
                return self._network(signal.network).spikes[signal.node]

    def _one_frame_late(self, flags: Flags, identity: object) -> Flags:
        late = np.append(self._model._remembered.get(identity, False), flags[:-1])
        self._model._remembered[identity] = bool(flags[-1])
        return late

    def _network(self, name: str) -> Activity:
        """A network steps before the frame's logic, so it sees the last frame's signals."""
        if name not in self._activity:
            network = self._plan.networks[name]
            drives = {}
            for train in (node for node in network.nodes if isinstance(node, p.Train)):
                if train.kind == "level":
                    level = self._one_frame_late(self._values[train.name], (name, train.name))
                    drives[train.name] = level.astype(np.int64) * TOP_CODE
                elif train.kind == "analog":
                    input_ = self._plan.inputs[train.name]
                    drives[train.name] = input_.linear_codes(self._codes[train.name])
                else:
                    drives[train.name] = self._raw[train.name].astype(np.int64) & TOP_CODE
            wiped = self._one_frame_late(self._any_invalid(network.depends_on), name)
            self._activity[name] = activity = self._model._networks[name](drives, wiped)
            self._answers[name], self._invalid[name] = activity.winners, activity.winners < 0
        return self._activity[name]

    def column(self, name: str) -> NDArray[np.integer]:
        plan = self._plan
        if name in self._outputs:
            return self._outputs[name].view(np.int8)
        if name in plan.inputs:
            return np.where(self._invalid[name], np.uint16(MISSING), self._codes[name])
        if name in plan.classifiers:
            return self._answers[name]
        if name in plan.networks:
            invalid = self._any_invalid(plan.networks[name].depends_on)
            return self._answers[name] | -invalid.view(np.int8)
        if name in plan.signals:
            invalid = self._any_invalid(plan.signals[name].depends_on)
            return self._values[name].view(np.int8) | -invalid.view(np.int8)
        if name == PINS:
            levels = np.zeros(self._count, np.int64)
            for output in plan.outputs:
                if output.pin is not None:
                    levels += (self._outputs[output.name] ^ output.active_low) * (1 << output.pin)
            return levels
        owner, _, rest = name.partition(".")
        if analyser := self._model._inputs.analysers.get(owner):
            return analyser.feature(rest)
        if rest == "sum":
            return self._sums[owner]
        node_name, _, what = rest.rpartition(".")
        node = [node.name for node in plan.networks[owner].nodes].index(node_name)
        activity = self._activity[owner]
        if what == "fired":
            return activity.spikes[node].view(np.int8)
        return {
            "potential": activity.potentials,
            "current": activity.currents,
            "kick": activity.kicks,
        }[what][node]
