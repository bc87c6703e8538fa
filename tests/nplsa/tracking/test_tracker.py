"""Counts, events, stored posts and deletions, against scripted assignments."""

from collections import Counter

import numpy as np
import pytest

from nplsa.reporting.events import format_events
from nplsa.reporting.examples import select_latest_posts
from nplsa.tracking import compaction, tracker
from nplsa.tracking.batch import Deletions
from nplsa.tracking.tables import posts, volume
from nplsa.tracking.tracker import Tracker
from tests.support.tracking import START_TIME, ScriptedFeed

STORY_TEXTS = [
    "Harbour bridge closed after storm damage",
    "so the harbour bridge is closed again",
    "Why is the Harbour bridge closed today?",
    "traffic everywhere, harbour bridge closed",
    "ferry it is: bridge closed",
]


def run_random_feed(feed, seed, batch_count, restart=False):
    """Return the expected reach and distinct posts by id, and the published ids that remain."""
    random = np.random.default_rng(seed)
    reach = Counter()
    post_counts = Counter()
    live_ids = []
    published_ids = set()
    for batch in range(batch_count):
        live_ids += range(1 + 8 * batch, 9 + 8 * batch)
        publish = sorted(set(random.choice(live_ids, 2).tolist()) - published_ids)
        published_ids.update(publish)
        merges = []
        topic_ids = random.choice(live_ids, 200)
        weights = random.choice([0, 0.5, 1], 200)
        reach.update(topic_ids.tolist())
        post_counts.update(topic_ids[weights > 0].tolist())
        for _ in range(3):
            pair = random.choice(live_ids, 2, replace=False).tolist()
            source, target = sorted(pair, key=published_ids.__contains__)
            merges.append((source, target))
            live_ids.remove(source)
            published_ids.discard(source)
            reach[target] += reach.pop(source, 0)
            post_counts[target] += post_counts.pop(source, 0)
        remove = [live_ids.pop(random.integers(len(live_ids))) for _ in range(3)]
        times = START_TIME + 3600 * batch + np.sort(random.uniform(0, 3600, 200))
        feed.record(
            topic_ids, times=times, weights=weights, publish=publish, merge=merges, remove=remove
        )
        if restart:
            feed.tracker = Tracker(feed.tracker.freeze())
    return reach, post_counts, published_ids


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(tracker, "COMPACTION_INTERVAL", 1000)
    monkeypatch.setattr(volume, "MAX_VOLUME_ROWS", 500)
    monkeypatch.setattr(compaction, "MAX_LOGGED_ROWS", 20)


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_history_equal_the_rows_that_lead_to_an_id(small_limits, seed):
    feed = ScriptedFeed()
    reach, post_counts, published_ids = run_random_feed(feed, seed, 40)
    catalog = feed.catalog
    assert set(catalog.ids[catalog.visible_mask].tolist()) == published_ids
    for topic_id in published_ids:
        detail = catalog.get_detail(topic_id)
        assert (detail.reach, detail.posts) == (reach[topic_id], post_counts[topic_id])
        assert sum(bucket.reach for bucket in detail.history) == detail.reach
        assert sum(bucket.posts for bucket in detail.history) == detail.posts
        assert detail.first_seen <= detail.peak_at <= detail.last_seen


def test_every_published_id_is_live_or_has_an_ending_event(small_limits):
    feed = ScriptedFeed()
    run_random_feed(feed, 0, 40)
    catalog = feed.catalog
    ended_ids = feed.get_events("merged") + feed.get_events("retired")
    for topic_id in feed.get_events("published"):
        detail = catalog.get_detail(topic_id)
        has_ended = detail.id != topic_id or detail.state == "retired"
        assert ended_ids.count(topic_id) == has_ended


def test_a_restart_after_every_batch_changes_nothing(small_limits):
    details = []
    for restart in (False, True):
        feed = ScriptedFeed()
        published_ids = run_random_feed(feed, 0, 20, restart)[2]
        details.append(list(map(feed.catalog.get_detail, sorted(published_ids))))
    assert details[0] == details[1]


def test_a_frozen_state_is_not_changed_by_later_batches():
    feed = ScriptedFeed()
    feed.record([1] * 5 + [2] * 6 + [3], publish=[1, 2])
    catalog = feed.catalog
    expected = catalog.get_detail(1)
    feed.record([2] * 50, merge=[(1, 2), (3, 2)], deletions=Deletions(["0", "1"]))
    assert catalog.get_detail(1) == expected


def test_the_record_levels_off(small_limits, monkeypatch):
    for name in ("MAX_LATEST_RETIRED", "MAX_LARGEST_RETIRED", "MAX_MERGED_ROWS"):
        monkeypatch.setattr(compaction, name, 5)
    monkeypatch.setattr(posts, "MAX_STORED_POSTS", 100)
    feed = ScriptedFeed()
    for batch in range(1, 100):
        ids = 1000 * batch + np.arange(200) // 2 * (np.arange(200) > 50)
        previous_ids = np.unique(ids - 1000) if batch > 1 else []
        feed.record(ids, times=START_TIME + 600 * batch, publish=ids[:1], remove=previous_ids)
    feed.tracker.compact()
    state = feed.tracker.view
    assert len(state.topics.ids) <= 12
    assert len(state.candidate_log.times) < 200
    assert len(state.posts.texts) < 300


def test_a_redelivery_counts_only_in_reach():
    feed = ScriptedFeed()
    fingerprints = np.arange(1, 7, dtype=np.uint64)
    feed.record([1] * 6, fingerprints=fingerprints, publish=[1])
    feed.record([1] * 6, fingerprints=fingerprints)
    detail = feed.get_detail(1)
    assert (detail.posts, detail.authors, detail.reach) == (6, 6, 12)
    assert len(select_latest_posts(feed.tracker.view, 1)) == 6


@pytest.mark.parametrize("author_count", [7, 3000])
def test_authors_are_estimated(author_count):
    feed = ScriptedFeed()
    feed.record([1] * 3000, authors=[f"u{row % author_count}" for row in range(3000)], publish=[1])
    assert feed.get_detail(1).authors == pytest.approx(author_count, rel=0.15)


def test_a_topic_without_posts_can_be_read():
    feed = ScriptedFeed(words={2: "north wing"})
    feed.record([1] * 5, publish=[1, 2])
    detail = feed.get_detail(2)
    assert (detail.label, detail.posts, detail.examples) == ("north, wing", 0, [])


def test_late_posts_cannot_take_over_a_label_or_the_examples():
    feed = ScriptedFeed(words={1: "bridge harbour closed"})
    texts = [f"{text} x{row}" for row, text in enumerate(STORY_TEXTS * 60)]
    feed.record([1] * 300, texts=texts, publish=[1])
    expected = feed.get_detail(1)
    feed.words[1] = "pizza voucher"
    texts = [f"Pizza voucher y{row}" for row in range(30)]
    feed.record([1] * 30, times=START_TIME + 86_400, texts=texts)
    feed.tracker.compact()
    detail = feed.get_detail(1)
    assert (detail.label, detail.words) == (expected.label, expected.words)
    assert all("bridge" in example.text for example in detail.examples)


def test_a_merge_keeps_words_and_examples_of_both_and_names_the_source():
    feed = ScriptedFeed(words={1: "bridge harbour closed", 2: "tunnel flooded"})
    texts = [f"{text} x{row}" for row, text in enumerate(STORY_TEXTS * 20)]
    texts += [f"Tunnel flooded! y{row}" for row in range(8)]
    feed.record([1] * 100 + [2] * 8, texts=texts, publish=[1, 2])
    feed.record(merge=[(2, 1)])
    feed.tracker.compact()
    detail = feed.get_detail(2)
    assert detail.id == 1
    assert {"bridge", "tunnel"} <= {word.word for word in detail.words}
    assert any("Tunnel" in example.text for example in detail.examples)
    assert (detail.lineage[-1].kind, detail.lineage[-1].label) == ("merged", "Tunnel flooded")


def test_latest_posts_are_the_newest_by_their_own_time():
    feed = ScriptedFeed()
    times = START_TIME + np.random.default_rng(0).permutation(100)
    feed.record([1] * 100, times=times, publish=[1])
    feed.tracker.compact()
    latest_ids = [int(post.id) for post in select_latest_posts(feed.tracker.view, 1)]
    assert latest_ids == np.argsort(-times)[:20].tolist()


@pytest.mark.parametrize("notice_first", [False, True])
@pytest.mark.parametrize(
    "deletions", [Deletions(["0"]), Deletions(["original"]), Deletions(authors=["user0"])]
)
def test_a_deletion_reaches_examples_latest_posts_labels_and_events(deletions, notice_first):
    feed = ScriptedFeed(words={1: "bridge harbour closed"})
    texts = ["Secret harbour bridge closed", "bridge woes", "harbour woes", "closed, alas"]
    if notice_first:
        feed.record(deletions=deletions)
        feed.tracker = Tracker(feed.tracker.freeze())
    feed.record([1] * 4, texts=texts, original_ids=["original", None, None, None], publish=[1])
    if not notice_first:
        assert feed.get_detail(1).label == texts[0]
        feed.record(deletions=deletions)
    state = feed.tracker.freeze()
    assert sorted(state.posts.texts) == sorted(texts[1:])
    assert "Secret" not in repr((state.topics, format_events(state, state.get_events_after(0))))


def test_an_author_and_a_post_with_the_same_id_are_deleted_separately():
    feed = ScriptedFeed()
    feed.record([1, 1], authors=["1", "ann"], publish=[1], deletions=Deletions(["1"]))
    assert feed.tracker.view.posts.post_ids.tolist() == ["0"]
