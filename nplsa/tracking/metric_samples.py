"""The model's metrics at earlier times: closely spaced when recent, and thinner when old."""

from typing import NamedTuple

import numpy as np

MAX_SAMPLES = 64
MIN_INTERVAL_SECONDS = 60
MIN_INTERVAL_REFRESHES = 30
"""It applies once the feed is under way, so that a replay spends little time on samples."""


class MetricSample(NamedTuple):
    """It is stored as a JSON array, so the order of the fields is part of the format."""

    time: float
    refresh_count: int
    topic_count: int
    diversity: float
    pairwise_diversity: float
    epsilon: float


def is_sample_due(samples: list[MetricSample], now: float, refresh_count: int) -> bool:
    if not samples:
        return True
    interval = min(refresh_count // 4, MIN_INTERVAL_REFRESHES)
    is_time_due = abs(now - samples[-1].time) >= MIN_INTERVAL_SECONDS
    return is_time_due and refresh_count >= samples[-1].refresh_count + interval


def append_sample(samples: list[MetricSample], sample: MetricSample) -> list[MetricSample]:
    """Above the limit, remove the sample whose neighbours are closest for their age."""
    samples = [*(earlier for earlier in samples if earlier.time < sample.time), sample]
    if len(samples) > MAX_SAMPLES:
        times = np.array([earlier.time for earlier in samples])
        del samples[1 + int(np.argmin((times[2:] - times[:-2]) / (sample.time - times[:-2])))]
    return samples
