"""The time series of the topics that match a query, as rows for a table."""

from collections.abc import Iterator

import numpy as np

from nplsa.query.selection import select_topics
from nplsa.query.snapshot import Snapshot
from nplsa.query.topic_query import TopicQuery
from nplsa.reporting.series import build_series, format_timestamps
from nplsa.tracking.watermark import UNDATED_RATE


def generate_series_rows(snapshot: Snapshot, query: TopicQuery) -> Iterator[tuple[object, ...]]:
    """Yield a header, and then a row for each bucket in which a topic has posts, in time order."""
    catalog = snapshot.get_catalog(query)
    tracking = catalog.tracking
    selection = select_topics(catalog, query)
    period = selection.period or catalog.get_lifetime(selection.rows)
    series = build_series(tracking, selection.rows, period)
    has_timestamps = tracking.watermark.has_timestamps
    positions = (series.times * UNDATED_RATE).tolist()
    times = format_timestamps(tracking, series.times) if has_timestamps else positions
    ids = catalog.ids[selection.rows].tolist()
    labels = list(map(tracking.topics.get_label, selection.rows.tolist()))
    yield ("time" if has_timestamps else "position", "topic", "label", "posts", "reach")
    buckets, indices = np.nonzero(series.reach.T)
    for bucket, index, post_count, reach in zip(
        buckets.tolist(),
        indices.tolist(),
        series.post_counts[indices, buckets].tolist(),
        series.reach[indices, buckets].tolist(),
        strict=True,
    ):
        yield times[bucket], ids[index], labels[index], post_count, reach
