"""When two sets of posts are one story: the cosine of their term vectors, and its threshold.

Merges and splits use the same threshold, so that one does not undo the other.
"""

import math
from typing import NamedTuple

import numpy as np

from nplsa.inference.tables import RATE_SCALE_COUNT, Record
from nplsa.jit.decorators import jitable, jitable_inline
from nplsa.jit.fast_math import fast_log
from nplsa.jit.types import ONE, FloatScalar

COUNT_CUTOFF = np.float32(0.4)
"""A term vector leaves out counts below this times the root of its number of posts."""
MIN_TIME_VARIANCE = 280.0**2
REFERENCE_LOG_RATE = -5.0
REFERENCE_POST_COUNT = 8.0
"""The values at which a term of the threshold is zero."""


class Timing(NamedTuple):
    """The moments of the arrival times of a set of posts."""

    post_count: float
    time_sum: float
    time_square_sum: float


@jitable_inline
def get_timing(topic: Record) -> Timing:
    return Timing(np.float64(topic.post_count), topic.time_sum, topic.time_square_sum)


@jitable_inline
def compute_cutoff(mass: FloatScalar, feed: Record) -> np.float32:
    return np.float32(COUNT_CUTOFF * np.sqrt(mass / feed.mean_length) + np.float32(1e-3))


@jitable_inline
def compute_kl_weight(
    count: FloatScalar, mass: FloatScalar, inverse_background: FloatScalar, weight: FloatScalar
) -> np.float32:
    """Return ``weight * n * log(p / bg)``, or 0 for a word that is rarer than in the background."""
    return np.float32(weight * count * fast_log(max(count * inverse_background / mass, ONE)))


@jitable
def compute_merge_threshold(
    first: Timing, second: Timing, is_diffuse: bool, rate: float, feed: Record, params: Record
) -> float:
    """Return the log of the cosine above which two sets of posts are one story.

    It is lower if they arrived at the same time, if ``rate``, the larger one's share of the feed,
    is high, and if the smaller one is small, which makes its cosine low by chance. It is
    highest if either ``is_diffuse``, so that no candidate absorbs the feed.
    """
    if is_diffuse:
        return float(params.max_merge_threshold)
    min_post_count = min(first.post_count, second.post_count)
    threshold = (
        params.merge_threshold
        + params.merge_size_weight * math.log(min_post_count / REFERENCE_POST_COUNT)
        - params.merge_rate_weight * (math.log(rate) - REFERENCE_LOG_RATE)
        - params.merge_overlap_weight * _compute_temporal_overlap(first, second, feed, params)
    )
    return float(min(max(threshold, params.min_merge_threshold), params.max_merge_threshold))


@jitable_inline
def _compute_temporal_overlap(first: Timing, second: Timing, feed: Record, params: Record) -> float:
    """Return the log of how much more two Gaussian timings overlap than each does with the feed."""
    feed_count = feed.rates[RATE_SCALE_COUNT - 1]
    feed_timing = Timing(1.0, feed.time_sum / feed_count, feed.time_square_sum / feed_count)
    feed_mean, feed_variance = _fit_gaussian(feed_timing, feed_timing, params)
    first_mean, first_variance = _fit_gaussian(first, feed_timing, params)
    second_mean, second_variance = _fit_gaussian(second, feed_timing, params)
    together = _compute_log_overlap(first_mean - second_mean, first_variance + second_variance)
    first_alone = _compute_log_overlap(first_mean - feed_mean, first_variance + feed_variance)
    second_alone = _compute_log_overlap(second_mean - feed_mean, second_variance + feed_variance)
    return together - (first_alone + second_alone) / 2


@jitable_inline
def _fit_gaussian(timing: Timing, unit_prior: Timing, params: Record) -> tuple[float, float]:
    count = timing.post_count + params.timing_prior
    mean = (timing.time_sum + params.timing_prior * unit_prior.time_sum) / count
    square = (timing.time_square_sum + params.timing_prior * unit_prior.time_square_sum) / count
    return mean, max(square - mean * mean, 0.0) + MIN_TIME_VARIANCE


@jitable_inline
def _compute_log_overlap(distance: float, variance: float) -> float:
    return -(math.log(variance) + distance * distance / variance) / 2
