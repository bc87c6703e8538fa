"""The tracking record, as one immutable value."""

import numpy as np
from msgspec import Struct

from nplsa.arrays.hash_table import find_indices
from nplsa.jit.types import Array, Int64Array
from nplsa.tracking.events import Event, EventTable
from nplsa.tracking.metric_samples import MetricSample
from nplsa.tracking.tables.counts import PostLog, TopicCounts
from nplsa.tracking.tables.posts import StoredPosts
from nplsa.tracking.tables.topics import FEED_ID, Redirects, TopicTable
from nplsa.tracking.tables.volume import MAX_RESOLUTION, Volume
from nplsa.tracking.watermark import Watermark


class TrackingState(Struct, frozen=True, kw_only=True):
    topics: TopicTable
    counts: TopicCounts
    volume: Volume
    volume_resolution: int
    posts: StoredPosts
    candidate_log: PostLog
    """The assignments to ids that have no row in ``topics``."""
    dropped_ids: Int64Array
    """Candidates that have left the model since the last compaction."""
    redirects: Redirects
    events: EventTable
    deletion_keys: Int64Array
    """The latest deletion notices, oldest first, for posts that arrive after their notice."""
    fingerprints: Array
    """The latest posts, for recognizing redeliveries."""
    metric_samples: list[MetricSample]
    watermark: Watermark
    row_count: int
    """The rows of all recorded batches."""
    trends_checked_at: float
    idle_seconds: float
    """How long a live feed has had no posts."""
    is_static: bool
    """True for a corpus that was fitted at once, where no topic fades or trends."""

    @classmethod
    def empty(cls) -> "TrackingState":
        return cls(
            topics=TopicTable.from_ids(np.array([FEED_ID])),
            counts=TopicCounts.zeros(1),
            volume=Volume.empty(),
            volume_resolution=MAX_RESOLUTION,
            posts=StoredPosts.empty(),
            candidate_log=PostLog.empty(),
            dropped_ids=np.zeros(0, np.int64),
            redirects=Redirects.empty(),
            events=EventTable.empty(),
            deletion_keys=np.zeros(0, np.int64),
            fingerprints=np.zeros(0, np.uint64),
            metric_samples=[],
            watermark=Watermark.empty(),
            row_count=0,
            trends_checked_at=0.0,
            idle_seconds=0.0,
            is_static=False,
        )

    @property
    def last_event_number(self) -> int:
        return self.events.last_number

    def get_events_after(self, number: int) -> list[Event]:
        return self.events.get_events_after(number)

    def resolve_ids(self, ids: Int64Array) -> Int64Array:
        """Return the id that each of ``ids`` has merged into, or else that id itself."""
        indices = find_indices(self.redirects.source_ids, ids)
        return np.where(indices < 0, ids, np.append(self.redirects.target_ids, 0)[indices])
