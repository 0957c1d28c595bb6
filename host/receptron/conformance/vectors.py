"""Test vectors: rows that try every edge, truth-table row, timer and fault of a config."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from receptron_fw.layout import MISSING, TOP_CODE, UNCHANGED

from ..frames import Framer
from ..model import Model
from ..plan import AnyBox, Box, Gate, Input, Ints, Plan, Threshold, Train, Voter
from ..plan.scale import Floats
from ..stages import Analysed
from ..trace import Frames

MOST_HOLD_FRAMES = 20_000

_RANDOM_ROWS = 128
_NETWORK_WINDOWS = 5


@dataclass
class Vectors:
    plan: Plan
    codes: Ints
    """A row a frame and a column for each of `plan.frame_inputs`. Pulse inputs have a frequency."""
    resets: Frames
    """The latches that a command resets in each frame."""
    too_long: list[str] = field(default_factory=list)
    """The keys whose durations were not waited out."""

    def frames(self) -> Frames:
        return _as_frames(self.plan, self.codes)


def _as_frames(plan: Plan, codes: Ints) -> Frames:
    frames = codes.astype(np.uint16)
    pulses = [input_.slot_kind == "pulse" for input_ in plan.frame_inputs]
    rates_hz = {
        input_.name: input_.scale.value(column)
        for input_, column in zip(plan.frame_inputs, codes.T, strict=True)
        if input_.slot_kind == "pulse"
    }
    if rates_hz:
        frames[:, pulses] = Framer(plan).frames(rates_hz)[:, pulses]
    return frames


def vectors(
    plan: Plan,
    seed: int = 0,
    *,
    sweep: bool = False,
    as_file: bool = False,
    most_hold_frames: int = MOST_HOLD_FRAMES,
) -> Vectors:
    """`sweep` adds every code of every input. `as_file` keeps to what a data file can say."""
    maker = _Maker(plan, seed, most_hold_frames)
    still = np.array(
        maker.ends() + maker.edges() + maker.differences() + maker.table_rows() + maker.thresholds()
    )
    still = np.concatenate([still, maker.random_rows(still)])
    parts = [still, *maker.timers(still), *maker.networks(still), *maker.waves()]
    parts += maker.sounds()
    parts += maker.faults(as_file) + maker.bounces() + maker.gaps()
    if sweep:
        parts += maker.sweeps(still)
    codes = np.concatenate(parts)
    for slot, input_ in enumerate(plan.frame_inputs):
        entry = plan.config.inputs.get(input_.name)
        if input_.kind == "setting" and as_file:
            codes[:, slot] = plan.setting_code(input_.name)
        elif input_.slot_kind == "digital" or (entry and entry.kind == "digital"):
            levels = TOP_CODE * (codes[:, slot] >= 2048 if entry or not as_file else 1)
            codes[:, slot] = np.where(codes[:, slot] < MISSING, levels, codes[:, slot])
    resets = np.zeros(len(codes), np.uint16)
    if not as_file and any(output.latch for output in plan.outputs):
        at = maker.random.integers(len(codes), size=32)
        resets[at] = maker.random.integers(1 << len(plan.outputs), size=32)
    return Vectors(plan, codes, resets, maker.too_long)


class _Maker:
    def __init__(self, plan: Plan, seed: int, most_hold_frames: int) -> None:
        self._plan, self._most_hold_frames = plan, most_hold_frames
        self._inputs = plan.frame_inputs
        self._slots = {input_.name: slot for slot, input_ in enumerate(self._inputs)}
        self.random = np.random.default_rng(seed)
        self.too_long: list[str] = []

    def _somewhere(self, box: Box | None = None) -> Ints:
        """A valid row, in the middle of the box."""
        row = np.array([self.random.integers(i.valid[0], i.valid[1] + 1) for i in self._inputs])
        for name, window in (box or {}).items():
            if name in self._slots:
                row[self._slots[name]] = min(TOP_CODE, (window.low + window.high) // 2)
        return row

    def _along(self, row: Ints, name: str, codes: "list[int] | Ints") -> list[Ints]:
        if name not in self._slots:
            return []
        rows = np.tile(row, (len(codes), 1))
        rows[:, self._slots[name]] = np.clip(codes, 0, TOP_CODE)
        return list(rows)

    def ends(self) -> list[Ints]:
        rows = [np.full(len(self._inputs), code) for code in (0, TOP_CODE)]
        for input_ in self._inputs:
            codes = [
                0,
                1,
                TOP_CODE - 1,
                TOP_CODE,
                *(e + d for e in input_.valid for d in (-1, 0, 1)),
            ]
            rows += self._along(self._somewhere(), input_.name, sorted(set(codes)))
        return rows

    def edges(self) -> list[Ints]:
        rows = []
        for _, box in self._plan.boxes():
            centre = self._somewhere(box)
            rows.append(centre)
            for name, w in box.items():
                if name in self._slots and (w.low, w.high) != self._plan.inputs[name].valid:
                    for edge, held, out in ((w.low, w.held_low, -1), (w.high, w.held_high, 1)):
                        # Out past the hysteresis, and back in.
                        codes = [edge - out, edge, edge + out]
                        if held != edge:
                            codes += [held - out, held, held + out, held, edge + out, edge]
                        rows += self._along(centre, name, codes)
        for voter in (unit for unit in self._plan.classifiers.values() if isinstance(unit, Voter)):
            for name, (edges, _) in voter.steps.items():
                for edge in edges.tolist():
                    rows += self._along(self._somewhere(voter.known), name, [edge - 1, edge])
        return rows

    def differences(self) -> list[Ints]:
        """Across each edge that is a setting, and back: as the config has it, and elsewhere."""
        rows, inputs = [], self._plan.inputs
        for _, box in self._plan.boxes():
            for name in box.keys() - self._plan.config.inputs.keys() - self._slots.keys():
                (source, setting), w = inputs[name].sources, box[name]
                gaps = inputs[name].scale.value([w.held_low, w.low, w.high, w.held_high])
                for code in (
                    self._plan.setting_code(setting.name),
                    self._somewhere()[self._slots[setting.name]],
                ):
                    row = self._somewhere(box)
                    row[self._slots[setting.name]] = code
                    edges = source.scale.code(setting.scale.value(code) + gaps).astype(int)
                    codes = np.unique(edges[:, None] + np.arange(-2, 3))
                    rows += self._along(row, source.name, np.append(codes, codes[::-1]))
        return rows

    def table_rows(self) -> list[Ints]:
        """Each row of each truth table over windows, as far as its windows are independent."""
        rows = []
        signals = self._plan.signals
        for gate in (unit for unit in signals.values() if isinstance(unit, Gate)):
            operands = [signals[name] for name in gate.table.names]
            boxes = [unit.boxes[0] for unit in operands if isinstance(unit, AnyBox)]
            for choice in itertools.product((False, True), repeat=len(boxes)):
                inside: Box = {}
                row = self._somewhere()
                for box, wanted in zip(boxes, choice, strict=True):
                    name, w = next(iter(box.items()))
                    if wanted:
                        inside |= box
                    elif name in self._slots:
                        below = w.held_low > self._plan.inputs[name].valid[0]
                        code = w.held_low - 1 if below else w.held_high + 1
                        row[self._slots[name]] = min(code, TOP_CODE)
                slots = [self._slots[name] for name in inside if name in self._slots]
                row[slots] = self._somewhere(inside)[slots]
                rows.append(row)
        return rows

    def thresholds(self) -> list[Ints]:
        """Both sides of each place where a sum crosses a threshold, along a few lines."""
        rows = []
        every_code = np.arange(TOP_CODE + 1)
        for unit in (unit for unit in self._plan.signals.values() if isinstance(unit, Threshold)):
            terms = {n: curve(every_code) for n, curve in unit.terms.items() if n in self._slots}
            for name, term in terms.items():
                rows += self._along(self._somewhere(), name, unit.terms[name].first_codes)
                for row in (self._somewhere() for _ in range(4)):
                    total = term + sum(terms[n][row[self._slots[n]]] for n in terms if n != name)
                    crossings = np.diff(unit.fires(total)) | np.diff(unit.fires(total, held=True))
                    codes = (np.flatnonzero(crossings)[:8, None] + np.arange(-1, 3)).ravel()
                    rows += self._along(row, name, codes)
                    if unit.has_hysteresis:
                        rows += self._along(row, name, codes[::-1])
        return rows

    def random_rows(self, known: Ints) -> Ints:
        """Each input takes its code from a different one of the rows so far."""
        picks = self.random.integers(len(known), size=(_RANDOM_ROWS, known.shape[1]))
        return np.take_along_axis(known, picks, axis=0)

    def sweeps(self, known: Ints) -> list[Ints]:
        parts = []
        for slot in range(len(self._inputs)):
            order = np.argsort(known[:, slot], kind="stable")
            nearest = np.searchsorted(known[order, slot], np.arange(TOP_CODE + 1))
            parts.append(known[order[np.minimum(nearest, len(known) - 1)]])
            parts[-1][:, slot] = np.arange(TOP_CODE + 1)
        return parts

    def _affordable(self, frames: int, key: str) -> bool:
        if frames > self._most_hold_frames:
            self.too_long.append(key)
        return frames <= self._most_hold_frames

    def timers(self, still: Ints) -> list[Ints]:
        """Each delay once a frame too short and once long enough, and a pulse to its end."""
        parts = []
        at_once = self._plan.without_timers()
        wanted = Model(at_once).run(_as_frames(at_once, still))
        for output in self._plan.outputs:
            on, off = output.on_delay_frames, output.off_delay_frames
            longest = max(on, off, output.pulse_frames)
            true, false = (np.flatnonzero(wanted[output.name] == level) for level in (1, 0))
            key = f"outputs.{output.name}"
            if longest and len(true) and len(false) and self._affordable(longest, key):
                holds = [off + 2, on, 1, on + output.pulse_frames + 2, off, 1, off + 2]
                parts.append(np.repeat(still[[false[0], true[0]] * 3 + [false[0]]], holds, axis=0))
            min_on, min_off, max_on = output.rests
            if (
                any(output.rests)
                and len(true)
                and len(false)
                and self._affordable(max(output.rests), key)
            ):
                # Each least time is run into, and then the longest.
                holds = [off + max(min_on, min_off) + 2, min_off + on + 2, off + min_on + 2]
                holds += [min_off + on + max_on + 3, off + 2, min_off + on + 2]
                parts.append(np.repeat(still[[false[0], true[0]] * 3], holds, axis=0))
        return parts

    def networks(self, still: Ints) -> list[Ints]:
        """Each combination of a network's inputs, held until it has answered."""
        parts = []
        for name, network in self._plan.networks.items():
            trains = [node for node in network.nodes if isinstance(node, Train)]
            levels = [train.name for train in trains if train.kind == "level"]
            seen = Model(self._plan).run(_as_frames(self._plan, still), levels)
            keys = np.column_stack([np.zeros(len(still)), *seen.values()])
            rows = still[np.unique(keys, axis=0, return_index=True)[1][:16]]
            rates_hz = self._plan.config.spiking[name].rates_hz
            for train in (train for train in trains if train.kind != "level"):
                input_ = self._plan.inputs[train.name]
                ends = input_.scale.code(rates_hz if train.kind == "pulse" else input_.scale.limits)
                rows = np.array(
                    [
                        r
                        for row in rows
                        for r in self._along(row, input_.name, ends.tolist()) or [row]
                    ]
                )
                rows = self.random.permutation(rows)[:16]
            hold_frames = _NETWORK_WINDOWS * network.window_frames
            if self._affordable(hold_frames, f"spiking.{name}"):
                parts.append(np.repeat(rows, hold_frames, axis=0))
        return parts

    def _durations(self, test_signal: str, input_: Input) -> list[int]:
        """Of an input's stages that need this signal, as far as they can be waited out."""
        return [
            stage.frames
            for stage in input_.stages
            if stage.test_signal == test_signal
            and self._affordable(stage.frames, f"inputs.{input_.name}.{stage.duration_key}")
        ]

    def waves(self) -> list[Ints]:
        """Synthetic ramps and square waves, for what is measured over windows."""
        sizes = [
            n for input_ in self._plan.inputs.values() for n in self._durations("waves", input_)
        ]
        if not sizes:
            return []
        count = 2 * max(sizes) + 1
        low, high = np.array([input_.valid for input_ in self._inputs]).T
        ramp = np.linspace(self._somewhere(), self._somewhere(), count).astype(np.int64)
        square = np.where(np.arange(count)[:, None] // max(1, count // 24) % 2, high, low)
        return [ramp, square, (ramp * 7 + square) // 8]

    def sounds(self) -> list[Ints]:
        """For spectra, all synthetic: quiet, a sweep in noise, quiet again, and full scale."""
        stages = (stage for input_ in self._plan.inputs.values() for stage in input_.stages)
        lengths = {
            stage.analysis.slice_frames: stage.settling_frames
            for stage in stages
            if isinstance(stage, Analysed) and self._affordable(stage.frames, stage.analysis.key)
        }
        if not lengths:
            return []
        count, longest_slice = max(lengths.values()), max(lengths)
        low, high = np.array([input_.valid for input_ in self._inputs]).T
        middle, reach = (low + high) / 2, (high - low) / 2

        def noise(frames: int, share: float) -> Floats:
            return np.asarray(share * self.random.uniform(-1, 1, (frames, len(low))))

        steps = np.arange(max(longest_slice, count // 3))[:, None]
        sweep = 0.7 * np.sin(steps**2 * 1.5 / len(steps)) + noise(len(steps), 0.1)
        square = np.sign(np.sin(np.arange(2 * longest_slice)[:, None] * 0.4 + np.arange(len(low))))
        parts = [noise(2 * longest_slice, 0.002), sweep, noise(count, 0.002), square]
        return [np.rint(middle + reach * part).astype(np.int64) for part in parts]

    def bounces(self) -> list[Ints]:
        """Levels that last just too little, and just long enough."""
        parts = []
        for slot, input_ in enumerate(self._inputs):
            for frames in self._durations("bounces", input_):
                holds = [frames + 2, frames, 1, frames + 1, frames, 1] + [frames + 1] * 12
                parts.append(np.tile(self._somewhere(), (sum(holds), 1)))
                parts[-1][:, slot] = np.repeat([0, TOP_CODE] * (len(holds) // 2), holds)
        return parts

    def gaps(self) -> list[Ints]:
        """Faults that a delay just hides, and just does not."""
        parts = []
        for slot, input_ in enumerate(self._inputs):
            bad = [code for code in (0, TOP_CODE) if not input_.valid[0] <= code <= input_.valid[1]]
            bad += [MISSING] * (input_.kind == "fed")
            for frames in self._durations("gaps", input_) if bad else ():
                parts.append(np.tile(self._somewhere(), (2 * frames + 4, 1)))
                parts[-1][1 : frames + 1, slot] = parts[-1][frames + 2 : -1, slot] = bad[0]
        return parts

    def faults(self, as_file: bool) -> list[Ints]:
        parts = []
        for slot, input_ in enumerate(self._inputs):
            row = self._somewhere()
            parts += [np.tile(row, (frames + 2, 1)) for frames in self._durations("steady", input_)]
            if input_.kind == "fed":
                parts.append(np.tile(row, (3, 1)))
                parts[-1][1, slot] = MISSING
        inputs = [] if as_file else self._inputs
        if silences := [
            frames for input_ in inputs for frames in self._durations("silence", input_)
        ]:
            parts.append(np.tile(self._somewhere(), (max(silences) + 3, 1)))
            parts[-1][1:-1, [input_.kind == "fed" for input_ in inputs]] = UNCHANGED
        return parts
