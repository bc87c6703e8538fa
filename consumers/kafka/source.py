"""Records from all partitions of a Kafka topic, at offsets that the checkpoint owns."""

import logging
import math
import time
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from confluent_kafka import Consumer, KafkaException, TopicPartition

from consumers.address import KafkaAddress
from consumers.base import Chunk, PollLimit, Source
from consumers.kafka.admin import TopicAdmin
from consumers.kafka.config import REQUIRED_CONSUMER_CONFIG, KafkaSettings
from consumers.kafka.fetcher import PartitionFetcher, ValueFunction, get_raw_values
from consumers.kafka.merge import PostTimeFunction
from consumers.kafka.monitor import OffsetRange, TopicMetadata, TopicMonitor
from consumers.kafka.partition import PartitionState
from consumers.kafka.position import KafkaPosition
from consumers.kafka.replay_filter import ReplayFilter
from nplsa.errors import NplsaError, TransientError

log = logging.getLogger(__name__)

CONSUMER_CONFIG = REQUIRED_CONSUMER_CONFIG | {
    "check.crcs": True,
    "queued.min.messages": 20_000,
    "queued.max.messages.kbytes": 16 << 10,
    "max.partition.fetch.bytes": 256 << 10,
    "fetch.queue.backoff.ms": 5,
    # The broker collects a slow feed's records, so that each does not cost a request.
    "fetch.min.bytes": 32 << 10,
    "fetch.wait.max.ms": 100,
    "session.timeout.ms": 3000,  # with no group to join, only how long a commit may wait
    "heartbeat.interval.ms": 1000,
}
EVENT_TIME_SAMPLE_SIZE = 9


class KafkaSource(Source):
    """Assigns itself the partitions and joins no consumer group, so it never rebalances."""

    is_live = True
    _fetcher: PartitionFetcher
    _metadata: TopicMetadata

    def __init__(
        self,
        address: KafkaAddress,
        settings: KafkaSettings,
        read_post_times: PostTimeFunction,
        until_end: bool = False,
    ) -> None:
        self.name = f"kafka:{address.topic}"
        self._address = address
        self._settings = settings
        self._read_post_times = read_post_times
        self._until_end = until_end
        self._consumer: Any = None
        self._monitor: TopicMonitor | None = None
        self._partitions: dict[int, PartitionState] = {}
        self._topic_id: str | None = None
        self._source_name: str | None = None
        self._last_records: tuple[list[bytes], int] = ([], 0)
        self._event_time: float | None = 0.0
        self._replay_filter = ReplayFilter()

    def describe_mismatch(self, position: Any) -> str | None:
        """A topic of this name is another source if both the brokers and the cluster id differ."""
        saved = KafkaPosition.parse(position)
        if saved.cluster_id and saved.servers != self._address.servers:
            with suppress(TransientError):  # ``open`` checks again
                if saved.cluster_id != self._cluster_id:
                    return str(KafkaAddress(saved.servers, self._address.topic))
        return None

    def open(self, position: Any) -> None:
        get_values = self._make_value_function()
        _ = self._cluster_id
        if position and (other := self.describe_mismatch(position)):
            raise NplsaError(f"the checkpoint is of another cluster, {other}; give another --state")
        start = self._settings.start
        if position:
            saved = KafkaPosition.parse(position)
        elif start is None or start == -math.inf:
            saved = KafkaPosition(None, {})
            self._source_name = self._address.topic
        else:
            saved = KafkaPosition(None, {}, start_time=time.time() if start == math.inf else start)
        self._topic_id = saved.topic_id
        config = CONSUMER_CONFIG | {"group.id": self._settings.group}
        self._consumer = self._admin.make_client(Consumer, config)
        self._fetcher = PartitionFetcher(
            self._consumer, self._address.topic, get_values, self._read_post_times
        )
        self._partitions = self._fetcher.partitions
        for partition, offset in sorted(saved.offsets.items()):
            epochs = [(-1, saved.epochs[partition])] if partition in saved.epochs else []
            self._partitions[partition] = PartitionState(offset, epochs)
        self._monitor = TopicMonitor(self._admin, saved.start_time)
        self._metadata = self._monitor.metadata
        if not position and start == math.inf:  # exact, whatever the producers' clocks say
            for partition, offsets in self._metadata.ranges.items():
                self._partitions[partition] = PartitionState(offsets.end)
        with self._admin.translate_errors():
            self._apply_metadata(self._monitor)
        if self._until_end and not self._metadata.partitions:
            raise NplsaError(self.error)

    def poll(self, limit: PollLimit, timeout: float) -> list[Chunk]:
        assert self._monitor
        with self._admin.translate_errors():
            self._apply_metadata(self._monitor)
            merged = None if self._has_reached_stop() else self._fetcher.poll(limit, timeout)
        if any(_is_out_of_range(state) for state in self._partitions.values()):
            self._monitor.request_refresh()
        self.ended = self._has_reached_stop()
        if not (merged and (merged := self._replay_filter.remove_polled(merged)).values):
            return []
        self._last_records = (merged.values[-EVENT_TIME_SAMPLE_SIZE:], int(merged.timestamps[-1]))
        self._event_time = None
        chunk = Chunk(
            records=merged.values,
            origin=self._address.topic,
            offsets=merged.offsets,
            from_broker=True,
            source_name=self._source_name,
            timestamps=np.where(merged.timestamps > 0, merged.timestamps / 1000, np.nan),
            partitions=merged.partitions,
        )
        return [chunk]

    def get_position(self) -> Any:
        position = KafkaPosition(
            topic_id=self._topic_id,
            offsets={},
            cluster_id=self._cluster_id,
            servers=self._address.servers,
            start_time=self._monitor.start_time if self._monitor else None,
        )
        for partition, state in self._partitions.items():
            if (offset := state.next_offset) is not None:
                position.offsets[partition] = offset
            if (epoch := state.get_epoch(offset)) is not None:
                position.epochs[partition] = epoch
        return msgspec.to_builtins(position, str_keys=True)

    def commit(self, position: Any, wait: bool) -> None:
        """Commit the offsets to Kafka for lag monitoring tools. They are never read back."""
        offsets = [
            TopicPartition(self._address.topic, partition, offset)
            for partition, offset in KafkaPosition.parse(position).offsets.items()
        ]
        try:
            if offsets and self._metadata.ranges:
                self._consumer.commit(offsets=offsets, asynchronous=not wait)
        except KafkaException as error:
            log.warning("offsets are saved, but group %s lags: %s", self._settings.group, error)

    def is_deterministic(self) -> bool:
        return len(self._partitions) == 1

    def get_lag(self) -> int:
        return sum(state.get_lag() for state in self._partitions.values())

    def get_event_time(self) -> float:
        if self._event_time is None:
            values, timestamp = self._last_records
            times = self._read_post_times(values)
            times = times[~np.isnan(times)]
            self._event_time = float(np.median(times)) if len(times) else timestamp / 1000
        return self._event_time

    def close(self) -> None:
        if self._monitor:
            self._monitor.close()
        if self._consumer is not None:
            self._consumer.close()

    @cached_property
    def _admin(self) -> TopicAdmin:
        return TopicAdmin(self._address, self._settings)

    @cached_property
    def _cluster_id(self) -> str | None:
        return self._admin.get_cluster_id()

    def _make_value_function(self) -> ValueFunction:
        if not self._settings.build_registry_config():
            return get_raw_values
        from consumers.kafka.avro import AvroReader

        return AvroReader(self._address.topic, self._settings).get_values

    def _has_reached_stop(self) -> bool:
        return (
            self._until_end
            and bool(self._metadata.partitions)
            and all(state.has_reached_stop for state in self._partitions.values())
        )

    def _apply_metadata(self, monitor: TopicMonitor) -> None:
        """Assign new partitions and failed ones, and note where each ends."""
        previous = self._metadata
        metadata = self._metadata = monitor.metadata
        if metadata.topic_id:
            self._confirm_topic_id(metadata)
        for partition in metadata.partitions:
            if partition not in self._partitions:
                self._partitions[partition] = PartitionState()
        for partition, state in self._partitions.items():
            offsets = metadata.ranges.get(partition)
            if (offsets is None) != (partition not in previous.ranges):
                state.set_end_stale(offsets is None)
            if offsets is None:
                continue
            state.end_offset = offsets.end
            state.stop_offset = offsets.end if state.stop_offset is None else state.stop_offset
            is_current = not state.failure or state.failure.failed_at < metadata.requested_at
            if not state.is_assigned and is_current and not state.queue:
                self._assign(partition, state, offsets)
        if not metadata.error and all(
            state.fetch_offset is not None for state in self._partitions.values()
        ):
            monitor.start_time = None
        self._set_error(self._describe_error(metadata))

    def _assign(self, partition: int, state: PartitionState, offsets: OffsetRange) -> None:
        previous = state.fetch_offset
        offset = state.fetch_offset = state.find_resume_offset(offsets)
        location = f"{self._address} partition {partition}"
        if previous is not None and offset > previous:
            self.missed_count += offset - previous
            log.error(
                "%s no longer has offset %d; continuing from its first, %d",
                location,
                previous,
                offset,
            )
        elif previous is not None and offset < previous:
            log.error(
                "%s was truncated before offset %d; continuing from %d, where its log diverged",
                location,
                previous,
                offset,
            )
            state.stop_offset = offsets.end
        if offset != previous:
            state.epochs.clear()
        self._fetcher.assign(partition)

    def _confirm_topic_id(self, metadata: TopicMetadata) -> None:
        """Start again if the topic was recreated, since the old offsets can look valid in it."""
        if self._topic_id not in (None, metadata.topic_id):
            log.error(
                "%s was deleted and made again; reading the new one from its start", self._address
            )
            self.missed_count += self.get_lag()
            self._replay_filter.begin_replay()
            for partition in self._partitions:
                self._fetcher.unassign(partition)
            self._partitions.clear()
        self._topic_id = metadata.topic_id
        self._replay_filter.confirm_topic(metadata.requested_at)

    def _describe_error(self, metadata: TopicMetadata) -> str | None:
        if metadata.error:
            return metadata.error
        if not metadata.partitions:
            return f"{self._address} does not exist; `nplsa publish` creates it"
        for partition, state in self._partitions.items():
            if partition not in metadata.ranges:
                return f"{self._address} partition {partition} has no leader that answers"
            if state.failure and not state.failure.is_out_of_range:
                reason = self._settings.redact_secrets(state.failure.message)
                return f"cannot read {self._address} partition {partition}: {reason}"
        return None

    def _set_error(self, error: str | None) -> None:
        if error and not self.error and (self._partitions or not self._until_end):
            log.warning("%s. Waiting", error)
        self.error = error


def _is_out_of_range(state: PartitionState) -> bool:
    return bool(state.failure and state.failure.is_out_of_range)
