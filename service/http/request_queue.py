"""Answering requests in a thread, so that the event loop stays responsive."""

import asyncio
import time
from collections.abc import Callable

from fastapi import HTTPException, Response

from nplsa.query.snapshot import Snapshot
from service.http.responses import make_json_response

MAX_REUSE_SECONDS = 5.0
REUSE_FACTOR = 10


class RequestQueue:
    """Answers one request at a time, and refuses those beyond ``max_pending``."""

    def __init__(self, get_snapshot: Callable[[], Snapshot], max_pending: int) -> None:
        self._get_snapshot = get_snapshot
        self._max_pending = max_pending
        self._pending_count = 0
        self._lock = asyncio.Lock()

    async def submit(self, respond: Callable[[Snapshot], object]) -> Response:
        """Return ``respond(snapshot)``, encoded as JSON unless it is already a response."""
        if self._pending_count >= self._max_pending:
            detail = f"{self._max_pending} requests are already waiting"
            raise HTTPException(429, detail, {"Retry-After": "1"})
        self._pending_count += 1
        try:
            async with self._lock:
                return await asyncio.to_thread(self._run, respond)
        finally:
            self._pending_count -= 1

    def _run(self, respond: Callable[[Snapshot], object]) -> Response:
        result = respond(self._get_snapshot())
        return result if isinstance(result, Response) else make_json_response(result)


class HierarchyCache:
    """Keeps a snapshot for ``REUSE_FACTOR`` times the time that its hierarchy took to build."""

    def __init__(
        self,
        get_snapshot: Callable[[], Snapshot],
        clock: Callable[[], float] = time.monotonic,
        cpu_clock: Callable[[], float] = time.thread_time,
    ) -> None:
        self._get_snapshot = get_snapshot
        self._clock = clock
        self._cpu_clock = cpu_clock
        self._snapshot: Snapshot | None = None
        self._expires_at = 0.0
        self._last_cost = 0.0

    def invalidate(self) -> None:
        self._snapshot = None

    def get_snapshot(self) -> Snapshot:
        if (snapshot := self._snapshot) and self._clock() < self._expires_at:
            return snapshot
        snapshot = self._snapshot = self._get_snapshot()
        cpu_start = self._cpu_clock()
        _ = snapshot.hierarchy_merges
        cost = self._cpu_clock() - cpu_start
        # One build can be slow because it imports SciPy, so the lower of two costs counts.
        lifetime = min(REUSE_FACTOR * min(cost, self._last_cost), MAX_REUSE_SECONDS)
        self._expires_at = self._clock() + lifetime
        self._last_cost = cost
        return snapshot
