"""Tracking states that are derived for reading: at an earlier time, or with topics grouped."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from nplsa.tracking.record import TrackingRecord, detach_state
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.columns import take_rows
from nplsa.tracking.tables.counts import MAX_TIME
from nplsa.tracking.tables.topics import FEED_ROW, Description, TopicStatus
from nplsa.tracking.tables.volume import DAY

if TYPE_CHECKING:
    from nplsa.reporting.groups import TopicGroup

MAX_PROVISIONAL_SECONDS = 30 * DAY

Groups = Mapping[int, "TopicGroup"]
"""The groups of two or more topics, by id."""


def limit_provisional_times(tracking: TrackingState) -> TrackingState:
    """Show provisional posts that are implausibly far ahead at the watermark's time."""
    now = int(tracking.watermark.now)
    limit = now + MAX_PROVISIONAL_SECONDS
    if not tracking.watermark.provisional_count or tracking.counts.last_seen[FEED_ROW] < limit:
        return tracking
    record = TrackingRecord(detach_state(tracking))
    record.replace_times((limit, MAX_TIME - 1), now)
    return record.get_view(tracking)


def rewind_state(tracking: TrackingState, time: float) -> TrackingState:
    """Return the record of the posts up to ``time``. Labels and authors are the present ones."""
    volume = take_rows(tracking.volume, np.flatnonzero(tracking.volume.times <= time))
    row_count = len(tracking.topics.ids)
    post_counts, reach = (
        np.bincount(volume.topic_rows, amounts, row_count).astype(np.int64)
        for amounts in (volume.post_counts, volume.reach)
    )
    last_seen = np.zeros(row_count, np.int64)
    np.maximum.at(last_seen, volume.topic_rows, volume.times)
    counts = tracking.counts
    repeat_ratios = counts.repeat_counts / counts.post_counts.clip(1)
    counts = counts._replace(
        post_counts=post_counts,
        reach=reach,
        repeat_counts=(repeat_ratios * post_counts).astype(np.int64),
        last_seen=np.where(counts.last_seen <= time, counts.last_seen, last_seen),
    )
    is_listed = tracking.topics.listed_mask & (reach > 0)
    statuses = np.where(is_listed, TopicStatus.PUBLISHED, TopicStatus.CANDIDATE).astype(np.uint8)
    return replace(
        tracking,
        topics=tracking.topics._replace(statuses=statuses),
        counts=counts,
        volume=volume,
        watermark=tracking.watermark._replace(now=time, provisional_count=0),
        idle_seconds=0.0,
        is_static=False,
    )


def group_state(tracking: TrackingState, groups: Groups) -> TrackingState:
    """Return the record with each group merged into its largest member, and labelled as a group."""
    record = TrackingRecord(detach_state(tracking))
    for group in groups.values():
        _describe_group(record, group)
    pairs = [(member, group.id) for group in groups.values() for member in group.members[1:]]
    source_ids, target_ids = np.array(pairs).T.copy()
    record.move_posts(source_ids, target_ids)
    return record.get_view(tracking)


def _describe_group(record: TrackingRecord, group: "TopicGroup") -> None:
    topics = record.topics.table
    rows = record.find_topic_rows(np.array(group.members))
    hashtags = set(" ".join(item.hashtags for item in topics.descriptions[rows]).split())
    words = [word.word for word in group.words]
    topics.descriptions[rows[0]] = Description(
        label=f"{group.label} ({len(rows):,} topics)",
        words=" ".join(words),
        weights=tuple(word.weight for word in group.words),
        hashtags=" ".join(word for word in words if word in hashtags),
    )
    topics.custom_labels[rows[0]] = None
    post_counts = record.counts.table.post_counts[rows]
    topics.automation_scores[rows[0]] = np.average(
        topics.automation_scores[rows], weights=post_counts + 1
    )
