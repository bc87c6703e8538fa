"""Keeping each topic's words and label up to date with the posts that it counts.

A description is updated only when the topic has grown by a fixed factor, from a uniform sample of
all its posts. So it is steady, a few late posts cannot change it, and the total cost is linear.
"""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from nplsa.inference.top_words import TOP_WORD_COUNT, Word
from nplsa.jit.types import Int64Array
from nplsa.tracking.labels import find_headline
from nplsa.tracking.sample import PostSample
from nplsa.tracking.tables.columns import find_rows
from nplsa.tracking.tables.posts import SAMPLE_SIZE, StoredPosts
from nplsa.tracking.tables.topics import Description, TopicStatus, TopicTable

GROWTH_FACTOR = 2.5
FALLBACK_WORD_COUNT = 3

WordSource = Callable[[Int64Array], Sequence[Sequence[Word]]]
"""Returns the model's top words for each of some published topic ids."""


class DescriptionWriter:
    """Writes descriptions to the topic table, and keeps the published topics' labels distinct."""

    def __init__(self, topics: TopicTable) -> None:
        """Row numbers are cached, so a compacted table needs a new writer."""
        rows = np.flatnonzero(topics.statuses == TopicStatus.PUBLISHED).tolist()
        self._rows_by_label = {topics.descriptions[row].label: row for row in rows}

    def update_words(
        self, topics: TopicTable, row: int, words: Sequence[Word], post_count: int
    ) -> None:
        """Average the stored words and the model's ``words``, by the posts that each describes."""
        weights = {word.word: word.weight for word in words}
        _average_words(topics, row, weights, post_count - int(topics.described_post_counts[row]))

    def merge_descriptions(self, topics: TopicTable, source_row: int, target_row: int) -> None:
        """Average the words of two topics that merge. The target keeps its label."""
        self.release_label(topics, source_row)
        if topics.described_post_counts[target_row]:
            weights = get_word_weights(topics.descriptions[source_row])
            _average_words(
                topics, target_row, weights, int(topics.described_post_counts[source_row])
            )

    def update_labels(self, topics: TopicTable, rows: Int64Array, posts: StoredPosts) -> None:
        post_rows, owners = find_rows(posts.topic_ids, topics.ids[rows])
        ranks = posts.get_sample_ranks(post_rows, owners)
        samples = np.full((len(rows), SAMPLE_SIZE), -1)
        in_sample = ranks < SAMPLE_SIZE
        samples[owners[in_sample], ranks[in_sample]] = post_rows[in_sample]
        for row, sample_rows in zip(rows.tolist(), samples, strict=True):
            self._update_label(topics, row, posts, sample_rows[sample_rows >= 0])

    def clear_label(self, topics: TopicTable, row: int) -> None:
        old = topics.descriptions[row]
        self.release_label(topics, row)
        topics.descriptions[row] = replace(old, label="")
        topics.label_keys[row] = 0

    def release_label(self, topics: TopicTable, row: int) -> None:
        """Let another topic take the label of ``row``."""
        if self._rows_by_label.get(topics.descriptions[row].label) == row:
            del self._rows_by_label[topics.descriptions[row].label]

    def _update_label(
        self, topics: TopicTable, row: int, posts: StoredPosts, sample_rows: Int64Array
    ) -> None:
        old = topics.descriptions[row]
        words = old.words.split()
        sample = PostSample(posts.texts[sample_rows].tolist(), get_word_weights(old))
        label = old.label
        is_word_list = ", " in label and set(label.split(", ")) <= set(words)
        if headline := find_headline(sample, "" if is_word_list else label):
            label = headline.text
            topics.label_keys[row] = posts.keys[sample_rows[headline.post_index]]
        self.release_label(topics, row)
        label = self._make_distinct(
            label or ", ".join(words[:FALLBACK_WORD_COUNT]), words, topics, row
        )
        if topics.statuses[row] == TopicStatus.PUBLISHED:
            self._rows_by_label[label] = row
        topics.descriptions[row] = replace(
            old,
            label=label,
            hashtags=" ".join(sample.find_hashtags(words)),
            variants=" ".join(sample.find_variants()),
        )
        topics.automation_scores[row] = sample.compute_automation_score()
        topics.coherences[row] = sample.compute_coherence()

    def _make_distinct(self, label: str, words: list[str], topics: TopicTable, row: int) -> str:
        if label and label not in self._rows_by_label:
            return label
        options = (f"{label} ({word})" for word in words if word.casefold() not in label.casefold())
        free_options = (option for option in options if option not in self._rows_by_label)
        return next(free_options, f"{label or 'Topic'} ({topics.ids[row]})")


def _average_words(
    topics: TopicTable, row: int, word_weights: dict[str, float], post_count: int
) -> None:
    """Extend the description of ``row`` to ``post_count`` more posts that have ``word_weights``."""
    old = topics.descriptions[row]
    total_count = int(topics.described_post_counts[row]) + post_count
    fraction = post_count / total_count
    weights = {word: weight * fraction for word, weight in word_weights.items()}
    for word, weight in get_word_weights(old).items():
        weights[word] = weights.get(word, 0.0) + weight * (1 - fraction)
    words = sorted(weights, key=weights.__getitem__, reverse=True)[:TOP_WORD_COUNT]
    rounded_weights = tuple(round(weights[word], 4) for word in words)
    topics.descriptions[row] = replace(old, words=" ".join(words), weights=rounded_weights)
    topics.described_post_counts[row] = total_count


def get_word_weights(description: Description) -> dict[str, float]:
    return dict(zip(description.words.split(), description.weights, strict=False))
