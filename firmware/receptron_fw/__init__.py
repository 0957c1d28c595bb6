# The receptron firmware. It runs on MicroPython, and under CPython as the virtual board.
import sys

if sys.implementation.name == "micropython":
    from .adc_swap import install
    from .viper import unload

    install()
    unload("adc_swap")
    del install, unload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .background import Classifier

_background: "Classifier | None" = None


def serve(run: bool = True) -> None:
    # Runs the stored config and answers the host, until Ctrl-C. main.py calls this.
    import gc

    import micropython

    from .pico import Pico
    from .server import Server

    stop()
    server = Server(Pico())
    # Left to fill the heap, garbage scatters what is kept until a large config finds no room.
    gc.threshold(32 * 1024)
    try:
        if run:
            server.control.start()
        else:
            server.control.problem = (
                "its program has ended or was interrupted; `receptron restart` runs the config"
            )
        while True:
            server.poll()
    finally:
        micropython.kbd_intr(-1)  # a second Ctrl-C must not cut this short
        server.control.stop("stopped")
        micropython.kbd_intr(3)
        gc.threshold(-1)


def start(link: bool = True) -> "Classifier":
    # Runs the stored config, and the same server as `serve`, behind the caller's own program.
    global _background
    from .background import Classifier
    from .pico import Pico
    from .server import Server
    from .turns import Turns

    stop()
    pico = Pico()
    server = Server(pico, False)
    _background = Classifier(server, Turns(server, pico, link))
    return _background


def stop() -> None:
    global _background
    if _background:
        _background.stop()
    _background = None
