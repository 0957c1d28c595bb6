"""Fits in a process of its own, so that it can be cancelled and the page stays quick."""

import logging
import multiprocessing
import re
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..config import editing, parse
from ..errors import ConfigError, UserError

if TYPE_CHECKING:
    from ..learn.normal import NormalFit
    from ..learn.result import Fit


@dataclass(frozen=True)
class Trained:
    base_text: str
    fit: "Fit | NormalFit"
    regions_url: str
    """Of a picture, if there can be one."""


class Trainer:
    def __init__(self) -> None:
        self.progress = self.problem = ""
        self.result: Trained | None = None
        self._clips: Sequence[Path] = ()
        self._process: Any = None

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def start(
        self, text: str, file: str, clips: Sequence[Path], options: Mapping[str, Any]
    ) -> None:
        self.close()
        self._clips = clips
        context = multiprocessing.get_context("spawn")
        self._news, theirs = context.Pipe(duplex=False)
        arguments = theirs, text, file, clips, options
        self._process = context.Process(target=_fit, args=arguments, daemon=True)
        self._process.start()
        theirs.close()
        self.progress, self.problem, self.result = "Reading the recordings", "", None

    def poll(self, clips: Sequence[Path]) -> None:
        """What came of other recordings than these is dropped."""
        if clips != self._clips:
            self.problem, self.result = "", None
        while self._process and self._news.poll():
            try:
                news = self._news.recv()
            except EOFError:
                news = UserError("training stopped unexpectedly; the terminal may say why")
            if isinstance(news, str):
                self.progress = news
                continue
            self.close()
            if isinstance(news, Trained):
                self.result = news
            else:
                self.problem = str(news)

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._news.close()
        self._process, self.progress = None, ""


def _fit_without_stale_outputs(
    text: str, file: str, clips: Sequence[Path], options: Mapping[str, Any]
) -> "Fit | NormalFit":
    """An output may name a class that the recordings no longer have."""
    from ..learn import fitting

    try:
        return fitting.fit(clips, config=parse(text, file) if text.strip() else None, **options)
    except ConfigError as error:
        stale = re.fullmatch(r"outputs\.(\w+)\.when", error.key)
        if not stale or not error.problem.startswith(f"'{options['name']}."):
            raise
    text = editing.remove_entry(text, ("outputs", stale[1]))
    fit = _fit_without_stale_outputs(text, file, clips, options)
    fit.notes.append(f"Using this model removes the output {stale[1]}, whose class is gone.")
    return fit


def _fit(
    news: Connection, text: str, file: str, clips: Sequence[Path], options: Mapping[str, Any]
) -> None:
    from .. import plots
    from ..api import loads
    from .drawing import picture_url

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the page ends it
    logging.disable(logging.WARNING)
    try:
        fit = _fit_without_stale_outputs(text, file, clips, {**options, "progress": news.send})
    except (UserError, OSError) as error:
        news.send(UserError(str(error)))
        return
    news.send("Drawing the regions")
    plan, url = loads(fit.text), ""
    with suppress(UserError):
        points = plots.read_points(plan, clips, None, 0, lambda _: None)
        url = picture_url(plots.plot_regions(plan, [fit.name], points))
    news.send(Trained(text, fit, url))
