"""Puts each peer on the chip as `classify(row)`, and times it alone and in a polling loop."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import emlearn
import m2cgen
import numpy as np

from .chip import Chip
from .models import DataSet

_FREE = "import gc; gc.collect(); print(gc.mem_free())"


@dataclass(frozen=True)
class Peer:
    call: str
    """Classifies `row`. It is all that is timed as "classify only"."""
    answer: str
    """The class's number, after the call."""
    ram_bytes: int


def _branches(tree: Any, node: int = 0, indent: str = "    ") -> str:
    if tree.children_left[node] < 0:
        return f"{indent}return {tree.value[node].argmax()}\n"
    left, right = (
        _branches(tree, side[node], indent + " " * 4 * deeper)
        for side, deeper in ((tree.children_left, 1), (tree.children_right, 0))
    )
    return f"{indent}if row[{tree.feature[node]}] <= {int(tree.threshold[node])}:\n{left}{right}"


def source_peer(chip: Chip, model: Any, style: str) -> Peer:
    """`style` is m2cgen, Python or viper."""
    source = {
        "m2cgen": m2cgen.export_to_python(model, function_name="classify"),
        "Python": f"def classify(row):\n{_branches(model.tree_)}",
        "viper": f"@micropython.viper\ndef classify(row: ptr16) -> int:\n{_branches(model.tree_)}",
    }[style]
    chip.restart()
    before = chip.execute(_FREE)
    chip.execute(source)
    answer = "result.index(max(result))" if style == "m2cgen" else "result"
    return Peer("result = classify(row)", answer, before - chip.execute(_FREE))


def emlearn_peer(chip: Chip, model: Any) -> Peer:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.csv")
        emlearn.convert(model, method="inline").save(name="model", format="csv", file=str(path))
        records = [line.split(",") for line in path.read_text().split()]
    # What its load_model does, from an array: parsing text would take minutes in the emulator.
    table = {
        kind: [int(float(cell)) for each in records if each[0] == kind for cell in each[1:]]
        for kind in "rnlfc"
    }
    sizes = len(table["r"]), len(table["n"]) // 4, len(table["l"])
    chip.restart()
    before = chip.execute(_FREE)
    chip.put("nodes", np.array(table["n"], "<i2").tobytes())
    chip.execute(f"""
import array, emlearn_trees
model = emlearn_trees.new{sizes}
nodes = array.array("h", nodes)
for root in {table["r"]}: model.addroot(root)
for leaf in {table["l"]}: model.addleaf(leaf)
for at in range(0, len(nodes), 4):
    model.addnode(nodes[at + 2], nodes[at + 3], nodes[at], nodes[at + 1])
model.setdata({table["f"][0]}, {table["c"][0]})
del nodes
scores = array.array("f", range(model.outputs()))
classify = model.predict
""")
    two = "scores[1] > scores[0]" if table["c"] == [2] else "list(scores).index(max(scores))"
    return Peer("classify(row, scores)", two, before - chip.execute(_FREE))


def classify_us(chip: Chip, peer: Peer, data: DataSet, model: Any) -> float:
    """Less the loop around it. Its answers are checked against scikit-learn's."""
    rows, width = data.codes[data.timed], data.codes.shape[1]
    chip.put("rows", rows.astype("<i2").tobytes())
    taken_us, answers = chip.execute(f"""
import array, gc, json, time
rows = [array.array("h", rows[at : at + {2 * width}]) for at in range(0, len(rows), {2 * width})]
def main(classify, scores):
    gc.collect()
    first = time.ticks_us()
    for row in rows:
        pass
    second = time.ticks_us()
    for row in rows:
        {peer.call}
    taken = time.ticks_diff(time.ticks_us(), second) - time.ticks_diff(second, first)
    answers = []
    for row in rows:
        {peer.call}
        answers.append(int({peer.answer}))
    print(json.dumps([taken, answers]))
main(classify, globals().get("scores"))
""")
    if np.mean(model.predict(rows) == answers) < 0.9:
        raise RuntimeError("a peer's answers on the chip are not its model's")
    return float(taken_us) / len(rows)


def polling_script(peer: Peer, frames: int, each_frame: str = "pass") -> str:
    """The usual way from ADC to pin. It prints the microseconds that it took."""
    return f"""
import array, gc, machine, time
def main(classify, scores):
    x, y, z = (machine.ADC(machine.Pin(pin)).read_u16 for pin in (26, 27, 28))
    drive, row = machine.Pin(15, machine.Pin.OUT).value, array.array("h", (0, 0, 0))
    began = time.ticks_us()
    for frame in range({frames}):
        row[0] = x() >> 4
        row[1] = y() >> 4
        row[2] = z() >> 4
        {peer.call}
        drive({peer.answer})
        {each_frame}
    print(time.ticks_diff(time.ticks_us(), began))
main(classify, globals().get("scores"))
"""
