"""Queries on a scripted feed of four stories, a month apart."""

import csv
import io
from datetime import datetime

import msgspec
import numpy as np
import pytest

from nplsa.model.recording import State
from nplsa.model.state import ModelState
from nplsa.query.csv_output import escape_formula, format_topics_csv
from nplsa.query.report import build_report
from nplsa.query.schemas import DocumentCounts
from nplsa.query.series_rows import generate_series_rows
from nplsa.query.snapshot import NoResultError, Snapshot
from nplsa.query.topic_query import InvalidQueryError, TopicQuery, parse_time
from nplsa.reporting.events import build_alerts
from tests.support.embeddings import save_embedding_model
from tests.support.tracking import START_TIME, ScriptedFeed

DAY = 86_400
WORDS = {1: "train crash", 2: "café incendie", 3: "rain flood", 4: "地震 covid-19 C++"}


def make_snapshot(feed, embedding_model=None):
    state = State(ModelState.empty((), embedding_model), feed.tracker.freeze())
    return Snapshot(state, DocumentCounts(feed.post_count, feed.post_count, {}))


def get_ids(snapshot, **parameters):
    for name in {"at", "start", "end"} & parameters.keys():
        parameters[name] = parse_time(parameters[name])
    return [topic.id for topic in snapshot.query_topics(TopicQuery(**parameters)).topics]


@pytest.fixture
def feed():
    """Story ``k`` has ``100 k`` posts on one day and ``10 k`` on the next; story 1 has copies."""
    feed = ScriptedFeed(WORDS)
    for topic_id in WORDS:
        start = START_TIME + 40 * DAY * (topic_id - 1)
        count = 100 * topic_id
        feed.record([topic_id] * count, times=start + 10 * np.arange(count), publish=[topic_id])
        feed.record([topic_id] * (count // 10), times=start + DAY)
        if topic_id == 1:
            feed.record([1] * 1000, times=start + DAY, weights=0)
    feed.record(remove=[1])
    return feed


@pytest.fixture
def snapshot(feed):
    return make_snapshot(feed)


def test_inactive_topics_are_listed_on_request(snapshot):
    assert get_ids(snapshot) == [4]
    assert get_ids(snapshot, status="inactive") == [3, 2, 1]
    assert [topic["state"] for topic in snapshot.to_dict()["faded"]] == [
        "faded",
        "faded",
        "retired",
    ]


@pytest.mark.parametrize(
    ("sort", "expected"),
    [
        ("posts", [4, 3, 2, 1]),
        ("reach", [1, 4, 3, 2]),
        ("age", [4, 3, 2, 1]),
        ("peak", [1, 2, 3, 4]),
    ],
)
def test_sort_orders_and_paging(snapshot, sort, expected):
    assert get_ids(snapshot, sort=sort, status="all") == expected
    assert get_ids(snapshot, sort=sort, status="all", offset=1, limit=2) == expected[1:3]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("rain", [3]),
        ("#TRAI", [1]),
        ("cafe", [2]),
        ("Incendié, café!", [2]),
        ("train flood", []),
        ("covid19", [4]),
        ("COVID 19", [4]),
        ("震", [4]),
        ("c++", [4]),
        ("?!", []),
    ],
)
def test_search_matches_word_starts_of_all_topics(snapshot, query, expected):
    assert get_ids(snapshot, q=query) == expected


def test_search_with_embeddings_lists_synonyms_after_literal_matches(feed, tmp_path):
    snapshot = make_snapshot(feed, save_embedding_model(tmp_path, [["crash", "flood"], ["café"]]))
    assert get_ids(snapshot, q="crash") == [1, 3]
    assert get_ids(snapshot, q="crash rain") == [3]


def test_a_period_is_compared_with_the_one_before(snapshot):
    query = TopicQuery(start=datetime(2026, 2, 11), end=datetime(2026, 2, 12))
    overview = snapshot.query_topics(query)
    (topic,) = overview.topics
    assert (topic.id, topic.period_posts, topic.previous_period_posts) == (2, 20, 200)
    assert overview.period.previous_start == "2026-02-10T00:00:00Z"
    assert [series.id for series in snapshot.get_history(query).topics] == [2]


def test_a_period_can_be_open_at_either_end(snapshot):
    assert get_ids(snapshot, start="2026-03-01") == [4, 3]
    assert get_ids(snapshot, end="2026-02-10") == [1]
    assert get_ids(snapshot, start="2030-01-01") == get_ids(snapshot, end="2020-01-01") == []


def test_at_gives_the_topics_of_that_time(snapshot):
    overview = snapshot.query_topics(TopicQuery(at=datetime(2026, 2, 10, 12)))
    assert [(topic.id, topic.posts) for topic in overview.topics] == [(2, 200)]
    assert overview.time == "2026-02-10T12:00:00Z"
    with pytest.raises(NoResultError):
        get_ids(snapshot, at="2020-01-01")


def test_invalid_queries_are_refused(snapshot):
    with pytest.raises(InvalidQueryError, match="before"):
        get_ids(snapshot, start="2026-02-02", end="2026-02-01")
    undated = ScriptedFeed()
    undated.record([1] * 5, times=np.nan, publish=[1])
    with pytest.raises(InvalidQueryError, match="no times"):
        get_ids(make_snapshot(undated), start="2026-02-02")


def test_the_series_adds_up_to_the_topics(snapshot):
    header, *rows = generate_series_rows(snapshot, TopicQuery(status="all"))
    assert header == ("time", "topic", "label", "posts", "reach")
    for topic in snapshot.topics_by_post_count:
        totals = np.sum([row[3:] for row in rows if row[1] == topic.id], axis=0)
        assert totals.tolist() == [topic.posts, topic.reach]


def test_a_hidden_topic_is_in_no_list_chart_export_or_alert(feed):
    feed.tracker.record.topics.table.hidden[3] = True
    snapshot = make_snapshot(feed)
    tracking = snapshot.state.tracking
    assert get_ids(snapshot, q="rain") == []
    assert get_ids(snapshot, hidden=True) == [3]
    assert snapshot.get_detail(3).hidden
    assert {series.id for series in snapshot.get_history().topics} == {1, 2, 4}
    assert snapshot.resolve_topic_ids(np.array([2, 3, 99])).tolist() == [2, 0, 0]
    assert 3 not in {alert.topic for alert in build_alerts(tracking, tracking.get_events_after(0))}


def test_an_alert_word_matches_whole_words(snapshot):
    tracking = snapshot.state.tracking
    alerts = build_alerts(tracking, tracking.get_events_after(0), ["RAIN", "cafe", "cra"])
    assert {alert.topic for alert in alerts} == {2, 3}
    assert all(alert.examples for alert in alerts)


def test_trends_have_one_row_for_a_story_and_none_for_a_template():
    feed = ScriptedFeed({1: "volcano erupts ash", 2: "erupts volcano lava", 3: "strike", 4: "job"})
    feed.run(20, {})
    texts = [f"We are hiring, apply now for this job in town{row}" for row in range(40)]
    feed.record([4] * 40, texts=texts, publish=[4])
    feed.run(1, {1: 40, 2: 20, 3: 30}, publish=[1, 2, 3])
    snapshot = make_snapshot(feed)
    topics = snapshot.query_topics(TopicQuery(sort="trend")).topics
    assert [(topic.id, topic.related) for topic in topics] == [(1, [2]), (3, None)]
    assert 4 in get_ids(snapshot, sort="trend", automated=True)


def test_the_report_has_every_topic_and_every_lineage_link(feed):
    feed.record(merge=[(3, 4)])
    report = build_report(make_snapshot(feed))
    assert report.details.keys() == report.search_keys.keys() == {1, 2, 4}
    assert report.redirects == {3: 4}
    for topic_id, detail in report.details.items():
        assert detail.examples
        assert sum(report.volume[topic_id].posts) == detail.posts


def test_no_csv_cell_is_a_formula(feed):
    feed.tracker.record.topics.table.custom_labels[4] = "=1+1"
    topics = msgspec.to_builtins(make_snapshot(feed).overview.topics)
    (row,) = csv.DictReader(io.StringIO(format_topics_csv(topics)))
    assert row["label"] == "'=1+1"
    assert list(map(escape_formula, (" @x", "$tsla", -1.5))) == ["' @x", "$tsla", -1.5]


def test_an_empty_snapshot_answers_every_query():
    snapshot = make_snapshot(ScriptedFeed())
    assert get_ids(snapshot, sort="trend") == get_ids(snapshot, start="2026-01-01") == []
    assert snapshot.get_history().topics == snapshot.hierarchy_merges == []
    assert build_report(snapshot).details == {}
    assert snapshot.classify(["anything"])[0].topic is None
