"""Topic ids: which are published, and where merged ids lead."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nplsa.arrays.hash_table import find_indices
from nplsa.inference.assignments import Assignments
from nplsa.jit.types import BoolArray, Int64Array


class IdRedirects(NamedTuple):
    """The ids that have merged, oldest first, each with the id that it merged into."""

    source_ids: Int64Array
    target_ids: Int64Array
    published: BoolArray
    """Whether each source was published."""

    @classmethod
    def empty(cls) -> "IdRedirects":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, bool))

    @classmethod
    def concatenate(cls, parts: Sequence["IdRedirects"]) -> "IdRedirects":
        return cls._make(np.concatenate(column) for column in zip(*parts, strict=True))

    def truncate(self, max_count: int) -> "IdRedirects":
        """Drop the oldest redirects past ``max_count``, those of candidates first."""
        if len(self.source_ids) <= max_count:
            return self
        kept = np.sort(np.argsort(self.published, kind="stable")[-max_count:])
        return IdRedirects(self.source_ids[kept], self.resolve_ids()[kept], self.published[kept])

    def resolve_ids(self, ids: Int64Array | None = None) -> Int64Array:
        """Return the id that each of ``ids``, or else each source, leads to in the end."""
        resolved = (self.target_ids if ids is None else ids).copy()
        all_rows = find_indices(self.source_ids, np.append(resolved, self.target_ids))
        rows, next_rows = np.split(all_rows, [len(resolved)])
        pending = np.arange(len(resolved))
        while len(pending := pending[rows >= 0]):
            rows = rows[rows >= 0]
            resolved[pending] = self.target_ids[rows]
            rows = next_rows[rows]
        return resolved

    def resolve_id(self, topic_id: int) -> int:
        while len(rows := np.flatnonzero(self.source_ids == topic_id)):
            topic_id = int(self.target_ids[rows[0]])
        return topic_id


class TopicRegistry(NamedTuple):
    """The published topics. The arrays have shape (topic_count,), in order of id."""

    ids: Int64Array
    parent_ids: Int64Array
    """The published topic that each one split from, or ``NO_ID``."""
    next_id: int
    redirects: IdRedirects

    def resolve_assignments(self, assignments: Assignments) -> Assignments:
        """Return ``assignments`` with merged ids redirected and ``published`` updated."""
        ids = self.redirects.resolve_ids(assignments.topic_ids.ravel())
        ids = ids.reshape(assignments.topic_ids.shape)
        return assignments._replace(topic_ids=ids, published=find_indices(self.ids, ids) >= 0)
