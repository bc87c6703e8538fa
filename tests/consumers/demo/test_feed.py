from collections import Counter
from itertools import islice

import pytest

from consumers.demo.feed import MAX_PERIOD, MIN_PERIOD, RARE_STORY_SIZE, generate_posts
from consumers.demo.source import DemoSource


def test_a_seed_determines_the_feed():
    first, again, other = (list(islice(generate_posts(seed), 200)) for seed in (1, 1, 2))
    assert first == again != other


def test_the_feed_is_mostly_chatter_with_retweets_and_rare_stories():
    posts = list(islice(generate_posts(), 20_000))
    chatter = [post["text"] for post in posts if post["story"] is None]
    originals = [post for post in posts if not post["text"].startswith("RT @")]
    rare_counts = Counter((post["story"], post["period"]) for post in originals if post["period"])
    assert len(chatter) > 0.7 * len(posts)
    assert len(set(" ".join(chatter).split())) > 10_000
    assert len(originals) == pytest.approx(0.9 * len(posts), rel=0.02)
    assert len(rare_counts) >= 5
    assert max(rare_counts.values()) <= RARE_STORY_SIZE
    assert all(MIN_PERIOD <= period <= MAX_PERIOD for _, period in rare_counts)


@pytest.mark.parametrize("url", ["demo:?rate=0", "demo:?speed=3"])
def test_invalid_options_are_rejected(url):
    with pytest.raises(ValueError, match="takes a rate above 0"):
        DemoSource(url)
