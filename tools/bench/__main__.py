"""Times the firmware beside its peers on one emulated RP2040, and the host's commands."""

import argparse
from pathlib import Path

from . import bridge, classifying, host, live, page, spectra
from .chip import Chip
from .models import Models
from .report import Report

PARTS = {
    "classify": classifying.skin,
    "sets": classifying.other_sets,
    "sweep": classifying.sweep,
    "spiking": classifying.spiking,
    "live": live.adc_to_pin,
    "features": live.features,
    "delays": live.delays,
    "costs": live.costs,
    "transforms": spectra.transforms,
    "spectra": spectra.live,
    "waves": spectra.accuracy,
    "wave-commands": spectra.commands,
    "host": host.commands,
    "bridge": bridge.many_boards,
    "page": page.watching,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sets/skin.csv and others")
    parser.add_argument("--emlearn", type=Path, help="emlearn_trees.mpy, built for armv6m")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: all")
    arguments = parser.parse_args()
    if not (arguments.data / "sets" / "skin.csv").is_file():
        parser.error(f"{arguments.data} has no sets/skin.csv; docs/learning.md describes the data")
    for name in set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part '{name}'")
    chip, models, report = Chip(arguments.emlearn), Models(arguments.data), Report()
    for name in arguments.parts or PARTS:
        PARTS[name](chip, models, report)
    report.summary()


main()
