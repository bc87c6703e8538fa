"""The topic table: the identity, status, description and edits of each tracked topic."""

from enum import IntEnum
from typing import NamedTuple

import msgspec
import numpy as np

from nplsa.jit.types import Array, BoolArray, Float32Array, Int64Array
from nplsa.tracking.tables.columns import ObjectArray, to_object_array
from nplsa.tracking.tables.posts import KEY_COUNT

FEED_ID = 0
FEED_ROW = 0
"""The first row counts the whole feed."""


class TopicStatus(IntEnum):
    CANDIDATE = 0
    """Not published. The feed's row, and a candidate with too many posts for the log."""
    PUBLISHED = 1
    RETIRED = 2
    MERGED = 3
    """Its posts belong to its successor; the row keeps its label for the lineage."""
    DROPPED = 4
    """A candidate that has left the model. The next compaction removes the row."""


class Description(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """It is stored as a JSON array, so the order of the fields is part of the format."""

    label: str = ""
    words: str = ""
    """The top words, separated by spaces."""
    weights: tuple[float, ...] = ()
    hashtags: str = ""
    variants: str = ""
    """Other forms of the top words, for search."""


class TopicTable(NamedTuple):
    ids: Int64Array
    statuses: Array
    descriptions: ObjectArray
    described_post_counts: Int64Array
    """The topic's distinct posts when its description was last updated."""
    automation_scores: Float32Array
    coherences: Float32Array
    """These two are fractions, measured on the topic's sample of posts."""
    label_keys: Int64Array
    """The deletion keys of the post that the label is from, shape (row_count, KEY_COUNT)."""
    custom_labels: ObjectArray
    """The label that a user gave, or None."""
    hidden: BoolArray
    rising_at: Int64Array
    """When the topic was last seen to rise, or 0."""

    @classmethod
    def from_ids(cls, ids: Int64Array) -> "TopicTable":
        """Return a row for each of ``ids``, as a candidate with no description."""
        return cls(
            ids=ids,
            statuses=np.full(len(ids), TopicStatus.CANDIDATE, np.uint8),
            descriptions=to_object_array([Description()] * len(ids)),
            described_post_counts=np.zeros(len(ids), np.int64),
            automation_scores=np.zeros(len(ids), np.float32),
            coherences=np.zeros(len(ids), np.float32),
            label_keys=np.zeros((len(ids), KEY_COUNT), np.int64),
            custom_labels=np.full(len(ids), None),
            hidden=np.zeros(len(ids), bool),
            rising_at=np.zeros(len(ids), np.int64),
        )

    @property
    def listed_mask(self) -> BoolArray:
        """The topics that were published and have not merged."""
        published = self.statuses == TopicStatus.PUBLISHED
        return np.asarray(published | (self.statuses == TopicStatus.RETIRED))

    def is_listed(self, row: int) -> bool:
        return int(self.statuses[row]) in (TopicStatus.PUBLISHED, TopicStatus.RETIRED)

    def get_label(self, row: int) -> str:
        label: str = self.custom_labels[row] or self.descriptions[row].label
        return label


class Redirects(NamedTuple):
    """Merged ids, oldest first. A target is never a source."""

    source_ids: Int64Array
    target_ids: Int64Array

    @classmethod
    def empty(cls) -> "Redirects":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64))
