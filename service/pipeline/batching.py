"""When a batch is due. Policies are handed the time, so that tests need no real clock."""

from consumers.base import Chunk, PollLimit

BATCH_LIMIT = PollLimit(record_count=2000, byte_count=32 << 20)
EFFICIENT_BATCH_SIZE = 500
"""A live feed's batch of this many records waits for no more, since its fixed cost is small."""


class RecordBuffer:
    """Records that wait to be learned as one batch."""

    def __init__(self, limit: PollLimit) -> None:
        self.chunks: list[Chunk] = []
        self.remaining = limit
        self.record_count = 0
        self._first_added_at = 0.0
        self._held_record_count: int | None = None

    def add(self, chunks: list[Chunk], now: float) -> None:
        if self.is_empty:
            self._first_added_at = now
        for chunk in chunks:
            self.chunks.append(chunk)
            self.record_count += len(chunk.records)
            self.remaining = PollLimit(
                record_count=self.remaining.record_count - len(chunk.records),
                byte_count=self.remaining.byte_count - chunk.byte_count,
            )

    @property
    def is_empty(self) -> bool:
        return not self.record_count

    @property
    def is_full(self) -> bool:
        return min(self.remaining) <= 0

    def is_due(self, now: float, timeout: float | None) -> bool:
        """Return whether the buffer is full, or its first record has waited ``timeout`` seconds."""
        if self.is_empty or self.record_count == self._held_record_count:
            return False
        return self.is_full or (timeout is not None and now - self._first_added_at >= timeout)

    def hold(self) -> bool:
        """Postpone the batch until more records arrive. Return whether it was held before."""
        was_held = self._held_record_count is not None
        self._held_record_count = self.record_count
        return was_held


class IntervalTimer:
    def __init__(self, seconds: float, now: float) -> None:
        self._seconds = seconds
        self._reset_at = now

    def is_due(self, now: float) -> bool:
        return now - self._reset_at >= self._seconds

    def reset(self, now: float) -> None:
        self._reset_at = now
