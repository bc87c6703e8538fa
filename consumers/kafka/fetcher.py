"""Fetching a topic's partitions into queues of bounded size, and merging those by time."""

import time
from collections.abc import Callable
from itertools import groupby
from typing import Any

from confluent_kafka import KafkaError, Message, TopicPartition

from consumers.base import PollLimit
from consumers.kafka.merge import MergedRecords, PostTimeFunction, get_window_size, merge_queues
from consumers.kafka.partition import FetchFailure, PartitionState

MAX_QUEUED_BYTES = 32 << 20
"""Above this total, each partition that holds more than an equal share of it is paused."""
BACKLOG_FETCH_COUNT = 2000
BACKLOG_FETCH_TIMEOUT = 0.01
TOMBSTONE = b"null"

ValueFunction = Callable[[list[Any]], list[bytes]]


def get_raw_values(messages: list[Any]) -> list[bytes]:
    return [value or TOMBSTONE for value in map(Message.value, messages)]


class PartitionFetcher:
    """Uses only those calls of the consumer that never wait for a broker beyond their timeout."""

    def __init__(
        self,
        consumer: Any,
        topic: str,
        get_values: ValueFunction,
        read_post_times: PostTimeFunction,
    ) -> None:
        self.partitions: dict[int, PartitionState] = {}
        self._consumer = consumer
        self._topic = topic
        self._get_values = get_values
        self._read_post_times = read_post_times
        self._is_client_queue_empty = True

    def assign(self, partition: int) -> None:
        """Start fetching at the partition's ``fetch_offset``."""
        state = self.partitions[partition]
        epoch = state.get_epoch(state.fetch_offset)
        position = TopicPartition(self._topic, partition, state.fetch_offset)
        if epoch is not None:
            position = TopicPartition(self._topic, partition, state.fetch_offset, "", epoch)
        self._consumer.incremental_assign([position])
        state.is_assigned = True
        state.is_at_end = False
        state.waited_seconds = 0.0
        state.failure = None

    def unassign(self, partition: int) -> None:
        state = self.partitions[partition]
        if state.is_assigned:
            self._set_paused(partition, False)
            self._consumer.incremental_unassign([TopicPartition(self._topic, partition)])
            state.is_assigned = False

    def poll(self, limit: PollLimit, timeout: float) -> MergedRecords | None:
        """Return the next records in time order, or None if ``timeout`` passes first."""
        deadline = time.monotonic() + timeout
        is_late = False
        while True:
            queues = {key: state.queue for key, state in self.partitions.items() if state.queue}
            awaited = {key for key in self.partitions if self._is_awaited(key)}
            starved = self._find_starved(awaited, limit, len(awaited | queues.keys()))
            self._limit_memory()
            if queues and not starved:
                return merge_queues(queues, awaited, limit, self._read_post_times)
            if is_late:
                return None
            started_at = time.monotonic()
            if queues or any(state.get_lag() for state in starved):
                self._fetch(BACKLOG_FETCH_COUNT, BACKLOG_FETCH_TIMEOUT)
                is_late = time.monotonic() >= deadline or not any(
                    state.get_lag() or state.queue for state in self.partitions.values()
                )
            else:
                self._fetch(limit.record_count, max(deadline - started_at, 0))
                is_late = True
            if queues:
                for state in starved:
                    state.waited_seconds += time.monotonic() - started_at

    def _is_awaited(self, partition: int) -> bool:
        state = self.partitions[partition]
        # An open transaction keeps the high watermark above the last offset that can be read.
        if not state.is_assigned or (state.is_at_end and self._is_client_queue_empty):
            return state.is_awaited(high_watermark=0)
        position = TopicPartition(self._topic, partition)
        return state.is_awaited(self._consumer.get_watermark_offsets(position, cached=True)[1])

    def _find_starved(
        self, awaited: set[int], limit: PollLimit, active_count: int
    ) -> list[PartitionState]:
        """Return the awaited partitions whose queues are too short to be merged."""
        return [
            state
            for state in map(self.partitions.__getitem__, awaited)
            if len(state.queue) < get_window_size(limit, active_count)
            and state.memory_bytes < MAX_QUEUED_BYTES / len(self.partitions) / 2
        ]

    def _limit_memory(self) -> None:
        is_full = sum(state.memory_bytes for state in self.partitions.values()) > MAX_QUEUED_BYTES
        for partition, state in self.partitions.items():
            share = state.memory_bytes * len(self.partitions) / MAX_QUEUED_BYTES
            if share < 0.5:
                self._set_paused(partition, False)
            elif is_full and share > 1 and state.is_assigned:
                self._set_paused(partition, True)

    def _set_paused(self, partition: int, is_paused: bool) -> None:
        state = self.partitions[partition]
        if state.is_paused != is_paused:
            state.is_paused = is_paused
            change = self._consumer.pause if is_paused else self._consumer.resume
            change([TopicPartition(self._topic, partition)])

    def _fetch(self, count: int, timeout: float) -> None:
        messages = self._consumer.consume(count, timeout)
        self._is_client_queue_empty = len(messages) < count
        events = list(filter(Message.error, messages))
        if events:
            messages = [message for message in messages if not message.error()]
        for event in events:
            if event.error().code() != KafkaError._PARTITION_EOF:
                self._handle_error(event)
        for partition, group in groupby(messages, Message.partition):
            # After an error the client may have skipped records, so these are fetched again.
            if (state := self.partitions[partition]).is_assigned:
                run = list(group)
                state.add_messages(run, self._get_values(run))
        for event in events:
            # Only end-of-partition events are left, since an error unassigns its partition.
            partition = event.partition()
            if partition in self.partitions and self.partitions[partition].is_assigned:
                self.partitions[partition].mark_end(event.offset())

    def _handle_error(self, event: Any) -> None:
        failure = FetchFailure(
            failed_at=time.monotonic(),
            message=event.error().str(),
            is_out_of_range=event.error().code() == KafkaError._AUTO_OFFSET_RESET,
        )
        partition = event.partition()
        for affected in [partition] if partition in self.partitions else self.partitions:
            self.unassign(affected)
            self.partitions[affected].failure = failure
