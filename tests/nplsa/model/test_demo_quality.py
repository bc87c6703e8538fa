"""Quality on the demo feed, which is mostly chatter with a few prominent and many rare stories."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from benchmarks.stories import score_stories
from nplsa.arrays.hashing import hash_authors
from nplsa.model.online import OnlineModel
from tests.support.feeds import make_demo_posts


@pytest.fixture(scope="module")
def posts():
    return make_demo_posts(70_000)


@pytest.fixture(scope="module")
def result(posts):
    model = OnlineModel()
    authors = hash_authors([post["author"] for post in posts])
    return model, model.learn_batches([post["text"] for post in posts], authors=authors)


def test_most_rare_stories_are_found_early_and_with_high_precision(posts, result):
    _, assignments = result
    post_counts = Counter(post["story"] for post in posts if post["period"])
    stories = [post["story"] if post_counts[post["story"]] >= 20 else None for post in posts]
    assert len(set(stories)) > 10
    scores = score_stories(stories, assignments.topic_ids[0], assignments.published[0])
    assert scores.found >= 0.8
    assert scores.precision >= 0.75
    assert scores.delay <= 8


def test_topics_hold_one_story_each(posts, result):
    _, assignments = result
    counts_by_topic = defaultdict(Counter)
    for row in np.flatnonzero(assignments.published[0]):
        if posts[row]["story"]:
            counts_by_topic[assignments.topic_ids[0, row]][posts[row]["story"]] += 1
    purities = [max(counts.values()) / counts.total() for counts in counts_by_topic.values()]
    assert np.mean(np.array(purities) >= 0.8) >= 0.85


def test_epsilon_ends_inside_its_range(result):
    model, _ = result
    assert 0.9 < model.epsilon < 0.98
