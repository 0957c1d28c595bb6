"""Measures the learners on public data, through the exported config and the integer host model.

    python tools/accuracy.py DATA_FOLDER [voting|unshuffled|rules|harder|occupancy ...]

The folder holds sets/NAME.csv, harder/NAME_{train,test}.csv and occupancy/data*.txt.
docs/learning.md describes them.
"""

import argparse
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from receptron import loads
from receptron.config import Config, parse
from receptron.learn import fit_recordings, score
from receptron.learn.estimator import ReceptronClassifier
from receptron.learn.playback import Playback
from receptron.plan.scale import Floats, Scale
from receptron.readings import load_labelled

TIME_SERIES = ("occupancy", "room_count", "gas_mq", "ai_nose", "imu_gesture")
SETS = ("iris", "fruit_rgb", "skin", "wall4", "wifi", "shuttle", "banknote", *TIME_SERIES)

Labels = NDArray[np.str_]
Learner = Callable[[Floats, Labels, Floats], Labels]  # from training rows to the test rows' labels


def answers(config: Config, names: Sequence[str], values: Floats) -> Labels:
    [(name, classifier)] = config.classifiers.items()
    numbers = Playback(dict(zip(names, values.T, strict=True))).answers(config, name)
    return np.array([*classifier.classes, "unknown"])[numbers]


def receptron(train: Floats, labels: Labels, test: Floats, rules: bool = False) -> Labels:
    names = [f"x{j}" for j in range(train.shape[1])]
    text = ReceptronClassifier(rules=rules).fit(train, labels).to_config(columns=names)
    return answers(parse(text), names, test)


def forest(train: Floats, labels: Labels, test: Floats, is_large: bool = False) -> Labels:
    scales = [Scale.linear(column.min(), column.max()) for column in train.T]

    def codes(values: Floats) -> Any:
        return np.transpose([s.code(v) for s, v in zip(scales, values.T, strict=True)])

    trees = RandomForestClassifier(
        100 if is_large else 10, max_depth=None if is_large else 8, random_state=0
    )
    return np.asarray(trees.fit(codes(train), labels).predict(codes(test)))


def percent_right(folder: Path, name: str, learner: Learner, shuffle: bool = True) -> float:
    data = load_labelled([folder / "sets" / f"{name}.csv"], "label")
    values, labels = data.values, data.labels
    folds = StratifiedKFold(5, shuffle=shuffle, random_state=0 if shuffle else None)
    shares = [
        np.mean(learner(values[train], labels[train], values[test]) == labels[test])
        for train, test in folds.split(values, labels)
    ]
    return 100 * float(np.mean(shares))


def harder(folder: Path) -> None:
    """Trained and scored as `receptron fit` and `receptron score` do."""
    print(f"\n{'harder':<14}receptron  forest 10 forest 100")
    rows = []
    for file in sorted(folder.glob("harder/*_train.csv")):
        test_file = file.with_name(file.name.replace("_train", "_test"))
        train, test = (load_labelled([own], "label") for own in (file, test_file))
        row = [score(loads(fit_recordings([file]).text), [test_file]).accuracy]
        for is_large in (False, True):
            found = forest(train.values, train.labels, test.values, is_large)
            row.append(float(np.mean(found == test.labels)))
        rows.append(100 * np.array(row))
        print(f"{file.stem[:-6]:<12}" + "".join(f"{own:11.2f}" for own in rows[-1]), flush=True)
    print("mean        " + "".join(f"{own:11.2f}" for own in np.mean(rows, axis=0)))


def occupancy(folder: Path) -> dict[str, float]:
    """Trained as `receptron fit` trains, on the authors' file as it is."""
    config = parse(fit_recordings([folder / "occupancy/datatraining.txt"], "Occupancy").text)
    percents = {}
    for file in ("datatest.txt", "datatest2.txt"):
        data = load_labelled([folder / "occupancy" / file], "Occupancy")
        percents[file] = 100 * float(
            np.mean(answers(config, data.names, data.values) == data.labels)
        )
    return percents


def print_table(
    folder: Path, title: str, names: Sequence[str], learner: Learner, shuffle: bool
) -> None:
    print(f"\n{title:<14}receptron  forest 10")
    rows = []
    for name in names:
        rows.append([percent_right(folder, name, each, shuffle) for each in (learner, forest)])
        print(f"{name:<14}{rows[-1][0]:9.2f}{rows[-1][1]:11.2f}", flush=True)
    print("mean          {:9.2f}{:11.2f}".format(*np.mean(rows, axis=0)))


def main() -> None:
    tables: dict[str, tuple[Sequence[str], Learner, bool]] = {
        "voting": (SETS, receptron, True),
        "unshuffled": (TIME_SERIES, receptron, False),
        "rules": (SETS, partial(receptron, rules=True), True),
    }
    known = [*tables, "harder", "occupancy"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(known)}; default: all")
    arguments = parser.parse_args()
    if not (arguments.folder / "sets").is_dir() or set(arguments.parts) - set(known):
        parser.error(f"give a folder that holds sets/, then any of {', '.join(known)}")
    warnings.filterwarnings("ignore", "The least populated class")  # one of shuttle's has two rows
    for part in arguments.parts or known:
        if part in tables:
            print_table(arguments.folder, part, *tables[part])
        elif part == "harder":
            harder(arguments.folder)
        else:
            print("\noccupancy, trained on datatraining.txt")
            for file, percent in occupancy(arguments.folder).items():
                print(f"{file:<14}{percent:9.2f}")


if __name__ == "__main__":
    main()
