"""Records a board's inputs as CSV that `fit` and `run` read."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from receptron_fw.layout import MISSING

from ..errors import UserError
from ..plan import Plan
from ..playback.recording import Note
from .following import Follower, Gap, Rows, Started, Waiting
from .rows import RecordingFile, TimedCsv


@dataclass
class RowTally:
    rows: int = 0
    gaps: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    """By input: the rows in which it had no value."""

    def count(self, rows: Rows) -> None:
        self.rows += len(rows.times_s)
        for name, column in rows.trace.items():
            if missing := int(np.count_nonzero(column == MISSING)):
                self.faults[name] += missing


def recorded_columns(plan: Plan) -> list[str]:
    return list(plan.config.inputs)


def pace_note(started: Started) -> str:
    """What the user should know of the rate of rows, if anything."""
    every, least = started.every_frames, started.link_every_frames
    rate_hz = started.program.plan.timing.rate_hz
    if every < least:
        return f"the link may not carry so many rows; if there are gaps, use --every {least}"
    if every == least > 1:
        return (
            f"{rate_hz:,.6g} frames a second is more than the link carries, so 1 frame in {every} "
            f"is taken: {started.rows_hz:,.6g} rows a second. That spoils a waveform; for every "
            "sample, record to a .wav file"
        )
    return ""


def record(
    follower: Follower,
    file: RecordingFile,
    label: str | None,
    tally: RowTally,
    note: Note = lambda _: None,
    progress: Callable[[], None] = lambda: None,
) -> None:
    """`tally` is kept up to date, so that it tells what was saved even if this raises."""
    table, offset_s, said = None, 0.0, ""
    with closing(file), closing(follower.news()) as news:
        for event in news:
            match event:
                case Started():
                    fresh = TimedCsv(event, label)
                    if table is None:
                        file.begin(fresh.header)
                        if file.last_time_s is not None:
                            offset_s = file.last_time_s + 1 / event.rows_hz
                    elif fresh.header != table.header:
                        raise UserError(
                            "the board's new config has other inputs; record it to another file"
                        )
                    table = fresh
                    if (text := pace_note(event)) not in ("", said):
                        note(said := text)
                case Waiting(reason=reason) if not said.startswith("waiting"):
                    note(said := f"waiting up to {follower.wait_s:g} s for the board: {reason}")
                case Gap(reason=reason):
                    file.write(f"# gap: {reason}\n")
                    tally.gaps += 1
                    said = "" if said.startswith("waiting") else said
                case Rows():
                    assert table
                    file.write(table.text(event, offset_s))
                    tally.count(event)
                    progress()
