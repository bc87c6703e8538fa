"""Learning from a whole corpus at once, without regard to its order."""

import re
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nplsa.arrays.count_matrix import CountMatrix
from nplsa.arrays.documents import Documents
from nplsa.hyperparameters import DEFAULT_PARAMS, Hyperparameters
from nplsa.inference.assignments import Assignments
from nplsa.inference.tables import MAX_COMPONENTS, ZERO_TOLERANCE
from nplsa.jit.types import Array, Float64Array
from nplsa.model.classifier import NEAREST_TOPIC_PARAMS, Classifier
from nplsa.model.online import OnlineModel
from nplsa.model.state import ModelState
from nplsa.reporting.query_model import estimate_corpus_query_model
from nplsa.text.vocabulary import Corpus, Vocabulary, take_posts
from nplsa.text.vocabulary_state import VocabularyState

METHODS = ("nplsa", "paper", "plsa")
HASHTAG = re.compile(r"(?<![&\w])#(\w+)")
ROUND_COUNT = 3
"""The rounds of EM over the whole corpus."""
MIN_WEIGHT_RATIO = 0.05
"""Relative to a post's main topic. Plain PLSA gives every post a trace of every topic."""
FINE_GRAINED_PARAMS = DEFAULT_PARAMS._replace(merge_threshold=1.0, half_weight_share=0.1)
"""More topics than usual, from which an example chooses a granularity."""


@dataclass(frozen=True)
class FitOptions:
    method: str = "nplsa"
    topic_count: int | None = None
    epsilon: float | None = None
    granularity_query: str | None = None
    pool_hashtags: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}; got {self.method!r}")
        if (self.method == "plsa") != (self.topic_count is not None):
            raise ValueError(
                "the method 'plsa' needs a number of topics, and no other takes one; "
                f"got {self.method!r} with {self.topic_count}"
            )
        if self.epsilon is not None and self.method != "paper":
            raise ValueError(f"only the method 'paper' takes an epsilon; got {self.method!r}")
        if self.granularity_query and (self.topic_count or self.epsilon):
            raise ValueError("like cannot be combined with a number of topics or an epsilon")
        for name, value in (("the number of topics", self.topic_count), ("epsilon", self.epsilon)):
            if value is not None and value <= 0:
                raise ValueError(f"{name} must be greater than 0; got {value}")

    @property
    def params(self) -> Hyperparameters:
        return FINE_GRAINED_PARAMS if self.granularity_query else DEFAULT_PARAMS


class FitResult(NamedTuple):
    state: ModelState
    assignments: Assignments


def fit_corpus(
    posts: Corpus, empty_state: ModelState, options: FitOptions, authors: Array | None = None
) -> FitResult:
    """``empty_state`` gives the stop words and the embedding model."""
    if empty_state.embedding.dimension_count and (
        options.method != "nplsa" or options.pool_hashtags
    ):
        raise ValueError("embeddings need the method 'nplsa', without pooled hashtags")
    if options.method != "nplsa":
        state, assignments = _fit_dense(posts, empty_state.vocabulary, options)
    elif options.pool_hashtags:
        state, assignments = _fit_pools(posts, empty_state.vocabulary, options.params)
    else:
        state, assignments = _fit_posts(posts, empty_state, options.params, authors)
    state = coarsen_topics(state, options)
    return FitResult(state, state.registry.resolve_assignments(assignments))


def coarsen_topics(state: ModelState, options: FitOptions) -> ModelState:
    """Merge topics to the granularity of the example, if there is one."""
    if not (options.granularity_query and options.method == "nplsa"):
        return state
    from nplsa.reporting.hierarchy import compute_topic_mapping

    source_ids = state.registry.ids
    target_ids = source_ids[compute_topic_mapping(state, options.granularity_query)]
    model = OnlineModel(state)
    for source_id, target_id in zip(source_ids.tolist(), target_ids.tolist(), strict=True):
        if source_id != target_id:
            model.merge_topics(source_id, target_id)
    return model.state


def adapt_params(posts: Corpus, params: Hyperparameters) -> Hyperparameters:
    """Return ``params`` without the heuristics that need text, if ``posts`` is a count matrix."""
    if not isinstance(posts, Documents):
        return params
    return params._replace(duplicate_prefix_length=1e6, absence_weight=0.0)


def learn_unordered(model: OnlineModel, posts: Corpus, authors: Array | None) -> Assignments:
    """Learn ``posts`` in an order that depends only on their content."""
    if isinstance(posts, Documents):
        contents = (words.tobytes() for words in np.split(posts.indices, posts.indptr[1:-1]))
    else:
        texts = (post if isinstance(post, str) else " ".join(post) for post in posts)
        contents = (text.encode(errors="replace") for text in texts)
    keys = np.fromiter(map(zlib.crc32, contents), np.uint32)
    authors = np.zeros(len(keys), np.uint64) if authors is None else authors
    order = np.lexsort((authors, keys))
    assignments = model.learn_corpus(take_posts(posts, order), None, authors[order], ROUND_COUNT)
    return assignments.take(np.argsort(order))


def pool_by_hashtag(posts: Documents, texts: Corpus) -> Documents:
    """Return one document for each hashtag (paper, 5.3): the mean of its posts, with their total
    weight. A post without a hashtag stays a document of its own."""
    import scipy.sparse

    pool_indices: dict[str | int, int] = {}
    pairs = []
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError("hashtags can be pooled only in texts, not in counts or token lists")
        for key in dict.fromkeys(HASHTAG.findall(text.casefold())) or [row]:
            pairs.append((pool_indices.setdefault(key, len(pool_indices)), row))
    pools, rows = np.array(pairs, int).reshape(-1, 2).T
    sizes = np.bincount(pools)
    shape = (posts.size, int(posts.indices.max(initial=0)) + 1)
    averaging = scipy.sparse.csr_array((1 / sizes[pools], (pools, rows)), (len(sizes), posts.size))
    means = averaging @ scipy.sparse.csr_array((posts.counts, posts.indices, posts.indptr), shape)
    documents = Documents.from_csr(means.indptr, means.indices, means.data)
    return documents._replace(sample_weights=sizes.astype(np.float32))


def _fit_posts(
    posts: Corpus, empty_state: ModelState, params: Hyperparameters, authors: Array | None
) -> FitResult:
    model = OnlineModel(empty_state, adapt_params(posts, params))
    assignments = learn_unordered(model, posts, authors)
    return FitResult(model.state, assignments)


def _fit_pools(texts: Corpus, vocabulary: VocabularyState, params: Hyperparameters) -> FitResult:
    vocabulary, posts = _encode_corpus(texts, vocabulary)
    pooled, _ = _fit_posts(pool_by_hashtag(posts, texts), ModelState.empty(), params, None)
    counts = pooled.get_word_counts(np.ones(len(pooled.registry.ids), bool))
    columns = np.array(pooled.vocabulary.get_words(), str).astype(np.uint32)
    counts = counts._replace(word_ids=columns[counts.word_ids])
    state = _build_state(vocabulary, counts, pooled.topic_post_counts, posts)
    classifier = Classifier(state, state.visible_mask, NEAREST_TOPIC_PARAMS)
    return FitResult(state, classifier.classify(texts))


def _fit_dense(texts: Corpus, vocabulary: VocabularyState, options: FitOptions) -> FitResult:
    from nplsa.batch import dense_plsa

    vocabulary, posts = _encode_corpus(texts, vocabulary)
    training = pool_by_hashtag(posts, texts) if options.pool_hashtags else posts
    training = training.take(np.flatnonzero(training.lengths))
    assignments = Assignments.empty(posts.size)
    if not training.size:
        return FitResult(replace(ModelState.empty(), vocabulary=vocabulary), assignments)
    token_weights = np.repeat(training.sample_weights, training.lengths)
    training = training._replace(counts=training.counts * token_weights)
    if options.topic_count:
        model = dense_plsa.fit_plsa(training, vocabulary.size, options.topic_count, options.seed)
    elif options.epsilon:
        steps = dense_plsa.run_algorithm_1(training, vocabulary.size, options.epsilon, options.seed)
        ((model, _),) = deque(steps, 1)
    else:
        objective: Callable[[Float64Array], float] = dense_plsa.compute_diversity
        if options.granularity_query:
            objective = _make_query_objective(options.granularity_query, posts, vocabulary)
        model = dense_plsa.run_algorithm_2(training, vocabulary.size, objective, options.seed)

    theta = dense_plsa.fold_in(posts, model.phi).theta * (posts.lengths > 0)[:, None]
    leading = np.argsort(-theta, axis=1)[:, :MAX_COMPONENTS]
    weights = np.take_along_axis(theta, leading, axis=1).T
    weights *= weights >= MIN_WEIGHT_RATIO * weights[0]
    assignments.topic_ids[: len(weights)] = leading.T + 1
    assignments.weights[: len(weights)] = weights / np.maximum(weights.sum(axis=0), 1e-30)
    assignments.confidence[:] = assignments.weights[0]
    assignments.sample_weights[:] = posts.lengths > 0
    assignments.word_counts[:] = posts.lengths

    topic_masses = np.add.reduceat(training.counts, training.indptr[:-1]) @ model.theta
    dense_counts = model.phi * topic_masses
    word_ids, topic_indices = np.nonzero(dense_counts > ZERO_TOLERANCE)
    counts = CountMatrix(
        word_ids=word_ids.astype(np.uint32),
        topic_indices=topic_indices.astype(np.uint32),
        counts=dense_counts[word_ids, topic_indices].astype(np.float32),
    )
    return FitResult(_build_state(vocabulary, counts, theta.sum(axis=0), posts), assignments)


def _make_query_objective(
    query: str, posts: Documents, vocabulary: VocabularyState
) -> Callable[[Float64Array], float]:
    """Return the negative of Eq. 9, as a function of the topics."""
    query_model = estimate_corpus_query_model(query, vocabulary, posts)[:, None]
    return lambda phi: -float(np.linalg.norm(phi - query_model, axis=0).min())


def _encode_corpus(texts: Corpus, state: VocabularyState) -> tuple[VocabularyState, Documents]:
    vocabulary = Vocabulary(state)
    posts = vocabulary.encode_posts(texts, DEFAULT_PARAMS.max_words_per_post, grow=True)
    return vocabulary.state, posts


def _build_state(
    vocabulary: VocabularyState, counts: CountMatrix, topic_post_counts: Array, posts: Documents
) -> ModelState:
    return ModelState.from_counts(
        vocabulary=vocabulary,
        counts=counts,
        topic_post_counts=topic_post_counts,
        frequencies=np.bincount(posts.indices, posts.counts, vocabulary.size),
        post_frequencies=np.bincount(posts.indices, minlength=vocabulary.size),
        post_count=int(np.count_nonzero(posts.lengths)),
    )
