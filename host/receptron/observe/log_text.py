"""An event log as lines to read, and as CSV."""

from collections.abc import Iterator
from datetime import timedelta

from ..control.events import Event
from ..control.history import History
from ..playback.table import cell


def what_happened(event: Event) -> str:
    what = {
        "output": f"{event.name} {event.state}",
        "fault": f"{event.name} " + ("has a fault" if event.state == "began" else "is good again"),
        "setting": f"{event.name} set to {event.state}",
        "start": "started",
        "stop": "stopped",
        "skipped": f"{event.state} skipped",
    }[event.kind]
    return f"{what}: {event.cause}" if event.cause else what


def when(event: Event) -> str:
    if event.time:
        return f"{event.time:%Y-%m-%d %H:%M:%S.%f}"[:-3]
    return f"{_duration(event.uptime_s)} after power-up"


def _duration(seconds: float) -> str:
    whole_s, part_ms = divmod(round(1000 * seconds), 1000)
    return f"{timedelta(seconds=whole_s)}.{part_ms:03}"


def in_words(history: History) -> Iterator[str]:
    for event in history.events:
        values = ", ".join(f"{name} {text}" for name, text in event.value_words.items())
        has_values = values and event.kind != "skipped"
        yield f"{when(event)}  {what_happened(event)}" + f"  [{values}]" * bool(has_values)
    yield from [""] * bool(history.totals)
    for name, (count, on_s) in history.totals.items():
        times = "once" if count == 1 else f"{count:,} times"
        if history.is_exact:
            yield f"{name}: switched on {times}, and on for {_duration(on_s)} in all"
        else:
            yield f"{name}: switched on at least {times}, and on for about {_duration(on_s)} in all"


def as_csv(history: History) -> Iterator[str]:
    columns = list(dict.fromkeys(pair for e in history.events for pair in e.units.items()))
    headers = [f"{name} ({unit})" if unit else name for name, unit in columns]
    yield ",".join(["time", "uptime (s)", "event", "name", "state", "cause", *map(cell, headers)])
    for event in history.events:
        time = event.time.isoformat(timespec="microseconds") if event.time else ""
        state = event.state and event.kind == "setting" and f"{event.values[event.name]:.10g}"
        words = [event.name, "" if state else event.state, event.cause]
        name, other_state, cause = (cell(text) if text else "" for text in words)
        values = (event.values[n] if event.units.get(n) == unit else None for n, unit in columns)
        yield ",".join(
            [time, f"{event.uptime_s:.6f}", event.kind, name, state or other_state, cause]
            + ["" if value is None else f"{value:.10g}" for value in values]
        )
