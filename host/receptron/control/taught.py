"""Taught boxes on the host: writing them into a config, and keeping them across a push."""

import hashlib
import json
from collections import defaultdict
from typing import Any

import tomlkit

from ..config import Config, editing
from ..errors import DeviceError
from ..plan import Plan, RuleList, TaughtBoxes
from ..plan.edges import to_values
from ..stages import KINDS

TaughtBox = tuple[str, str, dict[str, tuple[int, int]]]

# What changes the meaning of an input's codes.
_MEANING = {"kind", "pin", "range", "calibration", "ntc", "sensor"}.union(
    *(kind.meaning_keys for kind in KINDS)
)


def in_units(plan: Plan, windows: dict[str, tuple[int, int]]) -> dict[str, list[float]]:
    return {n: to_values(plan.inputs[n].scale, *windows[n]) for n in plan.inputs if n in windows}


def text_with_taught(plan: Plan, on_board: TaughtBoxes) -> str:
    """The config's text, edited to list exactly these boxes. Those already listed stay as typed."""
    config = plan.config
    text = config.text
    for name in config.classifiers:
        path = ("classifiers", name, "taught")
        unlisted = [box for box in on_board if box[0] == name]
        gone = []
        for number, box in enumerate(box for box in plan.taught if box[0] == name):
            if unlisted[:1] == [box]:
                del unlisted[0]
            else:
                gone.append(number)
        for number in reversed(gone):
            text = editing.remove_entry(text, (*path, number))
        for box in unlisted:
            where = tomlkit.inline_table()
            where.update(in_units(plan, box[2]))
            entry = {"class": box[1], "where": where, "lesson": _fingerprint(config, box)}
            text = editing.append_entry(text, path, entry)
    return text


def carry_over(old: Plan, on_board: TaughtBoxes, new: Plan) -> TaughtBoxes:
    """The taught boxes that a board should have after a push. Refuses to lose any."""
    listed = new.taught
    # The file that is running may be pushed again, and then the board keeps its later lessons.
    has_them_all = all(listed.count(box) <= on_board.count(box) for box in listed)
    is_unedited = listed == old.taught and has_them_all
    if listed != on_board and (not listed or is_unedited):
        _check_still_teachable(old, on_board, new)
        listed = on_board
    elif listed != on_board:
        _check_all_listed(old, on_board, new)
    for name, _, windows in on_board:
        for input_name in windows:
            if _meaning(old.config, input_name) != _meaning(new.config, input_name):
                raise _refusal(
                    f"'{name}' was taught on the input '{input_name}', which has changed"
                )
    return _in_taught_order(listed, on_board)


def _check_still_teachable(old: Plan, on_board: TaughtBoxes, new: Plan) -> None:
    for name, label, _ in on_board:
        before, after = old.classifiers[name], new.classifiers.get(name)
        if not isinstance(after, RuleList) or not after.teachable or label not in after.classes:
            raise _refusal(f"the board was taught '{name}.{label}', which this config lacks")
        assert isinstance(before, RuleList)
        if set(before.inputs) != set(after.inputs):
            raise _refusal(f"'{name}' was taught on other inputs ({', '.join(before.inputs)})")


def _check_all_listed(old: Plan, on_board: TaughtBoxes, new: Plan) -> None:
    """Each box on the board needs an entry of its own in the file: itself, or an edit of it."""
    entries, earlier_entries = _marked(new), _marked(old)
    candidates = []
    for box in on_board:
        # A box that was edited and pushed still goes by the mark in the text that brought it.
        marks = {mark for listed, mark in earlier_entries if listed == box}
        marks.add(_fingerprint(old.config, box))
        candidates.append([n for n, (b, mark) in enumerate(entries) if b == box or mark in marks])
    owners: dict[int, int] = {}

    def claim(number: int, tried: set[int]) -> bool:
        """Take a free entry, or one whose owner can move to another."""
        for entry in candidates[number]:
            if entry not in tried:
                tried.add(entry)
                if entry not in owners or claim(owners[entry], tried):
                    owners[entry] = number
                    return True
        return False

    for number, (_, label, _) in enumerate(on_board):
        if not claim(number, set()):
            raise _refusal(f"the board was taught a box for '{label}' that the file does not list")


def _marked(plan: Plan) -> list[tuple[TaughtBox, str]]:
    """The boxes that a config lists, with their marks. One typed by hand goes by its class."""
    entries = [e for unit in plan.config.classifiers.values() for e in unit.taught]
    return [
        (box, entry.lesson or f"{box[0]}.{box[1]}")
        for box, entry in zip(plan.taught, entries, strict=True)
    ]


def _fingerprint(config: Config, box: TaughtBox) -> str:
    """A lesson's mark. A board stores no name for a lesson, so this comes from what it learned."""
    facts = [box, {name: _meaning(config, name) for name in box[2]}]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:8]


def _in_taught_order(listed: TaughtBoxes, on_board: TaughtBoxes) -> TaughtBoxes:
    """A file groups its boxes by classifier, but `undo` needs the newest of them all last."""
    waiting: dict[str, TaughtBoxes] = defaultdict(list)
    for box in listed:
        waiting[box[0]].append(box)
    return [waiting[name].pop(0) for name, _, _ in on_board + listed if waiting[name]]


def _meaning(config: Config, name: str) -> list[Any]:
    entry = config.inputs.get(name)
    if entry is None:
        return []
    earlier = [fact for source in config.sources_of(name) for fact in _meaning(config, source)]
    if features := config.features.get(entry.source or ""):
        earlier.append(features.model_dump(exclude={"least_rms", "most_clipped", "step_ms"}))
    return [entry.model_dump(include=_MEANING, exclude_defaults=True), *earlier]


def _refusal(reason: str) -> DeviceError:
    return DeviceError(
        f"{reason}. Nothing was changed. `receptron pull` saves what was taught; "
        "to push anyway and lose it, add --discard-taught"
    )
