from itertools import count

import pytest

from tests.support.tracking import CHATTER_ID, START_TIME, ScriptedFeed

STEADY_RATES = dict.fromkeys(range(1, 9), 40)


@pytest.fixture
def feed():
    feed = ScriptedFeed()
    feed.run(30, STEADY_RATES, publish=list(STEADY_RATES))
    return feed


def get_states(feed, topic_ids):
    catalog = feed.catalog
    return [catalog.get_detail(topic_id).state for topic_id in topic_ids]


def test_states(feed):
    feed.run(3, STEADY_RATES | {1: 160, 2: 0, 9: 20}, publish=[9])
    assert get_states(feed, [1, 2, 3, 9]) == ["rising", "fading", "steady", "emerging"]
    assert sorted(feed.get_events("rising")) == [1, 9]


def test_nothing_trends_when_all_traffic_doubles(feed):
    feed.run(3, dict.fromkeys(STEADY_RATES, 80), chatter_rate=1200)
    assert set(get_states(feed, STEADY_RATES)) == {"steady"}
    assert feed.get_events("rising") == []


def test_nothing_rises_when_the_other_traffic_stops(feed):
    feed.run(5, STEADY_RATES, chatter_rate=0)
    assert set(get_states(feed, STEADY_RATES)) == {"steady"}


def test_a_story_at_half_its_peak_ranks_below_one_that_is_rising(feed):
    feed.run(3, STEADY_RATES | {1: 800})
    feed.run(2, STEADY_RATES | {1: 400, 2: 120})
    declining, rising = feed.get_detail(1), feed.get_detail(2)
    assert declining.state not in ("rising", "emerging")
    assert rising.state == "rising"
    assert declining.burst < rising.burst


def test_a_story_in_one_post_of_a_thousand_emerges(feed):
    feed.run(10, STEADY_RATES | {9: 1}, publish=[9])
    assert feed.get_detail(9).state == "emerging"


def test_share_follows_the_last_minute(feed):
    feed.run(10, {1: 2000})
    feed.run(1, {2: 170})
    assert feed.get_detail(2).share > feed.get_detail(1).share


def test_fifty_authors_outrank_one_who_posts_five_hundred_times(feed):
    topic_ids = feed.random.permutation([9] * 500 + [10] * 50 + [CHATTER_ID] * 600)
    names = count()
    authors = ["bot" if topic_id == 9 else f"new{next(names)}" for topic_id in topic_ids]
    feed.record(topic_ids, times=feed.now + 30, authors=authors, publish=[9, 10])
    bot, crowd = feed.get_detail(9), feed.get_detail(10)
    assert (bot.automated, crowd.automated) == (True, False)
    assert bot.burst < 1 < 5 < crowd.burst
    assert feed.get_events("rising") == [10]


def test_a_campaign_of_repeated_retweets_is_automated(feed):
    authors = [f"fan{index % 100}" for index in range(400)]
    feed.record([9] * 400, authors=authors, weights=[1] * 100 + [0] * 300, publish=[9])
    assert feed.get_detail(9).automated
    assert not feed.get_detail(1).automated


def test_the_archive_of_one_account_has_trends():
    feed = ScriptedFeed()
    for minute in range(22):
        topic_ids = [1] * (200 if minute >= 20 else 10) + [2] * 300
        authors = ["ann"] * len(topic_ids)
        publish = [] if minute else [1, 2]
        feed.record(topic_ids, times=START_TIME + 60 * minute, authors=authors, publish=publish)
    detail = feed.get_detail(1)
    assert (detail.state, detail.automated) == ("rising", False)


def test_trends_expire_on_an_idle_feed(feed):
    feed.run(3, STEADY_RATES | {1: 160, 9: 20}, publish=[9])
    feed.tracker.set_idle_seconds(30)
    assert get_states(feed, [1, 9]) == ["rising", "emerging"]
    feed.tracker.set_idle_seconds(15 * 60)
    assert get_states(feed, [1, 9]) == ["steady", "steady"]


def test_a_topic_fades_and_returns(feed):
    feed.run(65, {2: 40}, chatter_rate=100)
    assert get_states(feed, [1, 2]) == ["faded", "steady"]
    feed.run(1, {1: 3})
    assert feed.get_detail(1).state != "faded"
