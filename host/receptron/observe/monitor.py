"""A live view of a board: a dashboard on a terminal, or CSV for a pipe."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import TextIO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from receptron_fw.layout import MISSING

from ..explain.causes import answer, fault, held_safe_because, invalid_because, overrides, pin_level
from ..explain.moment import Moment, from_trace
from ..explain.wording import reading
from ..plan import Input, Plan, Threshold
from ..plan.dependencies import fault_sources
from ..playback.recording import Note
from .following import Follower, Gap, News, Rows, Started, Waiting
from .record import pace_note
from .rows import TimedCsv

SCREEN_ROWS_HZ = 50
_REFRESH_S = 0.1
_BAR_CELLS = 20
_STYLES = {1: "bold green", 0: "dim", -1: "yellow"}


def printed_columns(plan: Plan) -> list[str]:
    return [*plan.config.inputs, *plan.decisions]


def print_rows(follower: Follower, out: TextIO, note: Note) -> None:
    """Nothing but CSV goes to `out`. A config with other columns starts with a new header."""
    table, header, waiting = None, "", False
    with closing(follower.news()) as news:
        for event in news:
            match event:
                case Started():
                    table, waiting = TimedCsv(event), False
                    if table.header != header:
                        out.write(header := table.header)
                        if text := pace_note(event):
                            note(text)
                case Waiting(reason=reason) if not waiting:
                    waiting = True
                    note(f"waiting for the board: {reason}")
                case Gap(reason=reason):
                    note(reason)
                case Rows():
                    assert table
                    out.write(table.text(event))
            out.flush()


def show(follower: Follower, console: Console) -> None:
    dashboard, drawn_s = Dashboard(follower), 0.0
    with closing(follower.news()) as news:
        # Only now take over the terminal, so that a failure to start leaves it clean.
        if (first := next(news, None)) is None:
            return
        dashboard.take(first)
        with Live(dashboard.view(console.height), console=console, auto_refresh=False) as live:
            for event in news:
                dashboard.take(event)
                if not isinstance(event, Rows) or time.monotonic() - drawn_s > _REFRESH_S:
                    drawn_s = time.monotonic()
                    live.update(dashboard.view(console.height), refresh=True)
            live.update(dashboard.view(console.height))


def _text(words: str, style: str = "") -> Text:
    """Users' names and units are shown as they are, but without control characters."""
    return Text("".join(c if c.isprintable() else " " for c in words), style)


def _bar(input_: Input, code: int) -> Text:
    least, most = input_.scale.limits
    share = (float(input_.scale.value(code)) - least) / (most - least)
    filled = round(_BAR_CELLS * min(1, max(0, share)))
    bar = Text.assemble(("█" * filled, "cyan"), ("·" * (_BAR_CELLS - filled), "dim"))
    return bar + _text(f"  {least:g} to {most:g}", "dim")


class Dashboard:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._started: Started | None = None
        self._rows: Rows | None = None
        self._trouble = ""

    def take(self, news: News) -> None:
        match news:
            case Started():
                self._started, self._rows, self._trouble = news, None, ""
            case Rows():
                self._rows = news
            case Waiting(reason=reason):
                # Old values could be mistaken for live ones.
                self._rows, self._trouble = None, reason

    def view(self, height: int) -> RenderableType:
        assert self._started
        follower, plan = self._follower, self._started.program.plan
        title = _text(self._started.device, "bold")
        title += Text(f"  {plan.timing.rate_hz:,.6g} frames a second  {follower.watched_s:,.1f} s")
        title += Text("  Ctrl-C ends", "dim")
        losses = Text(
            f"lost: {follower.lost_frames:,} frames on the board, "
            f"{follower.dropped_rows:,} samples on the link",
            "yellow" if follower.lost_frames or follower.dropped_rows else "dim",
        )
        if self._rows is None:
            waiting = f"waiting for the board: {self._trouble}" if self._trouble else "starting"
            return Group(title, losses, Text(), _text(waiting, "yellow"))

        moment = from_trace(plan, "", self._rows.trace)
        inputs, outputs = list(_inputs(moment)), list(_outputs(moment))
        units = list(_units(moment, height - 6 - len(inputs) - len(outputs)))
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", no_wrap=True)
        table.add_column(no_wrap=True)
        table.add_column(no_wrap=True, min_width=12)
        table.add_column(overflow="fold")
        for heading, rows in (("inputs", inputs), ("units", units), ("outputs", outputs)):
            for number, (name, *cells) in enumerate(rows):
                if not number:
                    table.add_row()
                table.add_row("" if number else heading, name, *cells)
        return Group(title, losses, table)


def _inputs(moment: Moment) -> Iterator[list[Text]]:
    for name in moment.plan.config.inputs:
        input_, code = moment.plan.inputs[name], moment.values[name]
        if code == MISSING:
            yield [_text(name), Text("FAULT", "bold red"), _text(fault(moment, name), "red")]
        else:
            yield [_text(name), _text(reading(input_, code)), _bar(input_, code)]


def _units(moment: Moment, room: int) -> Iterator[list[Text]]:
    """If they do not all fit, those that are off make way, so that the outputs stay in view."""
    plan = moment.plan
    names = [name for name in plan.decisions if name not in plan.config.outputs]
    shown = names
    if len(names) > room:
        active = [name for name in names if moment.values[name] or plan.classes(name)]
        shown = active[: max(0, room - 1)]
    for name in shown:
        value, signal = moment.values[name], plan.signals.get(name)
        style = _STYLES[1 if plan.classes(name) and value >= 0 else value]
        detail = invalid_because(moment, fault_sources(plan, name))
        if isinstance(signal, Threshold) and not detail:
            detail = f"S = {moment.values[f'{name}.sum'] / signal.per_unit:.5g}"
        yield [_text(name), _text(answer(moment, name), style), _text(detail, "dim")]
    if hidden := [name for name in names if name not in shown]:
        all_off = not any(moment.values[name] or plan.classes(name) for name in hidden)
        yield [Text(f"{len(hidden)} more", "dim"), Text("off" if all_off else "", "dim")]


def _outputs(moment: Moment) -> Iterator[list[Text]]:
    for output in moment.plan.outputs:
        value = moment.values[output.name]
        style = "red" if held_safe_because(moment, output) else "dim"
        notes = filter(None, [pin_level(moment, output), *overrides(moment, output)])
        detail = _text("; ".join(notes), style)
        yield [_text(output.name), Text(answer(moment, output.name), _STYLES[value]), detail]
