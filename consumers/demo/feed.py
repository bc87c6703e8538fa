"""A simulated feed: mostly chatter, with retweets, bots, prominent stories and rare stories."""

import heapq
import math
import random
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate, count
from typing import Any, NamedTuple

from consumers.demo.chatter import BOT_TEMPLATES, Chatter
from consumers.demo.stories import PREFIXES, PROMINENT_STORIES, RARE_STORIES

DEFAULT_RATE = 20
AUTHOR_COUNT = 20_000
RETWEET_SHARE = 0.1
RETWEET_HISTORY_SIZE = 500
BOT_SHARE = 0.02

PROMINENT_INTERVAL = 1000
"""The number of posts between the starts of two prominent stories."""
PROMINENT_STORY_COUNT = 8
"""The number of prominent stories that run at a time."""
PEAK_SHARE = 0.06
"""The mean share of the feed that a prominent story has at its peak."""
SHARE_UPDATE_INTERVAL = 50

RARE_INTERVAL = 3000
"""The number of posts between the starts of two rare stories."""
RARE_STORY_SIZE = 40
MIN_PERIOD = 300
MAX_PERIOD = 3000
"""A rare story has one post in ``period`` posts of the feed, log-uniform between these limits."""


class Content(NamedTuple):
    text: str
    author: str
    story: str | None = None
    period: int | None = None


def generate_posts(
    seed: int = 0, start: float = 1_767_225_600, rate: float = DEFAULT_RATE
) -> Iterator[Any]:
    """Yield posts without end, ``rate`` a second from the time ``start``. A seed gives one feed.

    ``story`` is the hashtag of the post's story, or None. ``period`` is None except in rare
    stories. A retweet has the ``story`` and ``period`` of its original.
    """
    generator = ContentGenerator(seed)
    for index in count():
        content = generator.generate_content(index)
        yield {
            "id": str(index + 1),
            "text": content.text,
            "created_at": datetime.fromtimestamp(start + index / rate, UTC).isoformat(),
            "author": content.author,
            "story": content.story,
            "period": content.period,
        }


class ContentGenerator:
    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)
        self._chatter = Chatter(self._rng)
        self._prominent_tags = self._rng.sample(list(PROMINENT_STORIES), len(PROMINENT_STORIES))
        self._peak_shares = [PEAK_SHARE * self._rng.uniform(0.4, 1.6) for _ in PROMINENT_STORIES]
        self._rare_kinds = self._rng.sample(list(RARE_STORIES), len(RARE_STORIES))
        self._active_tags: list[str | None] = []
        self._cumulative_shares: list[float] = []
        self._scheduled_posts: list[tuple[float, Content]] = []
        self._recent_posts: deque[Content] = deque(maxlen=RETWEET_HISTORY_SIZE)

    def generate_content(self, index: int) -> Content:
        """Return the post at ``index``, which must count up from 0."""
        if index % SHARE_UPDATE_INTERVAL == 0:
            self._update_shares(index)
        if index % RARE_INTERVAL == 0:
            self._schedule_rare_story(index)
        sample = self._rng.random()
        if sample < BOT_SHARE:
            author, template = self._rng.choice(list(BOT_TEMPLATES.items()))
            return Content(template.format_map(self._chatter), author)
        if sample < BOT_SHARE + RETWEET_SHARE and self._recent_posts:
            original = self._rng.choice(self._recent_posts)
            text = f"RT @{original.author}: {original.text}"
            return original._replace(text=text, author=self._sample_author())
        self._recent_posts.append(self._generate_original(index))
        return self._recent_posts[-1]

    def _generate_original(self, index: int) -> Content:
        if self._scheduled_posts and self._scheduled_posts[0][0] <= index:
            return heapq.heappop(self._scheduled_posts)[1]
        (tag,) = self._rng.choices(self._active_tags, cum_weights=self._cumulative_shares)
        if tag:
            text = self._sample_story_text(tag, *PROMINENT_STORIES[tag])
        else:
            text = " ".join(self._chatter.sample_sentence() for _ in range(self._rng.randint(1, 3)))
        return Content(text, self._sample_author(), tag)

    def _update_shares(self, index: int) -> None:
        newest, newest_age = divmod(index / PROMINENT_INTERVAL + 2, 1)
        self._active_tags = []
        shares = []
        for offset in range(PROMINENT_STORY_COUNT):
            story_index = (int(newest) - offset) % len(self._prominent_tags)
            self._active_tags.append(self._prominent_tags[story_index])
            shares.append(self._peak_shares[story_index] * _compute_intensity(newest_age + offset))
        self._active_tags.append(None)
        self._cumulative_shares = [*accumulate(shares), 1.0]

    def _schedule_rare_story(self, index: int) -> None:
        kind = self._rare_kinds[index // RARE_INTERVAL % len(self._rare_kinds)]
        town = self._chatter.sample_rare_word("town")
        person = self._chatter.sample_rare_word("name")
        subjects, details = (part.format(town=town, person=person) for part in RARE_STORIES[kind])
        tag = town + kind
        period = round(MIN_PERIOD * (MAX_PERIOD / MIN_PERIOD) ** self._rng.random())
        for _ in range(RARE_STORY_SIZE):
            text = self._sample_story_text(tag, subjects, details)
            due_index = index + self._rng.uniform(0, period * RARE_STORY_SIZE)
            content = Content(text, self._sample_author(), tag, period)
            heapq.heappush(self._scheduled_posts, (due_index, content))

    def _sample_story_text(self, tag: str, subjects: str, details: str) -> str:
        rng = self._rng
        prefix = rng.choice(PREFIXES.split("|"))
        subject = rng.choice(subjects.split("|"))
        detail = ", ".join(rng.sample(details.split("|"), rng.randint(1, 2)))
        comment = f" {self._chatter.sample_sentence()}" if rng.random() < 0.6 else ""
        hashtag = f" #{tag}" if rng.random() < 0.2 else ""
        return f"{prefix}{subject}: {detail}.{comment}{hashtag}"

    def _sample_author(self) -> str:
        return f"account{self._rng.randrange(AUTHOR_COUNT)}"


def _compute_intensity(age: float) -> float:
    """Return a curve that rises quickly to 1 at ``age`` 1.5, and falls slowly."""
    return math.pow(age / 1.5 * math.exp(1 - age / 1.5), 1.2)
