"""Serving HTTP from a thread beside the loop."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from nplsa.errors import NplsaError
from service.http.routes import make_app
from service.settings import DEFAULT_LISTEN_ADDRESS, ListenAddress, Settings
from service.status import ServiceStatus

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 500
REQUEST_TIMEOUT = 10


class _RequestTimeoutProtocol(H11Protocol):
    """Closes a connection that sends no complete request within ``REQUEST_TIMEOUT``."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.loop.call_later(REQUEST_TIMEOUT, self._close_if_idle, self.cycle)

    def on_response_complete(self) -> None:
        self.loop.call_later(REQUEST_TIMEOUT, self._close_if_idle, self.cycle)
        super().on_response_complete()

    def _close_if_idle(self, previous_cycle: object) -> None:
        if self.cycle is previous_cycle:
            self.transport.close()


@contextmanager
def serve_http(status: ServiceStatus, settings: Settings) -> Iterator[ListenAddress]:
    """Serve while the block runs, and yield the address that is bound."""
    closing = threading.Event()
    with _bind_socket(settings.listen) as listener:
        # With Nagle's algorithm, a small response waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = ListenAddress(*listener.getsockname()[:2])
        config = uvicorn.Config(
            make_app(status, settings, closing.is_set),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            http=_RequestTimeoutProtocol,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=1,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
        log.info("serving on %s/", address.url)
        thread.start()
        try:
            yield address
        finally:
            closing.set()
            server.should_exit = True
            thread.join(3)


def _bind_socket(listen: ListenAddress | None) -> socket.socket:
    """Bind ``listen``; or else loopback, on the default port if it is free."""
    address = listen or DEFAULT_LISTEN_ADDRESS
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if listen:
            raise NplsaError(f"cannot listen on {address.url}: {error.strerror}") from error
        log.warning("port %d is taken, so a free one is used", DEFAULT_LISTEN_ADDRESS.port)
        return socket.create_server(DEFAULT_LISTEN_ADDRESS._replace(port=0))
