"""When the next checkpoint is due."""

import math
from typing import Self

from service.settings import Settings

MIN_INTERVAL_SECONDS = 10.0
MAX_INTERVAL_SECONDS = 120.0
MAX_UNSAVED_POSTS = 200_000
"""Bounds the time that a restart spends on learning posts again."""
TARGET_CPU_RATIO = 0.001
"""The fraction of time to spend on checkpoints, as far as the bounds on the interval allow."""


class CheckpointSchedule:
    """Spaces checkpoints by their cost, between ``min_interval`` and ``max_interval`` seconds.

    Whatever the cost, ``min_interval`` applies to an idle feed and after ``MAX_UNSAVED_POSTS``.
    """

    def __init__(self, min_interval: float, max_interval: float) -> None:
        self._min_interval = min_interval
        self._max_interval = max_interval
        self._interval = min_interval
        self._started_at = -math.inf
        self._last_batch_at = math.inf
        self._unsaved_post_count = 0
        self._last_cost = 0.0

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        if settings.checkpoint_seconds is not None:
            return cls(settings.checkpoint_seconds, settings.checkpoint_seconds)
        if not settings.is_resumable:  # A crash loses what came from a pipe since the last one.
            return cls(MIN_INTERVAL_SECONDS, MIN_INTERVAL_SECONDS)
        return cls(MIN_INTERVAL_SECONDS, MAX_INTERVAL_SECONDS)

    def is_due(self, now: float) -> bool:
        is_idle = now - self._last_batch_at >= self._min_interval
        is_urgent = is_idle or self._unsaved_post_count >= MAX_UNSAVED_POSTS
        return now - self._started_at >= (self._min_interval if is_urgent else self._interval)

    def record_batch(self, now: float, post_count: int) -> None:
        self._unsaved_post_count += post_count
        self._last_batch_at = now

    def record_start(self, now: float) -> None:
        self._started_at = now
        self._unsaved_post_count = 0

    def record_cost(self, cpu_seconds: float) -> None:
        # A single save can be slow because it loads a kernel, so the lower of two costs counts.
        interval = min(cpu_seconds, self._last_cost) / TARGET_CPU_RATIO
        self._interval = min(max(interval, self._min_interval), self._max_interval)
        self._last_cost = cpu_seconds
