"""The settings of a run, and the defaults that depend on its sources."""

import ipaddress
from dataclasses import dataclass, field
from typing import NamedTuple

from consumers.address import SourceAddress, SourceKind
from consumers.decoding.options import InputOptions
from consumers.kafka.config import KafkaSettings

HTTP_SCHEMES = ("http://", "https://")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class ListenAddress(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, address: str) -> "ListenAddress":
        host, _, port = address.rpartition(":")
        if not port.isdecimal() or int(port) > 65_535:
            raise ValueError("give HOST:PORT, such as 127.0.0.1:8000")
        return cls(host.strip("[]") or DEFAULT_LISTEN_ADDRESS.host, int(port))

    @property
    def url(self) -> str:
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


DEFAULT_LISTEN_ADDRESS = ListenAddress("127.0.0.1", 8000)


@dataclass(frozen=True)
class Settings:
    """Field names equal option names. Fields that can hold secrets are left out of ``repr``."""

    sources: tuple[SourceAddress, ...]
    state: str | None = field(default=None, repr=False)
    listen: ListenAddress | None = None
    until_end: bool = False
    assignments: str | None = None
    dead_letters: str | None = None
    events: str | None = field(default=None, repr=False)
    alert_word: tuple[str, ...] = ()
    public_url: str | None = None
    report: str | None = None
    export: str | None = None
    overwrite: bool = False
    token: str | None = field(default=None, repr=False)
    checkpoint_seconds: float | None = None
    """None adapts the interval to the cost of a checkpoint."""
    like: str | None = None
    embedding_model: str | None = None
    json: bool = False
    ray: str | None = None
    workers: int | None = None
    input_options: InputOptions = field(default_factory=InputOptions)
    kafka: KafkaSettings = field(default_factory=KafkaSettings)

    @property
    def source_names(self) -> list[str]:
        return [source.text for source in self.sources]

    @property
    def kafka_topics(self) -> list[str]:
        return [source.kafka.topic for source in self.sources if source.kafka]

    @property
    def store_url(self) -> str | None:
        names = self.kafka_topics or [
            source.default_store_name for source in self.sources if source.default_store_name
        ]
        return self.state or (f"sqlite:///nplsa-{names[0]}.sqlite" if names else None)

    @property
    def webhook_url(self) -> str | None:
        return self.events if self.events and self.events.startswith(HTTP_SCHEMES) else None

    @property
    def has_only_files(self) -> bool:
        return all(source.kind is SourceKind.FILE for source in self.sources)

    @property
    def has_feed(self) -> bool:
        return any(source.is_feed for source in self.sources)

    @property
    def is_resumable(self) -> bool:
        """Whether a restart can read again everything that came after the last checkpoint."""
        return all(source.is_resumable for source in self.sources)

    @property
    def is_job(self) -> bool:
        """Whether the input has an end, so that stopping earlier leaves the work incomplete."""
        return self.until_end or not self.has_feed

    @property
    def is_long_running(self) -> bool:
        """Whether it restarts from its checkpoint after a transient error, instead of exiting."""
        return self.is_resumable and not self.is_job

    @property
    def records_history(self) -> bool:
        """Whether anything can read events or earlier topics."""
        return bool(self.serves_http or self.store_url or self.report or self.events)

    @property
    def serves_http(self) -> bool:
        return self.has_feed or self.listen is not None
