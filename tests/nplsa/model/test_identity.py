"""Identity: an id keeps its story, leads to its successor, and is never reused."""

import numpy as np
import pytest

from nplsa.model.changes import ChangeKind
from nplsa.model.registry import IdRedirects
from tests.support.feeds import (
    SyntheticCorpus,
    get_current_topics,
    get_ids_by_true_topic,
    learn_texts,
)

DAY = 86_400


def make_joint_posts(corpus, post_count):
    """Return posts that are each about themes 0 and 1 together."""
    halves = (corpus.make_posts([theme] * post_count, 3, 1) for theme in (0, 1))
    return list(map(" ".join, zip(*halves, strict=True)))


def test_ids_keep_their_themes_as_others_arrive():
    corpus = SyntheticCorpus()
    model, _ = learn_texts(corpus.make_mixed_posts(10, 3000)[0])
    before = get_ids_by_true_topic(model)
    learn_texts(corpus.make_mixed_posts(25, 9000)[0], model)
    assert len(get_ids_by_true_topic(model)) == 25
    assert before.items() <= get_ids_by_true_topic(model).items()


def test_steady_themes_keep_their_ids_through_compactions():
    corpus = SyntheticCorpus()
    odds = 1 / np.arange(3, 43)
    texts = corpus.make_posts(corpus.random.choice(40, 150_000, p=odds / odds.sum()))
    model, _ = learn_texts(texts[:20_000])
    before = get_ids_by_true_topic(model)
    learn_texts(texts[20_000:], model)
    assert sorted(topic.id for topic in get_current_topics(model)) == sorted(before.values())


@pytest.mark.parametrize("pause", [14 * DAY, 400 * DAY])
def test_theme_resumes_its_id_after_a_pause(pause):
    corpus = SyntheticCorpus()
    model, _ = learn_texts(corpus.make_mixed_posts(5, 1000)[0], times=1 + np.arange(1000.0))
    before = get_ids_by_true_topic(model)
    texts = corpus.make_mixed_posts(range(5, 10), 500)[0] + corpus.make_mixed_posts(10, 2000)[0]
    learn_texts(texts, model, times=pause + np.arange(1000.0, 3500))
    assert len(get_current_topics(model)) == 10
    assert before.items() <= get_ids_by_true_topic(model).items()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("gap_count", [0, 6000])
def test_new_story_that_shares_a_word_with_an_old_one_gets_a_new_id(gap_count, seed):
    corpus = SyntheticCorpus(seed)

    def make_story(theme):
        texts = [f"harbour {text}" for text in corpus.make_posts([theme] * 200)]
        return texts + corpus.make_mixed_posts(range(2, 12), 1800)[0]

    model, _ = learn_texts(make_story(0) + corpus.make_mixed_posts(range(2, 12), gap_count)[0])
    old_ids = {topic.id for topic in get_current_topics(model)}
    _, topics = learn_texts(make_story(1), model)
    assert np.isin(topics[:200], list(old_ids)).mean() < 0.05


def test_topic_that_comes_to_hold_two_stories_splits():
    corpus = SyntheticCorpus()
    texts = make_joint_posts(corpus, 100) + corpus.make_mixed_posts(range(2, 8), 1000)[0]
    model, _ = learn_texts(texts)
    assert len(get_current_topics(model)) == 7
    learn_texts(corpus.make_mixed_posts(8, 8000)[0], model)
    assert len(get_ids_by_true_topic(model)) == 8


def test_merged_topics_add_up_and_stay_merged():
    corpus = SyntheticCorpus()
    model, _ = learn_texts(corpus.make_mixed_posts(6, 1200)[0])
    ids = get_ids_by_true_topic(model)
    post_counts = {topic.id: topic.posts for topic in get_current_topics(model)}
    model.take_changes()

    model.merge_topics(ids["t0"], ids["t1"])
    changes = model.take_changes()
    assert changes.kinds.tolist() == [ChangeKind.MERGED]
    assert (changes.topic_ids[0], changes.other_ids[0]) == (ids["t0"], ids["t1"])
    assert model.state.registry.redirects.resolve_id(ids["t0"]) == ids["t1"]
    (merged,) = (topic for topic in get_current_topics(model) if topic.id == ids["t1"])
    assert merged.posts == pytest.approx(post_counts[ids["t0"]] + post_counts[ids["t1"]])
    assert {"t0w0", "t1w0"} <= {word.word for word in merged.words}

    learn_texts(corpus.make_mixed_posts(6, 6000)[0], model)
    assert len(get_current_topics(model)) == 5


def test_merging_an_unknown_id_is_refused():
    model, topics = learn_texts(SyntheticCorpus().make_mixed_posts(3, 300)[0])
    with pytest.raises(ValueError, match="source_id=999"):
        model.merge_topics(999, int(topics[-1]))


def test_truncated_redirects_still_lead_to_the_end():
    chain = IdRedirects(np.arange(20), np.arange(20) + 1, np.arange(20) == 0)
    truncated = chain.truncate(10)
    assert len(truncated.source_ids) == 10
    assert truncated.resolve_id(0) == truncated.resolve_id(19) == 20
