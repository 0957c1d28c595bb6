"""Teaches classes one after another on the virtual board, beside a small MLP in the same order.

python tools/forgetting.py DATA_FOLDER
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomlkit
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale

from receptron import DeviceError, decide, loads, pull, push
from receptron.control import lessons
from receptron.devices.client import Device
from receptron.devices.simulated.virtual import VirtualBoard
from receptron.plan.scale import Floats
from receptron.readings import load_labelled

SETS = ("iris", "fruit_rgb", "wifi")

_EPOCHS = 200


@dataclass(frozen=True)
class Recalls:
    """In percent of held-out rows, with a row for each lesson and a column for each class."""

    taught: Floats
    mlp: Floats
    refused: list[str]


def teach_in_turn(path: Path) -> Recalls:
    data = load_labelled([path], "label")
    classes, labels = np.unique(data.labels, return_inverse=True)
    train, test = train_test_split(np.arange(len(labels)), stratify=labels, random_state=0)
    spans = np.ptp(data.values, axis=0)
    ends = np.column_stack([data.values.min(axis=0) - spans, data.values.max(axis=0) + spans])
    inputs = {name: {"range": pair} for name, pair in zip(data.names, ends.tolist(), strict=True)}
    config = {"inputs": inputs, "classifiers": {"taught": {"classes": classes.tolist()}}}
    board = Device(VirtualBoard())
    push(loads(tomlkit.dumps(config)), board)
    mlp, scaled = MLPClassifier((16,), random_state=0, learning_rate_init=0.01), scale(data.values)

    def recalls(answers: Floats) -> list[float]:
        return [100 * np.mean(answers[labels[test] == n] == n) for n in range(len(classes))]

    ours, theirs, refused = [], [], []
    for number, name in enumerate(classes.tolist()):
        rows = train[labels[train] == number]
        with tempfile.TemporaryDirectory() as scratch:
            lesson = Path(scratch, "lesson.csv")
            np.savetxt(lesson, data.values[rows], "%g", ",", header=",".join(inputs), comments="")
            try:
                lessons.teach(board, name, data=[lesson])
            except DeviceError as error:
                if "already claims" not in str(error):
                    raise
                refused.append(name)
        values = dict(zip(inputs, data.values[test].T, strict=True))
        ours.append(recalls(decide(loads(pull(board)), values)["taught"].astype(float)))
        for _ in range(_EPOCHS):
            mlp.partial_fit(scaled[rows], labels[rows], classes=range(len(classes)))
        theirs.append(recalls(mlp.predict(scaled[test])))
    return Recalls(np.array(ours), np.array(theirs), refused)


def main(folder: Path) -> None:
    print("| set | learner | each class, just after its lesson | after the last lesson | refused |")
    print("|---|---|---|---|---|")
    for name in SETS:
        found = teach_in_turn(folder / "sets" / f"{name}.csv")
        for learner, table in (("teaching", found.taught), ("MLP", found.mlp)):
            rows = table.diagonal(), table[-1]
            first, last = (", ".join(f"{r:.0f}" for r in row) for row in rows)
            refused = ", ".join(found.refused) if learner == "teaching" else ""
            print(f"| {name} | {learner} | {first} | {last} | {refused} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
