"""``nplsa compare``: nPLSA and the baseline models, on the same vocabulary and metrics."""

import time
from collections.abc import Callable

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from nplsa.arrays.documents import Documents
from nplsa.batch import dense_plsa, metrics
from nplsa.batch.fitting import FitOptions, fit_corpus
from nplsa.errors import NplsaError
from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.jit.types import Float64Array
from nplsa.model.state import ModelState
from nplsa.text.vocabulary import Vocabulary
from service.cli.fit import read_all_posts
from service.pipeline.factory import make_empty_checkpoint
from service.settings import Settings

HELD_OUT_INTERVAL = 10
"""One document in this many is held out to compute the perplexity."""
HEADINGS = ("method", "topics", "coherence", "perplexity", "diversity", "seconds")


def compare_methods(settings: Settings, show_topics: bool) -> None:
    try:
        from nplsa.batch import baselines
    except ImportError:
        raise NplsaError("compare needs tomotopy: uv sync --extra compare") from None
    empty_state = make_empty_checkpoint(settings).state.model
    vocabulary = Vocabulary(empty_state.vocabulary)
    texts = read_all_posts(settings).texts
    posts = vocabulary.encode_posts(texts, DEFAULT_PARAMS.max_words_per_post, grow=True)
    word_count = vocabulary.size
    training, held_out = _split_posts(posts)
    word_frequency = np.bincount(training.indices, training.counts, word_count).astype(float)

    # The first calls are not timed, because they compile the kernels.
    topic_count = _fit_nplsa(training, word_count).shape[1]
    if not topic_count:
        raise NplsaError("nPLSA finds no significant topic, so there is nothing to compare")
    dense_plsa.fit_plsa(training.take(np.arange(2)), word_count, 2)

    lazy_topic_count = max(3 * topic_count, 50)
    methods: dict[str, Callable[[], Float64Array]] = {
        "nPLSA": lambda: _fit_nplsa(training, word_count),
        "PLSA": lambda: dense_plsa.fit_plsa(training, word_count, topic_count).phi,
        "LDA": lambda: baselines.fit_lda(training, word_count, topic_count).phi,
        "HDP": lambda: baselines.fit_hdp(training, word_count).phi,
        "lazy HDP": lambda: baselines.fit_lazy_hdp(training, word_count, lazy_topic_count).phi,
    }
    table = Table(
        *HEADINGS, box=box.SIMPLE_HEAD, caption="PLSA and LDA are given nPLSA's topic count"
    )
    for name, fit_method in methods.items():
        start_time = time.perf_counter()
        phi = fit_method()
        elapsed_seconds = time.perf_counter() - start_time
        top_word_ids = metrics.get_top_word_ids(phi)
        predictive_phi = _append_background(phi, word_frequency) if name == "nPLSA" else phi
        perplexity = np.nan
        if phi.size:
            perplexity = metrics.compute_perplexity(predictive_phi, held_out, word_frequency)
        table.add_row(
            name,
            str(phi.shape[1]),
            f"{metrics.compute_coherence(top_word_ids, posts):.3f}",
            f"{perplexity:,.0f}",
            f"{dense_plsa.compute_diversity(phi):.3f}",
            f"{elapsed_seconds:.2f}",
        )
        if show_topics:
            print(name)
            for word_ids in top_word_ids:
                print(" ", *vocabulary.get_words(word_ids))
    Console().print(table)


def _split_posts(posts: Documents) -> tuple[Documents, Documents]:
    """Return a random split of the non-empty posts into training and held-out sets."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(posts.lengths))
    held_out_count = len(rows) // HELD_OUT_INTERVAL
    return posts.take(rows[held_out_count:]), posts.take(rows[:held_out_count])


def _fit_nplsa(training: Documents, word_count: int) -> Float64Array:
    """Return p(w|z) without the background, shape (word_count, topic_count)."""
    state, _ = fit_corpus(training, ModelState.empty(), FitOptions())
    entries = state.get_distinctive_words(state.visible_mask)
    topic_indices, columns = np.unique(entries.topic_indices, return_inverse=True)
    phi = np.zeros((word_count, len(topic_indices)))
    word_ids = np.array(state.vocabulary.get_words(), int)  # a matrix's words are its columns
    phi[word_ids[entries.word_ids], columns] = entries.counts
    return phi


def _append_background(phi: Float64Array, word_frequency: Float64Array) -> Float64Array:
    """Return ``phi`` with the unigram distribution as one more topic."""
    return np.column_stack([phi, word_frequency / word_frequency.sum()])
