"""Bluesky's Jetstream, over a WebSocket, from a cursor that the checkpoint owns."""

import logging
import math
import time
from collections.abc import Collection
from contextlib import ExitStack
from typing import Any

import numpy as np
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect

from consumers.base import MAX_RECORD_BYTES, Chunk, PollLimit, Source
from consumers.jetstream.cursor import MIN_TIME_CURSOR, Cursor, Event, parse_event
from consumers.jetstream.subscription import Subscription
from nplsa.retry import generate_backoff_delays

log = logging.getLogger(__name__)

MAX_BACKOFF_SECONDS = 30.0
CONNECT_TIMEOUT = 5
MAX_QUEUED_FRAMES = 4096
MAX_QUOTED_BYTES = 200


class JetstreamSource(Source):
    is_live = True

    def __init__(self, url: str, start: float | None = None) -> None:
        """``start`` is ``--start``: seconds since 1970, or -inf or inf for either end."""
        self._subscription = Subscription(url)
        self.name = self._subscription.name
        self._origin = f"jetstream:{self._subscription.host}"
        self._initial_cursor = self._subscription.initial_cursor
        if start is not None:
            self._initial_cursor = (
                None if start == math.inf else round(max(start * 1e6, MIN_TIME_CURSOR))
            )
        self._cursor = Cursor(None, self._initial_cursor)
        self._socket: ClientConnection | None = None
        self._exit_stack = ExitStack()
        self._is_first_event = False
        self._refusal_count = 0
        """How many cursors in a row the server has refused as too old."""
        self._retry_at = 0.0
        self._retry_delays = generate_backoff_delays(MAX_BACKOFF_SECONDS)

    def find_position_key(self, keys: Collection[str]) -> str | None:
        """Format 1 kept the position under the host's name, whatever the filters."""
        return next((key for key in (self.name, self._origin) if key in keys), None)

    def open(self, position: Any) -> None:
        self._cursor = Cursor(position, self._initial_cursor)

    def poll(self, limit: PollLimit, timeout: float) -> list[Chunk]:
        deadline = time.monotonic() + timeout
        if not self._socket and time.monotonic() < self._retry_at:
            time.sleep(timeout)
            return []
        try:
            self._socket = self._socket or self._connect()
        except (OSError, WebSocketException) as error:
            self._handle_disconnect(error)
            return []
        records: list[bytes] = []
        events: list[Event] = []
        byte_count = 0
        try:
            while len(records) < limit.record_count and byte_count < limit.byte_count:
                frame = self._socket.recv(max(deadline - time.monotonic(), 0), decode=False)
                if self._accept_event(event := parse_event(frame), frame):
                    records.append(frame)
                    events.append(event)
                    byte_count += len(frame)
        except TimeoutError:
            pass
        except (OSError, WebSocketException) as error:
            self._handle_disconnect(error)
        if not records:
            return []
        self._retry_delays = generate_backoff_delays(MAX_BACKOFF_SECONDS)
        chunk = Chunk(
            records=records,
            origin=self._origin,
            offsets=[event.sequence or event.time_us for event in events],
            timestamps=np.array([event.time_us / 1e6 or math.nan for event in events]),
        )
        return [chunk]

    def get_position(self) -> Any:
        return self._cursor.get_position()

    def close(self) -> None:
        self._exit_stack.close()

    def _connect(self) -> ClientConnection:
        # After a refusal, ask for the oldest events by time; after another, for the live end.
        cursors = (self._cursor.begin_replay(), MIN_TIME_CURSOR, None)
        requested_at = time.time()
        connection = connect(
            self._subscription.build_url(cursors[min(self._refusal_count, len(cursors) - 1)]),
            max_size=MAX_RECORD_BYTES,
            max_queue=MAX_QUEUED_FRAMES,
            open_timeout=CONNECT_TIMEOUT,
            close_timeout=1,
        )
        socket = self._exit_stack.enter_context(connection)
        self._cursor.start = self._cursor.start or round(requested_at * 1e6)
        self._is_first_event = True
        self._refusal_count = 0
        self.error = None
        return socket

    def _accept_event(self, event: Event, frame: bytes) -> bool:
        if event.is_notice:
            log.warning("%s sent the notice %r", self._origin, frame[:MAX_QUOTED_BYTES])
            return False
        if self._is_first_event and event.time_us:
            self._is_first_event = False
            if missed_count := self._cursor.count_missed(event):
                self.missed_count += missed_count
                log.error(
                    "%s no longer has the events after the cursor, so posts were missed; "
                    "continuing from %s",
                    self._origin,
                    np.datetime64(event.time_us // 10**6, "s"),
                )
        return self._cursor.advance(event)

    def _handle_disconnect(self, error: Exception) -> None:
        self.close()
        self._socket = None
        self.error = f"lost {self._origin}: {error}"
        if isinstance(error, InvalidStatus):
            body = bytes(error.response.body or b"")
            self.error += f" {body[:MAX_QUOTED_BYTES]!r}" if body else ""
            if b"cursortooold" in body.lower().replace(b" ", b""):
                self._refusal_count += 1
        elif (
            isinstance(error, ConnectionClosed)
            and error.sent
            and error.sent.code == CloseCode.MESSAGE_TOO_BIG
        ):
            self._subscription.limit_message_size(MAX_RECORD_BYTES)
            self.missed_count += 1
        delay = next(self._retry_delays)
        self._retry_at = time.monotonic() + delay
        log.warning("%s. Trying again in %g s", self.error, delay)
