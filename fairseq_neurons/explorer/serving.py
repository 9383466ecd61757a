"""Listening on this machine alone, behind a token."""

import errno
import secrets
import socket
from collections.abc import Sequence

import uvicorn

from fairseq_neurons.runtime.errors import InputError

HOST = "127.0.0.1"
USUAL_PORTS = range(8765, 8785)


def listen(port: int | None) -> socket.socket:
    """On `port`, where 0 is any free one; or else on the first of the usual ports that is free."""
    candidates: Sequence[int] = [*USUAL_PORTS, 0] if port is None else [port]
    for candidate in candidates:
        try:
            return socket.create_server((HOST, candidate))
        except OSError as error:
            problem = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
    raise InputError(f"port {candidate} {problem}: give another --port, or leave it out to get a free one")


class Server:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self.port: int = listener.getsockname()[1]
        self.token = secrets.token_hex(24)
        self.url = f"http://{HOST}:{self.port}/?token={self.token}"
        self._server: uvicorn.Server | None = None

    def run(self, app: object) -> None:
        """Until Ctrl-C or `stop`. There is no access log, since it would hold the token."""
        # Without this, each answer's body waits 40 ms for its headers to be acknowledged.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            app,  # type: ignore[arg-type]
            log_config=None,
            access_log=False,
            lifespan="off",
            proxy_headers=False,
            ws="none",
        )
        self._server = uvicorn.Server(config)
        self._server.run([self._listener])

    def stop(self) -> None:
        if self._server is not None:
            self._server.should_exit = True
