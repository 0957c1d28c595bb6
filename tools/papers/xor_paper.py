"""The spiking XOR paper. Its Figs. 1, 3 and 4 are diagrams, with no data."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from receptron.frames import Framer
from receptron.model import Model
from receptron.plan import Plan
from receptron.playback.recording import Part, Recording
from receptron.plots import style
from receptron.plots.raster import plot_raster, record
from receptron.quantise.networks import written_out
from receptron.trace import Frames, Trace, spike_columns

from .exhibits import Exhibit, Table, example

TITLE = "Reljan-Delaney and Wall: XOR with spiking neurons"

_ROWS = ((1, 1), (1, 0), (0, 1), (0, 0))
_RATES_HZ = (25, 51)
_VOLTS = (0, 3.3)
_SECOND_FRAMES = 1000


def exhibits() -> Iterator[Exhibit]:
    gate, xor = example("and"), example("xor")
    caption = "The paper sketches a field. These are Eq. 2, and the tables that a board looks up."
    yield Exhibit("xor-fig2", "Fig. 2", caption, _fields(xor))
    caption = "examples/and.toml, with its failure on (0, 1). Spikes in the second second."
    yield Exhibit("xor-table1", "Table I", caption, _table_1(gate))
    caption = "The rows of Table I in turn, a second each."
    rows = Recording(gate, [[Part.of(_frames(gate, row, 1)) for row in _ROWS]])
    yield Exhibit("xor-table1-spikes", "Table I as spikes", caption, plot_raster(record(rows)))
    caption = "examples/xor.toml. Spikes in the second second."
    yield Exhibit("xor-table2", "Table II", caption, _table_2(xor))
    ones = Recording(xor, [[Part.of(_frames(xor, (1, 1), 1))]])
    figure = plot_raster(record(ones, end_s=0.5), "XOR of (1, 1): neuron 11 wins the hidden layer")
    yield Exhibit("xor-fig5", "Fig. 5", "51 Hz on both inputs.", figure)


def _frames(plan: Plan, row: tuple[int, int], seconds: int) -> Frames:
    levels = _RATES_HZ if plan.inputs["a"].kind == "pulse" else _VOLTS
    values = {name: np.array([levels[bit]], float) for name, bit in zip("ab", row, strict=True)}
    return Framer(plan).frames(values, seconds * _SECOND_FRAMES)


def _settled_second(plan: Plan, row: tuple[int, int]) -> Trace:
    found = Model(plan).run(_frames(plan, row, 2), [*plan.decisions, *spike_columns(plan)])
    return {name: column[_SECOND_FRAMES:] for name, column in found.items()}


def _rate_hz(found: Trace, node: str) -> int:
    return int(found[f"{node}.fired"].sum())


def _inputs(found: Trace, network: str, row: tuple[int, int]) -> list[object]:
    return [row, tuple(_rate_hz(found, f"{network}.{name}") for name in "ab")]


def _verdict(right: bool) -> str:
    return "Successful classification" if right else "Network failed to classify"


def _table_1(plan: Plan) -> Table:
    rows = []
    for row in _ROWS:
        found, wanted = _settled_second(plan, row), row[0] & row[1]
        out_hz, coincidence_hz = (_rate_hz(found, f"gate.{n}") for n in ("out", "coincidence"))
        verdict = _verdict(out_hz == _RATES_HZ[wanted])
        rows.append([*_inputs(found, "gate", row), wanted, out_hz, verdict, coincidence_hz])
    header = ["AND inputs", "Encoded inputs (Hz)", "AND output", "SNN output (Hz)", "Comments"]
    return Table([*header, "Coincidence neuron (Hz)"], rows)


def _table_2(plan: Plan) -> Table:
    rows, hidden = [], ("00", "01", "10", "11")
    for row in _ROWS:
        found, wanted = _settled_second(plan, row), row[0] ^ row[1]
        answer = int(found["xor"][-1])
        rates_hz = [_rate_hz(found, f"xor.{name}") for name in hidden]
        verdict = _verdict(bool((found["xor"] == wanted).all()))
        rows.append([*_inputs(found, "xor", row), wanted, answer, verdict, *rates_hz])
    header = ["XOR inputs", "Encoded inputs (Hz)", "XOR output", "SNN output", "Comments"]
    return Table([*header, *(f"Neuron {name} (Hz)" for name in hidden)], rows)


def _fields(plan: Plan) -> Figure:
    entry = written_out("xor", plan.config.spiking["xor"], plan.timing)
    nodes = plan.networks["xor"].nodes
    tables = {nodes[each.target].name: each.field for each in nodes[0].synapses}
    figure = style.new_figure(6.5, 3.6, "The XOR network's receptive fields on each input")
    axes = figure.add_subplot()
    style.tidy(axes)
    rates_hz, legend = np.linspace(0, 90, 400), {}
    for number, (name, neuron) in enumerate((("zero", "00"), ("one", "11"))):
        field, table, ink = entry.fields[name], tables[neuron], style.colour(number)
        assert table is not None
        strength = np.exp(-(((field.centre_hz - rates_hz) / field.width_hz) ** 2))
        [legend[f"Eq. 2 at {field.centre_hz:g} Hz"]] = axes.plot(rates_hz, strength, color=ink)
        measured_hz = plan.timing.rate_hz / np.arange(1, len(table))
        [legend[f"table of {name}"]] = axes.plot(measured_hz, table[1:] / 256, ".", color=ink)
    axes.set(xlim=(0, 90), xlabel="rate of the arriving spikes (Hz)", ylabel="k")
    style.add_legend(figure, legend)
    return figure
