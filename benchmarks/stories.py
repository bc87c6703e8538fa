"""Planting labelled stories in an unfiltered feed, and scoring how many are found."""

import random
import re
from collections import defaultdict
from statistics import mean, median
from typing import NamedTuple

import numpy as np

STORY_SIZE = 40
PERIODS = (300, 1000, 3000, 10_000)
"""A story is one post in this many."""
MIN_F1 = 0.5
IGNORED_TEXT = re.compile(r"^rt\b|https?://\S+|@\w+")
FEED_FIELDS = ("text", "created_at", "author", "lang")


class StoryScores(NamedTuple):
    found: float
    """The fraction of stories that one published topic matches with an F1 of ``MIN_F1``."""
    precision: float
    """The mean over the found stories."""
    delay: float
    """The median, over the found stories, of their posts up to the first that was published."""


def select_stories(labelled_posts, generator):
    """Return, for each label with enough distinct texts, a run of ``STORY_SIZE`` of them."""
    texts_by_label = defaultdict(dict)
    for post in labelled_posts:
        if post.get("label") is not None:
            words = re.findall(r"\w+", IGNORED_TEXT.sub(" ", post["text"].casefold()))
            texts_by_label[post["label"]].setdefault(tuple(words[:8]), post["text"])
    stories = []
    for texts in texts_by_label.values():
        if len(texts) >= STORY_SIZE:
            start = generator.randint(0, len(texts) - STORY_SIZE)
            stories.append(list(texts.values())[start : start + STORY_SIZE])
    generator.shuffle(stories)
    return stories


def plant_stories(feed, labelled_posts, seed=0):
    """Return ``feed`` with stories at random positions. Their posts have an integer ``story``."""
    generator = random.Random(seed)
    positioned = [
        (position, {field: post[field] for field in FEED_FIELDS if field in post})
        for position, post in enumerate(feed)
    ]
    for story, texts in enumerate(select_stories(labelled_posts, generator)):
        length = PERIODS[story % len(PERIODS)] * STORY_SIZE
        start = generator.randint(0, len(feed) - length)
        positions = sorted(generator.choices(range(start, start + length), k=STORY_SIZE))
        for position, text in zip(positions, texts, strict=True):
            post = {
                "text": text,
                "created_at": feed[position]["created_at"],
                "author": f"planted{generator.getrandbits(40)}",
                "lang": "en",
                "story": story,
            }
            positioned.append((position, post))
    positioned.sort(key=lambda pair: pair[0])
    return [post | {"id": str(index)} for index, (_, post) in enumerate(positioned)]


def match_topics(row_sets, topic_ids, published):
    """Yield F1, precision and delay of the best published topic for each array of rows.

    ``topic_ids`` and ``published`` are each post's assignment as written; 0 is no topic.
    """
    ids, topics, sizes = np.unique(topic_ids, return_inverse=True, return_counts=True)
    was_published = np.zeros(len(ids), bool)
    was_published[topics[published]] = True
    for rows in row_sets:
        candidates, overlaps = np.unique(topics[rows], return_counts=True)
        scores = 2 * overlaps / (len(rows) + sizes[candidates]) * was_published[candidates]
        best = scores.argmax()
        hits = np.flatnonzero((topics[rows] == candidates[best]) & published[rows])
        delay = hits[0] + 1 if len(hits) else len(rows)
        yield scores[best], overlaps[best] / sizes[candidates[best]], delay


def score_stories(stories, topic_ids, published):
    """Score the assignments of a feed. ``stories`` has each post's story, or None."""
    rows_by_story = defaultdict(list)
    for row, story in enumerate(stories):
        if story is not None:
            rows_by_story[story].append(row)
    matches = match_topics(map(np.array, rows_by_story.values()), topic_ids, published)
    found = [(precision, delay) for f1, precision, delay in matches if f1 >= MIN_F1]
    if not found:
        return StoryScores(0.0, np.nan, np.nan)
    precisions, delays = zip(*found, strict=True)
    return StoryScores(len(found) / len(rows_by_story), mean(precisions), median(delays))
