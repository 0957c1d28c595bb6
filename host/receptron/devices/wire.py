"""A port that other programs can open, for firmware that runs inside this one."""

import os
import select
import socket
import sys


class Wire:
    """A pseudo-terminal, or a TCP port on this machine alone."""

    def __init__(self, tcp_port: int | None) -> None:
        self._listener: socket.socket | None = None
        self._peer: socket.socket | None = None
        if tcp_port is None and sys.platform != "win32":
            import tty

            self._master, self._slave = os.openpty()  # the slave stays open between users
            tty.setraw(self._slave)
            os.set_blocking(self._master, False)
            self.name = os.ttyname(self._slave)
        else:
            self._listener = socket.create_server(("127.0.0.1", tcp_port or 0))
            self.name = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"

    def receive(self, timeout_s: float) -> bytes:
        if not self._listener:
            ready = select.select([self._master], [], [], timeout_s)[0]
            return os.read(self._master, 4096) if ready else b""
        if not select.select([self._peer or self._listener], [], [], timeout_s)[0]:
            return b""
        if not self._peer:
            self._peer = self._listener.accept()[0]
            self._peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._peer.setblocking(False)
            return b""
        try:
            if data := self._peer.recv(4096):
                return data
        except OSError:
            pass
        self._peer.close()
        self._peer = None
        return b""

    def close(self) -> None:
        if not self._listener:
            os.close(self._master)
            os.close(self._slave)
        for own in filter(None, (self._peer, self._listener)):
            own.close()

    def send(self, data: bytes) -> None:
        """What nobody reads is lost, as on a real port."""
        try:
            if not self._listener:
                os.write(self._master, data)
            elif self._peer:
                self._peer.send(data)
        except OSError:
            pass
