"""The latest distinct posts, which a refresh can still move between topics."""

from typing import NamedTuple

import numpy as np

from nplsa.arrays.documents import Documents
from nplsa.inference.tables import MAX_COMPONENTS, copy_array, define_record
from nplsa.jit.types import Array, Float32Array

POST = define_record(
    number="i8",  # among the feed's distinct posts
    time="f8",  # in ticks
    author="u8",  # a hash, or 0
    start="i4",  # its tokens are tokens[start : start + length]
    length="i4",
    weight="f4",  # its sample weight
    author_count="u4",  # distinct authors in the window when it arrived
    target="u4",  # a topic that the next E-step must move it to, or NO_TOPIC
    margin="f4",  # the nats by which its assignment won; infinite once it is final
    excess="f4",  # the nats by which the best topic beat a new one
    divergence_ratio="f4",  # Δ(d,Θ) / Δ(d,{bg}) on arrival
    component_count="i4",  # 0 until it is learned
    topics=("u4", MAX_COMPONENTS),  # the main topic first
    proportions=("f4", MAX_COMPONENTS),  # p(z|d)
)
TOKEN = define_record(
    word="u4",
    word_count="f4",  # n(d,w)
    component_counts=("f4", MAX_COMPONENTS),  # n(d,w) * p(z|d,w)
)


class Window(NamedTuple):
    posts: Array
    """``POST``, shape (post_capacity,), oldest first."""
    tokens: Array
    """``TOKEN``, shape (token_capacity,)."""
    embeddings: Float32Array
    """Shape (post_capacity, dimension_count)."""

    @classmethod
    def allocate(cls, dimension_count: int = 0) -> "Window":
        embeddings = np.zeros((0, dimension_count), np.float32)
        return cls(np.zeros(0, POST), np.zeros(0, TOKEN), embeddings)

    @classmethod
    def from_documents(cls, documents: Documents) -> "Window":
        """Return a window with one row for each document, and no embeddings."""
        posts = np.zeros(documents.size, POST)
        posts["start"] = documents.indptr[:-1]
        posts["length"] = documents.lengths
        posts["weight"] = documents.sample_weights
        tokens = np.zeros(len(documents.indices), TOKEN)
        tokens["word"] = documents.indices
        tokens["word_count"] = documents.counts
        return cls(posts, tokens, np.zeros((documents.size, 0), np.float32))

    def count_tokens(self, post_count: int) -> int:
        """Return the number of tokens that the first ``post_count`` posts use."""
        if not post_count:
            return 0
        last_post = self.posts[post_count - 1]
        return int(last_post["start"] + last_post["length"])

    def copy_rows(
        self, first_row: int, end_row: int, spare_posts: int = 0, spare_tokens: int = 0
    ) -> "Window":
        """Return a window with the rows from ``first_row`` to ``end_row``, and spare capacity."""
        first_token = self.count_tokens(first_row)
        tokens = self.tokens[first_token : self.count_tokens(end_row)]
        post_capacity = end_row - first_row + spare_posts
        posts = copy_array(self.posts[first_row:end_row], post_capacity)
        posts["start"][: end_row - first_row] -= first_token
        return Window(
            posts=posts,
            tokens=copy_array(tokens, len(tokens) + spare_tokens),
            embeddings=copy_array(self.embeddings[first_row:end_row], post_capacity),
        )
