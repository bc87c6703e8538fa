"""Arrival rates: each topic's share of the feed, averaged over several time scales."""

import math

import numpy as np

from nplsa.inference.tables import RATE_SCALE_COUNT, Record
from nplsa.jit.decorators import jitable, jitable_inline
from nplsa.jit.fast_math import fast_exp, fast_log
from nplsa.jit.types import ONE, ZERO, FloatScalar

MAX_EXPONENT = np.float32(60)
MIN_RATE = np.float32(1e-9)


@jitable_inline
def compute_decay(age: FloatScalar, scale: FloatScalar) -> np.float32:
    """Return ``exp(-age / scale)``, or 1 for a negative ``age``."""
    return fast_exp(-min(max(np.float32(age) / scale, ZERO), MAX_EXPONENT))


@jitable
def advance_feed(feed: Record, params: Record, time: float) -> None:
    """Move the clock to ``time`` and count one post of the whole feed."""
    scale = params.rate_scale
    decay = 1.0
    for index in range(RATE_SCALE_COUNT):
        decay = math.exp((feed.time - time) / scale)
        feed.rates[index] = feed.rates[index] * decay + 1
        scale *= params.rate_scale_step
    feed.time_sum = feed.time_sum * decay + time
    feed.time_square_sum = feed.time_square_sum * decay + time * time
    feed.time = time


@jitable_inline
def add_rate(
    topic: Record, params: Record, index: int, time: float, post_count: FloatScalar
) -> None:
    """Add ``post_count`` posts at ``time`` on one scale. The caller then sets ``updated_at``."""
    scale = params.rate_scale
    for _ in range(index):
        scale *= params.rate_scale_step
    kept = topic.rates[index] * compute_decay(time - topic.updated_at, scale)
    added = post_count * compute_decay(topic.updated_at - time, scale)
    topic.rates[index] = max(kept + added, ZERO)


@jitable
def estimate_rate(topic: Record, feed: Record, params: Record) -> np.float32:
    """Return the topic's present share of the feed."""
    age = feed.time - topic.updated_at
    scale = params.rate_scale
    total = ZERO
    for index in range(RATE_SCALE_COUNT):
        total += topic.rates[index] * compute_decay(age, scale) / np.float32(feed.rates[index] + 1)
        scale *= params.rate_scale_step
    return np.float32(total / np.float32(RATE_SCALE_COUNT) + MIN_RATE)


@jitable_inline
def compute_log_prior(topic: Record, feed: Record, params: Record) -> np.float32:
    """Return the weighted log of the topic's saturated rate."""
    rate = estimate_rate(topic, feed, params)
    return np.float32(params.rate_weight * fast_log(rate / (ONE + rate / params.max_rate)))
