"""The model's hyperparameters. One set serves all data.

Values are tuned unless their section says otherwise; ``python -m benchmarks.ablation`` measures
what each heuristic contributes. A *tick* is the model's unit of time: the clock advances by one
tick for each distinct post, or by one for each ``seconds_per_tick`` of post time if that is more.
"""

from typing import NamedTuple


class Hyperparameters(NamedTuple):
    # Topics, smoothed toward the background
    discount: float = 0.71
    """Subtracted from each word count of a topic, and given to the background."""
    background_floor: float = 0.51
    """The minimum fraction of a topic's probability that comes from the background."""
    prior_mass: float = 2.9
    """The number of background words that every topic starts with."""

    # The background
    word_prior: float = 0.36
    """The count that every word starts with."""
    unseen_word_count: float = 35_000.0
    unseen_half_life: float = 10_000.0
    """So many unseen words are assumed at first, and half as many after this many tokens."""
    frequency_weight: float = 0.11
    """The weight of a word's plain frequency. It grows with the mean length of posts."""
    concentration_power: float = 0.067
    """A word's weight is the probability that two of its uses share a topic, to this power."""
    half_weight_share: float = 0.25
    """The fraction of posts at which a word's weight is halved. It falls with epsilon."""

    # The score of a topic for a post, in nats
    backoff_weight: float = 0.49
    """The weight of the log back-off, which a topic pays for each word of the post."""
    absence_weight: float = 5.1
    absence_prior: float = 2.7
    """A topic pays ``absence_weight * q**2`` for each word that the post lacks, where ``q`` is the
    word's count divided by the topic's post count plus ``absence_prior``."""
    absence_novelty_power: float = 0.45
    """That weight is multiplied by the feed's novelty to this power."""
    coherence_weight: float = 0.51
    min_coherence: float = 0.94
    """A topic whose posts share fewer words than this, on average, pays the log of the ratio."""
    rate_weight: float = 0.73
    max_rate: float = 0.028
    """The weight of the log of a topic's share of the feed, which saturates at ``max_rate``."""
    rate_scale: float = 200.0
    rate_scale_step: float = 7.4
    """The shortest time scale of that share in ticks, and the ratio between successive scales."""
    seconds_per_tick: float = 60.0
    dormancy_weight: float = 3.3
    dormancy_posts: float = 10.0
    """A silent topic pays once its past rate would have produced this many posts."""
    component_penalty: float = 9.0
    """The likelihood that a further topic must add to enter a post's mixture."""

    # Spawning
    spawn_score: float = -0.31
    novelty_weight: float = 1.5
    min_novelty: float = 0.078
    novelty_score: float = 0.8
    """A new topic scores ``spawn_score + novelty_weight * log(novelty)``, where novelty is the
    fraction of recent posts for which no topic scored ``novelty_score``."""
    subject_weight: float = 0.59
    """Lowers that score in a feed on one subject, whose posts often share words."""
    refit_margin: float = 2.0
    """A post is folded in again at the refresh if its assignment won by less than this."""

    # Merging and splitting, as terms of the log of the cosine at which two topics are one
    merge_threshold: float = -1.1
    min_merge_threshold: float = -2.7
    max_merge_threshold: float = -0.2
    merge_rate_weight: float = 0.34
    merge_size_weight: float = 0.18
    merge_overlap_weight: float = 0.71
    timing_prior: float = 0.42
    """The number of posts, timed like the whole feed, that each topic's timing starts with."""
    split_margin: float = 0.25
    """A topic splits if the log cosine of its parts is this far below the merge threshold."""
    spike_ratio: float = 2.0
    drift_similarity: float = 0.68
    """A topic with ``spike_ratio`` times its usual posts keeps them only at this cosine."""

    # Embeddings. The weights here are those at strength 0; see ``EMBEDDING_TARGETS``.
    half_strength_overlap: float = 0.011
    """The word overlap of a feed at which embeddings have half their strength."""
    word_weight: float = 1.0
    """The weight of the words in a topic's score."""
    embedding_weight: float = 0.0
    neutral_cosine: float = 0.19
    """A topic gains ``embedding_weight`` times the amount by which its cosine exceeds this."""
    embedding_prior: float = 1.2
    """Added to the squared norm of a topic's sum, which shrinks the cosines of small topics."""
    merge_embedding_weight: float = 0.0
    neutral_square_distance: float = 0.26
    """Between two topics' means. A lower distance favors a merge, and a higher one a split."""
    word_cosine_offset: float = 0.0
    """Added to the cosine of two topics' words, so that embeddings alone can merge them."""
    split_embedding_weight: float = 0.0
    """The weight of the embeddings, relative to the words, when a topic's posts are divided."""
    embedding_saving: float = 0.0
    """The nats toward publication that a candidate gains per post, times its mean cosine."""

    # Publication
    min_support: float = 5.0
    """The number of distinct posts that a topic needs to be published or to split off."""
    search_weight: float = 1.7
    """A candidate must beat chance by this many nats, times the log of the feed's post count."""
    min_diffuse_posts: float = 50.0
    """A candidate this large that does not beat chance splits readily, and hardly merges."""
    min_authors: float = 3.0
    min_feed_authors: float = 20.0
    """A candidate needs ``min_authors`` if the window has at least ``min_feed_authors``."""
    author_quota: float = 3.0
    """An author's posts have full weight up to this multiple of the mean author's post count."""
    duplicate_prefix_length: float = 8.0
    """Short posts that begin with the same this many words are duplicates: retweets are cut."""

    # Epsilon
    default_epsilon: float = 0.96
    """The value before the first trial, and the one that trials must improve on."""
    epsilon_inertia: float = 0.05
    """The relative gain in diversity that changing ``1 - epsilon`` by a factor of e needs."""

    # Resource limits
    window_posts: int = 2000
    """The number of distinct posts that a refresh can still move."""
    refresh_posts: int = 500
    """The maximum number of distinct posts between two refreshes."""
    compaction_posts: int = 64_000
    """The number of input posts between two compactions."""
    candidate_lifetime: float = 64_000.0
    """The ticks that an idle candidate is kept for each of its first four posts."""
    frequency_half_life: float = 250_000.0
    """In input posts."""
    max_topics: int = 20_000
    """The number of published topics above which the longest idle ones retire."""
    max_topic_posts: float = 20_000.0
    """A larger topic's counts are scaled down to this, so that its words can still change."""
    max_words_per_post: int = 2000
    max_redirects: int = 50_000


DEFAULT_PARAMS = Hyperparameters()

EMBEDDING_TARGETS: dict[str, float] = {
    "word_weight": 0.9,
    "embedding_weight": 13.0,
    "merge_embedding_weight": 3.2,
    "word_cosine_offset": 0.015,
    "split_embedding_weight": 7.5,
    "embedding_saving": 28.0,
    "absence_weight": 0.0,
    "half_weight_share": 0.08,
    "merge_rate_weight": -0.12,
    "merge_size_weight": 0.51,
    "merge_overlap_weight": 1.6,
}
"""The values at embedding strength 1, which short posts on one subject approach. A post can then
join a topic whose leading word it lacks, and large topics split more readily. Among many subjects
the strength is near 0, since there similar meanings would join different stories."""
