"""Options for the Kafka connection."""

import math
import re
from datetime import UTC, datetime
from typing import Any

import click

from consumers.kafka.config import KafkaSettings, parse_client_option
from service.cli.options.base import FILE_TYPE, ParsedType, combine_options, option, pop_fields


class _ClientOptionType(ParsedType):
    def split_envvar_value(self, rv: str) -> list[str]:
        """Split before each ``KEY=``, since a value may contain spaces."""
        return re.split(r"\s+(?=\w+\.[\w.]+=|(?:acks|debug|retries|partitioner)=)", rv.strip())


def parse_start(text: str) -> float:
    """Return seconds since 1970, -inf for ``earliest`` or inf for ``latest``."""
    if text in ("earliest", "latest"):
        return math.inf if text == "latest" else -math.inf
    try:
        start = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(
            f"expected earliest, latest or a time such as 2026-01-31T09:00:00Z; got {text!r}"
        ) from None
    return start.replace(tzinfo=start.tzinfo or UTC).timestamp()


kafka_options = combine_options(
    option("--kafka-tls", is_flag=True, help="Reach Kafka over TLS."),
    option("--kafka-ca-file", type=FILE_TYPE, help="Trust this authority; implies TLS."),
    option("--kafka-cert-file", type=FILE_TYPE, help="The client's certificate; implies TLS."),
    option("--kafka-key-file", type=FILE_TYPE, help="Its key, if in a file of its own."),
    option("--kafka-username", help="Log in by SASL."),
    option("--kafka-password", help="Better given as NPLSA_KAFKA_PASSWORD."),
    option(
        "--kafka-sasl-mechanism",
        type=click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], case_sensitive=False),
        default=KafkaSettings.sasl_mechanism,
    ),
    option("--kafka-group", default=KafkaSettings.group, help="The group that lag tools see."),
    option(
        "--kafka-option",
        "kafka_options",
        type=_ClientOptionType("key=value", parse_client_option),
        multiple=True,
        help="A property of the Kafka client (librdkafka). May be repeated.",
    ),
)
kafka_consumer_options = combine_options(
    option(
        "--start",
        "kafka_start",
        type=ParsedType("earliest|latest|time", parse_start),
        metavar="earliest|latest|TIME",
        help="Where to begin without a checkpoint: earliest for Kafka, latest for Jetstream.",
    ),
    option(
        "--schema-registry",
        "kafka_schema_registry",
        metavar="URL",
        help="Read Avro messages with this Schema Registry; needs the extra avro.",
    ),
)
"""Options of ``nplsa run`` only."""


def build_kafka_settings(values: dict[str, Any]) -> KafkaSettings:
    """Remove the Kafka options from ``values`` and return them as settings."""
    return KafkaSettings(**pop_fields(values, KafkaSettings, "kafka_{}"))
