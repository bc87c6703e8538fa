"""Reading a recreated topic from its start without repeating a record.

The client follows a recreated topic silently, at the old offsets. So some records of the new topic
can be polled before the next metadata refresh shows its new id.
"""

import time
from collections import deque
from itertools import compress

from consumers.kafka.merge import MergedRecords

MAX_UNCONFIRMED_POLLS = 256

RecordKey = tuple[int, int, int]
"""Partition, offset and timestamp."""


class ReplayFilter:
    def __init__(self) -> None:
        self._unconfirmed: deque[tuple[float, MergedRecords]] = deque(maxlen=MAX_UNCONFIRMED_POLLS)
        """The time and result, without values, of each poll since the topic id was confirmed."""
        self._polled: set[RecordKey] = set()
        self._last_offsets: dict[int, int] = {}
        """The last offset in ``_polled`` of each partition that has not been read past it."""

    def confirm_topic(self, confirmed_at: float) -> None:
        """Forget the polls before the monotonic time ``confirmed_at``."""
        while self._unconfirmed and self._unconfirmed[0][0] < confirmed_at:
            self._unconfirmed.popleft()

    def begin_replay(self) -> None:
        self._polled = {key for _, merged in self._unconfirmed for key in _get_keys(merged)}
        self._last_offsets = {partition: offset for partition, offset, _ in sorted(self._polled)}

    def remove_polled(self, merged: MergedRecords) -> MergedRecords:
        """Return the records that were not polled before ``begin_replay``, and remember them."""
        if self._last_offsets:
            is_new = [key not in self._polled for key in _get_keys(merged)]
            for partition, offset in zip(merged.partitions, merged.offsets, strict=True):
                if offset >= self._last_offsets.get(partition, offset + 1):
                    del self._last_offsets[partition]
            merged = MergedRecords(
                values=list(compress(merged.values, is_new)),
                partitions=list(compress(merged.partitions, is_new)),
                offsets=list(compress(merged.offsets, is_new)),
                timestamps=merged.timestamps[is_new],
            )
        self._unconfirmed.append((time.monotonic(), merged._replace(values=[])))
        return merged


def _get_keys(merged: MergedRecords) -> list[RecordKey]:
    return list(zip(merged.partitions, merged.offsets, merged.timestamps.tolist(), strict=True))
