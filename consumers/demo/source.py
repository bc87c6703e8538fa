"""The source of the simulated feed."""

import math
import time
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

import msgspec

from consumers.address import DEMO_SCHEME
from consumers.base import Chunk, PollLimit, Source
from consumers.demo.feed import DEFAULT_RATE, generate_posts

__all__ = ["DemoSource", "generate_posts"]

BACKLOG_POST_COUNT = 9000
"""The number of posts available at the start, so that the first page already has topics."""


class DemoSource(Source):
    """``demo:`` or ``demo:?rate=20&seed=0&posts=1000``; without ``posts`` it never ends."""

    is_live = True
    name = DEMO_SCHEME

    def __init__(self, url: str) -> None:
        options = dict(parse_qsl(urlsplit(url).query))
        self._rate = float(options.pop("rate", DEFAULT_RATE))
        self._max_post_count = float(options.pop("posts", math.inf))
        seed = int(options.pop("seed", 0))
        if options or not self._rate > 0:
            raise ValueError(f"the demo feed takes a rate above 0, seed and posts; got {url!r}")
        self._start = time.time() - BACKLOG_POST_COUNT / self._rate
        self._posts = generate_posts(seed, self._start, self._rate)
        self._post_count = 0

    def poll(self, limit: PollLimit, seconds: float) -> list[Chunk]:
        if not self.get_lag():
            time.sleep(min(seconds, 0.1))
        posts = islice(self._posts, min(self.get_lag(), limit.record_count))
        records = [msgspec.json.encode(post) for post in posts]
        self._post_count += len(records)
        self.ended = self._post_count >= self._max_post_count
        numbers = range(self._post_count - len(records) + 1, self._post_count + 1)
        return [Chunk(records, "demo", numbers)] if records else []

    def get_lag(self) -> int:
        due_count = min((time.time() - self._start) * self._rate, self._max_post_count)
        return max(int(due_count) - self._post_count, 0)
