"""The interface of a record source."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nplsa.jit.types import Float64Array

MAX_RECORD_BYTES = 16 << 20
"""A longer record is counted as ``too_large``, and is never held in memory whole."""


@dataclass
class Chunk:
    """Consecutive records of one source."""

    records: list[bytes]
    origin: str
    """The file, topic or host, as log messages and dead letters name it."""
    offsets: Sequence[int]
    """Each record's line number, offset or cursor."""
    from_broker: bool = False
    """Whether the records are Kafka messages, which need not be JSON."""
    source_name: str | None = None
    """The file or topic, if this run reads it from its start and so can validate all of it."""
    byte_count: int = 0
    """The total length of ``records``; computed if it is not given."""
    timestamps: Float64Array | None = None
    """The source's own time for each record, in seconds since 1970; NaN where it has none."""
    partitions: Sequence[int] | None = None
    """Each record's Kafka partition."""

    def __post_init__(self) -> None:
        self.byte_count = self.byte_count or sum(map(len, self.records))

    def get_location(self, index: int) -> str:
        """Return ``file:line`` or ``topic/partition:offset`` for the record at ``index``."""
        if self.partitions is None:
            return f"{self.origin}:{self.offsets[index]}"
        return f"{self.origin}/{self.partitions[index]}:{self.offsets[index]}"


class PollLimit(NamedTuple):
    """The most that one poll returns. The record that reaches ``byte_count`` is its last."""

    record_count: int
    byte_count: int


class Source(ABC):
    name: str
    """The key of its position in a checkpoint."""
    is_live: bool
    """Whether records arrive over time, so that a poll may return none."""
    ended = False
    missed_count = 0
    """The number of records that expired before they could be read."""
    error: str | None = None
    """Why it cannot be read at present."""

    def find_position_key(self, keys: Collection[str]) -> str | None:
        """Return the one of a checkpoint's position ``keys`` that belongs to this source."""
        return self.name if self.name in keys else None

    def describe_mismatch(self, position: Any) -> str | None:
        """Return the name of the source that saved ``position``, if it only shares this key."""
        return None

    def open(self, position: Any) -> None:  # noqa: B027
        """Start from a result of ``get_position``, or from the beginning if it is None."""

    @abstractmethod
    def poll(self, limit: PollLimit, timeout: float, /) -> list[Chunk]:
        """Return the next records, waiting at most about ``timeout`` seconds for any."""

    def drain(self) -> list[Chunk]:
        """Return the records that were taken from the input and that a restart cannot read."""
        return []

    def get_position(self) -> Any:
        """Return the end of the records polled so far, as JSON; None if it cannot be resumed."""
        return None

    def commit(self, position: Any, wait: bool) -> None:  # noqa: B027
        """Acknowledge that ``position`` is in a saved checkpoint."""

    def is_deterministic(self) -> bool:
        """Return whether a restart would read the same records in the same order."""
        return False

    def get_lag(self) -> int:
        """Return the number of records that are known to be waiting."""
        return 0

    def get_event_time(self) -> float:
        """Return about the time of the last records polled, in seconds since 1970; else 0."""
        return 0.0

    def get_byte_progress(self) -> tuple[int, int]:
        """Return the bytes read and the total bytes, or zeros if the total is unknown."""
        return 0, 0

    def close(self) -> None:  # noqa: B027
        pass
