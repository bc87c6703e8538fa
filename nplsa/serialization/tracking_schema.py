"""The stored fields of the tracking record."""

from typing import Any

from nplsa.tracking.tables.topics import Description

STORED_FIELDS = {
    "tracking.topics.ids": "tracking.topics.ids",
    "tracking.topics.statuses": "tracking.topics.statuses",
    "tracking.topics.descriptions": "tracking.topics.descriptions",
    "tracking.topics.described_post_counts": "tracking.topics.described_post_counts",
    "tracking.topics.automation_scores": "tracking.topics.automation_scores",
    "tracking.topics.coherences": "tracking.topics.coherences",
    "tracking.topics.label_keys": "tracking.topics.label_keys",
    "tracking.topics.custom_labels": "tracking.topics.custom_labels",
    "tracking.topics.hidden": "tracking.topics.hidden",
    "tracking.topics.rising_at": "tracking.topics.rising_at",
    "tracking.counts.post_counts": "tracking.counts.post_counts",
    "tracking.counts.reach": "tracking.counts.reach",
    "tracking.counts.repeat_counts": "tracking.counts.repeat_counts",
    "tracking.counts.first_seen": "tracking.counts.first_seen",
    "tracking.counts.last_seen": "tracking.counts.last_seen",
    "tracking.counts.author_registers": "tracking.counts.author_registers",
    "tracking.counts.recent_authors": "tracking.counts.recent_authors",
    "tracking.counts.recent_author_cursors": "tracking.counts.recent_author_cursors",
    "tracking.volume.topic_rows": "tracking.volume.topic_rows",
    "tracking.volume.times": "tracking.volume.times",
    "tracking.volume.post_counts": "tracking.volume.post_counts",
    "tracking.volume.reach": "tracking.volume.reach",
    "tracking.volume.author_counts": "tracking.volume.author_counts",
    "tracking.posts.topic_ids": "tracking.posts.topic_ids",
    "tracking.posts.sequence_numbers": "tracking.posts.sequence_numbers",
    "tracking.posts.times": "tracking.posts.times",
    "tracking.posts.keys": "tracking.posts.keys",
    "tracking.posts.post_ids": "tracking.posts.post_ids",
    "tracking.posts.texts": "tracking.posts.texts",
    "tracking.candidate_log.topic_ids": "tracking.candidate_log.topic_ids",
    "tracking.candidate_log.times": "tracking.candidate_log.times",
    "tracking.candidate_log.sample_weights": "tracking.candidate_log.sample_weights",
    "tracking.candidate_log.author_hashes": "tracking.candidate_log.author_hashes",
    "tracking.redirects.source_ids": "tracking.redirects.source_ids",
    "tracking.redirects.target_ids": "tracking.redirects.target_ids",
    "tracking.events.numbers": "tracking.events.numbers",
    "tracking.events.kinds": "tracking.events.kinds",
    "tracking.events.topic_ids": "tracking.events.topic_ids",
    "tracking.events.other_ids": "tracking.events.other_ids",
    "tracking.events.times": "tracking.events.times",
    "tracking.watermark.now": "tracking.watermark.now",
    "tracking.watermark.has_timestamps": "tracking.watermark.has_timestamps",
    "tracking.watermark.recent_times": "tracking.watermark.recent_times",
    "tracking.watermark.provisional_count": "tracking.watermark.provisional_count",
    "tracking.watermark.late_post_count": "tracking.watermark.late_post_count",
    "tracking.volume_resolution": "tracking.volume_resolution",
    "tracking.dropped_ids": "tracking.dropped_ids",
    "tracking.deletion_keys": "tracking.deletion_keys",
    "tracking.fingerprints": "tracking.fingerprints",
    "tracking.metric_samples": "tracking.metric_samples",
    "tracking.row_count": "tracking.row_count",
    "tracking.trends_checked_at": "tracking.trends_checked_at",
    "tracking.idle_seconds": "tracking.idle_seconds",
    "tracking.is_static": "tracking.is_static",
}
"""Maps each array name in the checkpoint to its attribute path in ``State``."""

OBJECT_COLUMNS: dict[str, Any] = {
    "tracking.topics.descriptions": list[Description],
    "tracking.topics.custom_labels": list[str | None],
    "tracking.posts.post_ids": list[str | None],
    "tracking.posts.texts": list[str],
}
"""The attribute paths of object arrays, which are stored as JSON, and their JSON types."""

TRANSIENT_FIELDS: tuple[str, ...] = ()
"""Attribute paths that are not stored, and that take their default when loaded."""
