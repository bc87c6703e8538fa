"""The lifecycle events of published topics, numbered from 1."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from nplsa.jit.types import Array, Int64Array
from nplsa.tracking.tables.columns import take_rows

MAX_EVENTS = 30_000
NO_TOPIC = -1


class EventKind(StrEnum):
    """A checkpoint stores the index of a kind, so a new kind goes at the end."""

    PUBLISHED = "published"
    SPLIT = "split"
    """The topic split from the other."""
    MERGED = "merged"
    """The topic merged into the other."""
    RETIRED = "retired"
    RISING = "rising"


EVENT_KINDS = tuple(EventKind)


class Event(NamedTuple):
    number: int
    kind: EventKind
    topic_id: int
    other_id: int | None
    time: int


class EventTable(NamedTuple):
    numbers: Int64Array
    kinds: Array
    """Indices into ``EVENT_KINDS``."""
    topic_ids: Int64Array
    other_ids: Int64Array
    times: Int64Array

    @classmethod
    def empty(cls) -> "EventTable":
        return cls(*(np.zeros(0, np.int64) for _ in cls._fields))

    @property
    def last_number(self) -> int:
        return int(self.numbers[-1]) if len(self.numbers) else 0

    def get_events_after(self, number: int) -> list[Event]:
        start = int(np.searchsorted(self.numbers, number, side="right"))
        return take_rows(self, slice(start, None)).to_list()

    def to_list(self) -> list[Event]:
        return [
            Event(number, EVENT_KINDS[kind], topic_id, None if other == NO_TOPIC else other, time)
            for number, kind, topic_id, other, time in zip(
                *(column.tolist() for column in self), strict=True
            )
        ]
