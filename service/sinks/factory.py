"""Opens the sink for a target."""

from pathlib import Path

from consumers.address import KAFKA_SCHEME, KafkaAddress
from service.settings import Settings
from service.sinks.base import Sink
from service.sinks.file import FileSink


def open_sink(
    target: str, settings: Settings, is_checkpointed: bool, saved_lengths: dict[str, int] | None
) -> Sink:
    if target.startswith(KAFKA_SCHEME):
        from service.sinks.kafka import KafkaSink, raise_if_feedback_loop

        address = KafkaAddress.parse(target)
        raise_if_feedback_loop(settings.sources, address, settings.kafka)
        return KafkaSink(address, settings.kafka)
    return FileSink(Path(target), is_checkpointed, saved_lengths)
