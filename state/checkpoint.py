"""A checkpoint: the model's state together with the consumer's progress."""

import logging
from typing import Any, NamedTuple

import msgspec

from nplsa.errors import NplsaError
from nplsa.model.recording import State
from nplsa.serialization import envelope
from state.base import QUARANTINE_SECONDS, FencingToken, Store

log = logging.getLogger(__name__)


class DetectedFormat(msgspec.Struct, frozen=True):
    """The properties of the input that were detected from its records."""

    date_orders: dict[str, list[str]] = msgspec.field(name="date_orders", default_factory=dict)
    json_seen: bool = msgspec.field(name="json_seen", default=False)

    def __or__(self, other: "DetectedFormat") -> "DetectedFormat":
        date_orders = self.date_orders | {
            origin: sorted({*orders, *self.date_orders.get(origin, [])})
            for origin, orders in other.date_orders.items()
        }
        return DetectedFormat(date_orders, self.json_seen or other.json_seen)


class ConsumerProgress(msgspec.Struct, frozen=True):
    learned: int = msgspec.field(name="learned", default=0)
    skipped: dict[str, int] = msgspec.field(name="skipped", default_factory=dict)
    sources: dict[str, Any] = msgspec.field(name="sources", default_factory=dict)
    """Each source's position, by its name."""
    outputs: dict[str, int] = msgspec.field(name="outputs", default_factory=dict)
    """The length of each output file, by its name."""
    stop_words: list[str] = msgspec.field(name="stop_words", default_factory=list)
    """The stop words that the user added."""
    detected_format: DetectedFormat = msgspec.field(name="habits", default_factory=DetectedFormat)
    reserved_ids: int = msgspec.field(name="reserved_ids", default=0)
    """Topic ids below this may have been shown by a run that a restart cannot repeat."""

    @property
    def consumed(self) -> int:
        return self.learned + sum(self.skipped.values())


class Checkpoint(NamedTuple):
    state: State
    progress: ConsumerProgress

    def encode(self) -> bytes:
        return envelope.dumps(self.state, self.progress)

    @classmethod
    def decode(cls, data: bytes) -> "Checkpoint":
        state, metadata = envelope.loads(data)
        return cls(state, msgspec.json.decode(metadata, type=ConsumerProgress))


def load_checkpoint(store: Store, token: FencingToken | None = None) -> Checkpoint | None:
    """Return the latest valid checkpoint. With a ``token``, a corrupt one is quarantined."""
    latest = store.load()
    try:
        return Checkpoint.decode(latest) if latest is not None else _load_previous(store)
    except envelope.CorruptCheckpointError as error:
        problem = f"the latest checkpoint in {store.name} is damaged: {error}"
    try:
        previous = _load_previous(store)
    except envelope.CorruptCheckpointError:
        previous = None
    if not previous:
        raise NplsaError(
            f"{problem}, and there is no valid one before it. It was left as it is; use "
            "`nplsa state restore --replace`, or give another --state"
        )
    quarantine_note = ""
    if token:
        location = store.quarantine_latest(token)
        quarantine_note = f"It is kept in {location} for {QUARANTINE_SECONDS // 86_400} days. "
    log.error("%s. %sThe one before it is used", problem, quarantine_note)
    return previous


def _load_previous(store: Store) -> Checkpoint | None:
    data = store.load(older=True)
    return None if data is None else Checkpoint.decode(data)
