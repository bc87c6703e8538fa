"""Creating the source for an address."""

from consumers.address import SourceAddress, SourceKind
from consumers.base import Source
from consumers.decoding.options import InputOptions
from consumers.decoding.post_times import PostTimeReader
from consumers.demo.source import DemoSource
from consumers.files.source import FileSource
from consumers.kafka.config import KafkaSettings


def make_source(
    address: SourceAddress,
    *,
    kafka: KafkaSettings,
    input_options: InputOptions,
    until_end: bool = False,
) -> Source:
    """Return an unopened source. Client libraries are imported only when they are needed."""
    if address.kafka:
        from consumers.kafka.source import KafkaSource

        return KafkaSource(
            address.kafka,
            kafka,
            read_post_times=PostTimeReader(input_options).read,
            until_end=until_end,
        )
    if address.kind is SourceKind.JETSTREAM:
        from consumers.jetstream.source import JetstreamSource

        return JetstreamSource(address.text, kafka.start)
    if address.kind is SourceKind.DEMO:
        return DemoSource(address.text)
    return FileSource(address.text, input_options)
