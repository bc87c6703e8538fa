"""Learning with embeddings, on a feed that says each thing in two ways."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from nplsa.model.classifier import Classifier
from nplsa.model.online import OnlineModel
from nplsa.model.recording import State
from nplsa.model.state import ModelState
from nplsa.serialization import envelope
from tests.support.embeddings import save_embedding_model
from tests.support.feeds import SyntheticCorpus

MEANING_COUNT = 4


@pytest.fixture(scope="module")
def empty_state(tmp_path_factory):
    """The words of planted topics k and k + 4 are synonyms."""
    synonym_sets = [
        [f"t{topic}w{word}" for topic in (meaning, meaning + MEANING_COUNT) for word in range(20)]
        for meaning in range(MEANING_COUNT)
    ]
    return ModelState.empty((), save_embedding_model(tmp_path_factory.mktemp("m"), synonym_sets))


@pytest.fixture(scope="module")
def corpus():
    texts, topics = SyntheticCorpus().make_mixed_posts(2 * MEANING_COUNT, 3000)
    return texts, topics % MEANING_COUNT


@pytest.fixture(scope="module")
def state(empty_state, corpus):
    model = OnlineModel(empty_state)
    model.learn_batches(corpus[0])
    return model.state


def test_posts_with_the_same_meaning_share_a_topic(state, corpus):
    texts, meanings = corpus
    topic_ids = Classifier(state, state.visible_mask).classify(texts).topic_ids[0]
    assert adjusted_rand_score(meanings, topic_ids) > 0.9
    word_model = OnlineModel()
    assert adjusted_rand_score(meanings, word_model.learn_batches(texts).topic_ids[0]) < 0.7


def test_model_does_not_depend_on_batches_or_restarts(empty_state, state, corpus):
    texts, _ = corpus
    resumed_state = empty_state
    for start in range(0, len(texts), 700):
        model = OnlineModel(resumed_state)
        model.learn_batches(texts[start : start + 700])
        resumed_state = envelope.loads(envelope.dumps(State.from_model(model.state), {}))[0].model
    np.testing.assert_array_equal(resumed_state.tables.topics["id"], state.tables.topics["id"])
    np.testing.assert_array_equal(resumed_state.tables.embeddings, state.tables.embeddings)


def test_embeddings_have_little_strength_among_many_subjects(empty_state, state):
    model = OnlineModel(empty_state)
    texts, _ = SyntheticCorpus().make_mixed_posts(300, 3000, other=0)
    model.learn_batches(texts)
    assert model.state.tables.feed[0]["embedding_strength"] < 0.1
    assert state.tables.feed[0]["embedding_strength"] > 0.7
