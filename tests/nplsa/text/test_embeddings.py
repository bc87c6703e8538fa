import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nplsa.text.embeddings import (
    PRIOR_POST_COUNT,
    EmbeddingModelError,
    EmbeddingState,
    load_encoder,
)
from tests.support.embeddings import DIMENSION_COUNT, save_embedding_model

SYNONYM_SETS = [["bag", "luggage"], ["late", "delayed"], ["flight"]]
WORDS = [word for synonyms in SYNONYM_SETS for word in synonyms]
TEXT_LISTS = st.lists(st.lists(st.sampled_from([*WORDS, "unknown"]), max_size=4).map(" ".join))


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    return EmbeddingState.empty(save_embedding_model(tmp_path_factory.mktemp("m"), SYNONYM_SETS))


@given(texts=TEXT_LISTS, split_index=st.integers(0, 10))
def test_vectors_do_not_depend_on_batching(state, texts, split_index):
    expected_vectors, expected_state = state.learn_posts(texts)
    first_vectors, first_state = state.learn_posts(texts[:split_index])
    second_vectors, second_state = first_state.learn_posts(texts[split_index:])
    assert np.array_equal(np.vstack([first_vectors, second_vectors]), expected_vectors)
    assert np.array_equal(second_state.vector_sum, expected_state.vector_sum)
    assert second_state.post_count == expected_state.post_count


def test_each_post_is_centered_on_the_mean_of_earlier_posts(state):
    texts = ["flight bag", "late flight", "delayed luggage"] * 40
    uncentered = state.get_encoder().encode_texts(texts)
    earlier_sums = uncentered.cumsum(axis=0) - uncentered
    expected = uncentered - earlier_sums / (np.arange(len(texts)) + PRIOR_POST_COUNT)[:, None]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    vectors, _ = state.learn_posts(texts)
    assert vectors.dtype == np.float32
    assert vectors == pytest.approx(expected, abs=1e-5)


def test_encode_posts_uses_the_mean_without_updating_it(state):
    _, learned_state = state.learn_posts(["flight bag"] * 100)
    expected, _ = learned_state.learn_posts(["late flight"])
    vectors = learned_state.encode_posts(["late flight"] * 3)
    assert np.array_equal(vectors, expected.repeat(3, axis=0))


def test_text_without_known_tokens_has_zero_vector(state):
    _, learned_state = state.learn_posts(["bag"])
    texts = ["", "unknown", "@bag", "https://example.org/bag", "\ud800"]
    vectors, final_state = learned_state.learn_posts(texts)
    assert np.array_equal(vectors, np.zeros((len(texts), DIMENSION_COUNT)))
    assert final_state.post_count == 1


def test_resume_accepts_a_copy_of_the_model(state, tmp_path):
    shutil.copytree(state.model_name, "copy")
    assert state.resume_with_model("copy").model_name == str((tmp_path / "copy").resolve())


def test_resume_rejects_another_model_or_none(state, tmp_path):
    other_model = save_embedding_model(tmp_path / "other", SYNONYM_SETS, seed=1)
    for model_name in (other_model, None):
        with pytest.raises(EmbeddingModelError, match=state.model_name):
            state.resume_with_model(model_name)
    with pytest.raises(EmbeddingModelError, match="no embedding model"):
        EmbeddingState.empty().resume_with_model(other_model)


def test_model_replaced_under_the_same_name_is_rejected(state, tmp_path):
    other_model = save_embedding_model(tmp_path / "other", SYNONYM_SETS, seed=1)
    with pytest.raises(EmbeddingModelError, match="checksum"):
        state._replace(model_name=other_model).encode_posts(["bag"])


def test_directory_without_a_model_is_rejected(tmp_path):
    with pytest.raises(EmbeddingModelError, match="model2vec format"):
        load_encoder(str(tmp_path))
