"""The interface of a destination for JSON lines: a file or a Kafka topic."""

from collections.abc import Callable, Sequence
from typing import Protocol

KeyProvider = Callable[[], Sequence[str]]


class Sink(Protocol):
    name: str

    def write(self, lines: bytes, keys: KeyProvider) -> None:
        """Write complete lines. A sink that needs a key for each line calls ``keys``."""

    def flush(self) -> int | None:
        """Wait until everything written is durable. Return the length, if the sink is a file."""

    def close(self) -> None: ...
