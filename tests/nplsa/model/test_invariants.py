"""Properties that hold for any feed: consistent tables, bounds, pacing and restarts."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.inference.storage import export_counts
from nplsa.model.changes import ChangeKind
from nplsa.model.online import OnlineModel
from nplsa.model.recording import State
from nplsa.serialization import envelope
from nplsa.serialization.schema import encode_model
from tests.support.feeds import SyntheticCorpus, get_ids_by_true_topic, learn_texts

SMALL_PARAMS = DEFAULT_PARAMS._replace(
    window_posts=40, refresh_posts=20, compaction_posts=70, candidate_lifetime=30.0, max_topics=2
)
WORDS = st.sampled_from([f"w{number}x" for number in range(30)] + ["the", "@x"])
POSTS = st.tuples(st.lists(WORDS, max_size=6).map(" ".join), st.floats(allow_infinity=False))


def assert_same_model(actual, expected):
    actual_arrays = encode_model(actual.state)
    for name, array in encode_model(expected.state).items():
        np.testing.assert_array_equal(actual_arrays[name], array, err_msg=name)


def assert_sums_match_counts(state):
    """Check the sums that the kernels maintain incrementally against the counts themselves."""
    tables = state.tables
    counts = export_counts(tables.entries, tables.topics)
    values = counts.counts.astype(float)
    pairs = values * np.maximum(values - 1, 0)
    for field, expected in (
        ("assigned_count", values),
        ("damped_count", np.minimum(values, np.sqrt(values))),
        ("pair_count", pairs),
    ):
        sums = np.bincount(counts.word_ids, expected, len(tables.words))
        assert tables.words[field] == pytest.approx(sums, rel=1e-3, abs=0.1)
    topic_pairs = np.bincount(counts.topic_indices, pairs, len(tables.topics))
    assert tables.topics["pair_count"] == pytest.approx(topic_pairs, rel=1e-3, abs=0.5)


def test_sums_match_counts_after_splits_merges_and_mixtures():
    corpus = SyntheticCorpus()
    pairs = zip(*(corpus.make_mixed_posts(12, 3000, own=7)[0] for _ in range(2)), strict=True)
    texts = [first if row % 5 else f"{first} {second}" for row, (first, second) in enumerate(pairs)]
    model, _ = learn_texts(texts)
    tables = model.state.tables
    assert_sums_match_counts(model.state)
    assert tables.topics["post_count"].sum() == pytest.approx(model.post_count, rel=1e-3)
    assert tables.words["assigned_count"] == pytest.approx(tables.words["frequency"], abs=0.1)


@pytest.mark.parametrize("batch_size", [1, 30, 777])
def test_model_does_not_depend_on_batch_size(batch_size):
    corpus = SyntheticCorpus()
    texts = corpus.make_mixed_posts(10, 800)[0] + corpus.make_noise(800) + ["", "again"] * 50
    texts = corpus.random.permutation(texts).tolist()
    params = DEFAULT_PARAMS._replace(window_posts=600, compaction_posts=1000)
    expected, _ = learn_texts(texts, OnlineModel(params=params))
    actual, _ = learn_texts(texts, OnlineModel(params=params), batch=batch_size)
    assert len(get_ids_by_true_topic(actual)) == 10
    assert_same_model(actual, expected)


@settings(max_examples=25)
@given(st.lists(st.lists(POSTS, min_size=1, max_size=40), min_size=1, max_size=6))
def test_any_feed_keeps_the_invariants_and_survives_a_restart(batches):
    model = OnlineModel(params=SMALL_PARAMS)
    ended_ids = set()
    for batch in batches:
        texts = [text for text, _ in batch]
        times = np.array([time for _, time in batch]) % 1e9
        checkpoint = envelope.dumps(State.from_model(model.state), None)
        restarted = OnlineModel(envelope.loads(checkpoint)[0].model, SMALL_PARAMS)
        assignments = model.learn_batches(texts, times)
        np.testing.assert_equal(restarted.learn_batches(texts, times), assignments)
        assert_same_model(restarted, model)

        assert_sums_match_counts(model.state)
        expected_weights = [int("w" in text) for text in texts]
        assert assignments.weights.sum(0) == pytest.approx(expected_weights, abs=0.01)
        assert ended_ids.isdisjoint(assignments.topic_ids[assignments.weights > 0].tolist())
        changes = model.take_changes()
        new_ended_ids = changes.topic_ids[changes.kinds != ChangeKind.PUBLISHED].tolist()
        assert ended_ids.isdisjoint(new_ended_ids)
        ended_ids.update(new_ended_ids)
        topics = model.state.tables.topics[1:]
        live_ids = topics["id"][topics["successor"] == 0].tolist()
        assert sorted([*live_ids, *ended_ids]) == list(range(1, model.next_topic_id))


def test_size_levels_off_and_idle_topics_retire():
    params = DEFAULT_PARAMS._replace(
        compaction_posts=2000, candidate_lifetime=2000.0, frequency_half_life=4000.0, max_topics=20
    )
    corpus = SyntheticCorpus()
    model = OnlineModel(params=params)
    sizes = []
    for step in range(30):
        texts = corpus.make_mixed_posts(range(5 * step, 5 * step + 5), 1000)[0]
        texts += [f"{text} new{step}x{row}" for row, text in enumerate(corpus.make_noise(1000))]
        model.learn_batches(corpus.random.permutation(texts).tolist())
        sizes.append(sum(array.nbytes for array in model.state.tables))
    assert max(sizes[20:]) < 1.2 * max(sizes[10:20])
    assert {f"t{theme}" for theme in range(130, 150)} <= get_ids_by_true_topic(model).keys()
    retired_words = model.take_changes().retired_words
    assert len(model.state.registry.ids) <= 25
    assert {"t0", "t100"} <= {words[0].word.split("w")[0] for words in retired_words.values()}


def test_large_topic_is_scaled_down_and_keeps_its_id():
    params = DEFAULT_PARAMS._replace(
        window_posts=600, compaction_posts=2000, max_topic_posts=1000.0
    )
    corpus = SyntheticCorpus()
    model, _ = learn_texts(corpus.make_mixed_posts(4, 2000)[0], OnlineModel(params=params))
    before = get_ids_by_true_topic(model)
    learn_texts(corpus.make_mixed_posts(4, 10_000)[0], model)
    assert get_ids_by_true_topic(model) == before
    assert model.state.topic_post_counts.max() < 1600
    assert_sums_match_counts(model.state)


def test_odd_posts_leave_every_number_finite():
    texts = ["again " * 10_000, *(f"only{n}" for n in range(300)), "same same"] + ["same"] * 300
    model, _ = learn_texts(texts, times=np.linspace(1, 3e8, len(texts)), batch=100)
    for name, array in encode_model(model.state).items():
        if array.dtype.kind == "f" and name != "model.posts.margin":
            assert np.isfinite(array).all(), name
    assert np.isfinite([model.state.diversity, model.state.pairwise_diversity]).all()
