"""The background distribution, and the weight of each word's evidence.

``bg(w) ∝ word_prior + Σ_k √n(w,k) + a * frequency(w)``. The root keeps the key words of a large
story informative, and the last term keeps general words from drawing posts into one topic.
"""

from typing import NamedTuple

import numpy as np

from nplsa.inference.tables import Record
from nplsa.inference.word_counts import count_pairs
from nplsa.jit.decorators import jitable, jitable_inline
from nplsa.jit.fast_math import fast_exp, fast_log
from nplsa.jit.types import ONE, ZERO, FloatScalar

SHORT_POST_LENGTH = np.float32(12)
REFERENCE_EPSILON = 0.95
UNIVERSAL_SHARE = 0.9
PRIOR_POST_COUNT = 20
"""A word is on every post once it is on ``UNIVERSAL_SHARE * (posts + PRIOR_POST_COUNT)``."""


class Background(NamedTuple):
    """The terms that all words share."""

    total: FloatScalar
    share_per_post: FloatScalar
    inverse_half_share: FloatScalar
    frequency_weight: FloatScalar
    length_ratio: FloatScalar
    """The mean post length relative to that of a tweet, and at least 1."""


@jitable
def estimate_background(feed: Record, params: Record, assume_unseen: bool) -> Background:
    """``assume_unseen`` adds words that a young feed has yet to show, which lets its first posts
    form topics. It also makes every word look distinctive, so comparisons of topics leave it off.
    """
    length_ratio = max(feed.mean_length / SHORT_POST_LENGTH, ONE)
    frequency_weight = params.frequency_weight * length_ratio
    unseen_count = params.unseen_word_count / (1 + feed.token_mass / params.unseen_half_life)
    total = (
        feed.damped_mass
        + params.word_prior * (feed.seen_word_count + unseen_count * assume_unseen)
        + frequency_weight * feed.token_mass
    )
    half_weight_share = params.half_weight_share * np.sqrt(length_ratio)
    half_weight_share *= (1 - REFERENCE_EPSILON) / (1 - feed.epsilon)
    return Background(
        np.float32(total),
        np.float32(1 / (UNIVERSAL_SHARE * (feed.post_mass + PRIOR_POST_COUNT))),
        np.float32(1 / half_weight_share),
        frequency_weight,
        length_ratio,
    )


@jitable_inline
def weigh_word(
    word: Record, background: Background, params: Record
) -> tuple[np.float32, np.float32]:
    """Return ``1 / bg(w)`` and the word's weight.

    The weight is near 1 for a word that stays in one topic, lower for one that is spread over many,
    and 0 for one that is on every post.
    """
    share = min(word.post_frequency * background.share_per_post, ONE)
    count = word.damped_count + params.word_prior + background.frequency_weight * word.frequency
    concentration = (max(word.pair_count, ZERO) + ONE) / (count_pairs(word.assigned_count) + ONE)
    relative_share = share * background.inverse_half_share
    weight = fast_exp(params.concentration_power * fast_log(concentration))
    weight *= (ONE - share * share * share) / (ONE + relative_share * relative_share)
    return np.float32(background.total / count), np.float32(weight)
