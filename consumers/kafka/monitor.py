"""A topic's metadata, refreshed in a thread so that fetching never waits for it."""

import threading
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from confluent_kafka.admin import OffsetSpec

from consumers.kafka.admin import REQUEST_TIMEOUT, TopicAdmin
from nplsa.errors import TransientError

REFRESH_SECONDS = 2.0
MIN_REFRESH_SECONDS = 0.1


class OffsetRange(NamedTuple):
    start: int
    end: int
    """The last stable offset."""
    initial: int
    """Where a reader with no position begins."""


@dataclass(frozen=True)
class TopicMetadata:
    requested_at: float
    """The monotonic time before the first request was sent."""
    topic_id: str | None = None
    partitions: list[int] = field(default_factory=list)
    """Empty if the topic does not exist, or on an ``error``."""
    ranges: dict[int, OffsetRange] = field(default_factory=dict)
    """Only the partitions whose leader answered."""
    error: str | None = None


class TopicMonitor:
    """``metadata`` is replaced whole by each refresh."""

    def __init__(self, admin: TopicAdmin, start_time: float | None) -> None:
        """Make the first refresh, and raise ``TransientError`` if the cluster is unreachable."""
        self.start_time = start_time
        """The time of ``OffsetRange.initial`` in seconds since 1970; None for the log's start."""
        self._admin = admin
        self._wakeup = threading.Event()
        self._closing = threading.Event()
        deadline = time.monotonic() + REQUEST_TIMEOUT
        self.metadata = self._fetch_metadata()
        # The partitions of a new topic refuse requests for a moment.
        while len(self.metadata.ranges) < len(self.metadata.partitions):
            if time.monotonic() > deadline:
                break
            time.sleep(MIN_REFRESH_SECONDS)
            self.metadata = self._fetch_metadata()
        self._thread = threading.Thread(target=self._run, name="kafka-metadata", daemon=True)
        self._thread.start()

    def request_refresh(self) -> None:
        self._wakeup.set()

    def close(self) -> None:
        self._closing.set()
        self._wakeup.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closing.wait(MIN_REFRESH_SECONDS):
            self._wakeup.wait(REFRESH_SECONDS)
            self._wakeup.clear()
            if self._closing.is_set():
                return
            try:
                self.metadata = self._fetch_metadata()
            except TransientError as error:
                self.metadata = TopicMetadata(time.monotonic(), error=str(error))

    def _fetch_metadata(self) -> TopicMetadata:
        requested_at = time.monotonic()
        start_time = self.start_time
        topic_id, leaders = self._admin.describe_topic()
        ends = self._admin.list_offsets(leaders, OffsetSpec.latest())
        responsive = {partition: leaders[partition] for partition in ends}
        initials = {}
        if start_time is not None:
            spec = OffsetSpec.for_timestamp(max(round(start_time * 1000), 0))
            # No offset means that no record is so late, if the leader answers the next request.
            initials = ends | self._admin.list_offsets(responsive, spec)
        starts = self._admin.list_offsets(responsive, OffsetSpec.earliest())
        ranges = {
            partition: OffsetRange(start, ends[partition], initials.get(partition, start))
            for partition, start in starts.items()
        }
        return TopicMetadata(requested_at, topic_id, list(leaders), ranges)
