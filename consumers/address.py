"""Source addresses, parsed once. This module imports no client library."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlsplit

KAFKA_SCHEME = "kafka://"
DEMO_SCHEME = "demo:"
JETSTREAM_SCHEMES = ("ws://", "wss://")
STANDARD_INPUT = "-"
_KAFKA_ADDRESS = re.compile(r"kafka://([\w.:,\[\]-]+)/([A-Za-z0-9._-]{1,249})")


class KafkaAddress(NamedTuple):
    servers: str
    topic: str

    @classmethod
    def parse(cls, url: str) -> Self:
        if not (match := _KAFKA_ADDRESS.fullmatch(url)):
            raise ValueError(
                "a Kafka address is kafka://HOST:PORT/TOPIC; "
                "credentials go in --kafka-username and NPLSA_KAFKA_PASSWORD"
            )
        return cls(*match.groups())

    def __str__(self) -> str:
        return f"{KAFKA_SCHEME}{self.servers}/{self.topic}"


class SourceKind(Enum):
    FILE = auto()
    """A regular file or a directory, which can be read again."""
    PIPE = auto()
    """Standard input, a FIFO or a device."""
    KAFKA = auto()
    JETSTREAM = auto()
    DEMO = auto()


@dataclass(frozen=True)
class SourceAddress:
    """A SOURCE argument of the command line."""

    kind: SourceKind
    text: str
    """The argument as it was given."""
    kafka: KafkaAddress | None = None
    """Set if and only if ``kind`` is ``KAFKA``."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raise ``ValueError`` if ``text`` is invalid. The message never quotes a URL."""
        if text.startswith(KAFKA_SCHEME):
            return cls(SourceKind.KAFKA, text, KafkaAddress.parse(text))
        if text.startswith(JETSTREAM_SCHEMES):
            if not _has_host_and_valid_port(text):
                raise ValueError("a Jetstream address is wss://HOST/subscribe")
            return cls(SourceKind.JETSTREAM, text)
        if text.startswith(DEMO_SCHEME):
            return cls(SourceKind.DEMO, text)
        if "://" in text:
            raise ValueError(
                "a source is a file, - for standard input, kafka://HOST:PORT/TOPIC or wss://HOST"
            )
        if text == STANDARD_INPUT:
            return cls(SourceKind.PIPE, text)
        path = Path(text)
        try:
            if not text or not path.exists():
                raise ValueError(f"there is no file {text}")
        except OSError as error:
            raise ValueError(f"cannot read {text}: {error.strerror}") from error
        return cls(SourceKind.FILE if path.is_file() or path.is_dir() else SourceKind.PIPE, text)

    @property
    def path(self) -> Path | None:
        """The file system path; None for standard input and for feeds."""
        is_local = self.kind in (SourceKind.FILE, SourceKind.PIPE)
        return Path(self.text) if is_local and self.text != STANDARD_INPUT else None

    @property
    def is_feed(self) -> bool:
        """Whether it is Kafka, Jetstream or the demo feed."""
        return self.kind not in (SourceKind.FILE, SourceKind.PIPE)

    @property
    def is_resumable(self) -> bool:
        """Whether reading can continue from a checkpoint's position."""
        return self.kind not in (SourceKind.PIPE, SourceKind.DEMO)

    @property
    def default_store_name(self) -> str | None:
        """The NAME in ``nplsa-NAME.sqlite``; None if no state is kept by default."""
        if self.kafka:
            return self.kafka.topic
        return "jetstream" if self.kind is SourceKind.JETSTREAM else None

    def __str__(self) -> str:
        return self.text


def _has_host_and_valid_port(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
