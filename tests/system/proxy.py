"""A TCP proxy in front of a test's own Redis, for holding and losing chosen traffic."""

import socket
import threading
from contextlib import contextmanager, suppress


class Proxy:
    def __init__(self, store):
        self.target = ("127.0.0.1", store.port)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self.listener.getsockname()[1]}"
        self.pattern = None
        self.lose_reply = False
        self.caught = threading.Event()
        self.released = threading.Event()
        self.sockets = [self.listener]
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def holding(self, pattern):
        """Stalls a connection as soon as it sends `pattern`, which Redis then does not get."""
        self.caught.clear()
        self.released = threading.Event()
        self.pattern = pattern
        try:
            yield
        finally:
            self.pattern = None
            self.released.set()

    def wait_until_caught(self):
        assert self.caught.wait(30)

    def lose_reply_to(self, pattern):
        """Redis runs the next command that has `pattern`, but the connection then breaks."""
        self.lose_reply = True
        self.pattern = pattern

    def cut(self):
        """Breaks every connection, so that what is held is never sent."""
        for connection in self.sockets[1:]:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.cut()
        for connection in self.sockets:
            connection.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                service, _ = self.listener.accept()
                store = socket.create_connection(self.target)
                doomed = threading.Event()
                self.sockets += [service, store]
                for relay in (self._relay_commands, self._relay_replies):
                    threading.Thread(
                        target=relay, args=(service, store, doomed), daemon=True
                    ).start()

    def _relay_commands(self, service, store, doomed):
        with suppress(OSError):
            while data := service.recv(1 << 20):
                pattern, released = self.pattern, self.released
                if pattern and pattern in data and self.lose_reply:
                    self.pattern, self.lose_reply = None, False
                    doomed.set()
                elif pattern and pattern in data:
                    self.caught.set()
                    released.wait()
                store.sendall(data)

    @staticmethod
    def _relay_replies(service, store, doomed):
        with suppress(OSError):
            while (data := store.recv(1 << 20)) and not doomed.is_set():
                service.sendall(data)
            service.shutdown(socket.SHUT_RDWR)
