"""Gives each board a thread that relays it, as boards come and go."""

import threading
from collections.abc import Callable, Iterable
from contextlib import closing

from ..control.glancing import Glancer
from ..devices.serial_port import Busy, attached_boards
from ..devices.shared import SharedBoard
from ..errors import DeviceError, UserError
from ..resources import home
from . import entities
from .relay import Options, Relay

_LOOK_S = 1
_BROKER_LOOK_S = 5


def local_boards() -> list[str]:
    """The attached Picos, and this user's `receptron serve`."""
    served = (path for path in (home() / "blinka").glob("*.port") if path.exists())
    return [*attached_boards(), *map(str, served)]


class Bridge:
    def __init__(
        self,
        options: Options,
        say: Callable[[str], None],
        find: Callable[[], Iterable[str]] = local_boards,
        open_board: Callable[[str], SharedBoard] = SharedBoard,
    ) -> None:
        self._options, self._say, self._find, self._open = options, say, find, open_board
        self.stop = threading.Event()
        self._lock = threading.Lock()
        self._ports: dict[str, str] = {}  # by the id of the board that is being relayed
        self._glancers: dict[str, Glancer] = {}
        self._news: dict[str, str] = {}

    def run(self) -> None:
        """Until `stop` is set. At the start, a refused login or certificate is an error."""
        broker = self._options.broker
        while problem := broker.problem():
            self._tell("", f"Waiting for {broker}: {problem}")
            if self.stop.wait(_BROKER_LOOK_S):
                return
        rights = "takes commands" if self._options.allows_control else "only reads"
        self._say(f"Connected to {broker}. The bridge {rights}; Ctrl-C ends")
        threads: dict[str, threading.Thread] = {}
        try:
            while not self.stop.is_set():
                threads = {name: own for name, own in threads.items() if own.is_alive()}
                for name in set(self._find()) - threads.keys():
                    threads[name] = threading.Thread(target=self._serve, args=[name], daemon=True)
                    threads[name].start()
                if not threads:
                    self._tell("", "Waiting for a board")
                self.stop.wait(_LOOK_S)
        finally:
            self.stop.set()
            for thread in threads.values():
                thread.join()

    def _tell(self, subject: str, news: str) -> None:
        if self._news.get(subject) != news:
            self._news[subject] = news
            self._say(news)

    def _serve(self, name: str) -> None:
        try:
            with closing(self._open(name)) as board:
                with board.turn() as device:
                    device.require_layout()
                    board_id = device.request("id")
                self._relay(board, board_id)
        except Busy:
            pass
        except UserError as error:
            self._tell(name, f"Not bridged for now: {error}")
            self.stop.wait(_LOOK_S)

    def _relay(self, board: SharedBoard, board_id: str) -> None:
        with self._lock:
            if (other := self._ports.setdefault(board_id, board.name)) != board.name:
                raise DeviceError(f"{board.name} has the same id as {other}, {board_id}")
        try:
            glancer = self._glancers.setdefault(board_id, Glancer(entities.columns))
            self._tell(board.name, f"{board.name} is receptron/{board_id}")
            Relay(board_id, glancer, self._options, self._say).run(board, self.stop)
        finally:
            del self._ports[board_id]
