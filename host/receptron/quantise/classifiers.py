"""Classifiers: those that vote, and ordered lists of rules and taught boxes."""

import math
from collections.abc import Mapping

import numpy as np

from receptron_fw.layout import CAPACITY, TOP_CODE

from ..config import schema
from ..errors import ConfigError, suggest
from ..plan import Box, Input, Ints, RuleList, Taught, Voter, Window, most_near_votes
from ..plan.edges import to_codes
from ..plan.scale import Scale
from .boxes import bounds, box, find_input, held_within, within
from .pins import Pins

MAX_SCORE = 32767
_FOR_LISTS = {"rules", "hysteresis", "teach", "inputs", "buttons", "taught"}


def classifier(
    name: str, entry: schema.Classifier, inputs: Mapping[str, Input], usual: list[str], pins: Pins
) -> Voter | RuleList:
    """`usual` are the inputs that a class is taught on, unless the classifier lists its own."""
    key = f"classifiers.{name}"
    if len(set(entry.classes)) < len(entry.classes) or {"", "unknown"} & set(entry.classes):
        raise ConfigError(f"{key}.classes", 'each must be different, and not "" or "unknown"')
    for label, meant in entry.labels.items():
        if meant not in entry.classes:
            hint = suggest(meant, entry.classes)
            raise ConfigError(f"{key}.labels.{label}", f"'{meant}' is not in classes; {hint}")
    voting = entry.model_fields_set & {"bias", "boxes", "weights"}
    if not voting:
        return _rule_list(key, entry, inputs, usual, pins)
    if extra := entry.model_fields_set & _FOR_LISTS:
        raise ConfigError(
            f"{key}.{min(extra)}",
            f"a classifier with {min(voting)} votes, so it has no rules and cannot be taught "
            "without changing its answers; fit it with --rules, or teach a classifier of its own",
        )
    return _voter(key, entry, inputs)


def _voter(key: str, entry: schema.Classifier, inputs: Mapping[str, Input]) -> Voter:
    def votes(row: list[int], key: str) -> Ints:
        if len(row) != len(entry.classes):
            raise ConfigError(key, f"it needs {len(entry.classes)} votes, one for each class")
        return np.array(row, np.int64) - min(row)  # only differences decide

    no_hysteresis = dict.fromkeys(inputs, 0.0)
    boxes = []
    for n, voting_box in enumerate(entry.boxes or []):
        windows = box(inputs, voting_box.where, f"{key}.boxes[{n}].where", no_hysteresis)
        boxes.append((windows, votes(voting_box.votes, f"{key}.boxes[{n}].votes")))
    steps = {}
    for name, function in (entry.weights or {}).items():
        at = f"{key}.weights.{name}"
        scale = find_input(inputs, name, at).scale
        if len(function.votes) != len(function.edges) + 1 or (np.diff(function.edges) < 0).any():
            raise ConfigError(at, "it needs rising edges, and one more row of votes than edges")
        rows = np.array([votes(row, f"{at}.votes") for row in function.votes])
        edges = np.array([_step_code(scale, edge) for edge in function.edges], np.int64)
        steps[name] = (edges[::-1], rows[::-1]) if scale.falls else (edges, rows)
    bias = votes(entry.bias or [0] * len(entry.classes), f"{key}.bias")
    used = [*steps, *(name for windows, _ in boxes for name in windows)]
    known, near = _limits(key, entry, inputs, used)
    voter = Voter(entry.classes, known, bias, boxes, steps, near)
    most = most_near_votes(len(known), len(entry.classes)) if near else MAX_SCORE
    if (reach := voter.most_votes.max()) > most:
        advice = f"scale them to {most}" + ", or remove `near`" * bool(near)
        raise ConfigError(key, f"its votes add up to {reach}; {advice}")
    return voter


def _limits(
    key: str,
    entry: schema.Classifier,
    inputs: Mapping[str, Input],
    used: list[str],
    is_held: bool = False,
) -> tuple[Box, dict[tuple[int, str], list[Window]]]:
    """Where it knows its inputs, and within that, where each class is near."""
    known = bounds(inputs, used, entry.known, f"{key}.known")
    near = {}
    for label, where in entry.near.items():
        at = f"{key}.near.{label}"
        if label not in entry.classes:
            raise ConfigError(at, f"'{label}' is not in classes; {suggest(label, entry.classes)}")
        for name, intervals in where.items():
            limit = {name: known[name]} if name in known else bounds(inputs, [name], {}, at)
            known |= limit
            slack = entry.hysteresis.get(name, inputs[name].hysteresis) * is_held
            near[entry.classes.index(label), name] = [
                held_within(inputs[name], own, slack, limit[name]) for own in intervals
            ]
    return known, near


def _step_code(scale: Scale, edge: float) -> int:
    """The first code after a step. The edge itself belongs with the values above it."""
    first, last = to_codes(scale, edge, math.inf)
    if first > last:  # no reading gets that high
        return 0 if scale.falls else TOP_CODE + 1
    return last + 1 if scale.falls else first


def _rule_list(
    key: str, entry: schema.Classifier, inputs: Mapping[str, Input], usual: list[str], pins: Pins
) -> RuleList:
    def number(label: str, key: str) -> int:
        if label not in entry.classes:
            raise ConfigError(key, f"'{label}' is not in classes; {suggest(label, entry.classes)}")
        return entry.classes.index(label)

    implied = bool(entry.buttons or entry.taught or entry.inputs or not entry.rules)
    if entry.teach is False and implied:
        raise ConfigError(f"{key}.teach", "only a plain list of rules can turn it off; remove it")
    teachable = bool(entry.teach or implied)
    for label, pin in entry.buttons.items():
        number(label, f"{key}.buttons.{label}")
        pins.digital(pin, f"{key}.buttons.{label}")
    for name in entry.inputs or []:
        find_input(inputs, name, f"{key}.inputs")

    for name in entry.hysteresis:
        find_input(inputs, name, f"{key}.hysteresis.{name}")
    boxes = [
        box(inputs, rule.where, f"{key}.rules[{n}].where", entry.hysteresis)
        for n, rule in enumerate(entry.rules or [])
    ]
    used = [name for where in boxes for name in where]
    if teachable and not all(name.isidentifier() for name in used):
        problem = "a classifier that can be taught cannot have a setting as an edge"
        raise ConfigError(f"{key}.rules", f"{problem}; move that window into a receptron")
    used = entry.inputs + used if entry.inputs else used or (usual if teachable else [])
    # Every rule is confined to where the classifier knows its inputs. Taught boxes are not.
    limits, near = _limits(key, entry, inputs, used, is_held=True)
    if any(len(windows) > 1 for windows in near.values()):
        raise ConfigError(f"{key}.near", "with rules, a class has one window on an input")
    rules = []
    for n, (where, rule) in enumerate(zip(boxes, entry.rules or [], strict=True)):
        answer = number(rule.label, f"{key}.rules[{n}].class")
        own = {name: windows[0] for (of, name), windows in near.items() if of == answer}
        rules.append((within(where, limits | own), answer))
    if len(entry.taught) > CAPACITY:
        raise ConfigError(f"{key}.taught", f"a classifier holds at most {CAPACITY} taught boxes")
    taught = []
    for n, lesson in enumerate(entry.taught):
        at = f"{key}.taught[{n}]"
        number(lesson.label, f"{at}.class")
        for name in lesson.where.keys() - limits.keys():
            raise ConfigError(
                f"{at}.where.{name}", f"'{name}' is not one of the classifier's inputs"
            )
        windows = {n: to_codes(inputs[n].scale, *ends) for n, ends in lesson.where.items()}
        taught.append(Taught(lesson.label, windows))
    return RuleList(entry.classes, list(limits), rules, teachable, entry.buttons, taught)
