"""Every contender's model, trained on the same four fifths of a data set."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from receptron import decide, loads
from receptron.frames import Framer
from receptron.learn.estimator import ReceptronClassifier
from receptron.plan import Plan
from receptron.readings import load_labelled
from receptron.trace import Frames

_TIMED_ROWS = 128


class DataSet:
    def __init__(self, path: Path) -> None:
        self.path = path
        data = load_labelled([path], "label")
        self.values = data.values
        self.labels = np.unique(data.labels, return_inverse=True)[1]
        self.names = [f"x{number}" for number in range(self.values.shape[1])]
        low, span = self.values.min(axis=0), np.maximum(np.ptp(self.values, axis=0), 1e-9)
        self.codes = np.rint((self.values - low) / span * 4095).astype(np.int16)
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        self.train, self.test = next(folds.split(self.values, self.labels))
        self.timed = self.stretches(_TIMED_ROWS)

    def stretches(self, count: int) -> Any:
        """Rows in eight consecutive stretches, from all through the file."""
        starts = np.linspace(0, len(self.values) - count // 8, 8).astype(int)
        return (starts[:, None] + np.arange(count // 8)).ravel()

    def _peer(self, model: Any) -> Any:
        return model.fit(self.codes[self.train], self.labels[self.train])

    @cached_property
    def tree(self) -> Any:
        return self._peer(DecisionTreeClassifier(max_leaf_nodes=32, random_state=0))

    @cached_property
    def forest(self) -> Any:
        return self._peer(RandomForestClassifier(10, max_depth=8, random_state=0))

    def _ours(self, rules: bool) -> dict[str, Any]:
        estimator = ReceptronClassifier(rules=rules)
        estimator.fit(self.values[self.train], self.labels[self.train])
        config = tomlkit.parse(estimator.to_config(columns=self.names)).unwrap()
        if len(self.names) <= 3:
            for pin, entry in enumerate(config["inputs"].values(), 26):
                entry["pin"] = pin
        return config | {"outputs": {"out": {"pin": 15, "when": "label.1"}}}

    @cached_property
    def voting(self) -> dict[str, Any]:
        return self._ours(rules=False)

    @cached_property
    def rules(self) -> dict[str, Any]:
        return self._ours(rules=True)

    def frames(self, plan: Plan, rows: Any) -> Frames:
        return Framer(plan).frames(dict(zip(self.names, self.values[rows].T, strict=True)))

    def accuracy(self, model: Any) -> str:
        """In percent, on the fifth that was held out."""
        if isinstance(model, Plan):
            values = dict(zip(self.names, self.values[self.test].T, strict=True))
            answers = decide(model, values)["label"]
        else:
            answers = model.predict(self.codes[self.test])
        return f"{100 * np.mean(answers == self.labels[self.test]):.1f}"


def plan_of(config: dict[str, Any], **changes: Any) -> Plan:
    return loads(tomlkit.dumps(config | changes))


class Models(dict[str, DataSet]):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.paths = {path.stem: path for path in sorted((folder / "sets").glob("*.csv"))}

    def __missing__(self, name: str) -> DataSet:
        self[name] = DataSet(self.paths[name])
        return self[name]
