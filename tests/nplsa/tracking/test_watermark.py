import numpy as np
import pytest

from nplsa.tracking.watermark import RESET_POST_COUNT, Watermark
from tests.support.tracking import START_TIME, ScriptedFeed

YEAR = 365 * 86_400


def accept_batches(times, batch_size):
    """Return the final watermark and every post's time, with later corrections applied."""
    watermark = Watermark.empty()
    recorded = np.zeros(0)
    for start in range(0, len(times), batch_size):
        watermark, accepted, invalid_range, time = watermark.accept(times[start:][:batch_size])
        if invalid_range:
            whole = recorded.astype(np.int64)
            recorded[(whole >= invalid_range[0]) & (whole <= invalid_range[1])] = time
        recorded = np.append(recorded, accepted)
    return watermark, recorded


@pytest.mark.parametrize("batch_size", [1, 7, 2000])
@pytest.mark.parametrize("offset", [900, YEAR])
def test_future_dates_do_not_move_the_watermark(batch_size, offset):
    expected = START_TIME + np.arange(1500) / 10
    times = expected.copy()
    times[3::200] += offset
    times[700:710] = expected[700:710] + offset
    watermark, recorded = accept_batches(times, batch_size)
    assert watermark.now == expected[-1]
    np.testing.assert_allclose(recorded, expected, rtol=0, atol=3)


@pytest.mark.parametrize("batch_size", [1, 7, 2000])
def test_real_gaps_are_accepted(batch_size):
    gaps = np.random.default_rng(0).pareto(0.7, 800).clip(max=YEAR)
    gaps[[300, 305, 600]] = YEAR
    times = START_TIME + np.cumsum(gaps)
    watermark, recorded = accept_batches(times, batch_size)
    np.testing.assert_array_equal(recorded, times)
    assert watermark.now >= times[-33]


@pytest.mark.parametrize("order", ["shuffled", "reversed"])
def test_an_unordered_file_keeps_its_times(order):
    random = np.random.default_rng(0)
    times = START_TIME + np.sort(random.lognormal(11, 1, 5000))
    times = random.permutation(times) if order == "shuffled" else times[::-1]
    np.testing.assert_array_equal(accept_batches(times, 2000)[1], times)


def test_undated_posts_take_the_time_of_the_posts_before_them():
    times = np.array([np.nan, np.nan, START_TIME, np.nan, START_TIME + 5, -1, np.inf])
    assert (accept_batches(times, 2)[1] - START_TIME).tolist() == [0, 0, 0, 0, 5, 5, 5]


def test_a_wrong_watermark_goes_back():
    times = START_TIME + np.arange(RESET_POST_COUNT + 8000.0)
    times[1000:1100] += YEAR
    assert accept_batches(times, 2000)[0].now == times[-1]


def test_future_dates_at_the_end_leave_a_burst_rising():
    feed = ScriptedFeed()
    feed.run(20, {1: 10}, publish=[1])
    feed.run(2, {1: 100})
    feed.record([1] * 10, times=feed.now + YEAR)
    detail = feed.get_detail(1)
    assert detail.state == "rising"
    assert detail.last_seen < "2026-01-01T00:23"
    assert sum(bucket.posts for bucket in detail.history) == detail.posts


def test_history_shows_late_posts_at_their_own_time():
    feed = ScriptedFeed()
    feed.run(60, {1: 2}, chatter_rate=100, publish=[1])
    feed.record([1] * 300, times=START_TIME + 1800 + feed.random.uniform(0, 30, 300))
    detail = feed.get_detail(1)
    assert max(detail.history, key=lambda bucket: bucket.posts).time == "2026-01-01T00:30:00Z"
    assert detail.peak_at.startswith("2026-01-01T00:30")
