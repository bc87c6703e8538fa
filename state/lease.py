"""The lease that makes a process the only writer of a store."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from nplsa.errors import NplsaError
from state.base import LEASE_SECONDS, FencingToken, LeaseLostError, Store

RENEW_SECONDS = 1.0
UNKNOWN_NAMESPACE = "-"


class Lease:
    """A context manager; a background thread renews the lease until it exits."""

    def __init__(
        self, store: Store, token: FencingToken, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.store = store
        self.token = token
        self.error: str | None = None
        """Why the last renewal failed, if it did."""
        self.last_observation: tuple[float, bytes] | None = None
        """The start time of the last renewal, and the latest checkpoint's checksum then."""
        self._clock = clock
        self._lost_error: LeaseLostError | None = None
        self._renewed_at = clock()
        self._exiting = threading.Event()
        self._thread = threading.Thread(target=self._renew_periodically, name="lease", daemon=True)

    @classmethod
    def try_acquire(cls, store: Store, clock: Callable[[], float] = time.monotonic) -> Self | None:
        """Return None if the lease is held. That of a dead local process is taken at once."""
        current_owner = store.get_owner()
        if current_owner and not _has_died(current_owner):
            return None
        namespace = _get_pid_namespace()
        owner = f"{socket.gethostname()} pid {os.getpid()} {namespace} {uuid.uuid4().hex[:8]}"
        token = store.acquire(owner, dead_owner=current_owner)
        return cls(store, token, clock) if token else None

    @classmethod
    def acquire_or_raise(cls, store: Store) -> Self:
        if lease := cls.try_acquire(store):
            return lease
        raise NplsaError(f"{store.name} is in use by {store.get_owner()}; stop that first")

    def renew(self) -> None:
        """Renew once. A failure is recorded in ``error``, or for ``raise_if_lost``."""
        started_at = self._clock()
        try:
            self.store.renew(self.token)
            self.last_observation = (started_at, self.store.get_checksum())
        except LeaseLostError as error:
            self._lost_error = error
        except NplsaError as error:
            self.error = str(error)
        else:
            self._renewed_at = started_at
            self.error = None

    def raise_if_lost(self) -> None:
        """Raise ``LeaseLostError`` if another instance took over, even while this was paused."""
        may_have_expired = self._clock() - self._renewed_at > LEASE_SECONDS - RENEW_SECONDS
        if may_have_expired and not self.error:
            self.renew()
        if self._lost_error:
            raise self._lost_error

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._exiting.set()
        self._thread.join()
        with suppress(NplsaError):
            self.store.release(self.token)

    def _renew_periodically(self) -> None:
        while not (self._exiting.wait(RENEW_SECONDS) or self._lost_error):
            self.renew()


def _get_pid_namespace() -> str:
    """Return a key shared by processes that can see each other's pids. Only Linux has one."""
    try:
        boot_id = Path("/proc/sys/kernel/random/boot_id").read_text()[:13]
        return f"{boot_id}/{Path('/proc/self/ns/pid').stat().st_ino}"
    except OSError:
        return UNKNOWN_NAMESPACE


def _has_died(owner: str) -> bool:
    """Return whether ``owner`` is a process of this pid namespace that no longer exists."""
    fields = owner.split()
    if len(fields) < 5:
        return False
    pid, namespace, _ = fields[-3:]
    if namespace == UNKNOWN_NAMESPACE or namespace != _get_pid_namespace():
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
