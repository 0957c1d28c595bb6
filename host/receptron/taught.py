"""Taught boxes on the host: writing them into a config, and keeping them across a push."""

import tomllib
from dataclasses import replace
from typing import Any

import tomlkit

from .compiler import Program, TaughtBoxes
from .config import Config
from .errors import DeviceError
from .plan import Plan, RuleList, Taught

# What changes the meaning of an input's codes.
_MEANING = {"kind", "pin", "range", "calibration", "source", "measure", "window_ms"}


def with_taught(plan: Plan, boxes: TaughtBoxes) -> Plan:
    """The plan as a board that has learned these boxes runs it."""
    classifiers = {
        name: replace(each, taught=[Taught(label, w) for owner, label, w in boxes if owner == name])
        if isinstance(each, RuleList)
        else each
        for name, each in plan.classifiers.items()
    }
    return replace(plan, classifiers=classifiers)


def in_units(plan: Plan, windows: dict[str, tuple[int, int]]) -> dict[str, list[float]]:
    return {n: sorted(map(plan.inputs[n].scale.digits, codes)) for n, codes in windows.items()}


def append_taught(plan: Plan, boxes: TaughtBoxes) -> str:
    """The config's text, with these in place of any taught boxes that it lists."""
    text = plan.config.text
    entries: dict[str, Any] = {}
    for name, label, windows in boxes:
        where = tomlkit.inline_table()
        where.update(in_units(plan, windows))
        entries.setdefault(name, {"taught": []})["taught"].append({"class": label, "where": where})
    if not any(entry.taught for entry in plan.config.classifiers.values()):
        line_end = "\r\n" if "\r\n" in text else "\n"
        more = "\n" * (not text.endswith("\n")) + "\n" + tomlkit.dumps({"classifiers": entries})
        appended = text + more.replace("\n", line_end)
        try:
            tomllib.loads(appended.removeprefix("\ufeff"))
            return appended
        except tomllib.TOMLDecodeError:
            pass  # the classifier is an inline table, which later lines cannot add to
    document: Any = tomlkit.parse(text.removeprefix("\ufeff"))
    for name in plan.config.classifiers:
        table = document["classifiers"][name]
        table.pop("taught", None)
        if name in entries:
            table["taught"] = entries[name]["taught"]
    return tomlkit.dumps(document)


def _by_classifier(boxes: TaughtBoxes) -> TaughtBoxes:
    return sorted(boxes, key=lambda box: box[0])


def same_boxes(first: TaughtBoxes, second: TaughtBoxes) -> bool:
    return _by_classifier(first) == _by_classifier(second)


def carry_over(old: Program, on_board: TaughtBoxes, new: Program) -> TaughtBoxes:
    """The taught boxes that a board should have after a push. Refuses to lose any."""
    listed = new.taught
    if listed and not same_boxes(listed, old.taught):
        # The file brings boxes of its own. Editing those that were pulled is fine.
        labels = [box[:2] for box in listed]
        for box in on_board:
            if box[:2] not in labels:
                raise _refusal(
                    f"the board was taught '{box[1]}' again, and the file lacks that box"
                )
            labels.remove(box[:2])
        return listed
    for name, label, _ in on_board:
        before, after = old.plan.classifiers[name], new.plan.classifiers.get(name)
        if not isinstance(after, RuleList) or not after.teachable or label not in after.classes:
            raise _refusal(f"the board was taught '{name}.{label}', which this config lacks")
        assert isinstance(before, RuleList)
        if set(before.inputs) != set(after.inputs):
            raise _refusal(f"'{name}' was taught on other inputs ({', '.join(before.inputs)})")
        for each in after.inputs:
            if _meaning(old.plan.config, each) != _meaning(new.plan.config, each):
                raise _refusal(f"'{name}' was taught on the input '{each}', which has changed")
    return on_board


def _meaning(config: Config, name: str) -> list[Any]:
    entry = config.inputs[name]
    earlier = _meaning(config, entry.source) if entry.source else []
    return [entry.model_dump(include=_MEANING), *earlier]


def _refusal(reason: str) -> DeviceError:
    return DeviceError(
        f"{reason}. Nothing was changed. `receptron pull` saves what was taught; "
        "to push anyway and lose it, add --discard-taught"
    )
