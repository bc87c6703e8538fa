import numpy as np
import pandas
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from nplsa import NPLSA
from nplsa.batch.metrics import compute_topic_quality_error
from nplsa.model.online import OnlineModel
from nplsa.text.embeddings import EmbeddingModelError
from nplsa.tracking.tracker import Tracker
from tests.support.embeddings import save_embedding_model
from tests.support.feeds import SyntheticCorpus, make_hierarchical_corpus, make_paper_corpus


@parametrize_with_checks([NPLSA()])
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


def test_fit_recovers_planted_topics(model, texts, true_topics):
    assert model.n_topics_ == 8
    assert nmi(true_topics, model.predict(texts)) > 0.97
    assert model.transform(texts[:9]).sum(axis=1) == pytest.approx(1)


def test_components_topics_and_predictions_have_the_same_order(model):
    assert model.components_.shape == (8, len(model.words_))
    assert model.components_.sum(axis=1) == pytest.approx(1)
    top_words = model.words_[np.argsort(-model.components_)[:, :4]]
    assert top_words[:, 0].tolist() == [topic.words[0].word for topic in model.topics_]
    assert model.topic_ids_.tolist() == [topic.id for topic in model.topics_]
    assert model.predict(map(" ".join, top_words)).tolist() == list(range(8))
    post_counts = [topic.posts for topic in model.topics_]
    assert post_counts == sorted(post_counts, reverse=True)


def test_predict_gives_minus_one_where_no_topic_fits(model):
    texts = ["", "unheard", *SyntheticCorpus(1).make_noise(50)]
    assert (model.predict(texts) == -1).mean() > 0.9
    assert not model.transform(texts[:2]).any()


def test_fit_does_not_depend_on_document_order(model, texts):
    assert NPLSA().fit(texts[::-1]).topics_ == model.topics_


def test_fit_finds_topics_in_small_corpus():
    texts, _ = SyntheticCorpus().make_mixed_posts(3, 60)
    assert NPLSA().fit(texts).n_topics_ == 3


@pytest.mark.parametrize("matrix_type", [np.asarray, scipy.sparse.csc_matrix])
def test_fit_recovers_topics_of_paper_corpus(matrix_type):
    counts, true_topics = make_paper_corpus(11)
    model = NPLSA().fit(matrix_type(counts))
    assert 19 <= model.n_topics_ <= 21
    assert compute_topic_quality_error(model.components_.T, true_topics.T) < 0.03
    assert (model.transform(counts) > 0).sum(axis=1).mean() > 2


@pytest.mark.parametrize("as_counts", [False, True])
def test_partial_fit_keeps_topic_ids(as_counts, texts, true_topics):
    documents = CountVectorizer().fit_transform(texts) if as_counts else texts
    model = NPLSA().partial_fit(documents[:700])
    ids = set(model.topic_ids_)
    assert set(model.partial_fit(documents[700:]).topic_ids_) == ids
    assert nmi(true_topics, model.predict(documents)) > 0.97


def test_partial_fit_does_not_copy_the_model(texts, monkeypatch):
    model = NPLSA().partial_fit(texts[:700])
    with monkeypatch.context() as patch:
        patch.delattr(OnlineModel, "state")
        patch.delattr(OnlineModel, "published_state")
        patch.delattr(Tracker, "freeze")
        model.partial_fit(texts[700:])
    assert sum(topic.posts for topic in model.topics_) > 1400


@pytest.mark.parametrize(
    "steps", [[NPLSA()], [CountVectorizer(), NPLSA()], [NPLSA(method="plsa", n_topics=12)]]
)
def test_topics_are_features_in_a_pipeline(steps, texts, true_topics):
    pipeline = clone(make_pipeline(*steps, LogisticRegression()))
    assert pipeline.fit(pandas.Series(texts), true_topics).score(texts, true_topics) > 0.9


@pytest.mark.parametrize("method", ["nplsa", "paper"])
def test_broad_example_gives_fewer_topics(method):
    texts = make_hierarchical_corpus()
    broad_model = NPLSA(like="f0w1", method=method).fit(texts)
    narrow_model = NPLSA(like="t1w0", method=method).fit(texts)
    assert broad_model.n_topics_ < narrow_model.n_topics_


@pytest.mark.parametrize("method", ["nplsa", "paper"])
def test_example_without_matching_documents_is_rejected(method, texts):
    with pytest.raises(ValueError, match=r"like.*unheard"):
        NPLSA(like="unheard", method=method).fit(texts)


@pytest.mark.parametrize("parameters", [{}, {"method": "plsa", "n_topics": 8}])
def test_pooled_hashtags_recover_topics(parameters, texts, true_topics):
    tagged_texts = [f"{text} #tag{topic}" for text, topic in zip(texts, true_topics, strict=True)]
    topics = NPLSA(pool_hashtags=True, **parameters).fit_predict(tagged_texts)
    assert nmi(true_topics, topics) > 0.85


def test_embedding_model_is_saved_and_another_is_rejected(texts, true_topics, tmp_path):
    synonym_sets = [[f"t{topic}w{word}" for word in range(20)] for topic in range(8)]
    directory = save_embedding_model(tmp_path / "first", synonym_sets)
    NPLSA(embedding_model=tmp_path / "first").fit(texts).save("model.nplsa")
    model = NPLSA.load("model.nplsa")
    assert model.embedding_model == directory
    assert nmi(true_topics, model.partial_fit(texts[:100]).predict(texts)) > 0.97
    model.set_params(embedding_model=save_embedding_model(tmp_path / "other", synonym_sets, seed=1))
    with pytest.raises(EmbeddingModelError, match="first"):
        model.partial_fit(texts)


def test_failed_fit_leaves_the_estimator_unfitted(texts):
    model = NPLSA().fit(texts[:100])
    with pytest.raises(ValueError, match="no document"):
        model.fit(["", "the"])
    with pytest.raises(NotFittedError):
        model.transform(texts)
