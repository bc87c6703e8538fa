"""A local Jetstream server, written from the protocol's lexicon, for both versions."""

import json
import threading
from datetime import UTC, datetime
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

V1_PATH = "/subscribe"
V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
START_US = 1_767_225_600_000_000


class JetstreamServer:
    """Serves the events from ``first_index`` up to ``end_index``, then keeps the socket open.

    Event ``index`` is a post with that rkey. ``operations_per_commit`` of them share one time.
    """

    def __init__(self, end_index, operations_per_commit=1, interval_us=100_000):
        self.first_index = 0
        self.end_index = end_index
        self.sequence_base = 1000
        self.clock_offset_us = 0
        self.events_per_connection = None
        self.refuses_time_cursors = False
        self.texts = {}
        self.queries = []
        self._operations_per_commit = operations_per_commit
        self._interval_us = interval_us
        self._server = serve(self._stream, "127.0.0.1", 0, process_request=self._check_cursor)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def get_time_us(self, index):
        commit_index = index // self._operations_per_commit
        return START_US + self.clock_offset_us + commit_index * self._interval_us

    def _get_cursor_value(self, index, cursor):
        return self.get_time_us(index) if cursor >= 10**15 else self.sequence_base + index

    def _is_too_old(self, cursor):
        return self.first_index and 0 < cursor < self._get_cursor_value(self.first_index, cursor)

    def _check_cursor(self, connection, request):
        query = parse_qs(urlsplit(request.path).query)
        self.queries.append(query)
        connection.cursor = cursor = int(query.get("cursor", [0])[0])
        is_refused = request.path.startswith(V2_PATH) and self._is_too_old(cursor)
        if is_refused and (cursor < 10**15 or self.refuses_time_cursors):
            return connection.respond(HTTPStatus.BAD_REQUEST, '{"error": "CursorTooOld"}')
        return None

    def _stream(self, connection):
        is_v2 = connection.request.path.startswith(V2_PATH)
        cursor = connection.cursor
        frames = [
            self._encode_event(index, is_v2)
            for index in range(self.first_index, self.end_index)
            if self._get_cursor_value(index, cursor) >= cursor
        ]
        max_size = int(self.queries[-1].get("maxMessageSizeBytes", [1 << 30])[0])
        frames = [frame for frame in frames if len(frame) <= max_size]
        if is_v2 and self._is_too_old(cursor):
            notice = {"$type": "network.bsky.jetstream.subscribeEvents#info"}
            payload = notice | {"name": "OutdatedCursor"}
            frames.insert(0, json.dumps({"$type": "message", "payload": payload}))
        try:
            for frame in frames[: self.events_per_connection]:
                connection.send(frame)
            if self.events_per_connection is None:
                connection.recv()
        except ConnectionClosed:
            pass

    def _encode_event(self, index, is_v2):
        did = f"did:plc:author{index // self._operations_per_commit}"
        time_us = self.get_time_us(index)
        commit = {
            "rev": f"rev{index // self._operations_per_commit}",
            "operation": "create",
            "collection": "app.bsky.feed.post",
            "rkey": str(index),
            "record": {"text": self.texts.get(index, f"harbour bridge closed {index}")},
        }
        if not is_v2:
            return json.dumps({"did": did, "time_us": time_us, "kind": "commit", "commit": commit})
        payload = {
            "$type": "network.bsky.jetstream.subscribeEvents#commit",
            "seq": self.sequence_base + index,
            "did": did,
            "time": datetime.fromtimestamp(time_us / 1e6, UTC).isoformat(),
        }
        return json.dumps({"$type": "message", "payload": payload | commit})
