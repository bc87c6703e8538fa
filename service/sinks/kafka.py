"""Writing to a Kafka topic, with every delivery checked."""

import logging
from collections.abc import Iterable, Sequence
from itertools import cycle, repeat
from typing import Any, NamedTuple

import msgspec
from confluent_kafka import KafkaError, KafkaException, Producer

from consumers.address import KafkaAddress, SourceAddress
from consumers.kafka.admin import TopicAdmin
from consumers.kafka.config import REQUIRED_PRODUCER_CONFIG, KafkaSettings
from nplsa.errors import NplsaError, TransientError
from service.sinks.base import KeyProvider

log = logging.getLogger(__name__)

PRODUCER_CONFIG = REQUIRED_PRODUCER_CONFIG | {
    "partitioner": "murmur2_random",  # the Java client's default
    "compression.type": "lz4",
    "delivery.report.only.error": True,
    "linger.ms": 20,
    "message.max.bytes": 1 << 20,
    "message.timeout.ms": 25_000,
    "queue.buffering.max.kbytes": 32 << 10,
}
BATCH_BYTES = 1 << 17
MAX_KEY_LENGTH = 512
CLOSE_TIMEOUT = 5
ANY_PARTITION = -1
TOO_LARGE_CODES = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


class OutgoingRecord(NamedTuple):
    value: bytes
    key: str | bytes | None
    partition: int


class KafkaWriter:
    """Sends records as they are, and creates the topic if it is missing.

    The broker limits the size of a batch, not of a record, and a client may not be allowed to ask
    for that limit. So a refused batch is sent again in smaller ones, and only a record that is
    refused by itself is added to ``oversized``.
    """

    def __init__(
        self, address: KafkaAddress, settings: KafkaSettings, partition_count: int = -1
    ) -> None:
        self.name = str(address)
        self.oversized: list[OutgoingRecord] = []
        self._topic = address.topic
        self._admin = TopicAdmin(address, settings)
        self._failures: list[tuple[Any, Any]] = []
        self._batch_bytes = int(dict(settings.options).get("batch.size", 0) or BATCH_BYTES)
        self._producer = self._make_producer()
        self._partitions = cycle(range(self._admin.create_topic(partition_count)))

    def send(self, values: Iterable[bytes], keys: Iterable[str] | None = None) -> None:
        """Records without keys go to the partitions in rotation, so a reader can restore order."""
        if keys is None:
            self._produce(zip(values, repeat(None), self._partitions))
        else:
            self._produce(zip(values, keys, repeat(ANY_PARTITION)))
        if self._failures:
            self.flush()

    def send_record(self, record: OutgoingRecord) -> None:
        self._produce([record])

    def flush(self) -> None:
        """Wait until every record is delivered or in ``oversized``, or raise ``TransientError``."""
        while True:
            with self._admin.translate_errors():
                self._producer.flush()
            if not self._failures:
                return
            self._resend_refused()

    def close(self) -> None:
        self._producer.flush(CLOSE_TIMEOUT)

    def _make_producer(self) -> Any:
        failures = self._failures  # a callback that held self would be a cycle
        return self._admin.make_client(
            lambda config: Producer(config | {"batch.size": self._batch_bytes}),
            PRODUCER_CONFIG | {"on_delivery": lambda *failure: failures.append(failure)},
        )

    def _produce(self, records: Iterable[tuple[bytes, str | bytes | None, int]]) -> None:
        produce = self._producer.produce
        topic = self._topic
        with self._admin.translate_errors():
            for value, key, partition in records:
                try:
                    try:
                        produce(topic, value, key, partition)
                    except BufferError:
                        self._producer.flush()
                        self._raise_if_undelivered()
                        produce(topic, value, key, partition)
                except KafkaException as error:
                    if error.args[0].code() not in TOO_LARGE_CODES:
                        raise
                    self.oversized.append(OutgoingRecord(value, key, partition))
            self._producer.poll(0)

    def _raise_if_undelivered(self) -> None:
        for error, _ in self._failures:
            if error.code() not in TOO_LARGE_CODES:
                raise TransientError(f"{self.name} did not accept every record: {error.str()}")

    def _resend_refused(self) -> None:
        self._raise_if_undelivered()
        batched: list[OutgoingRecord] = []
        for _, message in self._failures:
            record = OutgoingRecord(message.value(), message.key(), message.partition())
            was_alone = len(record.value) >= self._batch_bytes or self._batch_bytes == 1
            (self.oversized if was_alone else batched).append(record)
        self._failures.clear()
        if batched:
            self._batch_bytes //= 2
            self._producer = self._make_producer()
            self._produce(batched)


class KafkaSink:
    """Writes lines of JSON. One that the topic cannot hold has its longest values cut."""

    def __init__(self, address: KafkaAddress, settings: KafkaSettings) -> None:
        self.name = str(address)
        self._writer = KafkaWriter(address, settings)

    def write(self, lines: bytes, keys: KeyProvider) -> None:
        self._writer.send(lines.splitlines(), _limit_keys(keys()))
        self._resend_oversized()

    def flush(self) -> None:
        self._writer.flush()
        while self._writer.oversized:
            self._resend_oversized()
            self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def _resend_oversized(self) -> None:
        while self._writer.oversized:
            record = self._writer.oversized.pop()
            shortened = shorten_json(record.value)
            if len(shortened) >= len(record.value):
                raise NplsaError(
                    f"{self.name} refuses a record of {len(record.value):,} bytes; "
                    "raise the topic's max.message.bytes"
                )
            log.warning("a record of %d bytes is too large for %s", len(record.value), self.name)
            self._writer.send_record(record._replace(value=shortened))


def shorten_json(line: bytes) -> bytes:
    """Halve the largest strings and arrays of a JSON object, and add ``"truncated": true``."""

    def shorten(value: Any) -> Any:
        if isinstance(value, dict):
            sizes = {key: len(msgspec.json.encode(item)) for key, item in value.items()}
            threshold = max(sizes.values(), default=0) / 2
            return {
                key: shorten(item) if sizes[key] > threshold else item
                for key, item in value.items()
            }
        # A multiple of four keeps Base64 valid.
        return value[: len(value) // 8 * 4] if isinstance(value, str | list) else value

    return msgspec.json.encode(shorten(msgspec.json.decode(line)) | {"truncated": True})


def raise_if_feedback_loop(
    sources: Iterable[SourceAddress], target: KafkaAddress, settings: KafkaSettings
) -> None:
    """Refuse a ``target`` that is one of the ``sources``, under any name of its cluster."""
    for source in filter(None, (source.kafka for source in sources)):
        if source.topic != target.topic:
            continue
        if source == target or _get_cluster_id(source, settings) == _get_cluster_id(
            target, settings
        ):
            raise NplsaError(
                f"{target} is also a source, so each record written would be read again; "
                "write to another topic"
            )


def _get_cluster_id(address: KafkaAddress, settings: KafkaSettings) -> str:
    return TopicAdmin(address, settings).get_cluster_id() or address.servers


def _limit_keys(keys: Sequence[str]) -> Sequence[str]:
    """Keys start with the record's location, so they stay unique when they are cut."""
    joined = "".join(keys)
    if joined.isascii() and max(map(len, keys), default=0) <= MAX_KEY_LENGTH:
        return keys
    return [key[:MAX_KEY_LENGTH].encode(errors="replace").decode() for key in keys]
