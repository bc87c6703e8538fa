"""Filtering, ordering and paging the rows of a catalog."""

import math
from typing import NamedTuple

import numpy as np

from nplsa.jit.types import Array, BoolArray, Int64Array
from nplsa.query.topic_query import InvalidQueryError, TopicQuery, to_seconds
from nplsa.reporting.catalog import TopicCatalog
from nplsa.reporting.series import Period, find_peaks, select_volume, sum_period
from nplsa.reporting.stories import find_related_rows
from nplsa.tracking.tables.topics import TopicStatus

MAX_STORY_ROWS = 200
"""Rows of one story are folded among the first this many trends."""


class Selection(NamedTuple):
    rows: Int64Array
    """The page asked for."""
    match_count: int
    related_rows: dict[int, list[int]]
    period: Period | None


def select_topics(catalog: TopicCatalog, query: TopicQuery) -> Selection:
    period = get_period(catalog, query)
    mask = _filter_topics(catalog, query, period)
    semantic_mask = np.zeros_like(mask)
    if query.has_search:
        search_mask, semantic_mask = catalog.search(query.q or "")
        mask &= search_mask
    rows = np.flatnonzero(mask)
    keys = [semantic_mask[rows], *_get_sort_keys(catalog, query, period, rows)]
    rows = rows[np.lexsort((catalog.ids[rows], *keys[::-1]))]
    related_rows = {}
    if query.sort == "trend" and not period:
        leading_rows = rows[:MAX_STORY_ROWS]
        related_rows = find_related_rows(catalog.tracking.topics, leading_rows.tolist())
        rows = rows[~np.isin(rows, [row for story in related_rows.values() for row in story])]
    return Selection(rows[query.offset :][: query.limit], len(rows), related_rows, period)


def get_period(catalog: TopicCatalog, query: TopicQuery) -> Period | None:
    """Return the query's period, with a missing bound replaced by that of the feed."""
    if not (query.start or query.end):
        return None
    require_timestamps(catalog)
    start = math.ceil(to_seconds(query.start)) if query.start else catalog.feed_period.start
    end = math.ceil(to_seconds(query.end)) if query.end else catalog.feed_period.end
    return Period(start, max(end, start + 1)) if query.start else Period(min(start, end - 1), end)


def require_timestamps(catalog: TopicCatalog) -> None:
    if catalog.tracking.watermark.now and not catalog.tracking.watermark.has_timestamps:
        raise InvalidQueryError("at, from and to cannot be used, because the posts have no times")


def _filter_topics(catalog: TopicCatalog, query: TopicQuery, period: Period | None) -> BoolArray:
    topics = catalog.tracking.topics
    mask = topics.listed_mask & (topics.hidden == query.hidden)
    if query.status == "inactive":
        mask &= ~catalog.activity.active_mask
    elif query.status == "active":
        mask &= catalog.activity.active_mask
    elif not (query.status or query.has_search or period or query.hidden):
        mask &= (
            topics.statuses == TopicStatus.PUBLISHED
            if query.groups
            else catalog.activity.active_mask
        )
    is_trend_query = query.sort == "trend" or query.trending
    if query.automated is False or (query.automated is None and is_trend_query):
        mask &= ~catalog.automated_mask
    if query.trending:
        mask &= catalog.trends.rising_mask & catalog.activity.active_mask
    if period:
        mask &= sum_period(catalog.tracking, period)[1] > 0
    return np.asarray(mask)


def _get_sort_keys(
    catalog: TopicCatalog, query: TopicQuery, period: Period | None, rows: Int64Array
) -> list[Array]:
    """Return ascending sort keys for ``rows``, the most significant first."""
    tracking = catalog.tracking
    counts = tracking.counts
    post_counts, reach = sum_period(tracking, period) if period else counts[:2]
    by_posts = -post_counts[rows]
    match query.sort:
        case "size" if not period:
            return [-catalog.activity.shares[rows], by_posts]
        case "trend" if period:
            previous_counts = sum_period(tracking, period.previous)[0]
            return [np.sqrt(previous_counts[rows]) - np.sqrt(post_counts[rows])]
        case "trend":
            return [-catalog.trends.burst_scores[rows], -catalog.trends.story_scores[rows]]
        case "age":
            return [-counts.first_seen[rows], -catalog.ids[rows]]
        case "reach":
            return [-reach[rows], by_posts]
        case "peak":
            return [find_peaks(tracking, select_volume(tracking, rows), len(rows))]
        case _:
            return [by_posts]
