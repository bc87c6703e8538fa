"""The estimator class."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache, partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from nplsa.arrays.documents import Documents
from nplsa.batch.fitting import FitOptions, adapt_params, fit_corpus
from nplsa.estimator import validation
from nplsa.estimator.exports import ExportMixin
from nplsa.estimator.fitted_topics import FittedTopics, Topic
from nplsa.estimator.metadata import Metadata, decode_parameters, encode_parameters
from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.inference.assignments import Assignments
from nplsa.jit.types import Array, Float64Array, Int64Array
from nplsa.model.recording import State, TrackedModel, record_corpus
from nplsa.model.state import ModelState
from nplsa.query.schemas import DocumentCounts
from nplsa.query.snapshot import Snapshot
from nplsa.reporting.query_model import NoMatchError
from nplsa.serialization import envelope
from nplsa.serialization.atomic_file import open_atomic
from nplsa.text.embeddings import DEFAULT_EMBEDDING_MODEL
from nplsa.text.vocabulary import Corpus
from nplsa.tracking.batch import NO_DELETIONS

CHECKPOINT_ATTRIBUTES = ("_model", "_counts", "_build_topics")
"""The attributes that a pickle replaces with a checkpoint."""


class NPLSA(ExportMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Finds the topics of texts, token lists or a count matrix, and how many there are.

    Topics are numbered from 0, largest first. ``partial_fit`` can change that order, but not a
    topic's id in ``topic_ids_``.

    Args:
        like: An example of a topic. Topics are made as broad as it is.
        method: "nplsa"; "paper" for the paper's Algorithm 2, or its Algorithm 1 given ``epsilon``;
            or "plsa" for plain PLSA with ``n_topics`` topics.
        pool_hashtags: Whether to learn from one document for each hashtag's posts.
        stop_words: Words to remove in addition to the built-in ones.
        vocabulary: The word of each column of a count matrix, or a mapping from words to columns.
            The default is the column names of a data frame, or else the column numbers.
        embeddings: Whether to compare texts by static embeddings as well as by words.
        embedding_model: A model2vec model: a Hugging Face name or a directory. It implies
            ``embeddings``.
        random_state: Used only by the methods "paper" and "plsa".
    """

    def __init__(
        self,
        *,
        like: str | None = None,
        method: str = "nplsa",
        n_topics: int | None = None,
        epsilon: float | None = None,
        pool_hashtags: bool = False,
        stop_words: Collection[str] | None = None,
        vocabulary: Collection[str] | Mapping[str, int] | None = None,
        embeddings: bool = False,
        embedding_model: str | PathLike[str] | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
    ) -> None:
        self.like = like
        self.method = method
        self.n_topics = n_topics
        self.epsilon = epsilon
        self.pool_hashtags = pool_hashtags
        self.stop_words = stop_words
        self.vocabulary = vocabulary
        self.embeddings = embeddings
        self.embedding_model = embedding_model
        self.random_state = random_state

    def fit(self, X: Any, y: object = None, *, times: Any = None, authors: Any = None) -> Self:
        """Learn a whole corpus, regardless of its order, and discard any earlier model.

        ``times`` (datetimes, ISO 8601 strings or seconds since 1970; UTC unless they have a zone)
        and ``authors`` have a value for each document, which may be missing.
        """
        self.__dict__.pop("_model", None)
        options = self._get_fit_options(validation.draw_seed(self.random_state))
        corpus = self._validate_corpus(X, reset=True)
        posts = validation.build_post_batch(corpus, times, authors)
        try:
            model_state, assignments = fit_corpus(
                corpus, self._make_empty_state(), options, posts.author_hashes
            )
        except NoMatchError as error:
            raise ValueError(f"invalid like: {error}") from None
        if not model_state.post_count:
            raise ValueError("no document has any word to learn from")
        state = record_corpus(model_state, assignments, posts, NO_DELETIONS)
        self._set_model(
            self._resume_model(state), _add_counts(DocumentCounts(0, 0, {}), assignments)
        )
        return self

    def partial_fit(
        self, X: Any, y: object = None, *, times: Any = None, authors: Any = None
    ) -> Self:
        """Learn the next part of a stream, as the service does. Older evidence decays."""
        if self._get_fit_options() != FitOptions():
            raise ValueError(
                "partial_fit works only with the default like, method and pool_hashtags"
            )
        is_first_call = not self.__sklearn_is_fitted__()
        corpus = self._validate_corpus(X, reset=is_first_call)
        posts = validation.build_post_batch(corpus, times, authors)
        if is_first_call:
            model = self._resume_model(State.from_model(self._make_empty_state()))
            self._set_model(model, DocumentCounts(0, 0, {}))
        self._model.online_model.embedding.resume_with_model(self._get_embedding_model())
        assignments = self._model.learn_and_record(
            posts, NO_DELETIONS, record_history=False, corpus=corpus
        )
        self._set_model(self._model, _add_counts(self._counts, assignments))
        return self

    def transform(self, X: Any) -> Float64Array:
        """Return each document's mixture of topics, which is all 0 if no topic fits it."""
        topics = self._get_topics()
        return np.asarray(topics.compute_mixtures(self._validate_corpus(X, reset=False)).toarray())

    def predict(self, X: Any) -> Int64Array:
        """Return each document's main topic, or -1 if no topic fits it."""
        topics = self._get_topics()
        mixtures = topics.compute_mixtures(self._validate_corpus(X, reset=False))
        if not len(topics.ids):
            return np.full(mixtures.shape[0], -1)
        return np.where(np.diff(mixtures.indptr), mixtures.argmax(axis=1), -1).astype(np.int64)

    def fit_transform(self, X: Any, y: object = None, **fit_params: Any) -> Float64Array:
        X = validation.materialize_input(X)
        return self.fit(X, **fit_params).transform(X)

    def fit_predict(self, X: Any, y: object = None, **fit_params: Any) -> Int64Array:
        X = validation.materialize_input(X)
        return self.fit(X, **fit_params).predict(X)

    @property
    def n_topics_(self) -> int:
        return len(self._get_topics().ids)

    @property
    def topic_ids_(self) -> Int64Array:
        return self._get_topics().ids.copy()

    @property
    def topics_(self) -> list[Topic]:
        return list(self._get_topics().topics)

    @property
    def words_(self) -> Array:
        """The columns of ``components_``: words, or the numbers of unnamed matrix columns."""
        words = self._get_topics().words
        return words if self._column_names is None else np.array(self._column_names, object)

    @property
    def components_(self) -> Float64Array:
        """p(w|k), shape (n_topics_, len(words_))."""
        return self._get_topics().components

    def save(self, path: str | PathLike[str]) -> None:
        """Write a checkpoint, which ``load`` and ``nplsa state restore`` read."""
        check_is_fitted(self)
        with open_atomic(path) as file:
            file.write(self._encode_checkpoint())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a file of ``save`` or of ``nplsa state backup``."""
        estimator = cls()
        estimator._decode_checkpoint(Path(path).read_bytes())
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        attributes = {
            name: value
            for name, value in self.__dict__.items()
            if name not in CHECKPOINT_ATTRIBUTES
        }
        if self.__sklearn_is_fitted__():
            attributes["checkpoint"] = self._encode_checkpoint()
        return attributes

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        NPLSA.__init__(self)  # a pickle may predate some parameters
        attributes = dict(attributes)
        if checkpoint := attributes.pop("checkpoint", None):
            self._decode_checkpoint(checkpoint)
        self.__dict__.update(attributes)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        tags.input_tags.positive_only = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.n_topics_

    def _get_fit_options(self, seed: int = 0) -> FitOptions:
        return FitOptions(
            method=self.method,
            topic_count=self.n_topics,
            epsilon=self.epsilon,
            granularity_query=self.like,
            pool_hashtags=self.pool_hashtags,
            seed=seed,
        )

    def _get_embedding_model(self) -> str | None:
        if self.embedding_model:
            return fspath(self.embedding_model)
        return DEFAULT_EMBEDDING_MODEL if self.embeddings else None

    def _make_empty_state(self) -> ModelState:
        stop_words = validation.convert_stop_words(self.stop_words)
        state = ModelState.empty(stop_words, self._get_embedding_model())
        column_names = ["_".join(name.split()) for name in self._column_names or ()]
        return replace(state, vocabulary=replace(state.vocabulary, column_names=column_names))

    def _resume_model(self, state: State) -> TrackedModel:
        corpus: Corpus = Documents.empty() if hasattr(self, "n_features_in_") else []
        return TrackedModel(state, adapt_params(corpus, DEFAULT_PARAMS))

    def _validate_corpus(self, X: Any, *, reset: bool) -> Corpus:
        """Convert ``X``. If ``reset``, it sets the kind of input that later calls must have."""
        X = validation.materialize_input(X)
        texts = validation.extract_texts(X)
        if not reset and (texts is None) != hasattr(self, "n_features_in_"):
            kinds = ("counts", "texts") if texts is None else ("texts", "counts")
            raise ValueError("X has {}, but NPLSA is expecting {} as input".format(*kinds))
        if texts is not None:
            if self.vocabulary is not None:
                raise ValueError("vocabulary names the columns of a count matrix, but X has texts")
            if reset:
                self._set_columns(None, None)
            return texts
        counts = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=np.float32, ensure_non_negative=True
        )
        if self._get_embedding_model():
            raise ValueError("embeddings need texts or token lists, but X is a count matrix")
        if reset:
            self._set_columns(counts.shape[1], getattr(self, "feature_names_in_", None))
        return validation.convert_counts(counts, self._stop_columns)

    def _set_columns(self, column_count: int | None, feature_names: Any) -> None:
        """Describe the columns of the count matrix, or their absence if the input is texts."""
        self.__dict__.pop("n_features_in_", None)
        self.__dict__.pop("feature_names_in_", None)
        self._column_names: list[str] | None = None
        self._stop_columns: list[int] = []
        if column_count is None:
            return
        self.n_features_in_ = column_count
        if feature_names is not None:
            self.feature_names_in_ = np.array(feature_names, object)
        vocabulary = feature_names if self.vocabulary is None else self.vocabulary
        stop_words = {word.casefold() for word in validation.convert_stop_words(self.stop_words)}
        if vocabulary is not None:
            names = self._column_names = validation.convert_vocabulary(vocabulary, column_count)
            self._stop_columns = [
                i for i, name in enumerate(names) if name.casefold() in stop_words
            ]
        elif stop_words:
            raise ValueError("stop_words needs a vocabulary if X is a count matrix")

    def _set_model(
        self, model: TrackedModel, counts: DocumentCounts, topic_ids: Int64Array | None = None
    ) -> None:
        """The topics are built on first use, because that takes time of the model's size."""
        self._model = model
        self._counts = counts
        build_topics = partial(
            FittedTopics,
            column_count=getattr(self, "n_features_in_", None),
            has_background=self.method == "nplsa",
            ids=topic_ids,
        )
        self._build_topics = cache(lambda: build_topics(Snapshot(model.published_state, counts)))

    def _get_topics(self) -> FittedTopics:
        check_is_fitted(self)
        return self._build_topics()

    def _encode_checkpoint(self) -> bytes:
        state = self._model.state
        metadata = Metadata(
            learned_count=self._counts.learned,
            skipped_counts=self._counts.skipped,
            parameters=encode_parameters(self.get_params()),
            stop_words=state.model.vocabulary.stop_words,
            column_count=getattr(self, "n_features_in_", None),
            feature_names=list(getattr(self, "feature_names_in_", ())) or None,
            topic_ids=self.topic_ids_.tolist(),
            transform_output=getattr(self, "_sklearn_output_config", {}).get("transform"),
        )
        return envelope.dumps(state, metadata)

    def _decode_checkpoint(self, checkpoint: bytes) -> None:
        state, metadata_json = envelope.loads(checkpoint)
        metadata = msgspec.json.decode(metadata_json, type=Metadata)
        if metadata.parameters:
            self.set_params(**decode_parameters(metadata.parameters))
        else:
            self.stop_words = metadata.stop_words or None
            self.embedding_model = state.model.embedding.model_name or None
        self.set_output(transform=metadata.transform_output)
        self._set_columns(metadata.column_count, metadata.feature_names)
        topic_ids = None
        if metadata.topic_ids is not None:
            topic_ids = np.array(metadata.topic_ids, np.int64)
        elif metadata.parameters:
            # Format 1 did not store the order, on which the later steps of a pipeline depend.
            order = np.argsort(-state.model.topic_post_counts, kind="stable")
            topic_ids = state.model.registry.ids[order]
        consumed_count = metadata.learned_count + sum(metadata.skipped_counts.values())
        counts = DocumentCounts(consumed_count, metadata.learned_count, metadata.skipped_counts)
        self._set_model(self._resume_model(state), counts, topic_ids)


def _add_counts(counts: DocumentCounts, assignments: Assignments) -> DocumentCounts:
    post_count = len(assignments.word_counts)
    learned_count = int(np.count_nonzero(assignments.word_counts))
    skipped = Counter(counts.skipped) + Counter({"no_words": post_count - learned_count})
    return DocumentCounts(counts.consumed + post_count, counts.learned + learned_count, skipped)
