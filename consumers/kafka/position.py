"""A Kafka source's position, as a checkpoint stores it."""

from typing import Any

import msgspec


class KafkaPosition(msgspec.Struct, omit_defaults=True):
    """The dictionaries are by partition."""

    topic_id: str | None
    offsets: dict[int, int]
    epochs: dict[int, int] = {}
    """The leader epoch of the record before each offset, by which the broker finds a truncation."""
    cluster_id: str | None = None
    servers: str = ""
    start_time: float | None = None
    """``--start``, while a partition has no offset because its leader has not yet answered."""

    @classmethod
    def parse(cls, position: Any) -> "KafkaPosition":
        return msgspec.convert(position, cls, str_keys=True)
