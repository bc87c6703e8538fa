import asyncio
import threading

from fastapi import HTTPException

from service.http.request_queue import HierarchyCache, RequestQueue
from tests.support.pipeline import ManualClock


def test_requests_beyond_the_limit_are_refused():
    release = threading.Event()
    queue = RequestQueue(lambda: None, max_pending=2)

    async def submit_requests():
        tasks = [asyncio.create_task(queue.submit(lambda _: release.wait(30))) for _ in range(3)]
        await asyncio.sleep(0)
        release.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    results = asyncio.run(submit_requests())
    assert [result.status_code for result in results] == [200, 200, 429]
    assert isinstance(results[2], HTTPException)


def test_a_slow_hierarchy_is_reused_until_it_expires_or_is_invalidated():
    clock = ManualClock()

    class SlowSnapshot:
        @property
        def hierarchy_merges(self):
            clock.advance(0.3)

    cache = HierarchyCache(SlowSnapshot, clock, clock)
    cache.get_snapshot()
    snapshot = cache.get_snapshot()
    clock.advance(2)
    assert cache.get_snapshot() is snapshot
    clock.advance(2)
    assert (later_snapshot := cache.get_snapshot()) is not snapshot
    cache.invalidate()
    assert cache.get_snapshot() is not later_snapshot
