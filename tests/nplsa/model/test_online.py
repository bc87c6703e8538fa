"""Discovery: the model finds the themes of a feed, and nothing in noise."""

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

from nplsa.batch.fitting import FitOptions, fit_corpus
from nplsa.model.state import ModelState
from tests.support.feeds import (
    SyntheticCorpus,
    get_current_topics,
    get_ids_by_true_topic,
    learn_texts,
)


@pytest.mark.parametrize("theme_count", [3, 10, 40, 100])
def test_topic_count_matches_theme_count(theme_count):
    texts, themes = SyntheticCorpus(theme_count).make_mixed_posts(theme_count, 6000)
    model, topics = learn_texts(texts)
    assert len(get_current_topics(model)) == pytest.approx(theme_count, rel=0.2)
    assert normalized_mutual_info_score(themes, topics) > 0.9


def test_five_hundred_themes_are_held_at_once():
    model, _ = learn_texts(SyntheticCorpus().make_mixed_posts(500, 40_000)[0])
    assert len(get_ids_by_true_topic(model)) == pytest.approx(500, rel=0.1)


@pytest.mark.parametrize("word_count", [300, 5000, 100_000])
def test_independent_words_give_no_topic(word_count):
    model, _ = learn_texts(SyntheticCorpus().make_noise(10_000, words=word_count))
    assert not len(model.state.registry.ids)


def test_equally_frequent_words_give_no_topic():
    rows = np.random.default_rng(1008).integers(0, 1000, (10_000, 8))
    model, _ = learn_texts([" ".join(f"n{word}" for word in row) for row in rows])
    assert not len(model.state.registry.ids)


def test_posts_without_shared_words_give_no_topic():
    model, _ = learn_texts([f"a{row} b{row} c{row} d{row}" for row in range(1000)])
    assert not len(model.state.registry.ids)


@pytest.mark.parametrize("seed", range(3))
def test_broad_themes_are_not_absorbed_by_one_candidate(seed):
    random = np.random.default_rng(seed)
    texts = [
        " ".join(f"t{row % 4}w{word}" for word in random.choice(80, 5, replace=False))
        for row in range(2000)
    ]
    assert len(get_ids_by_true_topic(learn_texts(texts)[0])) == 4
    assert len(fit_corpus(texts, ModelState.empty(), FitOptions()).state.registry.ids) == 4


@pytest.mark.parametrize("period", [40, 3000])
def test_rare_story_in_noise_is_published_within_15_posts(period):
    corpus = SyntheticCorpus()
    model, _ = learn_texts(corpus.make_noise(5000))
    for _ in range(15):
        model.learn_batches(corpus.make_noise(period) + corpus.make_posts([0]))
    assert list(get_ids_by_true_topic(model)) == ["t0"]


def test_varied_posts_with_a_new_word_become_its_topic():
    corpus = SyntheticCorpus()
    model, _ = learn_texts(corpus.make_mixed_posts(10, 5000)[0])
    texts = [f"zebra {text}" for text in corpus.make_noise(50, 6)]
    texts += corpus.make_mixed_posts(10, 500)[0]
    learn_texts(corpus.random.permutation(texts).tolist(), model)
    assert "zebra" in get_ids_by_true_topic(model)


def test_post_on_two_themes_is_a_mixture():
    model, _ = learn_texts(SyntheticCorpus().make_mixed_posts(10, 2000)[0])
    ids = get_ids_by_true_topic(model)
    text = " ".join(f"t{theme}w{word}" for theme in (1, 2) for word in range(10))
    assignments = model.learn_batches([text])
    assert set(assignments.topic_ids[:2, 0]) == {ids["t1"], ids["t2"]}
    assert assignments.weights[:2, 0] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("length", [5, 40])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_topic_count_does_not_depend_on_order_or_length(length, is_sorted):
    corpus = SyntheticCorpus()
    themes = corpus.random.choice(12, 6000)
    texts = corpus.make_posts(
        np.sort(themes) if is_sorted else themes, length * 4 // 5, length // 5
    )
    assert len(learn_texts(texts)[0].state.registry.ids) == 12


@pytest.mark.parametrize("share", [1.0, 0.6])
def test_words_on_most_posts_neither_merge_topics_nor_lead_them(share):
    corpus = SyntheticCorpus()
    texts, themes = corpus.make_mixed_posts(6, 4000)
    tagged = [text + " #campaign vote" * (corpus.random.random() < share) for text in texts]
    model, topics = learn_texts(tagged)
    assert sorted(get_ids_by_true_topic(model)) == [f"t{theme}" for theme in range(6)]
    leading_words = {word.word for topic in get_current_topics(model) for word in topic.words[:5]}
    assert "campaign" not in leading_words
    untagged_score = normalized_mutual_info_score(themes, learn_texts(texts)[1])
    assert normalized_mutual_info_score(themes, topics) > untagged_score - 0.01


def test_scripts_without_spaces_give_topics_of_words():
    random = np.random.default_rng(0)
    stories = [
        ("の", "地震 津波 避難 警報 震度 被害 余震 速報"),
        ("的", "股票 市场 上涨 投资 银行 利率 经济 基金"),
        ("", "ฟุตบอล ประตู สนาม ทีม ชนะ แชมป์ กีฬา ถ้วย"),
    ]
    texts = [
        separator.join(random.choice(words.split(), 5, replace=False))
        for _ in range(200)
        for separator, words in stories
    ]
    topics = get_current_topics(learn_texts(texts)[0])
    leading = [{word.word for word in topic.words[:5]} for topic in topics]
    assert len(leading) == 3
    assert all(any(top <= set(words.split()) for top in leading) for _, words in stories)
