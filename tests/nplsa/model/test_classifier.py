"""Classification gives related posts their topic, and unrelated posts none."""

import numpy as np
import pytest

from nplsa.model.classifier import Classifier
from tests.support.feeds import SyntheticCorpus, get_ids_by_true_topic, learn_texts


@pytest.fixture(scope="module")
def model():
    return learn_texts(SyntheticCorpus().make_mixed_posts(20, 4000)[0])[0]


@pytest.fixture(scope="module")
def classifier(model):
    return Classifier(model.published_state, model.published_state.visible_mask)


def test_related_posts_get_their_topic(model, classifier):
    texts, themes = SyntheticCorpus(1).make_mixed_posts(20, 500)
    ids = get_ids_by_true_topic(model)
    assignments = classifier.classify(texts)
    assert np.mean(assignments.topic_ids[0] == [ids[f"t{theme}"] for theme in themes]) > 0.95
    assert np.median(assignments.confidence) > 0.9


def test_unrelated_posts_get_no_topic(classifier):
    assignments = classifier.classify([*SyntheticCorpus(2).make_noise(1000), "", "unseen words"])
    assert assignments.weights.any(axis=0).mean() < 0.02
    assert assignments.confidence[~assignments.weights.any(axis=0)].max() < 0.5


def test_only_the_selected_topics_are_assigned(model):
    state = model.state
    topic_mask = state.registry.ids != get_ids_by_true_topic(model)["t0"]
    assignments = Classifier(state, topic_mask).classify(SyntheticCorpus(3).make_posts([0, 1]))
    assert assignments.topic_ids[0].tolist() == [0, get_ids_by_true_topic(model)["t1"]]


def test_result_does_not_depend_on_earlier_or_other_queries(classifier):
    texts, _ = SyntheticCorpus(4).make_mixed_posts(20, 50)
    expected = classifier.classify(texts)
    for row, text in enumerate(texts):
        np.testing.assert_equal(classifier.classify([text]), expected.take(np.array([row])))
