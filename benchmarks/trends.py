"""How soon stories reach the trends, how often chance does, and what tracking and queries cost.

BENCHMARK_DATA=... python -m benchmarks.trends [bursts] [stories] [false-alarms] [cost]
"""

import random
import statistics
import sys
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime
from functools import cache

import numpy as np

from benchmarks.common import get_dataset_path, measure_cpu_seconds, print_table, read_posts
from benchmarks.stories import STORY_SIZE, select_stories
from nplsa.arrays.hashing import hash_authors
from nplsa.model.recording import State, TrackedModel
from nplsa.query.schemas import DocumentCounts
from nplsa.query.snapshot import Snapshot
from nplsa.query.topic_query import TopicQuery
from nplsa.serialization import envelope
from nplsa.tracking.batch import Deletions, PostBatch
from nplsa.tracking.events import EventKind
from tests.support.tracking import ScriptedFeed

TOP_TRENDS = TopicQuery(sort="trend", limit=20)
OCULUS_ANNOUNCED_AT = datetime(2016, 1, 6, 16, tzinfo=UTC).timestamp()
STORY_COUNT = 20
STORY_PERIOD = 1000
WARM_UP_POSTS = 25_000
BATCH_SIZE = 2000


@cache
def load_firehose(language=None):
    posts = read_posts(get_dataset_path("firehose"))
    for post in posts:
        post["time"] = datetime.fromisoformat(post["created_at"]).timestamp()
    return [post for post in posts if language in (None, post.get("lang"))]


def make_batch(posts):
    ids = [post["id"] for post in posts]
    return PostBatch(
        ids=ids,
        texts=[post["text"] for post in posts],
        times=np.array([post["time"] for post in posts]),
        author_hashes=hash_authors([post["author"] for post in posts]),
        original_ids=[post.get("retweet_of") for post in posts],
        fingerprints=hash_authors(ids),
    )


def make_snapshot(model):
    return Snapshot(model.published_state, DocumentCounts(0, 0, {}))


def learn_by_minute(model, posts):
    """Learn a minute of ``posts`` at a time; yield the time, those posts, and their topic ids."""
    minutes = np.maximum.accumulate([post["time"] // 60 for post in posts])
    for rows in np.split(np.arange(len(posts)), np.flatnonzero(np.diff(minutes)) + 1):
        batch = posts[rows[0] : rows[-1] + 1]
        assignments = model.learn_and_record(make_batch(batch), Deletions(), True)
        yield 60 * (minutes[rows[0]] + 1), batch, assignments.topic_ids[0]


def measure_burst_delay(factor, seed):
    """Return the minutes until a topic with 2% of 600 posts a minute has an event."""
    feed = ScriptedFeed(seed=seed)
    feed.run(60, {1: 12}, publish=[1])
    for minute in range(1, 16):
        feed.run(1, {1: 12 * factor})
        if feed.get_events(EventKind.RISING):
            return minute
    return np.inf


def print_bursts():
    rows = []
    for factor in (2, 3, 5, 10):
        delays = [measure_burst_delay(factor, seed) for seed in range(9)]
        rows.append((f"{factor}×", statistics.median(delays), max(delays)))
    print_table(("Burst", "Median minutes to detection", "Longest of 9"), rows)


def plant_stories(feed_posts):
    """Return the feed with stories inserted after its first posts, and when each story starts."""
    generator = random.Random(0)
    stories = select_stories(read_posts(get_dataset_path("events2012")), generator)
    indexed_posts = list(enumerate(feed_posts))
    start_times = {}
    span = STORY_SIZE * STORY_PERIOD
    for story, texts in enumerate(stories[:STORY_COUNT]):
        start = generator.randint(WARM_UP_POSTS, len(feed_posts) - span)
        indices = sorted(generator.choices(range(start, start + span), k=STORY_SIZE))
        start_times[story] = feed_posts[indices[0]]["time"]
        for index, text in zip(indices, texts, strict=True):
            name = f"planted-{len(indexed_posts)}"
            post = {"id": name, "author": name, "text": text, "story": story}
            indexed_posts.append((index, post | {"time": feed_posts[index]["time"]}))
    return [post for _, post in sorted(indexed_posts, key=lambda pair: pair[0])], start_times


def measure_story_delays(language):
    """Return the minutes until each story is in the top trends, with ``"oculus"`` among them.

    A planted story is there if the topic with most of its posts is, or is related to a row.
    """
    posts, start_times = plant_stories(load_firehose(language))
    start_times["oculus"] = OCULUS_ANNOUNCED_AT
    delays = dict.fromkeys(start_times, np.inf)
    assigned_ids = defaultdict(list)
    model = TrackedModel()
    for now, batch, topic_ids in learn_by_minute(model, posts):
        for post, topic_id in zip(batch, topic_ids.tolist(), strict=True):
            if "story" in post:
                assigned_ids[post["story"]].append(topic_id)
        snapshot = make_snapshot(model)
        trends = snapshot.query_topics(TOP_TRENDS).topics
        trend_ids = {
            topic_id for topic in trends for topic_id in (topic.id, *(topic.related or ()))
        }
        found = ["oculus"] if any("oculus" in topic.label.lower() for topic in trends) else []
        for story, ids in assigned_ids.items():
            ((topic_id, count),) = Counter(model.tracking.resolve_ids(np.array(ids))).most_common(1)
            if topic_id in trend_ids and 2 * count >= snapshot.get_detail(topic_id).posts:
                found.append(story)
        for story in found:
            if now > start_times[story]:
                delays[story] = min(delays[story], (now - start_times[story]) / 60)
    return delays


def print_stories():
    rows = []
    for language in ("en", None):
        delays = measure_story_delays(language)
        oculus_delay = delays.pop("oculus")
        planted_delays = np.array(list(delays.values()))
        counts = [np.count_nonzero(planted_delays <= limit) for limit in (10, 20, 60)]
        rows.append((language or "all", oculus_delay, *counts, f"{np.median(planted_delays):.1f}"))
    headings = ("Language", "Oculus, minutes", f"Of {STORY_COUNT} planted, in 10 minutes")
    print_table((*headings, "In 20", "In 60", "Median minutes"), rows)


def print_false_alarms():
    """With its posts shuffled over its times, a feed has the same topics and no real burst."""
    posts = load_firehose("en")
    order = np.random.default_rng(0).permutation(len(posts)).tolist()
    shuffled_posts = [
        posts[row] | {"time": post["time"]} for row, post in zip(order, posts, strict=True)
    ]
    hours = (posts[-1]["time"] - posts[0]["time"]) / 3600
    rows = []
    for name, feed_posts in (("As it was", posts), ("Shuffled", shuffled_posts)):
        model = TrackedModel()
        for _ in learn_by_minute(model, feed_posts):
            pass
        kinds = Counter(event.kind for event in model.get_events_after(0))
        rows.append((name, kinds[EventKind.PUBLISHED], f"{kinds[EventKind.RISING] / hours:.1f}"))
    print_table(("English posts", "Published topics", "Rising events an hour"), rows)


def print_cost():
    posts = load_firehose()
    batches = [
        make_batch(posts[row : row + BATCH_SIZE]) for row in range(0, len(posts), BATCH_SIZE)
    ]
    TrackedModel().learn_and_record(make_batch(posts[:WARM_UP_POSTS]), Deletions(), True)
    model = TrackedModel()
    learn_batches = model.online_model.learn_batches
    model_seconds = []

    def time_learning(*arguments):
        start = time.process_time()
        assignments = learn_batches(*arguments)
        model_seconds.append(time.process_time() - start)
        return assignments

    model.online_model.learn_batches = time_learning
    start = time.process_time()
    for batch in batches:
        model.learn_and_record(batch, Deletions(), False)
    tracking_seconds = time.process_time() - start - sum(model_seconds)
    state = model.state
    model_bytes = len(envelope.dumps(State(state.model, TrackedModel().tracking), {}))
    rows = [
        ("Published topics", len(make_snapshot(model).get_labels())),
        ("Tracking, CPU µs a post", f"{1e6 * tracking_seconds / len(posts):.2f}"),
        (
            "Tracking in the checkpoint, MB",
            f"{(len(envelope.dumps(state, {})) - model_bytes) / 1e6:.1f}",
        ),
    ]
    period = {"start": datetime(2016, 1, 6, 16), "end": datetime(2016, 1, 6, 17)}
    for name, query in (
        ("Trends", TOP_TRENDS),
        ("A search", TopicQuery(q="new", limit=50)),
        ("A period", TopicQuery(**period, limit=50)),
    ):
        seconds = measure_cpu_seconds(
            lambda query=query: make_snapshot(model).query_topics(query), 9
        )
        rows.append((f"{name} on a new snapshot, CPU ms", f"{1e3 * seconds:.1f}"))
    print_table(("firehose", ""), rows)


BENCHMARKS = {
    "bursts": print_bursts,
    "stories": print_stories,
    "false-alarms": print_false_alarms,
    "cost": print_cost,
}

if __name__ == "__main__":
    for benchmark_name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[benchmark_name]()
