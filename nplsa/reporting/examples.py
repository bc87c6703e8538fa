"""A topic's typical posts and its latest posts, cleaned for display."""

import numpy as np
import regex

from nplsa.jit.types import Int64Array
from nplsa.reporting.schemas import Example
from nplsa.reporting.series import format_timestamps
from nplsa.tracking.descriptions import get_word_weights
from nplsa.tracking.sample import PostSample, decode_entities
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.posts import MAX_LATEST_POSTS, SAMPLE_SIZE

MAX_EXAMPLES = 5
MAX_EXAMPLE_LENGTH = 500
MAX_MERGED_EXAMPLES = 2

_GRAPHEME = regex.compile(r"\X")


def clean_text(text: str) -> str:
    """Decode entities, collapse white space, and cut a long text between graphemes."""
    cleaned = " ".join(decode_entities(text).split())
    if len(text) <= MAX_EXAMPLE_LENGTH:
        return cleaned
    graphemes = _GRAPHEME.findall(cleaned[:MAX_EXAMPLE_LENGTH])
    return "".join(graphemes[:-1]).rstrip() + "…"


def select_examples(tracking: TrackingState, row: int, limit: int = MAX_EXAMPLES) -> list[Example]:
    """Return typical posts with different words, from a uniform sample of the topic's posts.

    The post that the label is from comes first, and then those of topics that merged into it.
    """
    posts = tracking.posts
    rows = _find_post_rows(tracking, row)
    keys = posts.keys[rows, 0]
    is_label_post = (keys == tracking.topics.label_keys[row, 0]) & (keys != 0)
    is_merged_post = np.isin(keys, _find_merged_label_keys(tracking, row)) & (keys != 0)
    in_sample = posts.get_sample_ranks(rows, np.zeros_like(rows)) < SAMPLE_SIZE
    priorities = 2 * is_label_post + is_merged_post
    selected = in_sample | (priorities > 0)
    rows = rows[selected]
    sample = PostSample(
        posts.texts[rows].tolist(), get_word_weights(tracking.topics.descriptions[row])
    )
    order = sorted(sample.rank_posts(), key=(-priorities[selected]).tolist().__getitem__)
    return _format_posts(tracking, rows[sample.remove_duplicates(order)[:limit]])


def select_latest_posts(
    tracking: TrackingState, row: int, limit: int = MAX_LATEST_POSTS
) -> list[Example]:
    rows = _find_post_rows(tracking, row)
    ranks = tracking.posts.get_recency_ranks(rows, np.zeros_like(rows))
    return _format_posts(tracking, rows[np.argsort(ranks)[: min(limit, MAX_LATEST_POSTS)]])


def _find_post_rows(tracking: TrackingState, row: int) -> Int64Array:
    rows = np.flatnonzero(tracking.posts.topic_ids == tracking.topics.ids[row])
    return np.asarray(rows[tracking.posts.texts[rows] != ""])


def _find_merged_label_keys(tracking: TrackingState, row: int) -> Int64Array:
    """Return the label keys of the largest published topics that have merged into ``row``."""
    topics = tracking.topics
    merged_ids = tracking.redirects.source_ids[tracking.redirects.target_ids == topics.ids[row]]
    rows = np.flatnonzero(np.isin(topics.ids, merged_ids))
    rows = rows[np.argsort(-tracking.counts.post_counts[rows], kind="stable")]
    return np.asarray(topics.label_keys[rows[:MAX_MERGED_EXAMPLES], 0])


def _format_posts(tracking: TrackingState, rows: Int64Array) -> list[Example]:
    posts = tracking.posts
    timestamps = format_timestamps(tracking, posts.times[rows])
    times = [
        text if time else None for text, time in zip(timestamps, posts.times[rows], strict=True)
    ]
    return list(map(Example, posts.post_ids[rows], map(clean_text, posts.texts[rows]), times))
