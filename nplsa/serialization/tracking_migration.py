"""Conversion of format 1's history, examples, events and retired topics to the tracking record.

Format 1 counted a topic's posts in the model and its volume in the history, and the two could
disagree. The counts are kept, and the volume is scaled so that it adds up to them.
"""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from nplsa.arrays.hash_table import find_indices
from nplsa.inference.top_words import Word
from nplsa.jit.types import Array, Int64Array
from nplsa.serialization.schema import encode_value
from nplsa.serialization.tracking_schema import STORED_FIELDS
from nplsa.tracking.batch import compute_post_keys
from nplsa.tracking.descriptions import DescriptionWriter
from nplsa.tracking.events import EVENT_KINDS, NO_TOPIC, EventKind, EventTable
from nplsa.tracking.metric_samples import MetricSample
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.columns import concatenate_tables, take_rows, to_object_array
from nplsa.tracking.tables.counts import TopicCounts
from nplsa.tracking.tables.posts import StoredPosts
from nplsa.tracking.tables.topics import (
    FEED_ID,
    FEED_ROW,
    Description,
    Redirects,
    TopicStatus,
    TopicTable,
)
from nplsa.tracking.tables.volume import MIN_RESOLUTION, Volume
from nplsa.tracking.watermark import Watermark

Arrays = Mapping[str, Array]
_SAMPLE_KEYS = ("time", "refreshes", "topic_count", "diversity", "pairwise_diversity", "epsilon")


def migrate_tracking(arrays: Arrays) -> dict[str, Array]:
    """Return the ``tracking.*`` arrays of format 2 for the ``arrays`` of format 1.

    The topics that are still in the model have no description yet; ``State.from_model`` adds it.
    """
    events = _decode_json(arrays["model.events"])
    retired_topics = _decode_json(arrays["model.retired"])
    now = float(arrays["model.chronicle.now"])
    topics, counts = _migrate_topics(arrays, retired_topics, events, int(now))
    posts = _migrate_examples(arrays)
    _describe_retired_topics(topics, retired_topics, posts)
    has_timestamps = bool(arrays["model.chronicle.dated"])
    state = replace(
        TrackingState.empty(),
        topics=topics,
        counts=counts,
        volume=_migrate_volume(arrays, topics, counts),
        volume_resolution=MIN_RESOLUTION,
        posts=posts,
        redirects=_migrate_redirects(arrays),
        events=_migrate_events(events),
        metric_samples=[
            MetricSample(*(snapshot[key] for key in _SAMPLE_KEYS))
            for snapshot in _decode_json(arrays["model.past"])
        ],
        watermark=Watermark(now, has_timestamps, np.full(int(has_timestamps), now), 0, 0),
        row_count=int(counts.reach[FEED_ROW]),
    )
    return {
        name: encode_value(attrgetter(path.removeprefix("tracking."))(state))
        for name, path in STORED_FIELDS.items()
        if path.startswith("tracking.")
    }


def _decode_json(array: Array) -> Any:
    return msgspec.json.decode(array.tobytes())


def _sum_model_counts(arrays: Arrays) -> tuple[Array, Array]:
    """Return the lifetime posts and reach of each row of the model: its memory and its window."""
    row_count = len(arrays["model.ledger.id"])
    shares = arrays["model.window.mixtures.share"] / arrays["model.window.posts.weight"]
    rows = arrays["model.window.mixtures.topic"][shares > 0].astype(np.int64)
    post_counts = np.bincount(rows, shares[shares > 0], row_count)
    reach = np.bincount(rows, (shares * arrays["model.window.copies"])[shares > 0], row_count)
    return (
        post_counts + arrays["model.memory.totals.ever"],
        reach + arrays["model.memory.totals.reach"],
    )


def _migrate_topics(
    arrays: Arrays, retired_topics: list[Any], events: list[Any], now: int
) -> tuple[TopicTable, TopicCounts]:
    entries = {FEED_ID: (TopicStatus.CANDIDATE, 0.0, 0.0)}
    merged_events = [event for event in events if event["kind"] == EventKind.MERGED]
    entries |= {event["topic"]: (TopicStatus.MERGED, 0.0, 0.0) for event in merged_events}
    for topic in retired_topics:
        entries[topic["id"]] = (TopicStatus.RETIRED, topic["posts"], topic["reach"])
    columns = (
        arrays["model.ledger.id"],
        arrays["model.ledger.published"],
        *_sum_model_counts(arrays),
    )
    for topic_id, is_published, post_count, reach in zip(*columns, strict=True):
        if topic_id > 0 and (is_published or reach > 0):
            status = TopicStatus.PUBLISHED if is_published else TopicStatus.CANDIDATE
            entries[int(topic_id)] = (status, post_count, reach)

    topics = TopicTable.from_ids(np.array(list(entries), np.int64))
    counts = TopicCounts.zeros(len(entries))
    values = np.round(list(entries.values()))
    topics.statuses[:] = values[:, 0]
    counts.post_counts[:] = values[:, 1]
    counts.reach[:] = values[:, 2]
    for event in merged_events:
        topics.descriptions[topics.ids == event["topic"]] = Description(event["label"] or "")

    rows = find_indices(topics.ids, arrays["model.chronicle.marks.id"])
    counts.first_seen[:] = now
    counts.last_seen[:] = now
    for column, name in (
        (counts.first_seen, "first"),
        (counts.last_seen, "last"),
        (counts.author_registers, "registers"),
    ):
        column[rows[rows >= 0]] = arrays[f"model.chronicle.marks.{name}"][rows >= 0]
    feed_mask = arrays["model.chronicle.volume.id"] == FEED_ID
    counts.post_counts[FEED_ROW] = round(arrays["model.chronicle.volume.posts"][feed_mask].sum())
    counts.reach[FEED_ROW] = round(arrays["model.chronicle.volume.reach"][feed_mask].sum())
    counts.first_seen[FEED_ROW] = counts.first_seen.min()
    return topics, counts


def _migrate_volume(arrays: Arrays, topics: TopicTable, counts: TopicCounts) -> Volume:
    """Each topic also gets an almost empty first bucket, in case its volume was dropped."""
    rows = find_indices(topics.ids, arrays["model.chronicle.volume.id"])
    post_counts = arrays["model.chronicle.volume.posts"].astype(float)
    copy_counts = (arrays["model.chronicle.volume.reach"] - post_counts).clip(0)
    times = np.maximum(arrays["model.chronicle.volume.time"], counts.first_seen[rows])
    stored = Volume(rows, times, post_counts, copy_counts, post_counts.astype(np.float32))
    minimum = np.full(len(topics.ids), 1e-6)
    first = Volume(
        np.arange(len(minimum)), counts.first_seen, minimum, minimum, minimum.astype(np.float32)
    )
    volume = concatenate_tables([first, take_rows(stored, rows >= 0)]).sort()
    post_counts = _scale_amounts(volume.topic_rows, volume.post_counts, counts.post_counts)
    copy_counts = _scale_amounts(volume.topic_rows, volume.reach, counts.reach - counts.post_counts)
    volume = volume._replace(
        post_counts=post_counts,
        reach=post_counts + copy_counts,
        author_counts=post_counts.astype(np.float32),
    )
    return take_rows(volume, volume.reach != 0)


def _scale_amounts(rows: Int64Array, amounts: Array, totals: Int64Array) -> Array:
    """Scale ``amounts`` to integers that add up to ``totals``. ``rows`` must be sorted."""
    scaled = amounts * (totals / np.bincount(rows, amounts))[rows]
    return np.diff(np.cumsum(scaled).round(), prepend=0).astype(np.int32)


def _migrate_examples(arrays: Arrays) -> StoredPosts:
    """Sequence number 0 has the lowest hash, so the examples stay in their topics' samples."""
    post_ids = _decode_json(arrays["model.chronicle.examples.post"])
    return StoredPosts(
        topic_ids=arrays["model.chronicle.examples.id"],
        sequence_numbers=np.zeros(len(post_ids), np.int64),
        times=np.zeros(len(post_ids), np.int64),
        keys=compute_post_keys(post_ids, [], np.zeros(len(post_ids), np.uint64)),
        post_ids=to_object_array(post_ids),
        texts=to_object_array(_decode_json(arrays["model.chronicle.examples.text"])),
    )


def _describe_retired_topics(
    topics: TopicTable, retired_topics: list[Any], posts: StoredPosts
) -> None:
    writer = DescriptionWriter(topics)
    topics_by_id = {topic["id"]: topic for topic in retired_topics}
    rows = np.flatnonzero(topics.statuses == TopicStatus.RETIRED)
    for row in rows.tolist():
        topic = topics_by_id[topics.ids[row]]
        words = [Word(word["word"], word["weight"]) for word in topic["words"]]
        writer.update_words(topics, row, words, max(topic["posts"], 1))
    writer.update_labels(topics, rows, posts)


def _migrate_redirects(arrays: Arrays) -> Redirects:
    source_ids = arrays["model.ledger.successors.merged"]
    target_ids = arrays["model.ledger.successors.into"]
    while (indices := find_indices(source_ids, target_ids)).max(initial=-1) >= 0:
        target_ids = np.where(indices >= 0, target_ids[indices], target_ids)
    return Redirects(source_ids, target_ids)


def _migrate_events(events: list[Any]) -> EventTable:
    rows = [
        (
            event["number"],
            EVENT_KINDS.index(event["kind"]),
            event["topic"],
            NO_TOPIC if event["other"] is None else event["other"],
            event["time"],
        )
        for event in events
    ]
    return EventTable(*np.array(rows, np.int64).reshape(-1, len(EventTable._fields)).T.copy())
