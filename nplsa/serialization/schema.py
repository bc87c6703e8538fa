"""Conversion between a ``State`` and named arrays, by the explicit tables of stored fields."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, get_origin, get_type_hints

import msgspec
import numpy as np

from nplsa.jit.types import Array
from nplsa.model.recording import State
from nplsa.model.state import ModelState
from nplsa.serialization import model_schema, tracking_schema, vocabulary_schema
from nplsa.tracking.tables.columns import to_object_array

STORED_FIELDS = (
    vocabulary_schema.STORED_FIELDS | model_schema.STORED_FIELDS | tracking_schema.STORED_FIELDS
)
TRANSIENT_FIELDS = (
    *vocabulary_schema.TRANSIENT_FIELDS,
    *model_schema.TRANSIENT_FIELDS,
    *tracking_schema.TRANSIENT_FIELDS,
)


def encode_state(state: State) -> dict[str, Array]:
    """Return the arrays of ``state`` by stored name. Lists are encoded as JSON."""
    return encode_model(state.model) | _encode_fields(state, tracking_schema.STORED_FIELDS, "")


def encode_model(model: ModelState) -> dict[str, Array]:
    fields = vocabulary_schema.STORED_FIELDS | model_schema.STORED_FIELDS
    arrays = _encode_fields(model, fields, "model.")
    for prefix, (path, dtype, column_names) in model_schema.STORED_TABLES.items():
        table = attrgetter(path.removeprefix("model."))(model)
        for column_name, field in zip(column_names.split(), dtype.names or (), strict=True):
            arrays[f"{prefix}.{column_name}"] = table[field]
    return arrays


def encode_value(value: Any) -> Array:
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    return encode_json(value) if isinstance(value, list) else np.asarray(value)


def decode_state(arrays: Mapping[str, Array]) -> State:
    """Build a state from ``arrays``, which are keyed by stored name."""
    arrays_by_path = {path: arrays[stored_name] for stored_name, path in STORED_FIELDS.items()}
    for prefix, (path, dtype, column_names) in model_schema.STORED_TABLES.items():
        columns = [arrays[f"{prefix}.{column_name}"] for column_name in column_names.split()]
        table = np.zeros(columns[0].shape, dtype)
        for field, column in zip(dtype.names or (), columns, strict=True):
            table[field] = column
        arrays_by_path[path] = table
    state: State = _decode_record(State, "", arrays_by_path)
    return state


def encode_json(value: object) -> Array:
    return np.frombuffer(msgspec.json.encode(value), np.uint8)


def _encode_fields(record: object, fields: Mapping[str, str], prefix: str) -> dict[str, Array]:
    return {
        stored_name: encode_value(attrgetter(path.removeprefix(prefix))(record))
        for stored_name, path in fields.items()
    }


def _decode_record(record_type: Any, prefix: str, arrays_by_path: Mapping[str, Array]) -> Any:
    fields = {}
    for name, field_type in get_type_hints(record_type).items():
        path = prefix + name
        if json_type := tracking_schema.OBJECT_COLUMNS.get(path):
            fields[name] = to_object_array(_decode_value(json_type, arrays_by_path[path]))
        elif path in arrays_by_path:
            fields[name] = _decode_value(field_type, arrays_by_path[path])
        elif path not in TRANSIENT_FIELDS:
            fields[name] = _decode_record(field_type, f"{path}.", arrays_by_path)
    return record_type(**fields)


def _decode_value(value_type: Any, array: Array) -> Any:
    if get_origin(value_type) in (list, Sequence):
        return msgspec.json.decode(array.tobytes(), type=value_type)
    return value_type(array) if value_type in (int, float, bool, str) else array
