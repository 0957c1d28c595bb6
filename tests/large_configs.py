"""Synthetic configs that are large, each in its own way.

In each, GPIO 15 is on while x reads 2000 or more, and `red` can be taught.
"""

from random import Random

from support import analog
from waveforms import FEATURES, every_measure

_COMMON = """
[receptrons.high]
boxes = [{ x = [2000, inf] }]
[outputs.out]
pin = 15
when = 'high'
[classifiers.colour]
classes = ['red', 'green']
inputs = ['x', 'y']
"""


def _start(rate_hz, input_count, board="pico", hysteresis=5):
    """The text so far, and its inputs' names. Those beyond the pins are means."""
    names = [*"xyz", *(f"m{n}" for n in range(input_count - 3))]
    text = f"board = '{board}'\n" + analog("xyz", rate_hz, hysteresis=hysteresis) + _COMMON
    return text + means(names[3:], hysteresis), names


def means(names, hysteresis=5):
    keys = f"from = 'z'\nmeasure = 'mean'\nwindow_ms = 20\nrange = [0, 4095]\nhysteresis = {hysteresis}"
    return "".join(f"[inputs.{name}]\n{keys}\n" for name in names)


def _box(random, names):
    lows = [random.randint(100, 2900) for _ in names]
    windows = (
        f"{n} = [{low}, {low + random.randint(100, 1000)}]"
        for n, low in zip(names, lows, strict=True)
    )
    return "{ " + ", ".join(windows) + " }"


def boxes(names, count):
    random = Random(0)
    return f"[receptrons.many]\nboxes = [{', '.join(_box(random, names) for _ in range(count))}]\n"


def many_boxes(input_count, rate_hz=100, board="pico"):
    text, names = _start(rate_hz, input_count, board)
    return text + boxes(names, 111)


def long_text():
    random = Random(0)
    return _start(100, 3)[0] + "".join(f"# {random.randbytes(32).hex()}\n" for _ in range(1650))


def many_votes(input_count, box_count, sums=0, rate_hz=200, board="pico"):
    """Sixteen classes, and `sums` weighted receptrons."""
    (text, names), random = _start(rate_hz, input_count, board, 0), Random(0)
    text += f"[classifiers.votes]\nclasses = {[f'k{n}' for n in range(16)]}\n"
    for _ in range(box_count):
        votes = [random.randint(0, 15) for _ in range(16)]
        text += f"[[classifiers.votes.boxes]]\nvotes = {votes}\nwhere = {_box(random, names)}\n"
    weights = ", ".join(f"{name} = 1" for name in names)
    return text + "".join(
        f"[receptrons.sum{n}]\nweights = {{ {weights} }}\nthreshold = {100 * n}\n"
        for n in range(sums)
    )


def many_truth_tables(count):
    random, (text, _) = Random(0), _start(100, 3)
    text += "".join(f"[receptrons.b{n}]\nboxes = [{_box(random, 'x')}]\n" for n in range(10))
    for number in range(count):
        digits = "".join(random.choice("01") for _ in range(1024))
        text += f"[receptrons.t{number}]\ninputs = {[f'b{n}' for n in range(10)]}\ntruth_table = '{digits}'\n"
    return text


def many_synapses():
    random, (text, _) = Random(0), _start(500, 3)
    text += "[spiking.net]\ninputs = ['x', 'y']\nwinners = ['n62', 'n63']\nwindow_ms = 20\n"
    text += "fields.slow = { centre_hz = 2, width_hz = 0.5 }\n"
    text += "".join(f"neurons.n{n} = {{ tau_ms = 5 }}\n" for n in range(64))
    synapses = [
        f"{{ from = '{random.choice(['x', 'y', *(f'n{m}' for m in range(n))])}', to = 'n{n}', "
        f"weight = 0.3{field} }}"
        for n in range(64)
        for field in [", field = 'slow'"] + [""] * 13
    ]
    return text + f"synapses = [{', '.join(synapses)}]\n"


def many_lessons(input_count, classifier_count):
    """With every classifier but `colour` taught until it is full."""
    (text, names), random = _start(100, input_count), Random(0)
    for number in range(classifier_count):
        text += f"[classifiers.c{number}]\nclasses = ['a{number}']\ninputs = {names}\n"
        for _ in range(16):
            text += f"[[classifiers.c{number}.taught]]\nclass = 'a{number}'\nwhere = {_box(random, names)}\n"
    return text


def many_spectra(frames):
    """Every kind of task, and a kept trip."""
    text = (
        _start(1000, 3)[0].replace("pin = 26", "pin = 26\nunit = 'mg'")
        + every_measure(frames)
        + FEATURES.replace("high", "upper")
    )
    return (
        text
        + "[outputs.trip]\nwhen = 'high'\nlatch = true\n[capture]\nbefore_ms = 300\nafter_ms = 99\n"
    )
