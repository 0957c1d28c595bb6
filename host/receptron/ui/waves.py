"""The waveform and the spectrum of the analog pins, and the capture of the last trip."""

import time
from collections.abc import Callable

import numpy as np
from nicegui import ui

from ..compiler import WordMap
from ..devices.client import Device
from ..observe import scope
from ..plan import Plan
from . import drawing
from .parts import Redrawn, button, card, picture, plot
from .station import Station

_OPEN_FROM_HZ = 2000
_DEPTH_DB = 80


def live_waves(station: Station, plan: Plan) -> Callable[[], None]:
    inputs, rate_hz = scope.sampled_inputs(plan), plan.timing.rate_hz
    parts = []
    with ui.expansion("Waveform and spectrum", value=rate_hz >= _OPEN_FROM_HZ) as fold:
        fold.classes("card fold")
        for _ in inputs:
            with ui.element("div").classes("halves live"):
                for _half in range(2):
                    with ui.element("div"):
                        parts.append((ui.label().classes("hint"), plot()))

    def update() -> None:
        if fold.value:
            station.wave_wanted_s = time.monotonic()
        wave = station.wave
        if wave is None or wave.shape[1] != len(inputs) or len(wave) < 2:
            return
        for number, (input_, codes) in enumerate(zip(inputs, wave.T, strict=True)):
            (wave_title, wave_plot), (spectrum_title, spectrum_plot) = parts[2 * number :][:2]
            heights = drawing.heights(input_, codes)
            wave_title.text = f"{input_.name}, for {plan.timing.duration_ms(len(codes)):.3g} ms"
            wave_plot.content = drawing.evenly(heights)
            known, window = np.nan_to_num(heights), np.hanning(len(codes))
            amplitudes = 4 * np.abs(np.fft.rfft((known - known.mean()) * window)) / window.sum()
            spectrum_plot.content = drawing.evenly(1 + 20 * np.log10(amplitudes + 1e-9) / _DEPTH_DB)
            peak = f"; strongest near {amplitudes.argmax() * rate_hz / len(codes):,.0f} Hz"
            spectrum_title.text = f"0 to {rate_hz / 2:,.0f} Hz" + peak * bool(
                amplitudes.max() > 0.005
            )

    return update


def last_capture(station: Station, program: WordMap) -> Callable[[], None]:
    urls = [""]

    def fetch(device: Device) -> None:
        from ..plots import plot_shot

        shot = scope.last_trip(device, program)
        inputs = scope.sampled_inputs(shot.plan)
        figure = plot_shot(shot.plan, inputs, shot.codes, shot.trigger_frame, shot.cause)
        urls[0] = drawing.picture_url(figure)

    def fill() -> None:
        if urls[0]:
            picture(urls[0], "The samples around the last trip")

    with card("Last capture", "The samples around the moment when a latch was last set."):
        button("Fetch the capture", lambda: station.ask("Fetching the capture", fetch))
        return Redrawn(lambda: urls[0], fill)
