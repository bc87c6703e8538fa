"""Admin requests about one Kafka topic. Each blocks, so none is made on the fetch path."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import UUID

from confluent_kafka import (
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from consumers.address import KafkaAddress
from consumers.kafka.config import KafkaSettings
from nplsa.errors import NplsaError, TransientError

REQUEST_TIMEOUT = 3.0
CONNECT_TIMEOUT = 10.0
"""The timeout of the first request, which also has to connect and authenticate."""
CONNECTION_ERROR_CODES = (KafkaError._TRANSPORT, KafkaError._TIMED_OUT, KafkaError._AUTHENTICATION)


class TopicDescription(NamedTuple):
    id: str | None
    leaders: dict[int, int | None]
    """The broker id of each partition's leader. Empty if the topic does not exist."""


class TopicAdmin:
    def __init__(self, address: KafkaAddress, settings: KafkaSettings) -> None:
        self._address = address
        self._settings = settings
        self._timeout = CONNECT_TIMEOUT
        self._connection_errors: list[str] = []
        self._client = self.make_client(AdminClient, {})

    def make_client(self, client_type: Any, defaults: Mapping[str, Any]) -> Any:
        """Return a client for this cluster, whose connection errors explain failed requests."""
        connection_errors = self._connection_errors  # a callback that held self would be a cycle

        def record_error(error: KafkaError) -> None:
            if error.code() != KafkaError._ALL_BROKERS_DOWN:
                connection_errors[:] = [error.str()]

        config = self._settings.build_client_config(self._address, defaults)
        try:
            return client_type(config | {"error_cb": record_error})
        except (KafkaException, TypeError, ValueError) as error:
            reason = error.args[0].str() if isinstance(error, KafkaException) else str(error)
            reason = self._settings.redact_secrets(reason)
            raise NplsaError(f"the Kafka client refused its options: {reason}") from None

    def get_cluster_id(self) -> str | None:
        with self.translate_errors():
            request = self._client.describe_cluster(request_timeout=self._timeout)
            cluster_id: str | None = self._wait_for_result(request).cluster_id
        return cluster_id

    def describe_topic(self) -> TopicDescription:
        topics = TopicCollection([self._address.topic])
        with self.translate_errors():
            (request,) = self._client.describe_topics(
                topics, request_timeout=self._timeout
            ).values()
            topic = self._wait_for_result(request, ignored_code=KafkaError.UNKNOWN_TOPIC_OR_PART)
        if topic is None:
            return TopicDescription(None, {})
        leaders = {
            partition.id: partition.leader.id if partition.leader else None
            for partition in sorted(topic.partitions, key=lambda partition: partition.id)
        }
        return TopicDescription(_format_topic_id(topic.topic_id), leaders)

    def list_offsets(self, leaders: Mapping[int, int | None], spec: Any) -> dict[int, int]:
        """Return the offset for the ``OffsetSpec`` in each partition whose leader answers."""
        by_leader: defaultdict[int, dict[Any, Any]] = defaultdict(dict)
        for partition, leader in leaders.items():
            if leader is not None and leader >= 0:
                by_leader[leader][TopicPartition(self._address.topic, partition)] = spec
        requests: dict[Any, Future[Any]] = {}
        with self.translate_errors():
            for specs in by_leader.values():  # one request each, so that they fail separately
                requests |= self._client.list_offsets(
                    specs,
                    isolation_level=IsolationLevel.READ_COMMITTED,
                    request_timeout=REQUEST_TIMEOUT,
                )
        return {
            key.partition: request.result().offset
            for key, request in requests.items()
            # The client can report an unreachable leader as a negative offset.
            if not request.exception() and request.result().offset >= 0
        }

    def create_topic(self, partition_count: int) -> int:
        """Create the topic unless it exists, and return its partition count.

        A ``partition_count`` of -1 selects the broker's default.
        """
        if leaders := self.describe_topic().leaders:
            return len(leaders)
        topic = NewTopic(self._address.topic, partition_count, -1)
        with self.translate_errors():
            (request,) = self._client.create_topics(
                [topic], request_timeout=CONNECT_TIMEOUT
            ).values()
            self._wait_for_result(request, ignored_code=KafkaError.TOPIC_ALREADY_EXISTS)
        deadline = time.monotonic() + CONNECT_TIMEOUT
        while time.monotonic() < deadline:
            leaders = self.describe_topic().leaders
            if leaders and len(self.list_offsets(leaders, OffsetSpec.latest())) == len(leaders):
                return len(leaders)
            time.sleep(0.05)
        raise TransientError(f"{self._address} was created, but its partitions have no leaders")

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            cause = error.args[0].str()
            if error.args[0].code() in CONNECTION_ERROR_CODES:
                cause = (
                    f"{next(iter(self._connection_errors), cause)}. Check the address, and the "
                    "--kafka-* options if the broker requires TLS or SASL"
                )
            cause = self._settings.redact_secrets(cause)
            raise TransientError(f"cannot use {self._address}: {cause}") from None

    def _wait_for_result(self, request: Future[Any], ignored_code: int | None = None) -> Any:
        error = request.exception()
        self._client.poll(0)
        result = None if error and error.args[0].code() == ignored_code else request.result()
        self._timeout = REQUEST_TIMEOUT
        self._connection_errors.clear()
        return result


def _format_topic_id(topic_id: Any) -> str | None:
    halves = (topic_id.get_most_significant_bits(), topic_id.get_least_significant_bits())
    data = b"".join(half.to_bytes(8, "big", signed=True) for half in halves)
    return str(UUID(bytes=data)) if any(halves) else None
