"""Seeded synthetic configs that use every feature, for conformance tests."""

import itertools
import random

import numpy as np
import tomlkit

from receptron import ConfigError, loads
from receptron.compiler import compile_plan
from receptron_fw.layout import UNCHANGED

INF = float("inf")


def random_plan(seed, most_inputs=6, most_boxes=12, controls=False):
    """The first of this seed's configs that makes sense; some ask for the unreachable.

    `controls` adds settings, formulas, counters, rests and outputs that name each other.
    """
    writer = _ControlWriter if controls else _Writer
    for attempt in itertools.count():
        try:
            plan = loads(writer(f"{seed}/{attempt}", most_inputs, most_boxes).text())
            compile_plan(plan, any_input_can_fault=True)  # the larger of its two programs
            return plan
        except ConfigError:
            if attempt > 200:
                raise


class _Writer:
    def __init__(self, seed, most_inputs, most_boxes):
        self.r = random.Random(seed)
        self.most_inputs, self.most_boxes = most_inputs, most_boxes
        self.analog_pins = self.r.sample([26, 27, 28], 3)
        self.free_pins = self.r.sample(range(23), 23)
        self.ranges, self.flags = {}, []

    def maybe(self, chance=0.3, **entries):
        return entries if self.r.random() < chance else {}

    def text(self):
        r = self.r
        config = {"rate_hz": r.choice([1000, 1000, 500, 2000])}
        for section, make, count in (
            ("inputs", self.input, r.randint(1, self.most_inputs)),
            ("classifiers", self.classifier, r.choice([0, 0, 1, 2])),
            ("receptrons", self.receptron, r.randint(1, 5)),
            ("spiking", self.network, r.choice([0, 0, 0, 1, 2])),
            ("outputs", self.output, r.choice([1, 2, 4, 4, 16])),
        ):
            names = [f"{section[0]}{n}" for n in range(count)]
            config[section] = {name: make(name) for name in names}
        return tomlkit.dumps(self.finished(config))

    def finished(self, config):
        return config

    def input(self, name):
        r = self.r
        kind = r.choice(["analog"] * 3 + ["fed", "fed", "digital", "pulse", "derived", "derived"])
        self.flags.append(f"{name}.fault")
        if kind == "digital" and self.ranges:
            self.flags.append(name)
            return {"kind": "digital"} | self.maybe(0.7, pin=self.free_pins.pop())
        low = round(r.uniform(-50, 50), 1)
        high = round(low + r.uniform(1, 200), 1)
        entry = {"stale_ms": r.randint(1, 30)}
        if kind == "analog" and self.analog_pins:
            entry = {"pin": self.analog_pins.pop()}
        elif kind == "pulse":
            low, high = 0, r.choice([200, 5000])
            entry = {"kind": "pulse", "pin": self.free_pins.pop(), "window_ms": r.randint(4, 40)}
        elif kind == "derived" and self.ranges:
            source = r.choice(list(self.ranges))
            measure = r.choice(["mean", "rms", "peak_to_peak", "rate"])
            least, most = self.ranges[source]
            span = most - least
            low, high = {"mean": (least, most), "rate": (-50 * span, 50 * span)}.get(
                measure, (0, span * r.choice([0.1, 1]))
            )
            entry = {"from": source, "measure": measure, "window_ms": r.randint(4, 20)}
        entry["range"] = [low, high]
        span = high - low
        if kind == "analog" and "pin" in entry and r.random() < 0.4:
            values = [low, low + 0.2 * span, high][:: r.choice([1, -1])]
            entry = {
                "pin": entry["pin"],
                "calibration": list(zip([0.2, 1.5, 3.1], values, strict=True)),
            }
        self.ranges[name] = low, high
        entry |= self.maybe(hysteresis=span * r.uniform(0, 0.04))
        entry |= self.maybe(0.2, valid=[low + 0.02 * span, high - 0.02 * span])
        return entry | self.maybe(0.1, stuck_ms=r.randint(20, 60))

    def window(self, name):
        low, high = self.ranges[name]
        ends = sorted(low + (high - low) * self.r.uniform(0.08, 0.92) for _ in range(2))
        return self.r.choice([ends, ends, [ends[0]] * 2, [-INF, ends[1]], [ends[0], INF]])

    def some_inputs(self, most=4):
        return self.r.sample(list(self.ranges), self.r.randint(1, min(most, len(self.ranges))))

    def box(self):
        return {name: self.window(name) for name in self.some_inputs()}

    def expression(self, names, depth=2):
        r = self.r
        if not depth or r.random() < 0.3:
            return r.choice(["", "", "not "]) + r.choice(names)
        left, right = (self.expression(names, depth - 1) for _ in range(2))
        return f"({left} {r.choice(['and', 'or', 'or', '^'])} {right})"

    def classifier(self, name):
        r = self.r
        classes = [f"k{n}" for n in range(r.choice([2, 3, 5, 16]))]
        self.flags += [f"{name}.{label}" for label in [*classes[:3], "unknown"]]
        entry = {"classes": classes} | self.maybe(known=self.box())
        boxes = [self.box() for _ in range(r.randint(1, self.most_boxes))]
        if r.random() < 0.5:
            entry["rules"] = [{"class": r.choice(classes), "where": box} for box in boxes]
            taught = [{"class": r.choice(classes), "where": self.box()} for _ in range(3)]
            return entry | self.maybe(0.5, inputs=list(self.ranges), taught=taught)

        def votes():
            return [r.randint(-9, 9) for _ in classes]

        def steps(name):
            edges = sorted(r.uniform(*self.ranges[name]) for _ in range(r.randint(0, 5)))
            return {"edges": edges, "votes": [votes() for _ in range(len(edges) + 1)]}

        entry |= {"bias": votes(), "boxes": [{"votes": votes(), "where": box} for box in boxes]}
        entry |= self.maybe(0.7, weights={name: steps(name) for name in self.some_inputs()})
        if len(boxes) % 2:  # made of what has been drawn already
            pairs = zip(boxes, boxes[1:] + boxes[:1], strict=True)
            near = ({n: [a[n], b.get(n, a[n])] for n in list(a)[:1]} for a, b in pairs)
            entry["near"] = dict(zip(classes, near, strict=False))
        return entry

    def receptron(self, name):
        r = self.r
        form = r.choice(["boxes", "boxes", "windows", "table", "logic", "weights"])
        if form == "boxes":
            entry = {"boxes": [self.box() for _ in range(r.randint(1, self.most_boxes))]}
            entry |= self.maybe(0.2, hysteresis=r.choice([0, 0.02]))
        elif form == "logic":
            entry = {"logic": self.expression(self.flags)}
        elif form == "weights":
            weights, reach = {}, 0
            for each in self.some_inputs():
                xs = sorted(r.uniform(*self.ranges[each]) for _ in range(r.randint(1, 4)))
                weights[each] = r.choice([r.uniform(-1, 1), [[x, r.uniform(-1, 1)] for x in xs]])
                reach += max(map(abs, self.ranges[each])) / 4
            entry = {
                "weights": weights,
                "thresholds": sorted(r.uniform(-reach, reach) for _ in "lh"),
            }
        else:
            windows = {f"w{n}": self.box() for n in range(r.randint(1, 4))}
            digits = "".join(r.choice("01") for _ in range(1 << len(windows)))
            logic = self.expression(list(windows) * 3 + self.flags[-2:])
            entry = {"windows": windows} | (
                {"truth_table": digits} if form == "table" else {"logic": logic}
            )
        self.flags += [name] * 3 + [f"{name}.unknown"]
        return entry

    def network(self, name):
        r = self.r
        choices = list(dict.fromkeys([*self.flags[-8:], *self.ranges]))
        inputs = r.sample(choices, min(2, len(choices)))
        entry = {"inputs": inputs, "rates_hz": [40, 100], "window_ms": r.randint(10, 25)}
        if r.random() < 0.5:
            self.flags += [name] * 3 + [f"{name}.unknown"]
            return entry | {"truth_table": "".join(r.choice("01") for _ in range(1 << len(inputs)))}
        neurons = [f"n{n}" for n in range(r.choice([2, 4, 35]))]
        sources = inputs + neurons
        self.flags += [f"{name}.n0", f"{name}.n1.spike", f"{name}.unknown"]
        return entry | {
            "winners": neurons[:4],
            "fields": {
                f: {"centre_hz": r.uniform(40, 150), "width_hz": r.uniform(10, 80)} for f in "fg"
            },
            "neurons": {
                n: {
                    "tau_ms": r.uniform(1, 20),
                    "reset": r.uniform(-1, 0.5),
                    "refractory_ms": r.randint(0, 4),
                }
                for n in neurons
            },
            "synapses": [
                {
                    "from": r.choice(sources[: len(inputs) + at]),
                    "to": n,
                    "weight": r.uniform(-1, 2.5),
                }
                | self.maybe(0.6, field=r.choice("fg"))
                for at, n in enumerate(neurons)
                for _ in range(2)
            ],
        }

    def output(self, name):
        r = self.r
        entry = {"when": self.expression(self.flags, r.randint(0, 2))}
        entry |= {"pin": self.free_pins.pop()} if len(self.free_pins) > 3 else {}
        for key in ("on_delay_ms", "off_delay_ms", "pulse_ms"):
            entry |= self.maybe(**{key: r.choice([1, 2, r.randint(1, 12)])})
        entry |= self.maybe(safe="on") | self.maybe(active_low=True)
        if r.random() < 0.25:
            entry |= {"latch": True} | self.maybe(0.7, reset=self.expression(self.flags, 1))
            entry |= self.maybe(reset_pin=self.free_pins[0])
        return entry


class _ControlWriter(_Writer):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.settings = {}

    def setting(self, low, high):
        name = f"set{len(self.settings)}"
        self.settings[name] = {"default": self.r.uniform(low, high), "range": [low, high]}
        return name

    def input(self, name):
        r, kind = self.r, self.r.random()
        if kind < 0.25 and self.ranges:
            return self.formula(name)
        if kind > 0.85:
            self.ranges[name] = 0, r.choice([5, 40, 4000])
            self.flags.append(f"{name}.fault")
            entry = {"kind": "counter", "pin": self.free_pins.pop(), "range": [*self.ranges[name]]}
            return entry | self.maybe(0.5, debounce_ms=r.randint(1, 4))
        entry = super().input(name)
        if "kind" in entry:
            entry |= self.maybe(0.5, debounce_ms=r.randint(1, 4))
        if entry.get("measure") == "mean":
            entry["measure"] = "median"
        return entry | self.maybe(fault_delay_ms=r.randint(1, 9))

    def formula(self, name):
        r = self.r
        a, b, c = r.choices(list(self.ranges), k=3)
        size = max(abs(end) for own in (a, b, c) for end in self.ranges[own])
        text, reach = r.choice(
            [
                (f"{a} - 0.5 * {b} + 3", size),
                (f"{a} + {self.setting(-5, 5)}", size),
                (f"({a} - 1) * {b} / 4 - {c}", size * size / 8),
                (f"{a} / ({b} + {c}) + {b} / 100", 3),
            ]
        )
        self.ranges[name] = -reach, reach
        self.flags.append(f"{name}.fault")
        return {"formula": text, "range": [-reach, reach]} | self.maybe(fault_delay_ms=3)

    def receptron(self, name):
        entry = super().receptron(name)
        for box in entry.get("boxes", ()):
            for own, window in box.items():
                if self.r.random() < 0.2 and len(self.settings) < 4:
                    low, high = self.ranges[own]
                    box[own] = [*window]
                    box[own][self.r.randrange(2)] = self.setting(low * 0.9 + high * 0.1, high)
        return entry

    def finished(self, config):
        r, names = self.r, list(config["outputs"])
        for entry in config["outputs"].values():
            if r.random() < 0.5:
                entry["when"] = (
                    f"({entry['when']}) {r.choice(['and', 'and not', 'or'])} {r.choice(names)}"
                )
            if "reset" in entry and r.random() < 0.5:
                entry["reset"] = r.choice(names)
            entry |= self.maybe(min_on_ms=r.randint(1, 6)) | self.maybe(min_off_ms=r.randint(1, 9))
            entry |= self.maybe(max_on_ms=r.randint(6, 12))
        if len(names) > 1 and r.random() < 0.3:
            config["outputs"][names[0]].pop("safe", None)
            for name, other in (names[:2], names[1::-1]):
                entry = config["outputs"][name]
                entry["when"] = f"({entry['when']}) and not {other}"
        for entry in config["inputs"].values():
            if entry.get("kind") == "counter":
                entry |= self.maybe(0.6, reset=self.expression(self.flags[-4:] + names, 1))
        return config | {"settings": self.settings}


def wandering_frames(plan, seed, count):
    """Sampled inputs that move in every frame, with bursts of faults, and steady ones that seldom do."""
    generator = np.random.default_rng(seed)
    columns = []
    for input_ in plan.frame_inputs:
        events = generator.random(count) < 0.03
        if input_.kind == "analog":
            moves = generator.normal(0, 300, count) * (np.arange(count) % 300 < 220)
            codes = np.abs(moves.cumsum() % 8600 - 4300).clip(100, 4195) - 100
        elif input_.kind == "fed":
            codes = np.where(events, generator.integers(0, 4097, count), UNCHANGED)
        elif input_.kind == "setting":
            codes = generator.integers(input_.valid[1] + 1, size=count)[events.cumsum() // 4]
        else:
            codes = events if input_.slot_kind == "pulse" else events.cumsum() % 2 * 4095
        columns.append(codes)
    return np.column_stack(columns).astype(np.uint16)
