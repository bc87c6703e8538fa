"""Where to resume in Jetstream, and which replayed events have already been read.

Sequence numbers belong to one server instance, and the operations of a commit share one time. So
a connection resumes by time, a few seconds early, and drops the events whose content it has seen.
"""

import hashlib
import struct
from base64 import b64decode, b64encode
from collections import deque
from datetime import datetime
from itertools import starmap
from typing import Any, NamedTuple

import msgspec

REWIND_MICROSECONDS = 5_000_000
"""More than the difference between the times that two instances give one event."""
HISTORY_MICROSECONDS = 2 * REWIND_MICROSECONDS
MAX_HISTORY_EVENTS = 20_000
MIN_TIME_CURSOR = 10**15
"""The server reads a smaller cursor as a sequence number."""
_HISTORY_ENTRY = struct.Struct("<qq")


class _Record(msgspec.Struct, gc=False):
    text: Any = None


class _Upstream(msgspec.Struct, gc=False):
    """An event of the relay. Its ``seq`` and ``time`` are the same on every instance."""

    seq: Any = None
    time: Any = None
    active: Any = None


class _Commit(msgspec.Struct, gc=False):
    operation: Any = None
    collection: Any = None
    rkey: Any = None
    rev: Any = None
    record: _Record | None = None


class _Body(_Commit, gc=False):
    """A version 1 event, or the payload of a version 2 frame."""

    type: str = msgspec.field(name="$type", default="")
    did: Any = None
    seq: int = 0
    time_us: int = 0
    time: datetime | None = None
    commit: _Commit | None = None
    account: _Upstream | None = None
    identity: _Upstream | None = None
    sync: _Upstream | None = None
    payload: "_Body | None" = None


_decode_body = msgspec.json.Decoder(_Body).decode


class Event(NamedTuple):
    time_us: int
    """0 if the frame has no valid time."""
    sequence: int
    """0 in version 1."""
    digest: int
    """A hash of the content, equal on every instance and in both versions."""
    is_notice: bool = False
    """Whether it is the server's message about the connection."""


def parse_event(frame: bytes) -> Event:
    try:
        outer = _decode_body(frame)
        body = outer.payload or outer
        commit = body.commit or body
        content = msgspec.json.encode(
            [
                body.did,
                [commit.operation, commit.collection, commit.rkey, commit.rev, commit.record],
                [body.account, body.identity, body.sync],
            ]
        )
        time_us = round(body.time.timestamp() * 1e6) if body.time else body.time_us
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return Event(0, 0, _compute_digest(frame))
    time_us = time_us if 0 < time_us < 1 << 63 else 0
    is_notice = outer.type == "error" or body.type.endswith("#info")
    return Event(time_us, body.seq, _compute_digest(content if time_us else frame), is_notice)


def _compute_digest(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=6).digest())


class Cursor:
    def __init__(self, position: Any, start: int | None) -> None:
        """``position`` is a result of ``get_position``; ``start`` is the cursor without one."""
        self.start = start
        """The cursor to request until an event has been read; None for the live end."""
        self._time_us = 0
        self._sequence = 0
        self._history: deque[tuple[int, int]] = deque()
        """The time and digest of the latest events."""
        self._horizon_us = 0
        """The time of the last event that left ``_history``."""
        self._skips_start_event = False
        if isinstance(position, dict):
            self.start = position["start"]
            self._time_us = position["time_us"]
            self._sequence = position["sequence"]
            self._history = deque(_HISTORY_ENTRY.iter_unpack(b64decode(position["history"])))
            self._horizon_us = position["horizon_us"]
            self._skips_start_event = position["skips_start_event"]
        elif position:  # format 1: the time or sequence number of the last event
            self.start = position
            self._skips_start_event = True
        self._position: Any = None
        self._replayed_digests: set[int] = set()
        self._replay_end_us = 0
        self._replayed_to_us = 0
        """The time of the last event received, if it was a replayed one."""

    def get_position(self) -> Any:
        if not self._position or self._position["start"] != self.start:
            history = b"".join(starmap(_HISTORY_ENTRY.pack, self._history))
            self._position = {
                "start": self.start,
                "time_us": self._time_us,
                "sequence": self._sequence,
                "history": b64encode(history).decode(),
                "horizon_us": self._horizon_us,
                "skips_start_event": self._skips_start_event,
            }
        return self._position

    def begin_replay(self) -> int | None:
        """Return the cursor for a new connection."""
        if not self._time_us:
            return self.start
        self._replayed_digests = {digest for _, digest in self._history}
        self._replay_end_us = self._time_us + HISTORY_MICROSECONDS
        # A replay that was cut off continues, or short connections would never get past it.
        return max(self._time_us - REWIND_MICROSECONDS, self._horizon_us + 1, self._replayed_to_us)

    def count_missed(self, first_event: Event) -> int:
        """Return the size of the gap before a connection's ``first_event``; 1 if it is unknown.

        A server that still has the last event that was read replays it.
        """
        last_sequence = self._sequence
        if self._time_us:
            has_gap = first_event.time_us > self._time_us and not self._is_replayed(first_event)
        elif self._skips_start_event and self.start:
            has_gap = self._get_cursor_value(first_event) > self.start
            last_sequence = self.start if self.start < MIN_TIME_CURSOR else 0
        else:
            return 0
        if has_gap and 0 < last_sequence < first_event.sequence:
            return first_event.sequence - last_sequence - 1
        return int(has_gap)

    def advance(self, event: Event) -> bool:
        """Record ``event`` as read, and return whether it is new."""
        if self._is_replayed(event):
            self._replayed_to_us = min(event.time_us, self._time_us - 1)
            return False
        self._replayed_to_us = 0
        is_new = not (self._skips_start_event and self._get_cursor_value(event) == self.start)
        if self._skips_start_event and event.time_us:
            self._skips_start_event = False
        if event.time_us:
            if not self._time_us:  # do not rewind to before the first event
                self._horizon_us = event.time_us - 1
            self._time_us = max(self._time_us, event.time_us)
            self._sequence = event.sequence
            if event.time_us > self._replay_end_us:
                self._replay_end_us = 0
        self._history.append((self._time_us, event.digest))
        while (
            len(self._history) > MAX_HISTORY_EVENTS
            or 0 < self._history[0][0] < self._time_us - HISTORY_MICROSECONDS
            or (self._time_us and not self._history[0][0])
        ):
            self._horizon_us = max(self._horizon_us, self._history.popleft()[0])
        self._position = None
        return is_new

    def _is_replayed(self, event: Event) -> bool:
        return bool(self._replay_end_us) and (
            event.digest in self._replayed_digests or 0 < event.time_us <= self._horizon_us
        )

    def _get_cursor_value(self, event: Event) -> int:
        """Return the event's time or sequence number, whichever ``start`` is."""
        return event.time_us if (self.start or 0) >= MIN_TIME_CURSOR else event.sequence
