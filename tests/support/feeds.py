"""Seeded feeds whose truth is known."""

import json
from itertools import islice
from typing import NamedTuple

import numpy as np

from consumers.demo.source import generate_posts
from nplsa.arrays.hashing import hash_authors
from nplsa.model.online import OnlineModel
from nplsa.model.recording import TrackedModel
from nplsa.tracking.batch import Deletions, PostBatch


def make_demo_posts(count, seed=0):
    return list(islice(generate_posts(seed), count))


def write_posts(path, posts):
    path.write_text("".join(json.dumps(post) + "\n" for post in posts))
    return path


class SyntheticCorpus:
    """Theme ``k`` has the words ``t{k}w0`` to ``t{k}w19``; all share a Zipf background."""

    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)

    def make_noise(self, count, length=8, words=20_000):
        return [" ".join(f"n{w}" for w in row) for row in self._sample_zipf(words, (count, length))]

    def make_posts(self, themes, own=5, other=3):
        """One post for each entry of ``themes``."""
        rows = self._sample_zipf(20, (len(themes), own))
        return [
            " ".join(f"t{theme}w{word}" for word in row) + " " + rest
            for theme, row, rest in zip(
                themes, rows, self.make_noise(len(themes), other), strict=True
            )
        ]

    def make_mixed_posts(self, themes, count, **lengths):
        """Posts on these themes in random order, and the theme of each."""
        chosen = self.random.choice(themes, count)
        return self.make_posts(chosen, **lengths), chosen

    def _sample_zipf(self, words, shape):
        weights = 1 / np.arange(2, words + 2)
        return self.random.choice(words, shape, p=weights / weights.sum())


def learn_texts(texts, model=None, batch=2000, times=None):
    """The model, and each post's main topic."""
    model, topics = model or OnlineModel(), []
    for first in range(0, len(texts), batch):
        part = slice(first, first + batch)
        topics.append(
            model.learn_batches(texts[part], None if times is None else times[part]).topic_ids[0]
        )
    return model, np.concatenate(topics)


class ModelTopic(NamedTuple):
    id: int
    posts: float
    words: list


def get_current_topics(model):
    """The model's published topics that generic words do not lead."""
    state = model.state.model if isinstance(model, TrackedModel) else model.state
    mask = state.visible_mask
    ids = state.registry.ids[mask].tolist()
    return list(map(ModelTopic, ids, state.topic_post_counts[mask], state.get_top_words(mask)))


def get_ids_by_true_topic(model):
    """The ids of the current topics, by the planted theme that leads them."""
    return {topic.words[0].word.split("w")[0]: topic.id for topic in get_current_topics(model)}


def make_paper_corpus(seed):
    """The paper's corpus (5.2): 1,000 documents of 200 words, and their 20 true topics."""
    random, topics = np.random.default_rng(seed), []
    while len(topics) < 20:
        topic = random.dirichlet(np.full(1000, 0.01))
        if all(np.linalg.norm(topic - other) > 0.5 for other in topics):
            topics.append(topic)
    mixes = random.dirichlet(np.full(20, 0.1), 1000) @ topics
    return np.array([random.multinomial(200, mix / mix.sum()) for mix in mixes]), np.array(topics)


def make_hierarchical_corpus(count=4000):
    """Twelve themes in three families, whose words are ``f{family}w0`` to ``f{family}w5``."""
    planted = SyntheticCorpus()
    texts, themes = planted.make_mixed_posts(12, count, own=7, other=2)
    shared = planted.random.integers(0, 6, count)
    return [
        f"{text} f{theme // 4}w{word}"
        for text, theme, word in zip(texts, themes, shared, strict=True)
    ]


START_TIME = 1_767_225_600.0


def learn_and_record(texts, model=None, times=None, authors=None, deleted=()):
    """Learn as the service does, with the tracker. A post's id is its index in ``texts``."""
    model, ids = model or TrackedModel(), [str(row) for row in range(len(texts))]
    times = np.full(len(texts), np.nan) if times is None else times
    posts = PostBatch(ids, texts, times, hash_authors(authors or [None] * len(texts)))
    for first in range(0, len(texts), 2000):
        model.learn_and_record(
            PostBatch(*(column[first : first + 2000] for column in posts[:4])),
            Deletions(deleted),
            True,
        )
    return model
