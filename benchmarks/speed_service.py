"""The parts of the speed benchmark that need Kafka and Redis."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import chain, cycle, islice

import msgspec
import numpy as np
import psutil
from confluent_kafka import Producer

from benchmarks.speed_harness import STARTUP_POST_COUNT, generate_topic_introductions, measure_cli
from tests.support.commands import Service
from tests.support.feeds import SyntheticCorpus
from tests.support.servers import Kafka, Redis, wait_until
from tests.support.topics import create_topic, produce

PARTITION_COUNT = 12
LOW_RATE = 50
LOW_RATE_SECONDS = 30
IDLE_SECONDS = 10
BACKLOG_POST_COUNT = 128_000
HIGH_RATE = 6000
HIGH_RATE_SECONDS = 15
QUERY_TOPIC_COUNT = 5000
QUERY_INTERVAL_SECONDS = 0.02


class Servers:
    def __init__(self, harness, kafka, redis):
        self._harness = harness
        self._kafka = kafka
        self._redis = redis

    def make_state_url(self):
        return f"{self._redis.url}?name={self._harness.make_name()}"

    def publish_topic(self, posts):
        """Return the URL of a new topic that holds ``posts``, in its partitions in turn."""
        topic = self._harness.make_name()
        url = create_topic(self._kafka, topic, PARTITION_COUNT)
        records = zip(cycle(range(PARTITION_COUNT)), map(msgspec.json.encode, posts))
        produce(self._kafka, topic, records)
        return url

    def produce_at_rate(self, url, posts, rate):
        """Send ``rate`` posts a second, and return the monotonic time at which each was sent."""
        topic = url.rpartition("/")[2]
        values = list(map(msgspec.json.encode, posts))
        producer = Producer({"bootstrap.servers": self._kafka.plain, "log_level": 0})
        producer.list_topics(topic, timeout=30)
        sent_times = []
        start_time = time.monotonic()
        for index, value in enumerate(values):
            if index % max(rate // 100, 1) == 0:
                time.sleep(max(start_time + index / rate - time.monotonic(), 0))
                producer.poll(0)
            sent_times.append(time.monotonic())
            producer.produce(topic, value, partition=index % PARTITION_COUNT)
        assert producer.flush(60) == 0, f"posts were not delivered to {url}"
        return np.array(sent_times)


@contextmanager
def start_servers(harness):
    with (
        Kafka(harness.directory / harness.make_name()) as kafka,
        Redis(harness.directory / harness.make_name()) as redis,
    ):
        yield Servers(harness, kafka, redis)


def measure_kafka(harness):
    posts = harness.get_posts("firehose")
    with start_servers(harness) as servers:
        urls = {size: servers.publish_topic(posts[:size]) for size in (STARTUP_POST_COUNT, None)}
        output_url = servers.publish_topic([])

        def measure(post_count):
            options = ("--state", servers.make_state_url(), "--assignments", output_url)
            return measure_cli("run", urls[post_count], "--until-end", *options)

        yield (
            f"`firehose` from {PARTITION_COUNT} Kafka partitions into Redis, assignments to Kafka",
            harness.compare_with_peer("firehose", measure),
            "1.2×",
        )


def measure_low_rate(harness):
    """The service at the low rate resumes the model that has learned the backlog."""
    posts = harness.get_posts("firehose")
    backlog_count = harness.scale(BACKLOG_POST_COUNT)
    live_posts = posts[backlog_count : backlog_count + harness.scale(LOW_RATE * LOW_RATE_SECONDS)]
    with start_servers(harness) as servers:
        seconds = []
        for post_count in (STARTUP_POST_COUNT, backlog_count):
            url = servers.publish_topic(posts[:post_count])
            command = ("run", url, "--state", servers.make_state_url())
            seconds.append(measure_cli(*command, "--until-end"))
        backlog_cost = (seconds[1] - seconds[0]) / (backlog_count - STARTUP_POST_COUNT)

        with Service(*command) as service:
            wait_until(service.is_ready)
            time.sleep(3)  # The first checkpoint and the Kafka connections belong to start-up.
            idle_seconds = harness.scale(IDLE_SECONDS)
            idle_load = measure_load(service, lambda: time.sleep(idle_seconds))
            servers.produce_at_rate(url, live_posts[:1], LOW_RATE)  # Loads the tokenizer's data.
            service.wait_for_consumed(backlog_count + 1)
            load = measure_load(
                service, lambda: servers.produce_at_rate(url, live_posts[1:], LOW_RATE)
            )
            service.wait_for_consumed(backlog_count + len(live_posts))
    cost = (load - idle_load) / LOW_RATE
    yield (
        f"CPU per post at {LOW_RATE} posts a second, less the idle cost, against a backlog",
        f"{cost / backlog_cost:.1f}× ({cost * 1e6:.0f} µs against {backlog_cost * 1e6:.1f} µs; "
        f"idle {idle_load:.1%} of a core)",
        "under 5×",
    )


def measure_load(service, action):
    """Return the fraction of a core that ``service`` and its children use during ``action``."""
    process = psutil.Process(service.process.pid)

    def get_cpu_seconds():
        return sum(sum(member.cpu_times()[:2]) for member in (process, *process.children()))

    start_time = time.monotonic()
    start_cpu_seconds = get_cpu_seconds()
    action()
    return (get_cpu_seconds() - start_cpu_seconds) / (time.monotonic() - start_time)


def measure_latency(harness):
    """Three in four live posts are from ``firehose``; the others keep the synthetic topics active.

    Posts have no time of their own, so each has that of its Kafka message.
    """
    corpus = SyntheticCorpus()
    topic_count = harness.scale(QUERY_TOPIC_COUNT)
    introductions = chain.from_iterable(generate_topic_introductions(corpus, topic_count))
    backlog = [{"id": f"b{index}", "text": text} for index, text in enumerate(introductions)]
    post_count = harness.scale(HIGH_RATE * HIGH_RATE_SECONDS)
    live_posts = [
        {key: post[key] for key in ("id", "text")}
        for post in islice(harness.get_posts("firehose"), post_count)
    ]
    texts, _ = corpus.make_mixed_posts(topic_count, len(live_posts[::4]))
    for post, text in zip(live_posts[::4], texts, strict=True):
        post["text"] = text

    with start_servers(harness) as servers:
        url = servers.publish_topic([])
        servers.produce_at_rate(url, backlog, 5 * HIGH_RATE)  # Message times keep their order.
        with (
            Service("run", url, "--state", servers.make_state_url()) as service,
            ThreadPoolExecutor() as executor,
        ):
            service.wait_for_consumed(len(backlog))
            production = executor.submit(servers.produce_at_rate, url, live_posts, HIGH_RATE)
            observations, durations = query_until_consumed(service, len(backlog) + len(live_posts))
            overview = service.http.get("/topics?limit=1").json()
    counts, times = np.array(observations).T
    visible_times = times[np.searchsorted(counts, len(backlog) + 1 + np.arange(len(live_posts)))]
    yield (
        f"From Kafka to a queryable snapshot at {HIGH_RATE:,} posts a second, 99th percentile",
        f"{np.percentile(visible_times - production.result(), 99):.2f} s",
        "1 s",
    )
    for name, seconds in durations.items():
        median, tail = np.percentile(seconds, (50, 99)) * 1000
        yield (
            f"{name} under that load, 99th percentile",
            f"{tail:.0f} ms (median {median:.0f} ms; {len(seconds)} requests; "
            f"{overview['topic_count']:,} active and {overview['inactive_count']:,} other topics)",
            "100 ms",
        )


def query_until_consumed(service, post_count):
    """Return (posts consumed, monotonic time) for each response, and each query's durations."""
    period_start = datetime.now(UTC) - timedelta(minutes=5)
    queries = {
        "Trending": {"sort": "trend", "trending": "true"},
        "A search": {"q": "t12w0"},
        "A period": {"from": period_start.isoformat()},
    }
    durations = {name: [] for name in queries}
    observations = []
    deadline = time.monotonic() + 10 * HIGH_RATE_SECONDS
    while not observations or observations[-1][0] < post_count:
        assert time.monotonic() < deadline, f"the service did not consume {post_count:,} posts"
        for name, parameters in queries.items():
            time.sleep(QUERY_INTERVAL_SECONDS)
            start_time = time.monotonic()
            response = service.http.get("/topics", params=parameters | {"limit": 20})
            end_time = time.monotonic()
            durations[name].append(end_time - start_time)
            consumed_count = response.raise_for_status().json()["documents"]["consumed"]
            observations.append((consumed_count, end_time))
    return observations, durations
