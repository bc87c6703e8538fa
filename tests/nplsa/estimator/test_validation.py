from datetime import UTC, date, datetime

import numpy as np
import pandas
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from nplsa import NPLSA
from nplsa.estimator.validation import build_post_batch

MIDNIGHT = datetime(2026, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    "convert",
    [
        iter,
        np.array,
        lambda texts: pandas.Series(texts, index=range(5, len(texts) + 5)),
        lambda texts: pandas.DataFrame({"text": texts}),
        lambda texts: np.array(texts, object)[:, None],
        lambda texts: map(str.split, texts),
        lambda texts: pandas.DataFrame({"tokens": [text.split() for text in texts]}),
    ],
    ids=["iterator", "array", "series", "frame", "column", "token_lists", "token_frame"],
)
def test_input_type_does_not_change_the_result(convert, texts):
    texts = ["", *texts[:300]]
    expected = NPLSA().fit(texts).transform(texts)
    assert expected.shape == (301, 8)
    assert NPLSA().fit_transform(convert(texts)).argmax(1).tolist() == expected.argmax(1).tolist()


def test_token_is_not_split(texts):
    token_lists = [text.replace("t0w0", "new-york.city").split() for text in texts[:300]]
    assert "new-york.city" in NPLSA().fit(token_lists).words_


def test_stop_words_are_removed_from_texts(model, texts):
    assert "t0w0" in model.words_
    assert "t0w0" not in NPLSA(stop_words={"T0W0"}).fit(texts[:300]).words_


@pytest.mark.parametrize("fit_method", ["fit", "partial_fit"])
@pytest.mark.parametrize("source", ["list", "mapping", "frame"])
def test_vocabulary_names_the_columns(source, fit_method, texts):
    vectorizer = CountVectorizer(min_df=3)
    counts = vectorizer.fit_transform(texts[:400])
    words = vectorizer.get_feature_names_out()
    vocabulary = {"list": words, "mapping": vectorizer.vocabulary_, "frame": None}[source]
    if source == "frame":
        counts = pandas.DataFrame(counts.toarray(), columns=words)
    model = getattr(NPLSA(vocabulary=vocabulary, stop_words=["t0w0"]), fit_method)(counts)
    assert model.words_.tolist() == words.tolist()
    assert not model.components_[:, vectorizer.vocabulary_["t0w0"]].any()
    assert sorted(topic.label[:2] for topic in model.topics_) == [f"t{k}" for k in range(8)]
    for topic, word in zip(model.topics_, words[model.components_.argmax(1)], strict=True):
        assert word[:2] == topic.words[0].word[:2]


@pytest.mark.parametrize(
    ("X", "parameters", "error_type", "message"),
    [
        ([], {}, ValueError, "empty"),
        ("one string", {}, TypeError, "got str"),
        (None, {}, TypeError, "got NoneType"),
        (["text", None], {}, TypeError, r"X\[1\].*NoneType"),
        ([["token"], "text"], {}, TypeError, r"X\[1\].*str"),
        ([["token", 1]], {}, TypeError, r"X\[0\]\[1\].*int"),
        (pandas.DataFrame({"text": ["a"], "user": ["b"]}), {}, TypeError, "one column"),
        ([[1, -1]], {}, ValueError, "Negative"),
        ([[1, np.nan]], {}, ValueError, "NaN"),
        ([[1, 2]], {"vocabulary": ["word"]}, ValueError, "1 words.*2 columns"),
        ([[1, 2]], {"vocabulary": {"a": 0, "b": 2}}, ValueError, "each column number"),
        ([[1, 2]], {"stop_words": ["word"]}, ValueError, "needs a vocabulary"),
        ([[1, 2]], {"embeddings": True}, ValueError, "count matrix"),
        (["text"], {"vocabulary": ["text"]}, ValueError, "X has texts"),
        (["text"], {"stop_words": "word"}, TypeError, "stop_words"),
        (["text"], {"random_state": "seed"}, ValueError, "random_state"),
        (["text"], {"method": "plsa"}, ValueError, "plsa"),
    ],
)
def test_invalid_arguments_are_rejected(X, parameters, error_type, message):
    with pytest.raises(error_type, match=message):
        NPLSA(**parameters).fit(X)


def test_model_of_texts_rejects_counts(model):
    with pytest.raises(ValueError, match="expecting texts"):
        model.transform([[1, 2]])


@pytest.mark.parametrize(
    "times",
    [
        [MIDNIGHT, None],
        [MIDNIGHT.replace(tzinfo=None), pandas.NaT],
        [MIDNIGHT.timestamp(), np.nan],
        [int(MIDNIGHT.timestamp()), None],
        [date(2026, 1, 2), pandas.NA],
        ["2026-01-02T01:00:00+01:00", ""],
        np.array(["2026-01-02", "NaT"], "datetime64[ns]"),
        pandas.Series([MIDNIGHT, None]).dt.tz_convert("Asia/Tokyo"),
    ],
)
def test_times_are_converted_to_seconds(times):
    seconds = build_post_batch(["a", "b"], times, None).times
    assert seconds == pytest.approx([MIDNIGHT.timestamp(), np.nan], abs=0, nan_ok=True)


@pytest.mark.parametrize("times", [[1], ["today", "02/01/2026"], [1.7e12, 1.7e12], [np.inf, 0]])
def test_invalid_times_are_rejected(times):
    with pytest.raises(ValueError, match="times must"):
        build_post_batch(["a", "b"], times, None)


def test_equal_authors_have_equal_hashes():
    hashes = build_post_batch(["text"] * 6, None, [7, "7", 7.0, "ann", None, np.nan]).author_hashes
    assert hashes[0] == hashes[1] == hashes[2] != hashes[3]
    assert hashes.astype(bool).tolist() == [True] * 4 + [False] * 2
