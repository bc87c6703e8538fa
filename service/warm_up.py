"""Loads or compiles the kernels before real posts arrive."""

from itertools import pairwise

import numpy as np

from nplsa.arrays.hashing import hash_authors
from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.model.recording import TrackedModel
from nplsa.query.snapshot import Snapshot
from nplsa.text.matching import match_phrases
from nplsa.tracking.batch import Deletions, PostBatch
from nplsa.tracking.edits import TopicEdit
from state.checkpoint import ConsumerProgress

POST_COUNT = 200
TOPIC_COUNT = 8
WORDS_PER_TOPIC = 7
UNUSUAL_TEXT = "RT @desk: US cafés &amp; Züge 🚆 #Verspätung 東京都内で電車が止まった"


def warm_up() -> None:
    """Learn generated posts in a temporary model, so that no post or request waits for Numba.

    They are made to reach every stage: publication, compaction, deletion, snapshot and merge.
    """
    texts = [*map(_make_text, range(POST_COUNT)), UNUSUAL_TEXT]
    match_phrases(texts[-1:], ["desk"])
    posts = PostBatch(texts, texts, np.zeros(len(texts)), hash_authors(texts))
    model = TrackedModel(params=DEFAULT_PARAMS._replace(compaction_posts=POST_COUNT))
    model.learn_and_record(posts, Deletions(texts[:1]), record_history=True)
    topics = Snapshot(model.published_state, ConsumerProgress()).to_dict()["topics"]
    for source, target in pairwise(topics[:2]):
        model.apply_edit(TopicEdit(source["id"], merge_into=target["id"]))


def _make_text(number: int) -> str:
    topic = number % TOPIC_COUNT
    words = [f"topic{topic}word{(number + offset) % WORDS_PER_TOPIC}" for offset in range(5)]
    return " ".join([f"post{number}", *words])
