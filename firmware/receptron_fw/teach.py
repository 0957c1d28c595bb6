# Teaching: watch a signal, grow a box around it, and append the box to an ordered classifier.
# The first box that holds a frame wins, so an appended box cannot change an earlier answer.
from . import live
from .layout import CAPACITY, Button
from .lesson import LEAST_SAMPLES, Lesson
from .program import Refused, refusal
from .viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from .controller import Controller

_SETTLE_MS = const(50)  # a press or a release shorter than this is a bounce
_LEAST_HOLD_MS = const(250)
_MOST_LESSON_MS = const(60_000)  # a stuck button must not hold the outputs for ever
_LEASE_MS = const(2000)  # a lesson over the link ends this long after its host falls silent
# The LED, a step every 100 ms
_ACCEPTED = b"\0\1\0\1\0"
_REFUSED = b"\0" + b"\1\0" * 6


def _chain(*parts: "Iterable[Any]") -> "Iterator[Any]":
    for part in parts:
        yield from part


def _saver() -> "Callable[[Controller, Callable[[], Iterable[Any]]], None]":
    # Imported only when needed, for memory; and called by the caller, for room on the stack.
    from .installer import save_taught

    return save_taught


class Teacher:
    def __init__(self, control: "Controller") -> None:
        self._control = control
        self._lesson: Lesson | None = None
        self._engine: object = None  # a lesson does not outlive the engine that it began on
        self._by_button = False
        self._lease_ms = 0
        self.has_host = False  # whether the link still belongs to the host that began the lesson
        self._frames = self._reported_frames = 0
        self._button: Any = None
        self._notes: tuple[int | None, list[Any]] = None, []  # of the program with this checksum
        self._spent: list[Any] = []
        self._held_ms = self._released_ms = 0
        self._blinks = b""
        self._blink_ms = 0

    def subject(self) -> "str | None":
        # What is being taught now.
        self._drop_if_stale()
        lesson = self._lesson
        return lesson.classifier["name"] + "." + lesson.label if lesson else None

    def find(self, name: str) -> "tuple[Any, str]":
        file = self._control.stored()
        found, labels = [], []
        for classifier in file.notes("teach"):
            labels += classifier["classes"]
            for label in classifier["classes"]:
                if name in (label, classifier["name"] + "." + label):
                    found.append((classifier, label))
        if len(found) == 1:
            return found[0]
        if found:
            raise Refused("more than one classifier has that class; write CLASSIFIER." + name)
        for classifier, votes, classes in file.notes("fixed"):
            if name in classes or name.startswith(classifier + "."):
                if votes:
                    raise Refused("'%s' votes, so teaching could change its answers" % classifier)
                raise Refused("to teach '%s', give it `teach = true` and push" % classifier)
        raise Refused("'%s' is not a class that can be taught (%s)" % (name, ", ".join(labels)))

    def _boxes(self) -> "Iterator[Any]":
        from .store import TAUGHT
        from .taught import boxes

        return boxes(self._control.stored().checked(TAUGHT))

    def begin(self, subject: "tuple[Any, str]", by_button: bool = False) -> None:
        classifier = subject[0]
        if self.subject() and by_button != self._by_button:
            raise Refused("'%s' is being taught; wait for that to end" % self.subject())
        if not by_button:  # which must not wait for the flash to be read
            self._require_room(classifier)
        self._lesson, self._engine = Lesson(*subject), self._control.live()
        self._by_button, self.has_host, self._lease_ms = by_button, not by_button, _LEASE_MS
        self._reported_frames = self._control.counters()["frames"]
        live.hold_outputs_safe(self._control, True)

    def _require_room(self, classifier: "Any") -> None:
        if sum(box[0] == classifier["name"] for box in self._boxes()) >= CAPACITY:
            raise Refused("'%s' has no room for more; forget a class" % classifier["name"])

    def _drop_if_stale(self) -> None:
        if self._engine is not self._control.engine:
            self._lesson = self._engine = None

    def renew(self) -> None:
        if self.has_host:
            self._lease_ms = _LEASE_MS

    def observe(self) -> None:
        self._drop_if_stale()
        frames = self._control.counters().get("frames", 0)
        if self._lesson and frames != self._frames:
            self._frames = frames
            self._lesson.observe(live.snapshot(self._control))

    def end(self, keep: bool, by_button: bool = False) -> "Any":
        self._drop_if_stale()
        lesson = self._lesson
        if not lesson or by_button != self._by_button:
            raise refusal("interrupted", "the lesson was interrupted")
        self._lesson = self._engine = None
        try:
            if not keep:
                return None
            self._require_room(lesson.classifier)
            box = [lesson.classifier["name"], lesson.label, lesson.box()]
            report = lesson.report(_chain(self._control.stored().notes("rule"), self._boxes()))
            report["windows"] = box[2]
            _saver()(self._control, lambda: _chain(self._boxes(), [box]))
            return report
        finally:
            if self._control.engine:
                live.hold_outputs_safe(self._control, False)

    def watch(self, most_frames: int, most_ms: int) -> int:
        # Observes as many frames as it can for a while. Returns how many went by since last time.
        control = self._control
        control.live()
        self.renew()
        watched_ms = 0
        while True:
            count = control.counters()["frames"] - self._reported_frames
            if self._lesson and self._lesson.looks < LEAST_SAMPLES:
                count = min(count, max(0, most_frames - 1))  # a busy board must still see enough
            if count >= most_frames or watched_ms >= most_ms:
                self._reported_frames += count
                return count
            live.await_frame(control)
            self.observe()
            watched_ms += control.hardware.elapsed_ms()

    def forget(self, name: str) -> int:
        classifier, label = self.find(name)
        unwanted = [classifier["name"], label]
        count: int = sum(box[:2] == unwanted for box in self._boxes())
        if not count:
            raise Refused("'%s' has not been taught" % label)
        _saver()(self._control, lambda: (box for box in self._boxes() if box[:2] != unwanted))
        return count

    def undo(self) -> "Any":
        count, newest = 0, None
        for box in self._boxes():
            count, newest = count + 1, box[:2]
        if not count:
            raise Refused("nothing has been taught")
        _saver()(self._control, lambda: (box for _, box in zip(range(count - 1), self._boxes())))
        return newest

    def tick(self, elapsed_ms: int) -> None:
        try:
            # The signal may be taken away as soon as the button is let go.
            pin = self._button[Button.GPIO] if self._button and self._by_button else None
            if pin is None or self._control.hardware.pressed(pin):
                self.observe()
            if self._lesson:
                self._lesson.elapsed_ms += elapsed_ms
                if not self._by_button:
                    self._lease_ms -= min(elapsed_ms, 100)  # a long request is not silence
                if self._lesson.elapsed_ms > _MOST_LESSON_MS or self._lease_ms < 0:
                    self.end(False, self._by_button)
            self._watch_buttons(elapsed_ms)
        except (Refused, OSError, MemoryError):
            self._blinks = _REFUSED
            self._spent += [self._button] if self._button else []
            self._button, self._held_ms = None, 0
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
        if buttons and self._notes[0] != control.checksum():
            # Ahead of any press, since reading them is slow while the processor is busy.
            self._notes = control.checksum(), list(control.stored().notes("teach"))
            control.free_memory()
        down = [button for button in buttons if control.hardware.pressed(button[Button.GPIO])]
        # A button whose lesson has ended does nothing more until it has been let go.
        self._spent = [button for button in self._spent if button in down]
        down = [button for button in down if button not in self._spent]
        if self._button in down:
            is_new = self._held_ms < _SETTLE_MS <= self._held_ms + elapsed_ms
            self._held_ms, self._released_ms = self._held_ms + elapsed_ms, 0
            if is_new:
                classifier = self._notes[1][self._button[Button.CLASSIFIER]]
                self.begin(
                    (classifier, classifier["classes"][self._button[Button.CLASS_NUMBER]]), True
                )
                self._blinks = b"\1"
        elif self._button and self._held_ms >= _SETTLE_MS and self._released_ms < _SETTLE_MS:
            self._released_ms += elapsed_ms  # it may be a loose contact
        else:
            keep, was_held = self._held_ms >= _LEAST_HOLD_MS, self._held_ms >= _SETTLE_MS
            self._button, self._held_ms, self._released_ms = down[0] if down else None, 0, 0
            if was_held:
                self._blinks = _ACCEPTED if self.end(keep, True) else _REFUSED
        self._drop_if_stale()
        if self._held_ms >= _SETTLE_MS and not (self._lesson and self._by_button):
            raise refusal("interrupted", "the lesson was interrupted")
