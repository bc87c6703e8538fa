"""Streams that are tokenized once, so that the model can learn them under many settings."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.common import get_dataset_path, read_posts
from benchmarks.quality_data import compute_agreement
from benchmarks.stories import plant_stories, score_stories
from nplsa.arrays.hashing import hash_authors
from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.model.online import OnlineModel
from nplsa.model.state import ModelState
from nplsa.text.bag_of_words import TokenizedBatch


class StreamResult(NamedTuple):
    score: float
    """NMI, or the share of planted stories found."""
    epsilon: float
    diversity: float
    """The mean of the tracked diversity over the stream."""


class Stream:
    """Posts with a ``label``, or a feed in which some have a planted ``story``."""

    def __init__(self, posts, batch_size=DEFAULT_PARAMS.window_posts):
        self._labels = [post.get("label") for post in posts]
        self._stories = [post.get("story") for post in posts]
        self._batches = [
            _prepare_batch(posts[start : start + batch_size])
            for start in range(0, len(posts), batch_size)
        ]

    @classmethod
    def load(cls, name):
        return cls(read_posts(get_dataset_path(name)))

    @classmethod
    def load_haystack(cls, name, seed=0):
        feed = read_posts(get_dataset_path("firehose"))
        return cls(plant_stories(feed, read_posts(get_dataset_path(name)), seed))

    def learn(self, params=DEFAULT_PARAMS, fixed_epsilon=None):
        """Score the assignments as they are returned, batch by batch."""
        state = ModelState.empty()
        if fixed_epsilon:
            params = params._replace(default_epsilon=fixed_epsilon)
            search = state.epsilon_search._replace(next_trial_at=np.iinfo(np.int64).max)
            state = replace(state, epsilon_search=search)
        model = OnlineModel(state, params)
        topic_ids = []
        published = []
        diversities = []
        sample_interval = len(self._batches) // 8 + 1
        for number, batch in enumerate(self._batches, 1):
            assignments = model.learn_batches(*batch)
            topic_ids += assignments.topic_ids[0].tolist()
            published += assignments.published[0].tolist()
            if number % sample_interval == 0:
                diversities.append(model.published_state.diversity)
        if any(story is not None for story in self._stories):
            score = score_stories(self._stories, np.array(topic_ids), np.array(published)).found
        else:
            score = compute_agreement(self._labels, topic_ids)[0]
        return StreamResult(score, model.epsilon, float(np.mean(diversities)))


def _prepare_batch(posts):
    texts = TokenizedBatch([post["text"] for post in posts], (), DEFAULT_PARAMS.max_words_per_post)
    times = [
        datetime.fromisoformat(post["created_at"]).timestamp() if post.get("created_at") else np.nan
        for post in posts
    ]
    return texts, np.array(times), hash_authors([post.get("author") for post in posts])
