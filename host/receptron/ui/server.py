"""Serves the page on loopback."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from ..errors import UserError
from .project import Project


def serve(
    config: Path | None,
    port: int,
    device: str | None,
    opens_browser: bool,
    announce: Callable[[str], None],
) -> None:
    """Until Ctrl-C. `announce` gets the page's address."""
    if device in ("emulator", "model"):
        raise UserError("give --device a port or virtual; `receptron emulate` offers a port")
    project = Project(config)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(f"cannot listen on port {port} ({error.strerror}); remove --port") from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    announce(url := f"http://127.0.0.1:{port}/{token}/")
    if opens_browser:  # it starts while the rest is loaded
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    import uvicorn
    from fastapi import FastAPI
    from nicegui import ui

    from .guard import Guard
    from .page import build
    from .station import Station
    from .training import Trainer
    from .workspace import Workspace

    with closing(Station()) as station, closing(Trainer()) as trainer:
        workspace = Workspace(project, station, trainer)
        workspace.begin_with(device)
        ui.page("/")(lambda: build(workspace))
        app = FastAPI(openapi_url=None)
        ui.run_with(
            app,
            title="receptron",
            language="en-US",
            mount_path=f"/{token}",
            tailwind=False,
            show_welcome_message=False,
            gzip_middleware_factory=None,
        )
        options = uvicorn.Config(
            Guard(app, port, token), log_level="error", timeout_graceful_shutdown=2
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(options).run([listener])
    if project.has_edits:
        project.save_as_new(project.text, f"{project.path.stem}-unsaved")
        logging.getLogger(__name__).warning("your unsaved edits are in %s", project.path.name)
