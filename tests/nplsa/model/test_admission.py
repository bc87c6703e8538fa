"""Retweets, spam and chatter."""

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from nplsa.arrays.hashing import hash_authors
from nplsa.model.online import OnlineModel
from tests.support.feeds import (
    SyntheticCorpus,
    get_current_topics,
    get_ids_by_true_topic,
    learn_texts,
)


def shuffle_columns(corpus, *columns):
    order = corpus.random.permutation(len(columns[0]))
    return [[column[row] for row in order] for column in columns]


def learn_with_authors(corpus, texts, authors):
    texts, authors = shuffle_columns(corpus, texts, authors)
    model = OnlineModel()
    model.learn_batches(texts, authors=hash_authors(authors))
    return model


def get_leading_words(model):
    return {word.word for topic in get_current_topics(model) for word in topic.words[:5]}


def test_flood_of_copies_is_learned_as_one_post():
    corpus = SyntheticCorpus()
    texts, themes = corpus.make_mixed_posts(20, 5000)
    viral = "t3w0 t3w1 t3w2 stunning footage emerges tonight"
    flood = [f"RT @fan{n}: {viral} https://t.co/{n}" + f" x{n}" * (n % 2) for n in range(5000)]
    flooded, labels = shuffle_columns(corpus, texts + flood, [*themes, *[-1] * 5000])
    model, topics = learn_texts(flooded)
    is_original = np.array(labels) >= 0
    flooded_score = normalized_mutual_info_score(np.array(labels)[is_original], topics[is_original])
    assert flooded_score > normalized_mutual_info_score(themes, learn_texts(texts)[1]) - 0.01
    assert model.post_count < 5020
    assert (topics[~is_original] == get_ids_by_true_topic(model)["t3"]).mean() > 0.99
    assert "stunning" not in get_leading_words(model)


def test_copy_gets_the_topic_of_an_original_that_has_left_the_window():
    texts, _ = SyntheticCorpus().make_mixed_posts(5, 6000)
    model, topics = learn_texts(texts)
    assignments = model.learn_batches([f"RT @fan: {texts[1000]}"])
    assert assignments.topic_ids[0, 0] == topics[1000]
    assert assignments.sample_weights[0] == 0


def test_one_author_cannot_make_a_topic_and_fifty_can():
    corpus = SyntheticCorpus()
    texts = corpus.make_posts([0] * 5000 + [1] * 50) + corpus.make_mixed_posts(range(2, 8), 5000)[0]
    authors = ["loud"] * 5000 + [f"user{number}" for number in range(5050)]
    model = learn_with_authors(corpus, texts, authors)
    assert sorted(get_ids_by_true_topic(model)) == [f"t{theme}" for theme in range(1, 8)]


def test_one_author_cannot_lead_a_topic():
    corpus = SyntheticCorpus()
    spam = [f"casino jackpot {text}" for text in corpus.make_posts([1] * 500)]
    authors = ["loud"] * 500 + [f"user{number}" for number in range(1500)]
    model = learn_with_authors(corpus, spam + corpus.make_mixed_posts(8, 1500)[0], authors)
    assert len(get_ids_by_true_topic(model)) == 8
    assert "casino" not in get_leading_words(model)


def test_archive_of_one_author_has_topics():
    corpus = SyntheticCorpus()
    model = learn_with_authors(corpus, corpus.make_mixed_posts(6, 1500)[0], ["me"] * 1500)
    assert len(get_current_topics(model)) == 6


def test_stuffed_hashtags_neither_spawn_nor_join_topics():
    corpus = SyntheticCorpus()
    tags = " ".join(f"#t{theme}w{word}" for theme in range(5) for word in range(5))
    stuffed = [f"{text} {tags}" for text in corpus.make_noise(500, 4)]
    model, _ = learn_texts(
        shuffle_columns(corpus, corpus.make_mixed_posts(6, 3000)[0] + stuffed)[0]
    )
    assert sorted(get_ids_by_true_topic(model)) == [f"t{theme}" for theme in range(6)]
    assert len(get_current_topics(model)) == 6


def test_small_language_gives_its_theme_and_not_its_function_words():
    corpus = SyntheticCorpus()
    function_words = "de la que el en los del las por una con para".split()
    spanish = [
        " ".join([*corpus.random.choice(function_words, 6), text])
        for text in corpus.make_posts([99] * 100) + corpus.make_noise(200, 4)
    ]
    texts = shuffle_columns(corpus, corpus.make_mixed_posts(10, 5700)[0] + spanish)[0]
    model, _ = learn_texts(texts)
    assert set(get_ids_by_true_topic(model)) == {f"t{theme}" for theme in [*range(10), 99]}


def test_generic_words_give_no_topic():
    corpus = SyntheticCorpus()
    generic_words = "lol love good day today feel know think people time happy night 😂".split()
    chatter = [" ".join(corpus.random.choice(generic_words, 6)) for _ in range(1500)]
    model, _ = learn_texts(
        shuffle_columns(corpus, corpus.make_mixed_posts(4, 1500)[0] + chatter)[0]
    )
    assert sorted(get_ids_by_true_topic(model)) == ["t0", "t1", "t2", "t3"]
