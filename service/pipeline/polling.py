"""The poll loop that every command reads its sources with."""

from collections.abc import Callable, Iterator
from threading import Event

from consumers.base import Chunk, PollLimit
from consumers.multiplexer import SourceMultiplexer
from service.pipeline.batching import BATCH_LIMIT

POLL_TIMEOUT = 0.2


def poll_chunks(
    sources: SourceMultiplexer,
    stop: Event,
    get_limit: Callable[[], PollLimit] = lambda: BATCH_LIMIT,
) -> Iterator[list[Chunk]]:
    """Yield the chunks of each poll, which may be none, until the sources end or ``stop`` is set.

    While ``get_limit()`` allows no record, the sources are not read and the result is empty.
    After ``stop``, the last result holds the records that were already taken from pipes.
    """
    while not (stop.is_set() or sources.ended):
        limit = get_limit()
        if min(limit) > 0:
            yield sources.poll(limit, POLL_TIMEOUT)
        else:
            stop.wait(POLL_TIMEOUT)
            yield []
    if stop.is_set():
        yield sources.drain()
