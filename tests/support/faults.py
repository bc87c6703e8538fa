"""Faults injected around a running service, shared by the tests and the fault benchmark."""

import json
import resource
import signal
import sqlite3
import time
import uuid
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import NamedTuple

from kafka import TopicPartition

from consumers.demo.source import generate_posts
from state import backup
from tests.support.commands import Service, read_json_lines
from tests.support.servers import wait_until
from tests.support.topics import create_topic, produce, read_topic

FAULTS = {}
"""By description. Each takes a ``FaultHarness`` and returns a ``FaultOutcome``."""
REPLICATED_FAULTS = {}
"""Those that need a ``KafkaCluster`` or a ``ReplicatedRedis``."""
POSTS_PER_SEND = 1200


class FaultOutcome(NamedTuple):
    lost: int
    learned_twice: int
    recovery_seconds: float
    """Until the service is ready, with every post in a checkpoint."""
    rewritten: int = 0
    """Assignments that were written to Kafka a second time, under the same key."""


class FaultHarness(ExitStack):
    """A service between Kafka and a store."""

    def __init__(self, kafka, redis, directory, partition_count=2):
        super().__init__()
        self.kafka = kafka
        self.redis = redis
        self.directory = directory
        self.partition_count = partition_count
        self.topic = f"faults-{uuid.uuid4().hex[:8]}"
        self.state = redis.url
        self.output_topic = None
        self.sent_count = 0
        self._posts = generate_posts()
        self._recovery_seconds = None

    def set_up(self, writes_to_kafka=False):
        """Start the service, and wait until it has learned and saved its first posts."""
        create_topic(self.kafka, self.topic, self.partition_count)
        if writes_to_kafka:
            self.output_topic = f"{self.topic}-out"
            create_topic(self.kafka, self.output_topic, self.partition_count)
        self.send_posts()
        self.service = self.start_service()
        self.wait_until_saved()

    def start_service(self):
        output = self.directory / "out.jsonl"
        if self.output_topic:
            output = f"kafka://{self.kafka.plain}/{self.output_topic}"
        return self.enter_context(
            Service(
                "run",
                f"kafka://{self.kafka.plain}/{self.topic}",
                f"--state={self.state}",
                f"--assignments={output}",
                "--checkpoint-seconds=0.2",
            )
        )

    def send_posts(self, count=POSTS_PER_SEND):
        posts = enumerate(islice(self._posts, count))
        produce(self.kafka, self.topic, [(row % self.partition_count, post) for row, post in posts])
        self.sent_count += count

    def get_saved_count(self):
        return backup.read_checkpoint(self.state).progress.consumed

    def wait_until_saved(self, expired_count=0):
        expected = self.sent_count - expired_count
        self.service.wait_for_consumed(expected)
        wait_until(lambda: self.get_saved_count() >= expected, ignoring=Exception)
        wait_until(self.service.is_ready)

    def expect_unready(self, component):
        """Wait until readiness and the metrics report ``component``; queries must still work."""
        metric = f"nplsa_{component}_up"
        wait_until(lambda: not self.service.is_ready() and self.service.get_metric(metric) == 0)
        assert self.service.get_topics()["topic_count"] > 0

    @contextmanager
    def time_recovery(self):
        """Measure from the start of the block, for a fault that does not end by itself."""
        started_at = time.monotonic()
        yield
        self.send_posts()
        self.wait_until_saved()
        self._recovery_seconds = time.monotonic() - started_at

    def measure_outcome(self, expired_count=0):
        started_at = time.monotonic()
        self.wait_until_saved(expired_count)
        seconds = self._recovery_seconds or time.monotonic() - started_at
        self.send_posts()
        self.wait_until_saved(expired_count)
        self.service.stop()
        rewritten = 0
        if self.output_topic:
            records = read_topic(self.kafka, self.output_topic)
            lines = {record.key: json.loads(record.value) for record in records}.values()
            rewritten = len(records) - len(lines)
        else:
            lines = read_json_lines(self.directory / "out.jsonl")
        ids = Counter(line["id"] for line in lines)
        assert self.get_saved_count() == ids.total()
        return FaultOutcome(self.sent_count - len(ids), ids.total() - len(ids), seconds, rewritten)


def register_fault(description, registry=FAULTS):
    def register(function):
        registry[description] = function
        return function

    return register


@register_fault("The service is killed")
def kill_service(harness):
    harness.set_up()
    harness.send_posts(5000)
    harness.service.kill()
    harness.service = harness.start_service()
    return harness.measure_outcome()


@register_fault("The leader freezes, a standby takes over, the leader wakes")
def pause_service(harness):
    harness.set_up()
    leader = harness.service
    harness.service = harness.start_service()
    harness.service.wait_for_consumed(harness.sent_count)
    assert harness.service.get_metric("nplsa_leader") == 0
    harness.send_posts()
    with harness.time_recovery():
        leader.process.send_signal(signal.SIGSTOP)
    leader.process.send_signal(signal.SIGCONT)
    wait_until(lambda: "standing by" in leader.log)
    assert harness.service.get_metric("nplsa_leader") == 1
    return harness.measure_outcome()


@register_fault("Redis is killed and restarted")
def restart_redis(harness):
    harness.set_up()
    harness.redis.kill()
    harness.send_posts()
    harness.expect_unready("store")
    harness.redis.start()
    return harness.measure_outcome()


@register_fault("Redis stops answering")
def pause_redis(harness):
    harness.set_up()
    with harness.redis.pause():
        harness.send_posts()
        harness.expect_unready("store")
    return harness.measure_outcome()


@register_fault("Redis is full")
def fill_redis(harness):
    harness.set_up()
    harness.redis.client.config_set("maxmemory", 1)
    harness.send_posts()
    harness.expect_unready("store")
    assert harness.get_saved_count() == POSTS_PER_SEND
    harness.redis.client.config_set("maxmemory", 0)
    return harness.measure_outcome()


@register_fault("Redis comes back empty")
def flush_redis(harness):
    harness.set_up()
    harness.redis.client.flushall()
    return harness.measure_outcome()


@register_fault("Redis evicts the checkpoints")
def evict_checkpoints(harness):
    harness.set_up()
    assert harness.redis.client.delete("nplsa:{default}:latest", "nplsa:{default}:previous") == 2
    return harness.measure_outcome()


@register_fault("Redis comes back older")
def roll_back_redis(harness):
    harness.set_up()
    older = harness.redis.client.get("nplsa:{default}:latest")
    harness.send_posts()
    harness.wait_until_saved()
    harness.redis.client.set("nplsa:{default}:latest", older)
    return harness.measure_outcome()


@register_fault("The latest checkpoint is damaged")
def corrupt_checkpoint(harness):
    harness.set_up()
    harness.service.kill()
    harness.redis.client.setrange("nplsa:{default}:latest", 500, b"corrupt")
    harness.service = harness.start_service()
    outcome = harness.measure_outcome()
    assert "is damaged" in harness.service.log
    return outcome


@register_fault("The disk under SQLite is full")
def fill_disk(harness):
    """A file size limit stands in for the full disk; only the padded database exceeds it."""
    harness.state = f"sqlite:///{harness.directory}/state.sqlite"
    with closing(sqlite3.connect(harness.directory / "state.sqlite")) as database:
        database.execute("CREATE TABLE padding AS SELECT zeroblob(2000000)")
    harness.set_up()
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(harness.service.process.pid, resource.RLIMIT_FSIZE, (1_000_000, unlimited))
    harness.send_posts()
    harness.expect_unready("store")
    assert wait_until(harness.get_saved_count, ignoring=Exception) >= POSTS_PER_SEND
    resource.prlimit(harness.service.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    return harness.measure_outcome()


@register_fault("Kafka is killed and restarted")
def restart_kafka(harness):
    harness.set_up()
    harness.kafka.kill()
    try:
        harness.expect_unready("source")
    finally:
        harness.kafka.start()
    harness.send_posts()
    return harness.measure_outcome()


@register_fault("Kafka stops answering")
def pause_kafka(harness):
    harness.set_up()
    with harness.kafka.pause():
        harness.expect_unready("source")
    harness.send_posts()
    return harness.measure_outcome()


@register_fault("Partitions are added")
def add_partitions(harness):
    harness.set_up()
    harness.partition_count *= 2
    with harness.kafka.make_admin_client() as admin:
        admin.create_partitions({harness.topic: harness.partition_count})
    harness.send_posts()
    return harness.measure_outcome()


@register_fault("The topic is deleted and made again")
def recreate_topic(harness):
    harness.set_up()
    with harness.kafka.make_admin_client() as admin:
        admin.delete_topics([harness.topic])
    wait_until(
        lambda: create_topic(harness.kafka, harness.topic, harness.partition_count),
        ignoring=Exception,
    )
    harness.send_posts(3 * POSTS_PER_SEND)
    outcome = harness.measure_outcome()
    assert "deleted and made again" in harness.service.log
    return outcome


@register_fault("Kafka expires 200 unread posts while the service is down")
def expire_offsets(harness):
    harness.set_up()
    harness.service.stop()
    harness.send_posts(3 * POSTS_PER_SEND)
    offset = POSTS_PER_SEND // harness.partition_count
    with harness.kafka.make_admin_client() as admin:
        admin.delete_records({TopicPartition(harness.topic, 0): offset + 200})
    harness.service = harness.start_service()
    wait_until(lambda: harness.service.get_metric("nplsa_missed_records_total") == 200)
    assert f"no longer has offset {offset}" in harness.service.log
    return harness.measure_outcome(expired_count=200)


def find_busiest_broker(harness):
    """Return the node that leads the most partitions of the input topic."""
    with harness.kafka.make_admin_client() as admin:
        (topic,) = admin.describe_topics([harness.topic])
    ((node_id, _),) = Counter(part["leader_id"] for part in topic["partitions"]).most_common(1)
    return next(node for node in harness.kafka.nodes if node.node_id == node_id)


@register_fault("One broker of three freezes", REPLICATED_FAULTS)
def pause_broker(harness):
    harness.set_up(writes_to_kafka=True)
    with find_busiest_broker(harness).pause(), harness.time_recovery():
        pass
    return harness.measure_outcome()


@register_fault(
    "One broker of three is killed, and its partitions change leader", REPLICATED_FAULTS
)
def kill_broker(harness):
    harness.set_up(writes_to_kafka=True)
    broker = find_busiest_broker(harness)
    harness.send_posts(10 * POSTS_PER_SEND)
    try:
        with harness.time_recovery():
            broker.kill()
    finally:
        broker.start()
    return harness.measure_outcome()


@register_fault("The only broker of the assignments topic freezes", REPLICATED_FAULTS)
def pause_output_broker(harness):
    """The outage outlasts the producer's timeout, so the service restarts from its checkpoint."""
    broker = harness.kafka.nodes[-1]
    harness.output_topic = f"{harness.topic}-out"
    with harness.kafka.make_admin_client() as admin:
        admin.create_topics({harness.output_topic: {"assignments": {0: [broker.node_id]}}})
    harness.set_up()
    with broker.pause():
        harness.send_posts()
        wait_until(lambda: "did not accept every record" in harness.service.log, 120)
        assert harness.get_saved_count() == POSTS_PER_SEND
    return harness.measure_outcome()


@register_fault("Sentinel promotes the replica while the primary runs", REPLICATED_FAULTS)
def fail_over_redis(harness):
    harness.set_up()
    with harness.time_recovery():
        harness.redis.fail_over()
    return harness.measure_outcome()


@register_fault("The Redis primary is killed, and Sentinel fails over", REPLICATED_FAULTS)
def kill_redis_primary(harness):
    harness.set_up()
    with harness.time_recovery():
        harness.redis.get_primary().kill()
    return harness.measure_outcome()


@register_fault("The Redis primary freezes, and Sentinel fails over", REPLICATED_FAULTS)
def pause_redis_primary(harness):
    harness.set_up()
    with harness.redis.get_primary().pause(), harness.time_recovery():
        pass
    return harness.measure_outcome()
