"""``nplsa state``: inspecting checkpoints, and copying them between stores and files."""

from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from nplsa.errors import NplsaError
from nplsa.serialization import envelope
from nplsa.serialization.atomic_file import open_atomic
from nplsa.tracking.trends import compute_activity
from state import checkpoint
from state.base import STORE_SCHEMES
from state.checkpoint import Checkpoint
from state.factory import open_store
from state.lease import Lease


def read_checkpoint(location: str) -> Checkpoint:
    """Read the checkpoint at ``location``, which is a store URL or a file path."""
    if not location.startswith(STORE_SCHEMES):
        try:
            return Checkpoint.decode(Path(location).read_bytes())
        except OSError as error:
            raise NplsaError(f"cannot read {location}: {error.strerror}") from error
        except envelope.CorruptCheckpointError as error:
            raise NplsaError(f"{location} is damaged: {error}") from error
    with closing(open_store(location)) as store:
        if not (saved := checkpoint.load_checkpoint(store)):
            raise NplsaError(f"{store.name} holds no checkpoint")
        return saved


def write_checkpoint(saved: Checkpoint, location: str, replace: bool) -> None:
    if location.startswith(STORE_SCHEMES):
        with closing(open_store(location)) as store, Lease.acquire_or_raise(store) as lease:
            if store.get_checksum() and not replace:
                raise NplsaError(f"{store.name} already holds a model; --replace writes over it")
            store.save(lease.token, saved.encode())
        return
    if Path(location).exists() and not replace:
        raise NplsaError(f"{location} exists; --replace writes over it")
    try:
        with open_atomic(Path(location)) as file:
            file.write(saved.encode())
    except OSError as error:
        raise NplsaError(f"cannot write {location}: {error.strerror}") from error


def describe_checkpoint(saved: Checkpoint) -> dict[str, Any]:
    state, progress = saved
    return {
        "format": envelope.FORMAT_VERSION,
        "consumed": progress.consumed,
        **{
            name: getattr(progress, name)
            for name in ("learned", "skipped", "sources", "outputs", "stop_words")
        },
        "topics": int(compute_activity(state.tracking).active_mask.sum()),
        "words": state.model.vocabulary.size,
        "epsilon": round(state.model.epsilon, 6),
    }


def clear_positions(saved: Checkpoint) -> Checkpoint:
    return saved._replace(progress=msgspec.structs.replace(saved.progress, sources={}, outputs={}))
