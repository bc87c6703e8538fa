"""The data of the one-file report: all that its script needs to answer queries like the server."""

from dataclasses import replace

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from nplsa.jit.types import Int64Array
from nplsa.query.schemas import History, Overview
from nplsa.query.selection import select_topics
from nplsa.query.snapshot import Snapshot
from nplsa.query.topic_query import TopicQuery
from nplsa.reporting.catalog import TopicCatalog
from nplsa.reporting.events import build_lineage
from nplsa.reporting.examples import MAX_EXAMPLES, select_examples, select_latest_posts
from nplsa.reporting.schemas import Example, TopicDetail, TopicSummary
from nplsa.reporting.series import select_volume
from nplsa.tracking.tables.topics import FEED_ROW
from nplsa.tracking.watermark import UNDATED_RATE

FULL_DETAIL_COUNT = 500
"""The largest topics and the leading trends, this many of each, have all their examples."""
SHORT_EXAMPLE_COUNT = 2
LATEST_POST_COUNT = 5
GROUP_COUNTS = (2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 300, 500)
TREND_QUERY = TopicQuery(sort="trend")


class TopicVolume(Struct):
    times: list[int]
    """Seconds since 1970, or positions in a feed without times."""
    posts: list[int]
    reach: list[int]


class Grouping(Struct):
    topics: list[TopicSummary]
    """The groups of two or more topics."""
    trend_ids: list[int]


class Report(Struct):
    overview: Overview
    trend_ids: list[int]
    history: History
    groupings: dict[int, Grouping]
    details: dict[int, TopicDetail]
    """Their ``history`` is empty, since ``volume`` has it."""
    latest_posts: dict[int, list[Example]]
    redirects: dict[int, int]
    search_keys: dict[int, str]
    volume: dict[int, TopicVolume]
    """By topic id; id 0 is the feed."""


def build_report(snapshot: Snapshot) -> Report:
    catalog = snapshot.catalog
    tracking = catalog.tracking
    overview = snapshot.query_topics(TopicQuery(status="all"))
    rows = catalog.find_rows(np.array([topic.id for topic in overview.topics], np.int64))
    trends = select_topics(catalog, TREND_QUERY)
    largest = select_topics(
        catalog, TopicQuery(sort="posts", status="all", limit=FULL_DETAIL_COUNT)
    )
    full_rows = {*largest.rows.tolist(), *trends.rows[:FULL_DETAIL_COUNT].tolist()}
    details = {}
    for topic, row in zip(overview.topics, rows.tolist(), strict=True):
        if row in trends.related_rows:
            topic.related = catalog.ids[trends.related_rows[row]].tolist()
        example_count = MAX_EXAMPLES if row in full_rows else SHORT_EXAMPLE_COUNT
        details[topic.id] = TopicDetail(
            **asdict(topic),
            examples=select_examples(tracking, row, example_count),
            history=[],
            lineage=build_lineage(catalog.ungrouped_tracking, row),
            member_topics=catalog.get_member_topics(topic.id),
        )
    group_counts = [] if snapshot.groups else GROUP_COUNTS
    return Report(
        overview=overview,
        trend_ids=catalog.ids[trends.rows].tolist(),
        history=snapshot.get_history(),
        groupings={
            count: _build_grouping(snapshot.group_topics(count).catalog, count)
            for count in group_counts
            if count < overview.ungrouped_count
        },
        details=details,
        latest_posts={
            int(catalog.ids[row]): select_latest_posts(tracking, row, LATEST_POST_COUNT)
            for row in sorted(full_rows)
        },
        redirects=_find_redirects(catalog, details),
        search_keys={int(catalog.ids[row]): catalog.search_keys[row] for row in rows.tolist()},
        volume=_build_volumes(catalog, np.append(FEED_ROW, rows)),
    )


def _build_grouping(catalog: TopicCatalog, group_count: int) -> Grouping:
    rows = catalog.find_rows(np.array(list(catalog.groups), np.int64))
    trends = select_topics(catalog, replace(TREND_QUERY, groups=group_count))
    return Grouping(catalog.get_summaries(rows), catalog.ids[trends.rows].tolist())


def _find_redirects(catalog: TopicCatalog, details: dict[int, TopicDetail]) -> dict[int, int]:
    events = [event for detail in details.values() for event in detail.lineage]
    ids = {event.topic for event in events} | {event.other for event in events if event.other}
    ids.update(member_id for group in catalog.groups.values() for member_id in group.members)
    source_ids = np.array(sorted(ids - details.keys()), np.int64)
    pairs = zip(source_ids.tolist(), catalog.tracking.resolve_ids(source_ids).tolist(), strict=True)
    return {source_id: target_id for source_id, target_id in pairs if target_id in details}


def _build_volumes(catalog: TopicCatalog, rows: Int64Array) -> dict[int, TopicVolume]:
    tracking = catalog.tracking
    volume = select_volume(tracking, rows).sort()
    offsets = np.searchsorted(volume.topic_rows, np.arange(len(rows) + 1)).tolist()
    times = (volume.times * (1 if tracking.watermark.has_timestamps else UNDATED_RATE)).tolist()
    post_counts = volume.post_counts.tolist()
    reach = volume.reach.tolist()
    return {
        topic_id: TopicVolume(times[start:end], post_counts[start:end], reach[start:end])
        for topic_id, start, end in zip(
            catalog.ids[rows].tolist(), offsets, offsets[1:], strict=False
        )
    }
