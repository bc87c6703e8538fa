"""The stored schema, against a format-1 checkpoint written by version 0.1.0 from the demo feed."""

import io
from pathlib import Path
from typing import get_type_hints

import numpy as np
import pytest
import zstandard

from nplsa.model.recording import State
from nplsa.serialization import envelope
from nplsa.serialization.model_schema import STORED_TABLES
from nplsa.serialization.schema import STORED_FIELDS, TRANSIENT_FIELDS
from state.checkpoint import Checkpoint

FORMAT_1_PATH = Path(__file__).with_name("format-1-resumable.nplsa")


def read_arrays(data):
    with np.load(io.BytesIO(zstandard.decompress(data[envelope.BODY_OFFSET :]))) as archive:
        return dict(archive)


def list_field_paths(record_type, prefix=""):
    for name, field_type in get_type_hints(record_type).items():
        if hasattr(field_type, "_fields") or hasattr(field_type, "__struct_fields__"):
            yield from list_field_paths(field_type, f"{prefix}{name}.")
        else:
            yield prefix + name


def test_every_field_is_stored_or_declared_transient():
    table_paths = [path for path, _, _ in STORED_TABLES.values()]
    declared_paths = [*STORED_FIELDS.values(), *table_paths, *TRANSIENT_FIELDS]
    assert sorted(declared_paths) == sorted(list_field_paths(State))


@pytest.mark.parametrize("prefix", STORED_TABLES)
def test_stored_columns_are_in_the_order_of_their_fields(prefix):
    _, dtype, column_names = STORED_TABLES[prefix]
    assert tuple(column_names.split()) == dtype.names


def test_format_1_progress_is_loaded():
    progress = Checkpoint.decode(FORMAT_1_PATH.read_bytes()).progress
    assert progress.learned == 14_000
    assert progress.skipped == {"malformed": 3}
    assert progress.sources == {
        "kafka:posts": {
            "topic_id": "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b",
            "offsets": {"0": 7002, "1": 7001},
        }
    }
    assert progress.outputs == {"/data/assignments.jsonl": 912_345}
    assert progress.stop_words == ["wow"]
    assert progress.detected_format.date_orders == {"posts/0": ["day-first"]}
    assert progress.detected_format.json_seen
    assert progress.reserved_ids == 1_000_250


def test_format_1_state_is_loaded():
    state = Checkpoint.decode(FORMAT_1_PATH.read_bytes()).state
    assert state.model.post_count == 12_526
    assert state.model.refresh_count == 28
    assert state.model.registry.next_id == 26
    assert {17, 18, 19, 20, 21, 23, 24, 25} <= set(state.model.registry.ids.tolist())
    assert state.tracking.last_event_number == 33
    assert len(state.tracking.metric_samples) == 7


def test_saving_a_loaded_checkpoint_writes_the_same_arrays():
    data = Checkpoint.decode(FORMAT_1_PATH.read_bytes()).encode()
    expected = read_arrays(data)
    actual = read_arrays(Checkpoint.decode(data).encode())
    assert actual.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_array_equal(actual[name], array, err_msg=name, strict=True)
