# The boxes that a board has been taught: reading them, saving them, and putting them in the tables.
#
# A taught box is [classifier, class, {input: [low code, high code]}]. A program's `teach` notes
# give each teachable classifier's name, its classes, where its answer and its taught boxes go, and
# for each input: [name, slot, lowest valid code, highest, hysteresis, table, wide table].
import json
from array import array

from . import store
from .layout import CAPACITY, TOP_CODE
from .program import check
from .viper import signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, BinaryIO

    from .engine import Engine


def boxes(file: store.File) -> "Iterator[Any]":
    # One at a time, oldest first, since all of them at once may not fit in memory.
    rest, end = b"", 0
    for piece in file.pieces(store.TAUGHT, 1):
        rest += piece
        while True:
            end = rest.find(b"}]", end) + 2
            if end < 2:
                end = max(0, len(rest) - 1)
                break
            try:
                box = json.loads(rest[:end].lstrip(b", "))
            except ValueError:  # that was part of a class's name
                continue
            yield box
            rest, end = rest[end:], 0
    check(rest == b"]")


def _as_json(all_boxes: "Iterable[Any]") -> "Iterator[bytes]":
    yield b"["
    for number, box in enumerate(all_boxes):
        yield (b"," if number else b"") + json.dumps(box, separators=(",", ":")).encode()
    yield b"]"


def write(draft: "BinaryIO", file: store.File, new_boxes: "Callable[[], Iterable[Any]]") -> None:
    # A copy of the file, with other boxes.
    text, _, code = file.parts
    draft.write(store.header(text, store.measure(_as_json(new_boxes())), code))
    for pieces in (file.pieces(store.TEXT), _as_json(new_boxes()), file.pieces(store.PROGRAM)):
        for piece in pieces:
            draft.write(piece)


class Taught:
    def __init__(self, file: store.File, all_boxes: "Iterable[Any]") -> None:
        self._classifiers = {note["name"]: note for note in file.notes("teach")}
        # By classifier. A box is its class's number, then the two ends of each input's window.
        self._boxes: dict[str, list[bytes]] = {name: [] for name in self._classifiers}
        for name, label, windows in all_boxes:
            classifier = self._classifiers[name]
            box = array("H", (classifier["classes"].index(label),))
            for input_name, _, lowest, highest, *_ in classifier["inputs"]:
                low, high = windows.get(input_name, (lowest, highest))
                check(0 <= low <= TOP_CODE and 0 <= high <= TOP_CODE)
                box += array("H", (low, high))
            self._boxes[name].append(bytes(box))
            check(box[0] < 16 and len(self._boxes[name]) <= CAPACITY)

    def flips(self, table: int) -> "list[int]":
        found = []
        for name, classifier in self._classifiers.items():
            check(0 <= classifier["first_bit"] <= 32 - CAPACITY)
            for at, (_, _, lowest, highest, hysteresis, *tables) in enumerate(classifier["inputs"]):
                if table in tables:
                    slack = hysteresis * tables.index(table)
                    for number, box in enumerate(self._boxes[name], classifier["first_bit"]):
                        low, high = array("H", box[2 + 4 * at : 6 + 4 * at])
                        if max(lowest, low) <= min(highest, high):
                            # Hysteresis does not hold it on at an end that it leaves out.
                            bit = signed(1 << number)
                            found += [max(lowest + (low > lowest), low - slack), bit]
                            found += [min(highest - (high < highest), high + slack) + 1, bit]
        return found

    def set_classes(self, engine: "Engine") -> None:
        for name, classifier in self._classifiers.items():
            classes, first = engine.class_tables[classifier["list"]]
            for number, box in enumerate(self._boxes[name], first):
                classes[number] = box[0]

    def take_over(self, engine: "Engine", old: "Taught") -> None:
        # Each box has a bit that remembers, for hysteresis, whether it holds. Those of the boxes
        # that stay must move with them.
        for name, classifier in self._classifiers.items():
            word, first = classifier["word"], classifier["first_bit"]
            before = engine.words[word]
            after = before & 0xFFFFFFFF & ~((1 << CAPACITY) - 1 << first)
            earlier, boxes = old._boxes[name], self._boxes[name]
            for number, box in enumerate(boxes):
                is_edited = number < len(earlier) and earlier[number] not in boxes
                if box in earlier or (is_edited and earlier[number][0] == box[0]):
                    was = earlier.index(box) if box in earlier else number
                    after |= (before >> first + was & 1) << first + number
            engine.words[word] = signed(after)
