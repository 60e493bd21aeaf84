"""The viewer on a real socket, in a thread of the test's process, so that the encoder is loaded only once."""

import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from fastapi.testclient import TestClient

from timespot.web.server import create_app


def client_of(library, **options):
    """With no socket, and no indexing in the background."""
    app = create_app(library, **options)
    return TestClient(app, base_url="http://localhost", headers={"Authorization": f"Bearer {app.state.token}"})


@contextmanager
def indexing_client(library, **options):
    with client_of(library, **options) as client:
        client.app.state.viewer.start()
        yield client


def search(client, q, **options):
    return client.post("/api/search", json={"q": q} | options)


class Server:
    """It comes back on the same port after `stop`."""

    def __init__(self):
        self.port, self._running = 0, None

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}/"

    @property
    def invitation(self):
        """The address that `serve` prints."""
        return f"{self.address}?token={self.app.state.token}"

    def start(self, library, **options):
        self.app = create_app(library, **options)
        self.app.state.viewer.start()
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        server = uvicorn.Server(uvicorn.Config(self.app, log_level="critical", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        self._running = server, thread
        eventually(lambda: server.started)

    def stop(self):
        if self._running:
            (server, thread), self._running = self._running, None
            server.should_exit = True
            thread.join()


def eventually(ask, patience=90):
    """The first true answer."""
    deadline = time.monotonic() + patience
    while not (answer := ask()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.02)
    return answer
