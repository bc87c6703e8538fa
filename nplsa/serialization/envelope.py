"""The checkpoint format: a state, and notes about it, as bytes and back.

``NPLSA``, the version (2 bytes, big-endian), the SHA-256 of the rest, then a Zstandard frame
that holds a NumPy ``.npz`` archive. The archive has one plain array for each entry of
``schema.STORED_FIELDS``, and JSON for lists and metadata. Nothing is pickled.
"""

import hashlib
import io

import numpy as np
import zstandard

from nplsa.errors import NplsaError
from nplsa.model.recording import State
from nplsa.serialization.migrations import MIGRATIONS, migrate_arrays
from nplsa.serialization.schema import decode_state, encode_json, encode_state

MAGIC = b"NPLSA"
FORMAT_VERSION = 2
CHECKSUM_OFFSET = len(MAGIC) + 2
BODY_OFFSET = CHECKSUM_OFFSET + hashlib.sha256().digest_size


class CorruptCheckpointError(NplsaError):
    """The bytes are not those that were written."""


def dumps(state: State, notes: object) -> bytes:
    archive = io.BytesIO()
    arrays = encode_state(state)
    np.savez(archive, allow_pickle=False, notes=encode_json(notes), **arrays)
    # In pieces and in place: one copy of a large checkpoint would hold up every other thread.
    written = io.BytesIO(
        MAGIC + FORMAT_VERSION.to_bytes(2, "big") + bytes(BODY_OFFSET - CHECKSUM_OFFSET)
    )
    written.seek(BODY_OFFSET)
    size = archive.seek(0, io.SEEK_END)
    archive.seek(0)
    zstandard.ZstdCompressor(1).copy_stream(archive, written, size)
    with written.getbuffer() as data:
        data[CHECKSUM_OFFSET:BODY_OFFSET] = hashlib.sha256(data[BODY_OFFSET:]).digest()
    return written.getvalue()


def loads(data: bytes) -> tuple[State, bytes]:
    """The state, and the notes as JSON."""
    if not data.startswith(MAGIC) or len(data) < BODY_OFFSET:
        raise CorruptCheckpointError("it does not begin as a checkpoint does")
    version = int.from_bytes(data[len(MAGIC) : CHECKSUM_OFFSET], "big")
    if version != FORMAT_VERSION and version not in MIGRATIONS:
        raise NplsaError(
            f"the checkpoint has format {version} and this nplsa reads format {FORMAT_VERSION}. "
            "Upgrade nplsa, or give another --state"
        )
    if hashlib.sha256(data[BODY_OFFSET:]).digest() != data[CHECKSUM_OFFSET:BODY_OFFSET]:
        raise CorruptCheckpointError("its checksum does not match")
    with np.load(
        io.BytesIO(zstandard.decompress(data[BODY_OFFSET:])), allow_pickle=False
    ) as archive:
        arrays = migrate_arrays(dict(archive), version, FORMAT_VERSION)
    state = decode_state(arrays)
    notes = arrays["notes"].tobytes()
    if version != FORMAT_VERSION:
        state = State.from_model(state.model, state.tracking)
    return state, notes
