"""A TCP proxy in front of a test's own Redis, for holding and losing chosen traffic.

A server's connections to the nodes of a Cluster stall together, as its one connection to a single
Redis would. To tell whose they are, each asker of CLUSTER SLOTS is given ports of its own.
"""

import socket
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


class Proxy:
    def __init__(self, store):
        self.nodes = [node.port for node in getattr(store, "primaries", [])]
        self.pattern = None
        self.lose_reply = False
        self.caught = threading.Event()
        self.released = threading.Event()
        self.listeners, self.sockets = [], []
        port = self._listen(self.nodes[0] if self.nodes else store.port, None)
        self.url = f"{store.url.partition('@')[0]}@127.0.0.1:{port}"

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
        for connection in self.sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        for listener in self.listeners:
            listener.shutdown(socket.SHUT_RDWR)
        self.cut()
        for connection in self.listeners + self.sockets:
            connection.close()

    def _listen(self, port, bundle):
        self.listeners.append(listener := socket.create_server(("127.0.0.1", 0)))
        in_background(self._accept, listener, port, bundle)
        return listener.getsockname()[1]

    def _new_bundle(self):
        bundle = SimpleNamespace(gate=None)
        bundle.ports = {node: self._listen(node, bundle) for node in self.nodes}
        return bundle

    def _accept(self, listener, port, bundle):
        with suppress(OSError):
            while True:
                service, _ = listener.accept()
                store = socket.create_connection(("127.0.0.1", port))
                self.sockets += [service, store]
                link = SimpleNamespace(service=service, store=store, doomed=False, scouts=False)
                link.bundle = bundle or self._new_bundle()
                in_background(self._relay_commands, link)
                in_background(self._relay_replies, link)

    def _relay_commands(self, link):
        with suppress(OSError):
            while data := link.service.recv(1 << 20):
                pattern, released = self.pattern, self.released
                link.scouts = b"\r\nSLOTS\r\n" in data
                if pattern and pattern in data and self.lose_reply:
                    self.pattern, self.lose_reply = None, False
                    link.doomed = True
                elif pattern and pattern in data:
                    link.bundle.gate = released
                    self.caught.set()
                if link.bundle.gate and not link.scouts:
                    link.bundle.gate.wait()
                link.store.sendall(data)

    @staticmethod
    def _relay_replies(link):
        with suppress(OSError):
            while (data := link.store.recv(1 << 20)) and not link.doomed:
                for real, own in link.bundle.ports.items() if link.scouts else ():
                    data = data.replace(b":%d\r\n" % real, b":%d\r\n" % own)
                link.service.sendall(data)
            link.service.shutdown(socket.SHUT_RDWR)
