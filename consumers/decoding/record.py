"""Decoding of one record.

Working out a record's format and fields is slow. Each shape of record therefore comes with a fast
decoder, which reads further records of that shape directly and raises on any other.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import structs

from consumers.base import MAX_RECORD_BYTES
from consumers.decoding.fields import FieldMapping, FieldPath, get_value, resolve_name
from consumers.decoding.post import Decoded, DecodeFailure, Post, SkippedRecord
from consumers.decoding.schemas import detection
from consumers.decoding.schemas.detection import Envelope, RecordSchema
from consumers.decoding.selection.lists import find_post_list, iterate_items, strip_list_prefix
from consumers.decoding.selection.sample import MAX_SAMPLE_RECORDS
from consumers.decoding.selection.selector import FieldSelection, FieldSelector
from consumers.decoding.skip_reasons import SkipReason

FastDecoder = Callable[[bytes], Any]
DECODE_ERRORS = (ValueError, RecursionError, msgspec.DecodeError)
MAX_KEYS = 300
MAX_ENVELOPES = 3
MAX_CAUSE_LENGTH = 1500


class RecordDecoder:
    def __init__(self, fields: FieldMapping, sample: list[bytes]) -> None:
        """Select the fields from ``sample``, the first records of the source."""
        self.decode_fast: FastDecoder = reject_record
        """Decodes a record like the last one that ``decode`` was given."""
        self._known_keys: dict[FieldSelection, frozenset[str]] = {}
        self._fields = fields
        values = _parse_sample(sample)
        records = [value for value in values if self._needs_selection(value)]
        self._list_path = find_post_list(records, fields) if records else ()
        if self._list_path:
            self._fields = strip_list_prefix(fields, self._list_path)
            values = list(iterate_items(records, self._list_path))[:MAX_SAMPLE_RECORDS]
            records = [value for value in values if self._needs_selection(value)]
        schemas = [detection.detect_schema(value) for value in values if isinstance(value, dict)]
        schemas = [] if fields.text else list(filter(None, schemas))
        self._schema = schemas[0] if len(schemas) > len(records) else None
        self.selector = FieldSelector(self._fields, records, named_only=self._schema is not None)

    @property
    def is_flat(self) -> bool:
        """Whether ``decode_fast`` returns nothing but single posts."""
        return isinstance(getattr(self.decode_fast, "__self__", None), msgspec.json.Decoder)

    @property
    def has_known_format(self) -> bool:
        return self._schema is not None

    def describe(self) -> str | None:
        """Return the format or the fields that most of the sample is read with."""
        if self._schema:
            description = f"posts in the format of {detection.SCHEMA_NAMES[self._schema]}"
        elif self.selector.primary:
            description = self.selector.primary.describe()
        else:
            return None
        return (
            f"{describe_list(self._list_path)}, {description}" if self._list_path else description
        )

    def decode(self, record: bytes) -> Decoded | list[Decoded]:
        """Decode any record, and set ``decode_fast`` for its shape."""
        if len(record) > MAX_RECORD_BYTES:
            return DecodeFailure(SkipReason.TOO_LARGE, f"it is over {MAX_RECORD_BYTES >> 20} MiB")
        value = None
        try:
            value, envelopes = _remove_envelopes(parse_json(record))
            if self._list_path and isinstance(value, dict) and self._list_path[0] in value:
                return self._decode_items(value, self._list_path)
            decoded, decode_fast = self._decode_value(value)
            if decode_fast and not self._list_path:
                for envelope in reversed(envelopes):
                    decode_fast = _wrap_decoder(decode_fast, envelope)
                self.decode_fast = decode_fast
            return decoded  # type: ignore[no-any-return]
        except RecursionError:
            return DecodeFailure(SkipReason.MALFORMED, "it is nested too deeply")
        except DECODE_ERRORS as error:
            post_id = value.get("id") if isinstance(value, dict) else None
            return DecodeFailure(SkipReason.MALFORMED, str(error)[:MAX_CAUSE_LENGTH], post_id)

    def _needs_selection(self, value: Any) -> bool:
        if not isinstance(value, dict) or detection.parse_control_message(value):
            return False
        return bool(self._fields.text) or not detection.detect_schema(value)

    def _decode_items(self, value: dict[str, Any], path: FieldPath) -> Decoded | list[Decoded]:
        rows: list[Decoded] = []
        for item in iterate_items(value, path):
            try:
                decoded = self._decode_value(item)[0]
            except DECODE_ERRORS:
                decoded = SkippedRecord()
            rows += decoded if isinstance(decoded, list) else [decoded]
        return rows or SkippedRecord()

    def _decode_value(self, value: Any) -> tuple[Any, FastDecoder | None]:
        """Return what ``value`` holds, and a fast decoder for its shape if there can be one."""
        if value is None:
            return SkippedRecord(), None
        if isinstance(value, str):
            return Post(value), None
        if not isinstance(value, dict):
            raise ValueError(f"it is a JSON {type(value).__name__}, not an object")
        if control_message := detection.parse_control_message(value):
            return control_message, None
        if schema := detection.detect_schema(value):
            if not self._fields.text:
                return self._decode_schema(value, schema)
            with suppress(*DECODE_ERRORS):  # it can still be a delete notice or a private post
                decoded = msgspec.convert(value, schema).extract_posts()
                if isinstance(decoded, SkippedRecord):
                    return decoded, None
        selection = self.selector.get_selection(value)
        return selection.extract_post(value), self._get_flat_decoder(selection, value)

    def _decode_schema(
        self, value: dict[str, Any], schema: RecordSchema
    ) -> tuple[Any, FastDecoder | None]:
        decoded = msgspec.convert(value, schema).extract_posts()
        if not any(self._fields):
            return decoded, _make_schema_decoder(schema)
        overrides = {
            role: get_value(value, path)
            for role in FieldMapping._fields
            for name in self._fields.get_names(role)[:1]
            if (path := resolve_name(value, name))
        }
        return structs.replace(decoded, **overrides) if isinstance(decoded, Post) else decoded, None

    def _get_flat_decoder(
        self, selection: FieldSelection, record: dict[str, Any]
    ) -> FastDecoder | None:
        """Return a decoder for records with only the keys that were seen with ``selection``."""
        known_keys = self._known_keys.get(selection, frozenset())
        if not known_keys.issuperset(record):
            if len(known_keys) + len(record) > 2 * MAX_KEYS or len(self._known_keys) > MAX_KEYS:
                return None
            known_keys = self._known_keys[selection] = known_keys.union(record)
        return _make_flat_decoder(selection, known_keys)


def describe_list(path: FieldPath) -> str:
    return f"the list {'.'.join(map(str, path))[:80]!r}"


def reject_record(_record: bytes) -> Any:
    raise ValueError


def parse_json(record: bytes | bytearray) -> Any:
    try:
        return msgspec.json.decode(record)
    except (msgspec.DecodeError, UnicodeDecodeError):
        if record[:1] == b"\0":
            return _parse_registry_message(record)
    try:  # the standard parser accepts lone surrogates, control characters and NaN
        value = json.loads(record.decode().rstrip(","), strict=False, parse_constant=lambda _: None)
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not UTF-8 ({error}); --encoding names that of a file") from None
    except ValueError as error:
        raise ValueError(f"it is not JSON ({error})") from None
    return msgspec.json.decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _parse_registry_message(record: bytes | bytearray) -> Any:
    """Schema Registry's framing is a zero byte and four bytes of the schema's id."""
    try:
        return msgspec.json.decode(record[5:], type=dict)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise ValueError(
            "it looks like Avro or Protobuf, not JSON; for Avro give --schema-registry"
        ) from None


def _parse_sample(records: list[bytes]) -> list[Any]:
    values = []
    for record in records:
        if len(record) <= MAX_RECORD_BYTES:
            with suppress(*DECODE_ERRORS):
                values.append(_remove_envelopes(parse_json(record))[0])
    return values


def _remove_envelopes(value: Any) -> tuple[Any, list[Envelope]]:
    envelopes: list[Envelope] = []
    while isinstance(value, dict) and (envelope := detection.detect_envelope(value)):
        if len(envelopes) == MAX_ENVELOPES:
            raise ValueError(f"it is wrapped in more than {MAX_ENVELOPES} envelopes")
        envelopes.append(envelope)
        value = value["payload"]
        if isinstance(value, str) and value[:1] == "{":
            value = parse_json(value.encode())
    return value, envelopes


@lru_cache(64)
def _make_flat_decoder(selection: FieldSelection, keys: frozenset[str]) -> FastDecoder | None:
    """Return the decoder of a struct with the attributes of ``Post`` that allows only ``keys``."""
    is_flat = all(len(paths) <= 1 and all(len(path) == 1 for path in paths) for paths in selection)
    if not is_flat or any(map(keys.issuperset, detection.VALUE_DEPENDENT_KEYS)):
        return None
    renames = {
        role: str(paths[0][0]) if paths else f"\x7f{role}"
        for role, paths in selection._asdict().items()
    }
    fields: list[Any] = [("text", str), *((role, Any, None) for role in selection._fields[1:])]
    for index, key in enumerate(sorted(keys.difference(renames.values()))):
        fields.append((f"unused_{index}", msgspec.Raw, None))
        renames[f"unused_{index}"] = key
    try:
        struct = msgspec.defstruct(
            "FlatRecord", fields, rename=renames, forbid_unknown_fields=True, gc=False
        )
    except ValueError:  # a key has a character that a struct cannot name, or has two roles
        return None
    return msgspec.json.Decoder(struct).decode


@lru_cache
def _make_schema_decoder(schema: RecordSchema) -> FastDecoder:
    decode = msgspec.json.Decoder(schema).decode
    if not (markers := detection.SCHEMA_MARKERS.get(schema)):
        return lambda record: decode(record).extract_posts()

    def decode_if_marked(record: bytes) -> Any:
        is_marked = any(map(record.__contains__, markers))
        return decode(record).extract_posts() if is_marked else reject_record(record)

    return decode_if_marked


def _wrap_decoder(decode_payload: FastDecoder, envelope: Envelope) -> FastDecoder:
    decode_envelope = msgspec.json.Decoder(envelope).decode

    def decode(record: bytes) -> Any:
        payload = bytes(decode_envelope(record).payload)
        is_quoted = payload[:2] == b'"{'
        return decode_payload(msgspec.json.decode(payload).encode() if is_quoted else payload)

    return decode
