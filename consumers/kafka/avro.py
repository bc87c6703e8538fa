"""Avro messages to JSON, through the Kafka client's Schema Registry deserializer."""

from typing import Any

import msgspec

from consumers.kafka.config import KafkaSettings
from consumers.kafka.fetcher import TOMBSTONE
from nplsa.errors import NplsaError, TransientError

try:
    import httpx
    from confluent_kafka.schema_registry import SchemaRegistryClient, topic_subject_name_strategy
    from confluent_kafka.schema_registry.avro import AvroDeserializer
    from confluent_kafka.schema_registry.error import SchemaRegistryError
    from confluent_kafka.serialization import MessageField, SerializationContext
except ImportError as error:
    raise NplsaError("a Schema Registry needs the extra avro: `uv sync --extra avro`") from error

SCHEMA_ID_HEADER = "__value_schema_id"
MAGIC_BYTES = (b"\0", b"\1")
SCHEMA_NOT_FOUND = 40403
REGISTRY_CONFIG = {"timeout": 5, "max.retries": 1}


class AvroReader:
    def __init__(self, topic: str, settings: KafkaSettings) -> None:
        self._topic = topic
        self._settings = settings
        try:
            client = SchemaRegistryClient(REGISTRY_CONFIG | settings.build_registry_config())
        except (OSError, TypeError, ValueError) as error:
            reason = settings.redact_secrets(str(error))
            raise NplsaError(f"the Schema Registry client refused its options: {reason}") from None
        self._deserialize = AvroDeserializer(
            client, conf={"subject.name.strategy": topic_subject_name_strategy}
        )

    def get_values(self, messages: list[Any]) -> list[bytes]:
        """Return each Avro value as JSON, and any other value as it is.

        Raise ``TransientError`` if the registry fails, so that no valid record is skipped.
        """
        return list(map(self._get_value, messages))

    def _get_value(self, message: Any) -> bytes:
        value: bytes = message.value()
        if not value:
            return TOMBSTONE
        headers = message.headers()
        if not value.startswith(MAGIC_BYTES) and SCHEMA_ID_HEADER not in dict(headers or ()):
            return value
        context = SerializationContext(self._topic, MessageField.VALUE, headers)
        try:
            return msgspec.json.encode(self._deserialize(value, context))
        except (SchemaRegistryError, httpx.HTTPError) as error:
            if getattr(error, "error_code", None) == SCHEMA_NOT_FOUND:
                return value
            reason = self._settings.redact_secrets(str(error))
            raise TransientError(f"cannot use the Schema Registry: {reason}") from None
        except Exception:  # the Avro library has no error type of its own for corrupt data
            return value
