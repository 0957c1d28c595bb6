"""Draws the tutorials' wiring diagrams into docs/images. Run it as `make diagrams`."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import schemdraw
import schemdraw.elements

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"

_parts: Any = schemdraw.elements  # only partly annotated
_PIN_NUMBERS = {"GP15": 20, "GND": 18, "GP26": 31, "AGND": 33, "3V3": 36, "VBUS": 40}
_PICO_WIDTH = 5.6

Place = tuple[float, float]


class Sheet:
    """A drawing on which everything is placed by its coordinates."""

    def __init__(self) -> None:
        self.drawing: Any = schemdraw.Drawing(canvas="svg", show=False)
        self.drawing.config(fontsize=13, bgcolor="white", margin=0.8)

    def wire(self, *places: Place) -> None:
        for start, end in pairwise(places):
            self.part(_parts.Line(), start, end)

    def part(self, element: Any, start: Place, end: Place) -> Any:
        return self.drawing.add(element.endpoints(start, end))

    def joints(self, *places: Place) -> None:
        for place in places:
            self.drawing.add(_parts.Dot().at(place))

    def text(self, place: Place, words: str, align: str = "center", size: int = 13) -> None:
        label = _parts.Label().at(place).theta(0)
        self.drawing.add(label.label(words, halign=align, valign="center", ofst=0, fontsize=size))

    def module(
        self, title: str, x: float, width: float, left: dict[str, float], right: dict[str, float]
    ) -> None:
        """A box from `x` rightward, with terminals on its sides at the given heights."""
        heights = [*left.values(), *right.values()]
        low, high, far = min(heights) - 0.7, max(heights) + 0.7, x + width
        self.wire((x, low), (far, low), (far, high), (x, high), (x, low))
        self.text((x + width / 2, high + 0.5), title, size=15)
        for name, y in left.items():
            self.text((x + 0.2, y), name, "left", 12)
        for name, y in right.items():
            self.text((far - 0.2, y), name, "right", 12)

    def pico(self, left: dict[str, float], right: dict[str, float]) -> None:
        def numbered(pins: dict[str, float]) -> dict[str, float]:
            return {f"{name} (pin {_PIN_NUMBERS[name]})": y for name, y in pins.items()}

        self.module("Pico", 0, _PICO_WIDTH, numbered(left), numbered(right))

    def led(self, high: float, low: float) -> None:
        """From the Pico's right side at `high`, through its resistor, and back at `low`."""
        x = _PICO_WIDTH + 3.5
        self.part(_parts.Resistor(), (_PICO_WIDTH, high), (x, high))
        self.text((x - 1.75, high + 0.7), "330 Ω")
        self.part(_parts.LED(), (x, high), (x, low))
        self.text((x + 1.1, (high + low) / 2), "LED, long leg\nto the resistor", "left")
        self.wire((x, low), (_PICO_WIDTH, low))


def first_led() -> Sheet:
    sheet = Sheet()
    sheet.pico({"3V3": 4, "GP26": 2, "AGND": 0}, {"GP15": 4, "GND": 0})
    knob = sheet.part(_parts.Potentiometer(), (-3, 4), (-3, 0))
    sheet.text((-3.6, 2), "10 kΩ\npotentiometer", "right")
    sheet.wire((0, 4), (-3, 4))
    sheet.wire((0, 0), (-3, 0))
    sheet.wire(knob.absanchors["tap"], (0, 2))
    sheet.led(4, 0)
    return sheet


def thermostat() -> Sheet:
    sheet = Sheet()
    sheet.pico({"3V3": 6, "GP26": 3, "AGND": 0}, {"VBUS": 6, "GP15": 3, "GND": 0})
    sheet.part(_parts.Resistor(), (-2, 6), (-2, 3))
    sheet.text((-2.7, 4.5), "10 kΩ", "right")
    sheet.part(_parts.Thermistor(), (-2, 3), (-2, 0))
    sheet.text((-2.7, 1.5), "10 kΩ NTC\nthermistor", "right")
    for y in (6, 3, 0):
        sheet.wire((-2, y), (0, y))
        sheet.wire((_PICO_WIDTH, y), (10.5, y))
    sheet.part(_parts.Resistor(), (7, 3), (7, 0))
    sheet.text((7.5, 1.5), "4.7 kΩ holds\nthe relay off", "left")
    sheet.joints((-2, 3), (7, 3), (7, 0))
    contacts = {"COM": 4.0, "NO": 2.0}
    sheet.module("5 V relay module, active high", 10.5, 3, {"VCC": 6, "IN": 3, "GND": 0}, contacts)
    for height in contacts.values():
        sheet.wire((13.5, height), (14.7, height))
        sheet.drawing.add(_parts.Dot(open=True).at((14.7, height)))
    sheet.text((14, 3), "switches a\nlow-voltage load", "left")
    return sheet


def microphone() -> Sheet:
    sheet = Sheet()
    sheet.pico({"3V3": 6, "GP26": 3, "AGND": 0}, {"GP15": 6, "GND": 0})
    sheet.module("Amplified microphone", -12.5, 2.5, {}, {"VCC": 6, "OUT": 3, "GND": 0})
    for y in (6, 0):
        sheet.wire((-10, y), (0, y))
    sheet.part(_parts.Capacitor(), (-10, 3), (-7, 3))
    sheet.text((-8.5, 3.7), "1 µF")
    for y in (6, 0):
        sheet.part(_parts.Resistor(), (-7, y), (-7, 3))
        sheet.text((-6.5, (y + 3) / 2), "10 kΩ", "left")
    sheet.part(_parts.Resistor(), (-7, 3), (-2.2, 3))
    sheet.text((-4.4, 3.7), "4.7 kΩ")
    sheet.part(_parts.Capacitor(), (-2.2, 3), (-2.2, 0))
    sheet.text((-1.7, 1.5), "10 nF", "left")
    sheet.wire((-2.2, 3), (0, 3))
    sheet.joints((-7, 6), (-7, 3), (-7, 0), (-2.2, 3), (-2.2, 0))
    sheet.led(6, 0)
    return sheet


if __name__ == "__main__":
    for draw in (first_led, thermostat, microphone):
        draw().drawing.save(str(IMAGES / f"wiring-{draw.__name__.replace('_', '-')}.svg"))
