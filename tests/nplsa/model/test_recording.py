"""The tracking record of a real model: counts, edits and checkpoints."""

import numpy as np
import pytest

from nplsa.model.recording import TrackedModel
from nplsa.reporting.catalog import TopicCatalog
from nplsa.serialization import envelope
from nplsa.tracking.batch import Deletions, PostBatch
from nplsa.tracking.edits import InvalidEditError, TopicEdit, UnknownTopicError
from tests.support.feeds import SyntheticCorpus


def learn_texts(model, texts):
    times = np.full(len(texts), np.nan)
    posts = PostBatch([None] * len(texts), texts, times, np.zeros(len(texts), np.uint64))
    return model.learn_and_record(posts, Deletions(), True).topic_ids[0]


def get_summaries(model):
    catalog = TopicCatalog(model.tracking)
    summaries = catalog.get_summaries(np.flatnonzero(catalog.tracking.topics.listed_mask))
    return {topic.id: topic for topic in summaries}


def get_ids_by_theme(model):
    topics = get_summaries(model).values()
    return {int(topic.words[0].word[1]): topic.id for topic in topics}


def restart_model(model):
    return TrackedModel(envelope.loads(envelope.dumps(model.state, {}))[0])


@pytest.fixture
def corpus():
    return SyntheticCorpus()


@pytest.fixture
def model(corpus):
    model = TrackedModel()
    learn_texts(model, corpus.make_mixed_posts(4, 800)[0])
    return model


def test_reach_equals_the_assignments_that_lead_to_each_id(corpus):
    model = TrackedModel()
    texts = corpus.make_mixed_posts(8, 1500)[0] + corpus.make_noise(1500)
    texts = corpus.random.permutation(texts + texts[:300]).tolist()
    batches = [learn_texts(model, texts[start : start + 60]) for start in range(0, len(texts), 60)]
    reach = np.bincount(model.tracking.resolve_ids(np.concatenate(batches)))
    topics = get_summaries(model).values()
    assert len(topics) > 5
    assert [topic.reach for topic in topics] == [reach[topic.id] for topic in topics]


def test_edits_last_through_learning_and_a_restart(corpus, model):
    ids = get_ids_by_theme(model)
    before = get_summaries(model)
    assert model.apply_edit(TopicEdit(ids[0], label=" Two\nthemes ", merge_into=ids[1])) == ids[1]
    model.apply_edit(TopicEdit(ids[2], hidden=True))
    assert get_summaries(model)[ids[1]].posts == before[ids[0]].posts + before[ids[1]].posts
    model = restart_model(model)
    for _ in range(8):
        learn_texts(model, corpus.make_mixed_posts(4, 800)[0])
    topics = get_summaries(model)
    assert topics.keys() == {ids[1], ids[2], ids[3]}
    assert (topics[ids[1]].label, topics[ids[2]].hidden) == ("Two themes", True)
    model.apply_edit(TopicEdit(ids[0], label=None))
    assert not get_summaries(model)[ids[1]].renamed


def test_a_refused_edit_changes_nothing(model):
    ids = get_ids_by_theme(model)
    expected = get_summaries(model)
    for edit, error in (
        (TopicEdit(ids[0], label="x", merge_into=ids[0]), InvalidEditError),
        (TopicEdit(ids[0], label=" ", merge_into=ids[1]), InvalidEditError),
        (TopicEdit(ids[0], label="\x1b[2J"), InvalidEditError),
        (TopicEdit(ids[0], hidden=True, merge_into=10**30), UnknownTopicError),
        (TopicEdit(0, hidden=True), UnknownTopicError),
    ):
        with pytest.raises(error):
            model.apply_edit(edit)
    assert get_summaries(restart_model(model)) == expected
