"""The topics of a batch of posts, by id."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nplsa.inference.tables import MAX_COMPONENTS, NO_TOPIC, Tables
from nplsa.inference.topics import resolve_topic
from nplsa.inference.window import Window
from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, BoolArray, Float32Array, Int64Array, UInt32Array

NO_ROW = -1
CONFIDENCE_WIDTH = 2.0
"""The nats beyond the spawn threshold at which the odds of an assignment rise by a factor of e."""


class Assignments(NamedTuple):
    """A post without a topic has weight 0 in all components."""

    topic_ids: Int64Array
    """Shape (component_count, post_count), the main topic first. After a merge, two components of
    a post can have the same topic."""
    weights: Float32Array
    """p(z|d), shape (component_count, post_count)."""
    published: BoolArray
    """Shape (component_count, post_count)."""
    sample_weights: Float32Array
    """The weight with which each post was learned: 0 for a duplicate or a post without words."""
    divergence_ratios: Float32Array
    """``Δ(d,Θ) / Δ(d,{bg})`` on arrival."""
    word_counts: Float32Array
    """The number of distinct words in each post."""
    confidence: Float32Array
    """The probability that the post belongs to its best topic and not to a new one."""
    topic_sizes: Float32Array
    """The number of distinct posts that the model holds for each post's main topic."""

    @classmethod
    def empty(cls, post_count: int) -> "Assignments":
        shape = (MAX_COMPONENTS, post_count)
        return cls(
            np.zeros(shape, np.int64),
            np.zeros(shape, np.float32),
            np.zeros(shape, bool),
            *np.zeros((5, post_count), np.float32),
        )

    @classmethod
    def from_window(
        cls, tables: Tables, window: Window, rows: Int64Array, fallback_topics: UInt32Array
    ) -> "Assignments":
        """Return the assignments of ``rows``; for ``NO_ROW``, the post's ``fallback_topics``."""
        assignments = cls.empty(len(rows))
        _fill_assignments(assignments, tables.topics, window.posts, rows, fallback_topics)
        return assignments

    @classmethod
    def concatenate(cls, batches: Sequence["Assignments"]) -> "Assignments":
        return cls._make(np.concatenate(column, -1) for column in zip(*batches, strict=True))

    def take(self, rows: Int64Array) -> "Assignments":
        return Assignments._make(column.take(rows, -1) for column in self)

    @property
    def example_scores(self) -> Float32Array:
        """How good an example each post would be: well explained, and not too short."""
        return np.asarray(np.minimum(self.word_counts, 8) / 16 - self.divergence_ratios)


@kernel
def _fill_assignments(
    assignments: Assignments,
    topics: Array,
    posts: Array,
    rows: Int64Array,
    fallback_topics: UInt32Array,
) -> None:
    """``rows`` and ``fallback_topics`` have shape (post_count,)."""
    for index in range(len(rows)):
        row = rows[index]
        component_count = 1
        if row != NO_ROW:
            post = posts[row]
            component_count = post.component_count
            assignments.sample_weights[index] = post.weight
            assignments.divergence_ratios[index] = post.divergence_ratio
            log_odds = max(post.excess / CONFIDENCE_WIDTH, -50.0)
            assignments.confidence[index] = 1 / (1 + np.exp(-log_odds))
        for component in range(component_count):
            topic_index = fallback_topics[index] if row == NO_ROW else posts[row].topics[component]
            if topic_index == NO_TOPIC:
                break
            topic = topics[resolve_topic(topics, topic_index)]
            proportion = 1.0 if row == NO_ROW else posts[row].proportions[component]
            assignments.topic_ids[component, index] = topic.id
            assignments.weights[component, index] = proportion
            assignments.published[component, index] = topic.published
            if component == 0:
                assignments.topic_sizes[index] = topic.post_count
