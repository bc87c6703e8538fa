"""The batch source for files: a child process reads and tokenizes while the parent learns.

A file can be read again, so batches that were read ahead can be dropped at any time.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.text.bag_of_words import TokenizedBatch
from service.pipeline.base import PollResult, PollResults, SourceStatus, TrainingBatch
from service.pipeline.factory import make_multiplexer
from service.pipeline.polling import POLL_TIMEOUT
from service.pipeline.prefetch_process import PrefetchProcess
from service.pipeline.reader import BatchReader
from service.settings import Settings
from state.checkpoint import ConsumerProgress

CPU_QUOTA_FILE = Path("/sys/fs/cgroup/cpu.max")


def can_prefetch() -> bool:
    """Return whether forking is safe and more than one core is available to this process."""
    if sys.platform != "linux":
        return False
    with suppress(OSError, ValueError):  # Without a quota the file is missing, or says "max".
        quota, period = map(int, CPU_QUOTA_FILE.read_text().split())
        if quota <= period:
            return False
    return len(os.sched_getaffinity(0)) > 1


class PrefetchingReader:
    """It forks, so it must be created before any thread starts or any store is opened."""

    def __init__(self, settings: Settings) -> None:
        self._process = PrefetchProcess(
            partial(_read_batches, settings), name="the process that reads the files"
        )

    def open(self, progress: ConsumerProgress) -> dict[str, Any]:
        self._process.start(progress)
        positions: dict[str, Any] = self._process.receive()
        return positions

    def is_deterministic(self) -> bool:
        return True

    def poll_batches(self, stop: Event) -> PollResults:
        status = SourceStatus()
        while not stop.is_set():
            if not self._process.poll(POLL_TIMEOUT):
                yield PollResult(status)
            elif result := self._process.receive():
                status = result.status
                yield result
            else:
                return

    def commit(self, positions: dict[str, Any], wait: bool) -> None:
        """Do nothing: a file has no offsets to commit."""

    def close(self) -> None:
        self._process.close()


def _read_batches(settings: Settings, progress: ConsumerProgress) -> Iterator[Any]:
    """Yield the starting positions, and then the poll results. This runs in the child."""
    reader = BatchReader(settings, make_multiplexer(settings))
    yield reader.open(progress)
    for result in reader.poll_batches(Event()):
        if result.batch:
            yield result._replace(batch=_tokenize_batch(result.batch, settings))
        elif result.positions is not None:
            yield result


def _tokenize_batch(batch: TrainingBatch, settings: Settings) -> TrainingBatch:
    """Return ``batch`` with its texts tokenized, in a form that is cheap to pickle."""
    texts = batch.data.texts
    if not settings.ray:  # Otherwise the workers tokenize them.
        stop_words = settings.input_options.stop_word
        texts = TokenizedBatch(texts, stop_words, DEFAULT_PARAMS.max_words_per_post)
    posts = replace(batch.posts, languages=[])
    if not settings.export:
        posts = replace(posts, texts=[], authors=[], filtered_texts={})
    return batch._replace(posts=posts, data=batch.data._replace(texts=texts))
