"""Hands immutable snapshots of the mutable model to other threads, building them on demand."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nplsa.query.snapshot import Snapshot

MAX_CPU_RATIO = 0.1
"""The largest fraction of time spent on building snapshots, however often readers ask."""
MIN_BUILD_INTERVAL = 0.1
"""Seconds for which readers share a snapshot, and so the query results that it caches."""
LOCK_TIMEOUT = 0.3
"""Seconds after which a reader gets the previous snapshot instead of waiting for the loop."""


class SnapshotPublisher:
    """The loop changes the model under ``lock_model``; a reader copies it under the same lock."""

    def __init__(
        self,
        snapshot: Snapshot,
        clock: Callable[[], float] = time.monotonic,
        cpu_clock: Callable[[], float] = time.thread_time,
    ) -> None:
        self._snapshot = snapshot
        self._clock = clock
        self._cpu_clock = cpu_clock
        self._build: Callable[[], Snapshot] | None = None
        self._lock = threading.RLock()
        self._locked_at: float | None = None
        self._next_build_at = 0.0
        self._last_cost = 0.0

    @contextmanager
    def lock_model(self) -> Iterator[None]:
        """Keep readers from building a snapshot while the loop uses the model."""
        with self._lock:
            self._locked_at = self._clock()
            try:
                yield
            finally:
                self._locked_at = None

    def publish(self, snapshot: Snapshot) -> None:
        """Serve ``snapshot`` from now on."""
        with self._lock:
            self._snapshot = snapshot
            self._build = None

    def invalidate(self, build: Callable[[], Snapshot]) -> None:
        """Mark the snapshot as outdated. The next reader replaces it with ``build()``."""
        with self._lock:
            self._build = build

    def get_snapshot(self) -> Snapshot:
        """Return the current snapshot, or the previous one if the loop or the CPU limit forbids."""
        if self._build is None:
            return self._snapshot
        now = self._clock()
        locked_at = self._locked_at
        timeout = max(LOCK_TIMEOUT - (0 if locked_at is None else now - locked_at), 0)
        if now < self._next_build_at or not self._lock.acquire(timeout=timeout):
            return self._snapshot
        try:
            self._rebuild_if_outdated()
            return self._snapshot
        finally:
            self._lock.release()

    def _rebuild_if_outdated(self) -> None:
        if self._build is None:  # Another reader held the lock first.
            return
        cpu_start = self._cpu_clock()
        self._snapshot = self._build()
        self._build = None
        cost = self._cpu_clock() - cpu_start
        # A single build can be slow because it loads a kernel, so the lower of two costs counts.
        interval = min(cost, self._last_cost) / MAX_CPU_RATIO
        self._next_build_at = self._clock() + max(interval, MIN_BUILD_INTERVAL)
        self._last_cost = cost
