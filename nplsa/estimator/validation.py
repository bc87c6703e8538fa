"""Validation of the estimator's arguments, and their conversion to the model's types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy.sparse

from nplsa.arrays.documents import Documents
from nplsa.arrays.hashing import hash_authors
from nplsa.jit.types import Array, Float64Array
from nplsa.text.vocabulary import Corpus, count_posts
from nplsa.tracking.batch import PostBatch

EXPECTED_INPUT = "X must be a list of texts, a list of token lists, or a matrix of word counts"
TYPE_SAMPLE_SIZE = 100
MAX_TIMESTAMP = 1e11
"""The year 5138 in seconds, and 1973 in milliseconds."""


def materialize_input(X: Any) -> Any:
    """Return ``X`` in a form that can be read twice."""
    return list(X) if isinstance(X, Iterator) else X


def extract_texts(X: Any) -> list[str] | list[list[str]] | None:
    """Return the texts or the token lists in ``X``, or None if it is to be read as counts."""
    if scipy.sparse.issparse(X) or (hasattr(X, "__array__") and not isinstance(X, Iterable)):
        return None
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise TypeError(f"{EXPECTED_INPUT}; got {type(X).__name__}")
    shape = getattr(X, "shape", ())
    if len(shape) > 1:
        values = np.asarray(X)
        if values.dtype.kind not in "OUT" or not any(map(_is_text, values.flat[:TYPE_SAMPLE_SIZE])):
            return None
        if shape[1:] == (1,):
            X = values[:, 0]
        elif hasattr(X, "columns"):
            raise TypeError(
                f"a data frame of texts must have one column; got {list(X.columns)}. "
                "Pass the other columns as times= and authors="
            )
    documents = list(X)
    if not documents:
        raise ValueError(f"{EXPECTED_INPUT}; got an empty sequence")
    example = next(filter(_is_text, documents), None)
    if example is None:
        return None
    if isinstance(example, str | bytes):
        _check_strings(documents, "X")
        return documents
    for index, tokens in enumerate(documents):
        if not isinstance(tokens, list | tuple | np.ndarray):
            raise TypeError(f"X[{index}] must be a list of tokens; got {type(tokens).__name__}")
        _check_strings(tokens, f"X[{index}]")
    return list(map(list, documents))


def convert_counts(counts: Any, excluded_columns: Sequence[int]) -> Documents:
    """Convert a validated count matrix, leaving out ``excluded_columns``."""
    counts = scipy.sparse.csr_array(counts, copy=True)
    counts.sum_duplicates()
    counts.data[np.isin(counts.indices, excluded_columns)] = 0
    counts.eliminate_zeros()
    return Documents.from_csr(counts.indptr, counts.indices, counts.data)


def convert_vocabulary(vocabulary: Any, column_count: int) -> list[str]:
    """Return the word of each column, given the words in order or a mapping to their columns."""
    if isinstance(vocabulary, Mapping):
        if sorted(vocabulary.values()) != list(range(len(vocabulary))):
            raise ValueError("a vocabulary mapping must give each column number once, from 0")
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    words = list(vocabulary)
    _check_strings(words, "vocabulary")
    if len(words) != column_count:
        raise ValueError(f"vocabulary has {len(words)} words, but X has {column_count} columns")
    return list(map(str, words))


def convert_stop_words(stop_words: Any) -> list[str]:
    """Return the custom stop words. The built-in ones, which include English, always apply."""
    if stop_words is None or (isinstance(stop_words, str) and stop_words == "english"):
        return []
    if isinstance(stop_words, str):
        raise TypeError(f"stop_words must be a list of words or 'english'; got {stop_words!r}")
    _check_strings(words := list(stop_words), "stop_words")
    return sorted(set(map(str, words)))


def draw_seed(random_state: Any) -> int:
    """Return the seed that ``random_state`` gives. None gives 0, so that fits are repeatable."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    if random_state is None or isinstance(random_state, Integral):
        return int(random_state or 0)
    raise ValueError(
        f"random_state must be an integer, a NumPy random generator or None; got {random_state!r}"
    )


def build_post_batch(corpus: Corpus, times: Any, authors: Any) -> PostBatch:
    """Return what is recorded of the posts of ``corpus``. A row of counts has no text."""
    post_count = count_posts(corpus)
    texts: Sequence[Any] = [""] * post_count if isinstance(corpus, Documents) else corpus
    if not isinstance(texts[0], str):
        texts = list(map(" ".join, texts))
    timestamps = np.full(post_count, np.nan)
    if times is not None:
        timestamps = _convert_times(_convert_column(times, "times", post_count))
    author_hashes = np.zeros(post_count, np.uint64)
    if authors is not None:
        names = map(_convert_author, _convert_column(authors, "authors", post_count, object))
        author_hashes = hash_authors(list(names))
    return PostBatch(
        ids=[None] * post_count, texts=texts, times=timestamps, author_hashes=author_hashes
    )


def _is_text(value: object) -> bool:
    """Return whether ``value`` is a string, or a sequence that starts with one."""
    if isinstance(value, list | tuple | np.ndarray) and len(value):
        value = value[0]
    return isinstance(value, str | bytes)


def _check_strings(values: Any, name: str) -> None:
    if all(issubclass(value_type, str) for value_type in set(map(type, values))):
        return
    index = next(index for index, value in enumerate(values) if not isinstance(value, str))
    raise TypeError(f"{name}[{index}] must be a string; got {type(values[index]).__name__}")


def _convert_column(values: Any, name: str, post_count: int, dtype: Any = None) -> Array:
    column = np.asarray(materialize_input(values), dtype)
    if column.shape not in ((post_count,), (post_count, 1)):
        raise ValueError(
            f"{name} must have one value for each of the {post_count} documents; "
            f"got shape {column.shape}"
        )
    return column.ravel()


def _convert_times(times: Array) -> Float64Array:
    """Return seconds since 1970, with NaN for missing times."""
    if times.dtype.kind == "M":
        seconds = (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    elif times.dtype.kind in "iuf":
        seconds = times.astype(float)
    else:
        seconds = np.array([_convert_time(time) for time in times.tolist()])
    if (invalid := seconds[(seconds < 0) | (seconds > MAX_TIMESTAMP)]).size:
        raise ValueError(f"times must be seconds since 1970, or later dates; got {invalid[0]:g} s")
    return np.asarray(seconds)


def _convert_time(time: Any) -> float:
    if _is_missing(time):
        return np.nan
    if isinstance(time, Real):
        return float(time)
    if not isinstance(time, datetime):
        try:
            time = datetime.fromisoformat(time.isoformat() if isinstance(time, date) else str(time))
        except ValueError:
            raise ValueError(
                f"times must be datetimes, ISO 8601 strings or seconds since 1970; got {time!r}"
            ) from None
    return float(time.replace(tzinfo=time.tzinfo or UTC).timestamp())


def _convert_author(author: object) -> str | None:
    if _is_missing(author):
        return None
    # pandas turns a column of integer ids into floats if one is missing.
    return str(int(author) if isinstance(author, float) and author.is_integer() else author)


def _is_missing(value: object) -> bool:
    """Return whether ``value`` is None, an empty string, NaN, or pandas' NA or NaT."""
    return value is None or str(value) in ("", "nan", "NaT", "<NA>")
