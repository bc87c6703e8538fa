"""``nplsa publish``: copy a source's records, as they are, into Kafka."""

import logging
from contextlib import closing
from threading import Event

from consumers.address import KafkaAddress
from consumers.base import Chunk
from nplsa.errors import NplsaError
from service.cli import progress
from service.pipeline.factory import make_multiplexer
from service.pipeline.polling import poll_chunks
from service.settings import Settings
from service.sinks.kafka import KafkaWriter, raise_if_feedback_loop

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 1_000_000
"""Just under the default limit of a broker."""


def publish_records(
    settings: Settings, target: KafkaAddress, partition_count: int, stop: Event
) -> None:
    raise_if_feedback_loop(settings.sources, target, settings.kafka)
    sources = make_multiplexer(settings)
    with closing(KafkaWriter(target, settings.kafka, partition_count)) as writer, closing(sources):
        max_bytes = int(dict(settings.kafka.options).get("message.max.bytes", MAX_MESSAGE_BYTES))
        publisher = _Publisher(writer, max_bytes)
        sources.open({})
        with progress.show_progress(lambda: (*sources.get_byte_progress(), publisher.sent_count)):
            for chunks in poll_chunks(sources, stop):
                publisher.send(chunks)
            publisher.send(sources.drain())
            publisher.flush()
    log.info("published %s records to %s", f"{publisher.sent_count:,}", target)
    if publisher.refused_count:
        raise NplsaError(
            f"{publisher.refused_count:,} records were too large for {target}, and were left out"
        )
    if not sources.ended and not any(source.is_feed for source in settings.sources):
        raise NplsaError("interrupted before the end of the input")


class _Publisher:
    """Sends chunks, and reports each record that is too large instead of stopping at it."""

    def __init__(self, writer: KafkaWriter, max_bytes: int) -> None:
        self.sent_count = 0
        self.refused_count = 0
        self._writer = writer
        self._max_bytes = max_bytes

    def send(self, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            records = chunk.records
            if max(map(len, records), default=0) > self._max_bytes:
                records = [record for record in records if len(record) <= self._max_bytes]
                for index, record in enumerate(chunk.records):
                    if len(record) > self._max_bytes:
                        self._report_refused(chunk.get_location(index))
            self._writer.send(records)
            self.sent_count += len(records)
        self._report_oversized()

    def flush(self) -> None:
        self._writer.flush()
        self._report_oversized()

    def _report_oversized(self) -> None:
        for record in self._writer.oversized:
            self.sent_count -= 1
            self._report_refused(f"the record of {len(record.value):,} bytes {record.value[:60]!r}")
        self._writer.oversized.clear()

    def _report_refused(self, description: str) -> None:
        self.refused_count += 1
        log.error("%s is too large for Kafka", description)
