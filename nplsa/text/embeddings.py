"""Static text embeddings from a model2vec model, centered on the mean of the feed."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nplsa.errors import NplsaError
from nplsa.jit.decorators import kernel
from nplsa.jit.types import Float32Array, Float64Array
from nplsa.text.bag_of_words import TokenizedBatch

DEFAULT_EMBEDDING_MODEL = "minishlab/potion-base-8M"
PRIOR_POST_COUNT = 50
"""The mean includes this many zero vectors, so that the first posts do not cancel themselves."""
CHECKSUM_ROW_COUNT = 1000
IGNORED_TEXT = re.compile(r"https?://\S+|@[\w.-]+|[\ud800-\udfff]")
"""Links and mentions, which have no meaning, and surrogates, which the tokenizer rejects."""


class EmbeddingModelError(NplsaError):
    """The embedding model cannot be loaded, or is not the one that the topics were learned with."""


class Encoder:
    """A static embedding model. It has no mutable state, so threads may share it."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.dimension_count: int = model.dim
        sample = model.embedding[:: len(model.embedding) // CHECKSUM_ROW_COUNT + 1]
        self.checksum = hashlib.sha256(sample.tobytes()).hexdigest()[:16]
        self.encode_texts([""])  # model2vec builds its backend on first use

    def encode_texts(self, texts: Sequence[str] | Sequence[Sequence[str]]) -> Float32Array:
        """Return a unit vector for each text or token list, shape (text_count, dimension_count).

        A text without any token of the model has the zero vector.
        """
        if isinstance(texts, TokenizedBatch) and texts.vectors is not None:
            return texts.vectors.copy()
        cleaned_texts = [
            IGNORED_TEXT.sub(" ", text if isinstance(text, str) else " ".join(text))
            for text in texts
        ]
        vectors = self._model.encode(cleaned_texts, normalize=True)
        return np.require(vectors, np.float32, ["C", "W"]).reshape(-1, self.dimension_count)

    def count_subwords(self, word: str) -> int:
        """Return the number of the model's tokens in ``word``, which is high for unknown words."""
        return len(self._model.tokenize([IGNORED_TEXT.sub(" ", word)])[0])


@lru_cache(maxsize=2)
def load_encoder(model_name: str) -> Encoder:
    """Load a model from a directory, from the Hugging Face cache, or else from the hub."""
    try:
        from model2vec import StaticModel
    except ImportError:
        raise EmbeddingModelError(
            "embeddings need model2vec: install nplsa with the extra 'embeddings'"
        ) from None
    try:
        return Encoder(StaticModel.from_pretrained(model_name, force_download=False))
    except Exception as error:  # tokenizers and safetensors raise plain Exception
        raise EmbeddingModelError(
            f"cannot load the embedding model {model_name!r}, which must be a directory or a "
            f"Hugging Face repository in model2vec format: {error}"
        ) from error


class EmbeddingState(NamedTuple):
    """The embedding model of a topic model, and the running mean of its posts' vectors."""

    model_name: str
    """A Hugging Face repository or an absolute path. It is empty if embeddings are disabled."""
    checksum: str
    """Identifies the model's weights, whatever its name."""
    vector_sum: Float64Array
    """The sum of the uncentered vectors of ``post_count`` posts, shape (dimension_count,)."""
    post_count: int

    @classmethod
    def empty(cls, model_name: str | None = None) -> "EmbeddingState":
        """Load ``model_name`` and return its initial state. None disables embeddings."""
        if model_name is None:
            return cls(model_name="", checksum="", vector_sum=np.zeros(0), post_count=0)
        if Path(model_name).is_dir():
            model_name = str(Path(model_name).resolve())
        encoder = load_encoder(model_name)
        return cls(
            model_name=model_name,
            checksum=encoder.checksum,
            vector_sum=np.zeros(encoder.dimension_count),
            post_count=0,
        )

    @property
    def dimension_count(self) -> int:
        """The length of a vector, or 0 if embeddings are disabled."""
        return len(self.vector_sum)

    def get_encoder(self) -> Encoder:
        encoder = load_encoder(self.model_name)
        if encoder.checksum != self.checksum:
            raise EmbeddingModelError(
                f"the embedding model {self.model_name!r} has changed since the topics were "
                f"learned: its checksum is {encoder.checksum}, expected {self.checksum}"
            )
        return encoder

    def resume_with_model(self, model_name: str | None) -> "EmbeddingState":
        """Return this state with ``model_name``, which must have the same weights as its model."""
        requested = EmbeddingState.empty(model_name)
        if requested.checksum != self.checksum:
            raise EmbeddingModelError(
                f"the topics were learned with {self._describe_model()}, "
                f"and cannot be resumed with {requested._describe_model()}"
            )
        return self._replace(model_name=requested.model_name)

    def learn_posts(
        self, texts: Sequence[str] | Sequence[Sequence[str]]
    ) -> tuple[Float32Array, "EmbeddingState"]:
        """Return the centered unit vectors of ``texts``, and the state that includes them.

        Each post is centered on the mean of the posts before it, so the vectors do not depend on
        how the feed is divided into batches.
        """
        vectors = self.get_encoder().encode_texts(texts)
        vector_sum = self.vector_sum.copy()
        post_count = _center_vectors(vectors, vector_sum, self.post_count, True)
        return vectors, self._replace(vector_sum=vector_sum, post_count=post_count)

    def encode_posts(self, texts: Sequence[str] | Sequence[Sequence[str]]) -> Float32Array:
        """Return the unit vectors of ``texts``, centered on the current mean."""
        vectors = self.get_encoder().encode_texts(texts)
        _center_vectors(vectors, self.vector_sum.copy(), self.post_count, False)
        return vectors

    def _describe_model(self) -> str:
        if not self.model_name:
            return "no embedding model"
        return f"the embedding model {self.model_name!r} (checksum {self.checksum})"


@kernel
def _center_vectors(
    vectors: Float32Array, vector_sum: Float64Array, post_count: int, update_mean: bool
) -> int:
    """Replace each nonzero row v by (v - m) / |v - m|, and return the new ``post_count``.

    m = vector_sum / (post_count + PRIOR_POST_COUNT). If ``update_mean``, each v is then added to
    ``vector_sum``, shape (dimension_count,). ``vectors`` has shape (row_count, dimension_count).
    """
    for row in range(len(vectors)):
        vector = vectors[row]
        squared_norm = np.float32(0)
        for dimension in range(len(vector)):
            squared_norm += vector[dimension] * vector[dimension]
        if squared_norm == 0:
            continue
        mean_scale = 1 / (post_count + PRIOR_POST_COUNT)
        squared_norm = np.float32(1e-12)
        for dimension in range(len(vector)):
            centered = np.float32(vector[dimension] - mean_scale * vector_sum[dimension])
            vector_sum[dimension] += vector[dimension] * update_mean
            vector[dimension] = centered
            squared_norm += centered * centered
        inverse_norm = np.float32(1) / np.sqrt(squared_norm)
        for dimension in range(len(vector)):
            vector[dimension] *= inverse_norm
        post_count += update_mean
    return post_count
