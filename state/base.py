"""The interface of a checkpoint store."""

from typing import NamedTuple, Protocol

from nplsa.errors import NplsaError, TransientError

SQLITE_SCHEME = "sqlite:///"
STORE_SCHEMES = (SQLITE_SCHEME, "redis://", "rediss://", "redis+sentinel://", "rediss+sentinel://")
LEASE_SECONDS = 6.0
QUARANTINE_SECONDS = 7 * 86_400
"""How long a corrupt checkpoint is kept. It may hold posts that have since been deleted."""
CHECKSUM_SLICE = slice(7, 39)
"""The position of the checksum in an encoded checkpoint."""


class StoreError(TransientError):
    """The store is unreachable, or refused a request."""


class LeaseLostError(NplsaError):
    """Another instance holds the lease, or has held it since the token was issued."""


class FencingToken(NamedTuple):
    owner: str
    fence: int
    """Increases with each new owner of the lease."""


class Store(Protocol):
    """Keeps the latest two checkpoints and a lease.

    Methods that take a token renew its lease, and raise ``LeaseLostError`` if it is outdated. A
    lease that expired, or that the store lost, stays valid until another owner acquires it.
    """

    name: str
    """The store's URL, without credentials."""

    def load(self, older: bool = False) -> bytes | None:
        """Return the latest checkpoint, or the previous one if ``older``."""

    def get_checksum(self) -> bytes:
        """Return the latest checkpoint's checksum, or ``b""`` if there is none."""

    def get_owner(self) -> str | None:
        """Return the owner of the lease, unless it has expired."""

    def acquire(self, owner: str, dead_owner: str | None = None) -> FencingToken | None:
        """Take the lease if it is free, or is held by ``dead_owner``."""

    def renew(self, token: FencingToken) -> None: ...

    def release(self, token: FencingToken) -> None: ...

    def save(
        self, token: FencingToken, checkpoint: bytes, overwrite_previous: bool = False
    ) -> None:
        """Make ``checkpoint`` the latest, atomically and idempotently.

        With ``overwrite_previous`` it also replaces the previous checkpoint, so that the store
        keeps nothing that was deleted from it.
        """

    def quarantine_latest(self, token: FencingToken) -> str:
        """Move the latest checkpoint aside, promote the previous one, and return the location."""

    def close(self) -> None: ...
