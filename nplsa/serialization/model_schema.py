"""The stored fields of the learning model."""

from typing import Any

import numpy as np

from nplsa.inference.tables import ENTRY, FEED, POSTING, PRIOR, TOPIC, WORD
from nplsa.inference.window import POST, TOKEN
from nplsa.model.admission import COUNTERS, FINGERPRINT

STORED_FIELDS = {
    "model.topic_embeddings": "model.tables.embeddings",
    "model.window.embeddings": "model.window.embeddings",
    "model.admission.post_topics": "model.admission.post_topics",
    "model.admission.author_counts": "model.admission.author_counts",
    "model.epsilon_search.scores": "model.epsilon_search.scores",
    "model.epsilon_search.total_weight": "model.epsilon_search.total_weight",
    "model.epsilon_search.next_trial_at": "model.epsilon_search.next_trial_at",
    "model.epsilon_search.mean_length": "model.epsilon_search.mean_length",
    "model.redirects.source_ids": "model.redirects.source_ids",
    "model.redirects.target_ids": "model.redirects.target_ids",
    "model.redirects.published": "model.redirects.published",
    "model.embedding.model_name": "model.embedding.model_name",
    "model.embedding.checksum": "model.embedding.checksum",
    "model.embedding.vector_sum": "model.embedding.vector_sum",
    "model.embedding.post_count": "model.embedding.post_count",
}
"""Maps each array name in the checkpoint to its attribute path in ``State``."""

STORED_TABLES: dict[str, tuple[str, np.dtype[Any], str]] = {
    "model.feed": (
        "model.tables.feed",
        FEED,
        """time post_count posts_at_refresh posts_at_sweep refresh_count post_mass token_mass
        damped_mass seen_word_count rates time_sum time_square_sum novelty mean_length
        word_overlap epsilon embedding_strength author_count next_id topic_count entry_count
        max_capacity change_count""",
    ),
    "model.word_statistics": (
        "model.tables.words",
        WORD,
        "frequency post_frequency assigned_count damped_count pair_count",
    ),
    "model.postings": ("model.tables.postings", POSTING, "topic priority"),
    "model.topics": (
        "model.tables.topics",
        TOPIC,
        """start capacity entry_count successor post_count mass discounted_mass pair_count rates
        created_at updated_at time_sum time_square_sum id parent_id first_post author_bits
        norm_expires_at unit_norm mass_at_norm posts_at_merge_check posts_at_split_check
        posts_at_review embedding_square published diffuse generic pinned""",
    ),
    "model.priors": ("model.tables.priors", PRIOR, "log_rate updated_at size_bonus score"),
    "model.entries": ("model.tables.entries", ENTRY, "key word_count"),
    "model.posts": (
        "model.window.posts",
        POST,
        """number time author start length weight author_count target margin excess
        divergence_ratio component_count topics proportions""",
    ),
    "model.tokens": ("model.window.tokens", TOKEN, "word word_count component_counts"),
    "model.admission.counters": (
        "model.admission.counters",
        COUNTERS,
        "post_count input_count known_word_count authored_count author_count time timestamp",
    ),
    "model.admission.fingerprints": (
        "model.admission.fingerprints",
        FINGERPRINT,
        "checksum number",
    ),
}
"""Maps each prefix of array names to a structured array's attribute path, its dtype, and the stored
names of its columns in the order of the dtype's fields."""

TRANSIENT_FIELDS = ("model.tables.params", "model.tables.changes")
"""Attribute paths that are not stored, and that take their default when loaded."""
