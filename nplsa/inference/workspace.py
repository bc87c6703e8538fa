"""The buffers in which one post, or one topic's leading words, is matched against the topics."""

from typing import NamedTuple

import numpy as np

from nplsa.inference.tables import MAX_COMPONENTS, POSTINGS_PER_WORD, define_record
from nplsa.jit.types import Array, UInt32Array

MAX_SHORTLIST_SIZE = 16

TERM = define_record(
    word="u4",
    word_count="f4",
    weight="f4",  # the word's weight times its count
    inverse_background="f4",
    mixed_ratio="f4",  # p(w|d) / bg(w) under the present mixture
    ratios=("f4", MAX_COMPONENTS),  # p(w|k) / bg(w) for each component
)
CANDIDATE = define_record(topic="u4", score="f4")


class Workspace(NamedTuple):
    terms: Array
    """``TERM``, shape (max_length,)."""
    visited: UInt32Array
    """The topics in the terms' postings, shape (max_length * POSTINGS_PER_WORD + 1,)."""
    shortlist: Array
    """``CANDIDATE``, best first, with spare rows for a post's present and two nearest topics."""
    frequent_topics: UInt32Array = np.zeros(0, np.uint32)
    """The topics that a post is compared with by its embedding."""

    @classmethod
    def allocate(cls, max_length: int) -> "Workspace":
        return cls(
            terms=np.zeros(max_length, TERM),
            visited=np.zeros(max_length * POSTINGS_PER_WORD + 1, np.uint32),
            shortlist=np.zeros(MAX_SHORTLIST_SIZE + 3, CANDIDATE),
        )
