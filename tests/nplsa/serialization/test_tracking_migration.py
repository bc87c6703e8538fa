"""A format-1 checkpoint against what version 0.1.0 reported from the same file."""

from pathlib import Path

import pytest

from nplsa.query.snapshot import Snapshot
from nplsa.reporting.events import format_events
from state.checkpoint import Checkpoint

FORMAT_1_PATH = Path(__file__).parents[2] / "state" / "format-1-resumable.nplsa"
EXPECTED = {
    18: (812, 996, "2026-01-01T00:05:52Z"),
    10: (763, 946, "2026-01-01T00:00:03Z"),
    16: (590, 720, "2026-01-01T00:04:11Z"),
    13: (497, 700, "2026-01-01T00:01:41Z"),
    25: (49, 49, "2026-01-01T00:10:52Z"),
    3: (12, 12, "2026-01-01T00:00:00Z"),
}
"""Posts, reach and first_seen of some active, faded and retired topics."""


@pytest.fixture(scope="module")
def snapshot():
    migrated = Checkpoint.decode(FORMAT_1_PATH.read_bytes())
    return Snapshot(*Checkpoint.decode(migrated.encode()))


def test_counts_and_dates_are_kept(snapshot):
    topics = {topic.id: topic for topic in snapshot.topics_by_post_count}
    actual = {
        key: (topics[key].posts, topics[key].reach, topics[key].first_seen) for key in EXPECTED
    }
    assert actual == EXPECTED
    assert len(topics) == 21
    assert sum(topic.state == "retired" for topic in topics.values()) == 12
    assert topics[17].authors == pytest.approx(929, abs=1)


def test_every_topic_has_its_words_examples_and_history(snapshot):
    for topic in snapshot.topics_by_post_count:
        detail = snapshot.get_detail(topic.id)
        assert detail.words
        assert len(detail.examples) == 5
        assert detail.label in detail.examples[0].text
        assert sum(bucket.posts for bucket in detail.history) == detail.posts
        assert sum(bucket.reach for bucket in detail.history) == detail.reach


def test_events_keep_their_numbers(snapshot):
    tracking = snapshot.state.tracking
    events = format_events(tracking, tracking.get_events_after(0))
    assert [event.number for event in events] == list(range(1, 34))
    assert all(event.label for event in events)
