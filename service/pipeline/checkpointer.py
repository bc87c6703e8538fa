"""Saves checkpoints in a background thread while the loop continues."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import NamedTuple

from nplsa.retry import generate_backoff_delays
from service.pipeline.checkpoint_schedule import CheckpointSchedule
from service.status import ServiceStatus
from state.base import CHECKSUM_SLICE, StoreError
from state.checkpoint import Checkpoint, ConsumerProgress
from state.lease import Lease

log = logging.getLogger(__name__)

FINAL_SAVE_TIMEOUT = 15


class _SaveResult(NamedTuple):
    progress: ConsumerProgress
    checksum: bytes
    finished_at: float
    cpu_seconds: float
    deletion_count: int


class Checkpointer:
    def __init__(
        self,
        lease: Lease,
        schedule: CheckpointSchedule,
        status: ServiceStatus,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.lease = lease
        self._schedule = schedule
        self._status = status
        self._clock = clock
        self._sleep = sleep
        self._executor = ThreadPoolExecutor(1, "checkpoint")
        self._running_save: Future[_SaveResult] | None = None
        self._last_save: _SaveResult | None = None
        self._retry_at: float | None = None
        self._deletion_count = 0
        self._saved_deletion_count = 0
        self._retry_delays = generate_backoff_delays()
        self._save_error: str | None = None

    @property
    def error(self) -> str | None:
        return self._save_error or self.lease.error

    @property
    def saved_progress(self) -> ConsumerProgress | None:
        return self._last_save.progress if self._last_save else None

    def record_batch(self, post_count: int, has_deletions: bool) -> None:
        self._schedule.record_batch(self._clock(), post_count)
        self._deletion_count += has_deletions

    def is_due(self, progress: ConsumerProgress) -> bool:
        """Return whether ``progress`` is unsaved and the interval has passed."""
        if self._running_save:
            return False
        if self._has_store_lost_checkpoint():
            log.warning(
                "%s has lost the latest checkpoint; writing it again", self.lease.store.name
            )
            self._last_save = None
            return True
        if self._retry_at is not None:
            return self._clock() >= self._retry_at
        if progress == self.saved_progress:
            self._status.mark_saved()
            return False
        return self._schedule.is_due(self._clock())

    def start_save(self, checkpoint: Checkpoint) -> None:
        now = self._clock()
        self._schedule.record_start(now)
        self._running_save = self._executor.submit(
            self._save, checkpoint, now, self._deletion_count
        )

    def poll_saved(self, wait: bool = False) -> ConsumerProgress | None:
        """Return the progress that the running save covers, once it has succeeded.

        A failed save schedules a retry.
        """
        future = self._running_save
        if not future or not (wait or future.done()):
            return None
        self._running_save = None
        try:
            self._last_save = future.result()
        except StoreError as error:
            if not self._save_error:
                log.warning("no checkpoint was saved, and it will be tried again: %s", error)
            self._save_error = str(error)
            self._retry_at = self._clock() + next(self._retry_delays)
            self._status.increment_count("checkpoint_failures")
            return None
        self._schedule.record_cost(self._last_save.cpu_seconds)
        self._saved_deletion_count = self._last_save.deletion_count
        self._save_error = None
        self._retry_at = None
        self._retry_delays = generate_backoff_delays()
        return self._last_save.progress

    def try_save(self, checkpoint: Checkpoint) -> bool:
        """Make one attempt to save ``checkpoint``, and return whether it succeeded."""
        self.poll_saved(wait=True)
        self.start_save(checkpoint)
        return self.poll_saved(wait=True) is not None

    def save_now(self, checkpoint: Checkpoint, retry_until: Event | None = None) -> None:
        """Save ``checkpoint``, or raise ``StoreError`` after ``FINAL_SAVE_TIMEOUT`` seconds.

        If ``retry_until`` is given, the timeout starts only when that event is set.
        """
        deadline = self._clock() + FINAL_SAVE_TIMEOUT
        while not self.try_save(checkpoint):
            self._status.record_heartbeat(store=self._save_error)
            if retry_until and not retry_until.is_set():
                deadline = self._clock() + FINAL_SAVE_TIMEOUT
            assert self._retry_at is not None
            if self._retry_at > deadline:
                raise StoreError(f"{self._save_error}. A restart resumes from the last checkpoint")
            self._sleep(max(self._retry_at - self._clock(), 0))

    def close(self) -> None:
        self._executor.shutdown()

    def _has_store_lost_checkpoint(self) -> bool:
        observation = self.lease.last_observation
        if not (observation and self._last_save):
            return False
        observed_at, checksum = observation
        return observed_at > self._last_save.finished_at and checksum != self._last_save.checksum

    def _save(self, checkpoint: Checkpoint, started_at: float, deletion_count: int) -> _SaveResult:
        cpu_start = time.thread_time()
        data = checkpoint.encode()
        # The previous checkpoint can still hold posts that have been deleted since.
        overwrite_previous = deletion_count > self._saved_deletion_count
        self.lease.store.save(self.lease.token, data, overwrite_previous)
        self._status.record_checkpoint(started_at, len(data))
        return _SaveResult(
            progress=checkpoint.progress,
            checksum=data[CHECKSUM_SLICE],
            finished_at=self._clock(),
            cpu_seconds=time.thread_time() - cpu_start,
            deletion_count=deletion_count,
        )
