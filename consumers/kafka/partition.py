"""The state of reading one Kafka partition."""

import re
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

from confluent_kafka import Message

from consumers.kafka.merge import RecordQueue
from consumers.kafka.monitor import OffsetRange

MAX_WAIT_SECONDS = 3.0
"""How long a partition that delivers nothing can hold up the records of the others."""
RECORD_OVERHEAD_BYTES = 128
"""The memory of a queued record besides its value."""
_DIVERGENCE_OFFSET = re.compile(r"broker end offset is (\d+)")


class FetchFailure(NamedTuple):
    failed_at: float
    message: str
    is_out_of_range: bool
    """Whether the leader does not have the offset, or has it from another leader epoch."""


@dataclass
class PartitionState:
    fetch_offset: int | None = None
    """The offset after the last fetched record; None until the starting point is known."""
    epochs: list[tuple[int, int]] = field(default_factory=list)
    """The first offset and the number of each leader epoch among the latest records."""
    queue: RecordQueue = field(default_factory=RecordQueue)
    end_offset: int = 0
    """The offset up to which records are known to exist."""
    stop_offset: int | None = None
    """The first known ``end_offset``, where ``--until-end`` stops."""
    is_end_stale: bool = False
    """Whether the leader has been unreachable since ``end_offset`` was last confirmed."""
    is_at_end: bool = False
    is_assigned: bool = False
    is_paused: bool = False
    waited_seconds: float = 0.0
    """How long other partitions' records have waited since this one last delivered."""
    failure: FetchFailure | None = None

    @property
    def next_offset(self) -> int | None:
        """The offset of the first record that has not been polled."""
        return self.queue.offsets[0] if self.queue else self.fetch_offset

    @property
    def memory_bytes(self) -> int:
        return self.queue.byte_count + RECORD_OVERHEAD_BYTES * len(self.queue)

    @property
    def has_reached_stop(self) -> bool:
        offset = self.next_offset
        return offset is not None and self.stop_offset is not None and offset >= self.stop_offset

    def get_lag(self) -> int:
        offset = self.next_offset
        return 0 if offset is None else max(self.end_offset - offset, len(self.queue))

    def get_epoch(self, offset: int | None) -> int | None:
        """Return the leader epoch of the last record before ``offset``."""
        epochs = (epoch for first, epoch in reversed(self.epochs) if first < (offset or 0))
        return next(epochs, None)

    def is_awaited(self, high_watermark: int) -> bool:
        """Return whether records are on their way, and the others should still wait for them."""
        if not self.is_assigned or self.waited_seconds >= MAX_WAIT_SECONDS:
            return False
        return self.is_end_stale or (self.fetch_offset or 0) < max(self.end_offset, high_watermark)

    def add_messages(self, messages: list[Any], values: list[bytes]) -> None:
        offsets = list(map(Message.offset, messages))
        timestamps = list(map(itemgetter(1), map(Message.timestamp, messages)))
        self.queue.extend(values, offsets, timestamps)
        if not self.epochs or self.epochs[-1][1] != messages[-1].leader_epoch():
            self._record_epochs(messages)
        self._advance(offsets[-1] + 1, is_at_end=False)

    def mark_end(self, offset: int) -> None:
        """Handle an end-of-partition event. Transaction markers and compaction leave gaps."""
        if offset >= (self.fetch_offset or 0):
            self._advance(offset, is_at_end=True)

    def set_end_stale(self, is_stale: bool) -> None:
        self.is_end_stale = is_stale
        self.waited_seconds = 0.0

    def find_resume_offset(self, offsets: OffsetRange) -> int:
        """Return where to fetch from, given the ``offsets`` that the log now has."""
        if self.fetch_offset is None:
            return offsets.initial
        offset = self.fetch_offset
        # Only the leader's refusal proves a truncation: a new leader may report an old end.
        if self.failure and self.failure.is_out_of_range:
            divergence = _DIVERGENCE_OFFSET.search(self.failure.message)
            offset = min(offset, int(divergence[1]) if divergence else offsets.end)
        return max(offset, offsets.start)

    def _advance(self, offset: int, is_at_end: bool) -> None:
        self.fetch_offset = offset
        self.is_at_end = is_at_end
        self.set_end_stale(False)

    def _record_epochs(self, messages: list[Any]) -> None:
        while len(self.epochs) > 1 and self.epochs[1][0] < self.queue.offsets[0]:
            del self.epochs[0]
        for message in messages:
            epoch = message.leader_epoch()
            if epoch is not None and (not self.epochs or self.epochs[-1][1] != epoch):
                self.epochs.append((message.offset(), epoch))
