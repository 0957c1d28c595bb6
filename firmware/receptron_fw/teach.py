# Teaching: watch a signal, grow a box around it, and append the box to an ordered classifier.
# The first box that holds a frame wins, so an appended box cannot change an earlier answer.
#
# A taught box is [classifier, class, {input: [low code, high code]}]. In the program's `teach`
# list, a classifier has its name, its classes, the boxes of its rules, where its answer and its
# taught boxes go, and for each input: [slot, lowest valid code, highest, hysteresis, table, wide
# table].
from .program import FRAME, Refused, check
from .viper import const, signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .controller import Controller

CAPACITY = const(16)  # taught boxes in one classifier

_LEAST_MARGIN_CODES = const(8)  # the RP2040's ADC has steps this wide
_LEAST_SAMPLES = const(5)
_SETTLE_MS = const(50)  # a press shorter than this is a bounce
_LEAST_HOLD_MS = const(250)
_WATCH_MS = const(200)
_MOST_LESSON_MS = const(60_000)  # a stuck button or a lost host must not hold the outputs for ever
# The LED, a step every 100 ms
_ACCEPTED = b"\0\1\0\1\0"
_REFUSED = b"\0" + b"\1\0" * 6


def patch(
    classifiers: "Any", taught: "Any", flips: "dict[int, list[int]]", classes: "dict[int, bytes]"
) -> None:
    # Adds the taught boxes to the tables of a program that is being loaded.
    by_name = {classifier["name"]: classifier for classifier in classifiers}
    for name, label, windows in taught:
        classifier = by_name[name]
        earlier = classes.get(classifier["list"], b"")
        check(len(earlier) < CAPACITY)
        classes[classifier["list"]] = earlier + bytes((classifier["classes"].index(label),))
        check(0 <= classifier["first_bit"] <= 32 - CAPACITY)
        bit = signed(1 << classifier["first_bit"] + len(earlier))
        for input_name, (_, lowest, highest, hysteresis, *tables) in classifier["inputs"].items():
            low, high = windows.get(input_name, (lowest, highest))
            for table, slack in zip(tables, (0, hysteresis)):
                first, last = max(lowest, low - slack), min(highest, high + slack)
                if max(lowest, low) <= min(highest, high):
                    check(first >= 0 and last < 4096)
                    flips[table] = flips.get(table, []) + [first, bit, last + 1, bit]


class _Lesson:
    def __init__(self, classifier: "Any", label: str) -> None:
        self.classifier = classifier
        self.label = label
        self.elapsed_ms = 0
        self.samples = 0
        self.faults: dict[str, int] = {}
        self.claimed: dict[str, int] = {}
        # For each input: least, most, last, the sum of its changes, and their number.
        self.seen: dict[str, list[int]] = {}

    def observe(self, words: "Any") -> None:
        codes = {}
        for name, (slot, lowest, highest, *_) in self.classifier["inputs"].items():
            codes[name] = code = words[FRAME + (slot >> 1)] >> 16 * (slot & 1) & 0xFFFF
            if not lowest <= code <= highest:
                self.faults[name] = self.faults.get(name, 0) + 1
                return
        self.samples += 1
        for name, code in codes.items():
            least, most, last, change, changes = self.seen.get(name, (code, code, code, 0, 0))
            change, changes = change + abs(code - last), changes + (code != last)
            self.seen[name] = [min(least, code), max(most, code), code, change, changes]
        for number, label in enumerate(self.classifier["classes"]):
            if words[self.classifier["answer"]] >> number & 1 and label != self.label:
                self.claimed[label] = self.claimed.get(label, 0) + 1

    def margins(self) -> "dict[str, int]":
        # Noise is judged from one sample to the next, so that a slow sweep does not count as noise.
        return {
            name: _LEAST_MARGIN_CODES + min(change // max(1, changes), most - least >> 1)
            for name, (least, most, _, change, changes) in self.seen.items()
        }

    def box(self) -> "dict[str, list[int]]":
        if self.samples < _LEAST_SAMPLES or sum(self.faults.values()) > self.samples:
            if self.faults:
                raise Refused("input %s has a fault or no value" % ", ".join(self.faults))
            raise Refused("the lesson was too short: it saw %d frames" % self.samples)
        if 2 * sum(self.claimed.values()) > self.samples:
            count, rival = max((count, label) for label, count in self.claimed.items())
            raise Refused(
                "'%s' was not taught: '%s' already claims %d%% of what was shown"
                % (self.label, rival, 100 * count // self.samples)
            )
        return {
            name: [max(0, self.seen[name][0] - margin), min(4095, self.seen[name][1] + margin)]
            for name, margin in self.margins().items()
        }

    def report(self, others: "list[Any]") -> "dict[str, Any]":
        # Separation is the gap to the nearest other class, in margins, along the best input.
        margins = self.margins()
        nearest = None
        for label, windows in others:
            if label != self.label:
                gaps = [
                    100 * max(low - self.seen[name][1], self.seen[name][0] - high) // margins[name]
                    for name, (low, high) in windows.items()
                    if name in margins
                ]
                gap = (max(gaps + [0]), label)
                nearest = min(nearest or gap, gap)
        return {
            "classifier": self.classifier["name"],
            "class": self.label,
            "samples": self.samples,
            "claimed": self.claimed,
            "nearest": nearest and nearest[1],
            "gap_percent_of_margin": nearest and nearest[0],
        }


class Teacher:
    def __init__(self, control: "Controller") -> None:
        self._control = control
        self._lesson: _Lesson | None = None
        self._engine: object = None  # a lesson does not outlive the engine that it began on
        self._frames = 0
        self._button: int | None = None
        self._held_ms = 0
        self._blinks = b""
        self._blink_ms = 0

    def find(self, name: str) -> "tuple[Any, str]":
        about = self._control.about()
        found = [
            (classifier, label)
            for classifier in about["teach"]
            for label in classifier["classes"]
            if name in (label, classifier["name"] + "." + label)
        ]
        if len(found) == 1:
            return found[0]
        if found:
            raise Refused("more than one classifier has that class; write CLASSIFIER." + name)
        for classifier, (votes, labels) in about["fixed"].items():
            if name in labels or name.startswith(classifier + "."):
                if votes:
                    raise Refused("'%s' votes, so teaching could change its answers" % classifier)
                raise Refused("to teach '%s', give it `teach = true` and push" % classifier)
        labels = [label for classifier in about["teach"] for label in classifier["classes"]]
        raise Refused("'%s' is not a class that can be taught (%s)" % (name, ", ".join(labels)))

    def begin(self, subject: "tuple[Any, str]") -> None:
        classifier = subject[0]
        if sum(box[0] == classifier["name"] for box in self._control.taught()) >= CAPACITY:
            raise Refused("'%s' has no room for more; forget a class" % classifier["name"])
        self._control.hold_outputs_safe(True)
        self._lesson, self._engine = _Lesson(*subject), self._control.engine

    def observe(self) -> None:
        if self._engine is not self._control.engine:
            self._lesson = self._engine = None
        frames = self._control.counters().get("frames", 0)
        if self._lesson and frames != self._frames:
            self._frames = frames
            self._lesson.observe(self._control.snapshot())

    def end(self, keep: bool = True) -> "Any":
        self.observe()
        lesson, self._lesson, self._engine = self._lesson, None, None
        if not lesson:
            raise Refused("the lesson was interrupted")
        try:
            if not keep:
                return None
            name = lesson.classifier["name"]
            box = [name, lesson.label, lesson.box()]
            taught = self._control.taught()
            others = lesson.classifier["rules"] + [old[1:] for old in taught if old[0] == name]
            report = lesson.report(others)
            report["windows"] = box[2]
            self._control.save_taught(taught + [box])
            return report
        finally:
            if self._control.engine:
                self._control.hold_outputs_safe(False)

    def watch(self, most_frames: int) -> int:
        # Observes as many frames as it can for a short while. Returns how many went by.
        control = self._control
        control.live()
        first, watched_ms = control.counters()["frames"], 0
        while control.counters()["frames"] - first < most_frames and watched_ms < _WATCH_MS:
            control.await_frame()
            self.observe()
            watched_ms += control.hardware.elapsed_ms()
        return control.counters()["frames"] - first

    def forget(self, name: str) -> "Any":
        classifier, label = self.find(name)
        taught = self._control.taught()
        kept = [box for box in taught if box[:2] != [classifier["name"], label]]
        if len(kept) == len(taught):
            raise Refused("'%s' has not been taught" % label)
        self._control.save_taught(kept)
        return len(taught) - len(kept)

    def undo(self) -> "Any":
        taught = self._control.taught()
        if not taught:
            raise Refused("nothing has been taught")
        self._control.save_taught(taught[:-1])
        return taught[-1][:2]

    def tick(self, elapsed_ms: int) -> None:
        try:
            self.observe()
            if self._lesson:
                self._lesson.elapsed_ms += elapsed_ms
            if self._lesson and self._lesson.elapsed_ms > _MOST_LESSON_MS:
                self.end(False)
                raise Refused("the lesson was too long")
            self._watch_buttons(elapsed_ms)
        except Refused:
            self._blinks = _REFUSED
        engine = self._control.engine
        if not (engine and engine.buttons):
            self._blinks = b""  # the LED may be one of the outputs
        if self._blinks:
            self._blink_ms -= elapsed_ms
            if self._blink_ms <= 0:
                self._control.hardware.light(bool(self._blinks[0]))
                self._blinks, self._blink_ms = self._blinks[1:], 100

    def _watch_buttons(self, elapsed_ms: int) -> None:
        control = self._control
        buttons = control.engine.buttons if control.engine else []
        down = [button for button in buttons if control.hardware.pressed(button[0])]
        pin = down[0][0] if down else None
        if pin != self._button:
            was_teaching = self._held_ms >= _SETTLE_MS and self._lesson
            keep = self._held_ms >= _LEAST_HOLD_MS
            self._button, self._held_ms = pin, 0
            if was_teaching:
                self._blinks = _REFUSED
                if self.end(keep):
                    self._blinks = _ACCEPTED
        elif down and self._held_ms < _MOST_LESSON_MS:
            settled = self._held_ms < _SETTLE_MS <= self._held_ms + elapsed_ms
            self._held_ms += elapsed_ms
            if settled:
                classifier = control.about()["teach"][down[0][1]]
                self.begin((classifier, classifier["classes"][down[0][2]]))
                self._blinks = b"\1"
