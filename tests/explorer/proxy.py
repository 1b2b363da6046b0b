"""A relay on loopback between the browser and the server, which a test can cut or stall."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.target = self._listener.getsockname()[1], None
        self.mode = "open"  # or "cut", or "silent", which drops every byte and tells nobody
        self._sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.mode = "cut"
        for each in self._sockets:
            _end(each)

    def close(self):
        self.cut()
        _end(self._listener)

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                self._sockets.append(client)
                self._connect(client)

    def _connect(self, client):
        try:
            if self.mode == "cut":
                raise ConnectionRefusedError
            self._sockets.append(server := socket.create_connection(("127.0.0.1", self.target)))
        except OSError:
            return _end(client)
        for ends in ((client, server), (server, client)):
            threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink):
        lost = False
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not (lost := lost or self.mode == "silent"):
                    sink.sendall(data)
        _end(sink)


def _end(each):
    with suppress(OSError):
        each.shutdown(socket.SHUT_RDWR)
    each.close()
