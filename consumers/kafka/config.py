"""The Kafka client's configuration. Kept apart from the client, which is slow to import."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from consumers.address import KafkaAddress

REQUIRED_CONSUMER_CONFIG = {
    "enable.auto.commit": "false",
    "enable.auto.offset.store": "false",
    "auto.offset.reset": "error",
    "enable.partition.eof": "true",
    "isolation.level": "read_committed",
}
REQUIRED_PRODUCER_CONFIG = {
    "enable.idempotence": "true",
    "acks": "all",
}
_ALIASES = {"request.required.acks": "acks", "auto.commit.enable": "enable.auto.commit"}
_REFUSED_OPTIONS = {
    "bootstrap.servers": "the brokers are those of the kafka:// address",
    "metadata.broker.list": "the brokers are those of the kafka:// address",
    "transactional.id": "outputs are not written in transactions",
    "delivery.report.only.error": "every delivery is checked",
    "offset.store.method": "offsets are stored in the checkpoint",
}
_REGISTRY_PREFIX = "schema.registry."
_REGISTRY_AUTH_PREFIXES = ("basic.auth.", "bearer.auth.")
_SECRET_KEY = re.compile(r"password|passphrase|secret|token$|pem$|config$|user\.info|extensions")


def parse_client_option(text: str) -> tuple[str, str]:
    """Split ``KEY=VALUE``. Raise ``ValueError``, without the value, if the option is refused."""
    key, separator, value = text.partition("=")
    key = key.strip()
    if not separator or not re.fullmatch(r"[A-Za-z0-9._]+", key):
        raise ValueError("expected KEY=VALUE, such as security.protocol=SASL_SSL")
    name = key.removeprefix("topic.")  # the client accepts topic properties with this prefix
    name = _ALIASES.get(name, name)
    if name in _REFUSED_OPTIONS:
        raise ValueError(f"{key} cannot be set: {_REFUSED_OPTIONS[name]}")
    required = (REQUIRED_CONSUMER_CONFIG | REQUIRED_PRODUCER_CONFIG).get(name)
    if required and value.lower() != required and (name, value) != ("acks", "-1"):
        raise ValueError(f"{key} must be {required}, or posts could be lost or learned twice")
    if name.endswith("_cb") or name in ("on_commit", "on_delivery", "logger", "opaque"):
        raise ValueError(f"{key} takes a callback, which cannot be given as text")
    return key, value


@dataclass(frozen=True)
class KafkaSettings:
    tls: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    sasl_mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    group: str = "nplsa"
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Results of ``parse_client_option``."""
    schema_registry: str | None = field(default=None, repr=False)
    start: float | None = None
    """Where to begin without a checkpoint: seconds since 1970, or -inf or inf for either end."""

    def build_client_config(
        self, address: KafkaAddress, defaults: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """Return the shared configuration, overridden by ``defaults`` and then by ``options``."""
        import ssl

        system = ssl.get_default_verify_paths()
        transport = "SSL" if self.tls or self.ca_file or self.cert_file else "PLAINTEXT"
        config = {
            "bootstrap.servers": address.servers,
            "client.id": "nplsa",
            "security.protocol": f"SASL_{transport}" if self.username else transport,
            "ssl.ca.location": self.ca_file or system.cafile or system.capath,
            "ssl.certificate.location": self.cert_file,
            "ssl.key.location": self.key_file or self.cert_file,
            "sasl.mechanism": self.sasl_mechanism if self.username else None,
            "sasl.username": self.username,
            "sasl.password": self.password or "",
            "allow.auto.create.topics": False,
            "reconnect.backoff.max.ms": 3000,
            # A frozen broker keeps its connections open, so only these timeouts reveal it.
            "socket.timeout.ms": 10_000,
            "socket.connection.setup.timeout.ms": 10_000,
            "topic.metadata.refresh.interval.ms": 10_000,
            "metadata.max.age.ms": 900_000,
            "enable.metrics.push": False,
            "log_level": 0,
            **(defaults or {}),
            **{key: value for key, value in self.options if not _is_registry_option(key)},
        }
        return {key: value for key, value in config.items() if value is not None}

    def build_registry_config(self) -> dict[str, Any]:
        """Return the Schema Registry client's configuration; empty if there is no registry."""
        config: dict[str, Any] = {"url": self.schema_registry} if self.schema_registry else {}
        for key, value in self.options:
            if _is_registry_option(key):
                name = key.removeprefix(_REGISTRY_PREFIX)
                is_number = name.endswith(("timeout", "retries", ".ms", ".sec", "capacity"))
                config[name] = int(value) if is_number and value.isdecimal() else value
        return config

    def redact_secrets(self, message: str) -> str:
        """Mask the secrets in a client's error ``message``, which may quote its configuration."""
        secrets = [value for key, value in self.options if _SECRET_KEY.search(key)]
        for secret in filter(None, [*secrets, self.password]):
            message = message.replace(secret, "***")
        return re.sub(r"(?<=://)\S*@", "***@", message)


def _is_registry_option(key: str) -> bool:
    return key.startswith((_REGISTRY_PREFIX, *_REGISTRY_AUTH_PREFIXES))
