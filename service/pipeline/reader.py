"""From sources to training batches: poll, buffer, decode and filter."""

import logging
import math
import time
from collections.abc import Callable
from threading import Event
from typing import Any

from consumers.base import PollLimit
from consumers.decoding.batch import DecodedBatch
from consumers.multiplexer import SourceMultiplexer
from nplsa.arrays.hashing import hash_authors
from nplsa.errors import NplsaError
from nplsa.tracking.batch import Deletions, PostBatch
from service.pipeline.base import PollResult, PollResults, SourceStatus, TrainingBatch
from service.pipeline.batching import BATCH_LIMIT, EFFICIENT_BATCH_SIZE, RecordBuffer
from service.pipeline.filtering import PostFilter
from service.pipeline.polling import poll_chunks
from service.settings import Settings
from state.checkpoint import ConsumerProgress

log = logging.getLogger(__name__)


class UndecodableBatchError(NplsaError):
    def __init__(self, cause: str | None) -> None:
        super().__init__(
            f"{cause}. They are left in Kafka, unconsumed; --dead-letters copies them aside "
            "and goes on"
        )


class BatchReader:
    """The batch source that reads in the calling process."""

    post_filter: PostFilter

    def __init__(
        self,
        settings: Settings,
        sources: SourceMultiplexer,
        limit: PollLimit = BATCH_LIMIT,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings = settings
        self._sources = sources
        self._limit = limit
        self._clock = clock
        self._buffer = RecordBuffer(limit)

    def open(self, progress: ConsumerProgress) -> dict[str, Any]:
        self.post_filter = PostFilter(self._settings.input_options, progress.detected_format)
        self._sources.open(progress.sources)
        return self._sources.get_positions()

    def is_deterministic(self) -> bool:
        return self._sources.is_deterministic()

    def poll_batches(self, stop: Event) -> PollResults:
        yield from self.read_batches(stop)
        if not stop.is_set():
            self.post_filter.source_errors.raise_if_unreadable()

    def commit(self, positions: dict[str, Any], wait: bool) -> None:
        self._sources.commit(positions, wait)

    def close(self) -> None:
        self._sources.close()

    def get_status(self) -> SourceStatus:
        return SourceStatus(
            lag=self._sources.get_lag(),
            byte_progress=self._sources.get_byte_progress(),
            missed_count=self._sources.take_missed_count(),
            source_error=self._sources.error,
            input_error=self.post_filter.error,
            has_ended=self._sources.ended and self._buffer.is_empty,
        )

    def read_batches(self, stop: Event) -> PollResults:
        """Yield a result for each poll. Buffered records are yielded before an error is raised."""
        self._buffer = RecordBuffer(self._limit)
        error: NplsaError | None = None
        try:
            for chunks in poll_chunks(self._sources, stop, lambda: self._buffer.remaining):
                self._buffer.add(chunks, self._clock())
                yield self._build_result(self._take_batch() if self._is_batch_due() else None)
                if self._buffer.is_full and self._settings.until_end:
                    raise UndecodableBatchError(self.post_filter.error)
        except NplsaError as poll_error:
            error = poll_error
        # A file's partial batch is left for the restart, which then cuts the same batches.
        if not self._buffer.is_empty and not (stop.is_set() and self._sources.has_only_files):
            if batch := self._take_batch():
                yield self._build_result(batch)
            elif not stop.is_set():
                error = error or UndecodableBatchError(self.post_filter.error)
        if error:
            raise error

    def _is_batch_due(self) -> bool:
        max_timeout = self._settings.checkpoint_seconds
        if self._settings.is_long_running and self._buffer.record_count >= EFFICIENT_BATCH_SIZE:
            max_timeout = 0
        timeout = self._sources.get_batch_timeout(math.inf if max_timeout is None else max_timeout)
        return self._buffer.is_due(self._clock(), timeout)

    def _take_batch(self) -> TrainingBatch | None:
        """Decode and empty the buffer; or return None if that would discard a broker's records."""
        buffer = self._buffer
        posts = self.post_filter.decode_and_filter(buffer.chunks)
        would_discard = buffer.chunks[-1].from_broker and not self._settings.dead_letters
        if self.post_filter.error and posts.rejected and would_discard:
            if not buffer.hold():
                log.error("%s", UndecodableBatchError(self.post_filter.error))
            return None
        self.post_filter.record_errors(posts)
        for chunk in buffer.chunks:
            chunk.records.clear()  # Freeing them is cheaper while they are in the CPU cache.
        self._buffer = RecordBuffer(self._limit)
        has_fixed_boundary = buffer.is_full or self._sources.has_only_files
        return TrainingBatch(
            posts=posts,
            data=to_post_batch(posts),
            detected_format=self.post_filter.detected_format,
            is_deterministic=self.is_deterministic() and has_fixed_boundary,
        )

    def _build_result(self, batch: TrainingBatch | None) -> PollResult:
        positions = self._sources.get_positions() if self._buffer.is_empty else None
        return PollResult(self.get_status(), batch, positions)


def to_post_batch(posts: DecodedBatch) -> PostBatch:
    return PostBatch(
        ids=posts.ids,
        texts=posts.texts,
        times=posts.times,
        author_hashes=hash_authors(posts.authors),
        original_ids=posts.original_ids,
        fingerprints=posts.fingerprints,
    )


def to_deletions(posts: DecodedBatch) -> Deletions:
    return Deletions(posts.deleted_ids, posts.deleted_authors)
