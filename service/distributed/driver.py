"""The driver's side of Ray: workers tokenize and embed batches, and results keep their order.

The driver alone reads the sources and learns, so the topics are those of a single process.
"""

import logging
import pickle
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from itertools import cycle
from threading import Event
from typing import Any, NamedTuple

from nplsa.errors import NplsaError
from nplsa.model.state import ModelState
from nplsa.text.bag_of_words import TokenizedBatch
from service.distributed.ray_cluster import ActorPool
from service.distributed.worker import TaskResult, Worker
from service.pipeline.base import BatchSource, PollResult, PollResults, SourceStatus
from service.pipeline.batching import BATCH_LIMIT
from service.pipeline.polling import POLL_TIMEOUT
from state.checkpoint import ConsumerProgress

log = logging.getLogger(__name__)

TASKS_PER_WORKER = 2
"""The second task is transferred while the first one runs."""
WORKER_TIMEOUT = 60


class Task(NamedTuple):
    object_ref: Any
    submitted_at: float


class TokenizerPool:
    """Workers with the stop words and the embedding model of ``model``. They take tasks in turn."""

    def __init__(self, pool: ActorPool, model: ModelState) -> None:
        self.max_task_count = TASKS_PER_WORKER * pool.size
        self._pool = pool
        self._workers = [
            pool.start_actor(Worker, model.vocabulary.stop_words, model.embedding)
            for _ in range(pool.size)
        ]
        self._next_workers = cycle(self._workers)
        self._post_count = 0
        self._worker_cpu_seconds = 0.0
        self._driver_cpu_start = time.process_time()

    def submit_task(self, texts: Sequence[str]) -> Task:
        return Task(self._pool.submit_task(next(self._next_workers), texts), time.monotonic())

    def wait_for_task(self, task: Task, timeout: float) -> bool:
        """Return whether ``task`` has completed within ``timeout`` seconds."""
        return self._pool.wait_for_result(task.object_ref, timeout)

    def get_result(self, task: Task) -> TokenizedBatch:
        result: TaskResult = pickle.loads(self._pool.get_result(task.object_ref))
        self._post_count += len(result.texts)
        self._worker_cpu_seconds += result.cpu_seconds
        return result.texts

    def tokenize_corpus(self, texts: Sequence[str]) -> TokenizedBatch:
        """Tokenize ``texts``, which must not be empty, on all workers."""
        size = BATCH_LIMIT.record_count
        tasks: deque[Task] = deque()
        batches = []
        for start in range(0, len(texts), size):
            tasks.append(self.submit_task(texts[start : start + size]))
            if len(tasks) > self.max_task_count:
                batches.append(self.get_result(tasks.popleft()))
        return TokenizedBatch.concatenate([*batches, *map(self.get_result, tasks)])

    def close(self) -> None:
        """Stop the workers, and log the division of the work, which bounds the gain from more."""
        for worker in self._workers:
            self._pool.kill_actor(worker)
        log.info(
            "%d workers tokenized %s posts in %.2f s of CPU time; the driver used %.2f s",
            len(self._workers),
            f"{self._post_count:,}",
            self._worker_cpu_seconds,
            time.process_time() - self._driver_cpu_start,
        )


class Driver:
    """A batch source that yields the results of ``source`` with their texts tokenized."""

    def __init__(self, source: BatchSource, tokenizers: TokenizerPool, is_live: bool) -> None:
        self._source = source
        self._tokenizers = tokenizers
        self._is_live = is_live
        self._pending: deque[tuple[PollResult, Task | None]] = deque()
        self._last_status = SourceStatus()

    def open(self, progress: ConsumerProgress) -> dict[str, Any]:
        return self._source.open(progress)

    def is_deterministic(self) -> bool:
        return self._source.is_deterministic()

    def poll_batches(self, stop: Event) -> PollResults:
        """After ``stop`` or an error, pending batches are yielded untokenized, and not lost."""
        error = None
        try:
            with closing(self._source.poll_batches(stop)) as results:
                for result in results:
                    task = result.batch and self._tokenizers.submit_task(result.batch.data.texts)
                    self._pending.append((result, task))
                    # Without a backlog, the next poll would block and delay the pending batches.
                    has_backlog = result.status.lag or not self._is_live
                    max_task_count = self._tokenizers.max_task_count if has_backlog else 0
                    yield from self._collect_results(max_task_count, stop)
            yield from self._collect_results(0, stop)
        except NplsaError as poll_error:
            error = poll_error
        while self._pending:
            yield self._pending.popleft()[0]
        if error:
            raise error

    def commit(self, positions: dict[str, Any], wait: bool) -> None:
        self._source.commit(positions, wait)

    def close(self) -> None:
        self._source.close()
        self._tokenizers.close()

    def _collect_results(self, max_task_count: int, stop: Event) -> PollResults:
        """Yield completed results in order, until at most ``max_task_count`` tasks are pending."""
        while self._pending and not stop.is_set():
            result, task = self._pending[0]
            if result.batch and task:
                must_wait = sum(bool(task) for _, task in self._pending) > max_task_count
                if not self._tokenizers.wait_for_task(task, POLL_TIMEOUT if must_wait else 0):
                    if not must_wait:
                        return
                    yield PollResult(self._get_waiting_status(task))
                    continue
                data = result.batch.data._replace(texts=self._tokenizers.get_result(task))
                result = result._replace(batch=result.batch._replace(data=data))
            self._pending.popleft()
            self._last_status = result.status._replace(missed_count=0)
            yield result

    def _get_waiting_status(self, task: Task) -> SourceStatus:
        if time.monotonic() - task.submitted_at < WORKER_TIMEOUT:
            return self._last_status
        return self._last_status._replace(
            source_error=f"a worker has not answered for {WORKER_TIMEOUT} s"
        )
