import copy
import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest

from nplsa import NPLSA
from tests.support.feeds import SyntheticCorpus

FIXTURE_DIRECTORY = Path(__file__).parent


def save_and_load(model):
    model.save("model.nplsa")
    return NPLSA.load("model.nplsa")


@pytest.fixture(params=[save_and_load, copy.deepcopy], ids=["save", "pickle"])
def copy_model(request):
    return request.param


@pytest.fixture(scope="module")
def format_1_objects():
    """Estimators that release 0.1.0 pickled. A fitted one comes with inputs and its predictions."""
    return pickle.loads((FIXTURE_DIRECTORY / "format-1.pickle").read_bytes())


def test_copy_is_equal_and_independent(copy_model, model, texts):
    other = copy_model(model)
    assert other.topics_ == model.topics_
    assert np.array_equal(other.transform(texts), model.transform(texts))
    assert other.partial_fit(SyntheticCorpus(1).make_posts([9] * 100)).n_topics_ == 9
    assert model.n_topics_ == 8


@pytest.mark.parametrize("make_state", [np.int64, np.random.RandomState, np.random.default_rng])
def test_copy_keeps_numpy_random_state(copy_model, make_state, texts):
    texts = texts[:100]
    model = NPLSA(method="plsa", n_topics=np.int64(3), random_state=make_state(1)).fit(texts)
    other = copy_model(model)
    assert np.array_equal(other.fit(texts).components_, model.fit(texts).components_)
    other.set_params(random_state=make_state(2))
    assert not np.array_equal(other.fit(texts).components_, model.components_)


def test_copy_keeps_output_type_and_feature_names(copy_model):
    counts = pandas.DataFrame(np.eye(2), columns=["first", "second"])
    model = NPLSA(method="plsa", n_topics=2, stop_words={"third"}).set_output(transform="pandas")
    other = copy_model(model.fit(counts))
    assert other.transform(counts).columns.tolist() == ["nplsa0", "nplsa1"]
    assert other.words_.tolist() == other.feature_names_in_.tolist() == ["first", "second"]
    assert list(other.stop_words) == ["third"]


def test_unfitted_copy_keeps_output_type(texts):
    model = copy.deepcopy(NPLSA().set_output(transform="pandas"))
    assert isinstance(model.fit_transform(texts[:100]), pandas.DataFrame)
    assert isinstance(model.predict(texts[:100]), np.ndarray)


@pytest.mark.parametrize("kind", ["texts", "counts"])
def test_format_1_pickle_predicts_as_before(kind, format_1_objects):
    model, X, expected = format_1_objects[kind]
    assert model.predict(X).tolist() == expected
    assert save_and_load(model).predict(X).tolist() == expected


def test_format_1_unfitted_pickle_has_all_parameters(format_1_objects):
    assert format_1_objects["unfitted"].get_params() == NPLSA(like="t1w0").get_params()


def test_format_1_file_loads_and_continues(format_1_objects):
    _, texts, expected = format_1_objects["texts"]
    model = NPLSA.load(FIXTURE_DIRECTORY / "format-1.nplsa")
    assert model.predict(texts).tolist() == expected
    assert model.to_pandas()["posts"].tolist() == [110, 90, 70, 40]
    ids = set(model.topic_ids_)
    model.partial_fit(SyntheticCorpus().make_posts([9] * 100))
    assert ids < set(model.topic_ids_)
