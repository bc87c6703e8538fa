"""What has happened to topic ids: publications, merges and removals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nplsa.inference.tables import NO_ID
from nplsa.inference.top_words import Word
from nplsa.inference.topics import ChangeKind
from nplsa.jit.types import Array, Int64Array

__all__ = ["ChangeKind", "TopicChanges"]


class TopicChanges(NamedTuple):
    """Changes in the order in which they happened. The arrays have shape (change_count,)."""

    kinds: Array
    """``ChangeKind`` values."""
    topic_ids: Int64Array
    other_ids: Int64Array
    """For ``PUBLISHED`` the topic that it split from, for ``MERGED`` the id that survives, and
    otherwise ``NO_ID``."""
    retired_words: dict[int, list[Word]]
    """The leading words of each published topic that was ``REMOVED``."""

    @classmethod
    def from_removals(
        cls, topic_ids: Int64Array, retired_words: dict[int, list[Word]]
    ) -> "TopicChanges":
        kinds = np.full(len(topic_ids), ChangeKind.REMOVED, np.uint8)
        return cls(kinds, topic_ids, np.full(len(topic_ids), NO_ID), retired_words)

    @classmethod
    def concatenate(cls, parts: Sequence["TopicChanges"]) -> "TopicChanges":
        if len(parts) == 1:
            return parts[0]
        parts = [cls.from_removals(np.zeros(0, np.int64), {}), *parts]
        return cls(
            kinds=np.concatenate([part.kinds for part in parts]),
            topic_ids=np.concatenate([part.topic_ids for part in parts]),
            other_ids=np.concatenate([part.other_ids for part in parts]),
            retired_words={
                topic_id: words for part in parts for topic_id, words in part.retired_words.items()
            },
        )
