"""The Kafka source against a real broker, in the test's own process."""

import math
import random
import threading
import time
from datetime import UTC, datetime

import pytest
from confluent_kafka.admin import AdminClient
from kafka import TopicPartition

from consumers.kafka import fetcher, monitor, partition
from consumers.kafka.admin import TopicAdmin
from consumers.multiplexer import SourceMultiplexer
from nplsa.errors import NplsaError
from tests.support.servers import Kafka, wait_until
from tests.support.topics import (
    POLL_LIMIT,
    create_topic,
    open_source,
    poll_ids,
    poll_records,
    produce,
)

START_TIME = 1_350_000_000


def make_post(index, padding=0):
    created_at = datetime.fromtimestamp(START_TIME + 60 * index, UTC).isoformat()
    return {"id": index, "text": "harbour bridge" + " " * padding, "created_at": created_at}


def produce_posts(kafka, topic, indices, partition=0):
    produce(kafka, topic, [(partition, make_post(index)) for index in indices])


@pytest.fixture(autouse=True)
def quick_refresh(monkeypatch):
    monkeypatch.setattr(monitor, "REFRESH_SECONDS", 0.1)


def test_backlog_loaded_by_partition_is_read_in_post_order_across_a_restart(kafka, topic):
    url = create_topic(kafka, topic, 13)  # the last partition stays empty
    generator = random.Random(0)
    records = [(generator.randrange(12), make_post(index)) for index in range(20_000)]
    produce(kafka, topic, sorted(records, key=lambda record: record[0]))
    with open_source(url) as source:
        ids = poll_ids(source, 7001)
        position = source.get_position()
        assert source.get_lag() == 20_000 - 7001
    with open_source(url, position) as source:
        assert ids + poll_ids(source) == list(range(20_000))


def test_partitions_that_are_far_ahead_are_paused(kafka, topic, monkeypatch):
    monkeypatch.setattr(fetcher, "MAX_QUEUED_BYTES", 1 << 20)
    monkeypatch.setattr(fetcher, "BACKLOG_FETCH_COUNT", 200)
    url = create_topic(kafka, topic, 3)
    now = int(time.time()) * 1000
    records = [(index // 5000, make_post(index, 900), now + index) for index in range(15_000)]
    produce(kafka, topic, records)
    with open_source(url) as source:
        ids = []
        while not source.ended:
            ids += poll_ids(source, 100)
            assert sum(state.memory_bytes for state in source._partitions.values()) < 3 << 20
    assert ids == list(range(15_000))


def test_backlogs_of_two_topics_are_interleaved_by_time(kafka, topic):
    urls = [create_topic(kafka, f"{topic}-{name}") for name in ("slow", "fast")]
    produce_posts(kafka, f"{topic}-slow", range(0, 12_000, 4))
    produce_posts(kafka, f"{topic}-fast", [index for index in range(12_000) if index % 4])
    with open_source(urls[0]) as slow, open_source(urls[1]) as fast:
        ids = poll_ids(SourceMultiplexer([slow, fast]))
    assert sorted(ids) == list(range(12_000))
    assert max(abs(post_id - index) for index, post_id in enumerate(ids)) < 1000


def test_chunk_has_each_records_location_and_timestamp(kafka, topic):
    url = create_topic(kafka, topic, 2)
    now = int(time.time())
    produce(kafka, topic, [(1, b"first", now * 1000), (0, b"second", now * 1000 + 500)])
    with open_source(url) as source:
        (chunk,) = wait_until(lambda: source.poll(POLL_LIMIT, 0.1))
    assert [chunk.get_location(index) for index in (0, 1)] == [f"{topic}/1:0", f"{topic}/0:0"]
    assert chunk.timestamps.tolist() == [now, now + 0.5]


@pytest.mark.parametrize(
    ("start", "expected"), [(-math.inf, [0, 1, 2, 3, 9]), (-150, [2, 3, 9]), (math.inf, [9])]
)
def test_start_applies_only_without_a_checkpoint(kafka, topic, start, expected):
    url = create_topic(kafka, topic, 2)
    now = int(time.time())
    records = [(index % 2, make_post(index), (now - 300 + 90 * index) * 1000) for index in range(4)]
    produce(kafka, topic, records)
    with open_source(url, start=now + start) as source:
        position = source.get_position()
    produce_posts(kafka, topic, [9])
    with open_source(url, position, start=math.inf) as source:
        assert poll_ids(source) == expected


def test_format_1_position_resumes(kafka, topic):
    url = create_topic(kafka, topic, 2)
    produce(kafka, topic, [(index % 2, make_post(index)) for index in range(6)])
    with kafka.make_admin_client() as admin:
        topic_id = str(admin.describe_topics([topic])[0]["topic_id"])
    with open_source(url, {"topic_id": topic_id, "offsets": {"0": 2, "1": 1}}) as source:
        assert sorted(poll_ids(source)) == [3, 4, 5]
        assert source.get_position()["topic_id"] == topic_id


@pytest.mark.parametrize("epochs", [{}, {"0": 0}], ids=["format 1", "with epoch"])
def test_offset_past_the_end_continues_from_the_end(kafka, topic, caplog, epochs):
    url = create_topic(kafka, topic)
    produce_posts(kafka, topic, range(10))
    position = {"topic_id": None, "offsets": {"0": 13}, "epochs": epochs}
    with open_source(url, position, until_end=False) as source:
        wait_until(lambda: source.poll(POLL_LIMIT, 0.05) or "continuing from 10" in caplog.text)
        produce_posts(kafka, topic, [10, 11])
        assert poll_ids(source, 2) == [10, 11]
    assert "truncated before offset 13" in caplog.text


def test_expired_offsets_are_counted(kafka, topic):
    url = create_topic(kafka, topic)
    produce_posts(kafka, topic, range(10))
    with kafka.make_admin_client() as admin:
        admin.delete_records({TopicPartition(topic, 0): 7})
    with open_source(url, {"topic_id": None, "offsets": {"0": 3}}) as source:
        assert (poll_ids(source), source.missed_count) == ([7, 8, 9], 4)


def test_recreated_topic_is_read_once_although_the_client_follows_it(kafka, topic, monkeypatch):
    monkeypatch.setattr(monitor, "REFRESH_SECONDS", 600)
    url = create_topic(kafka, topic)
    produce_posts(kafka, topic, range(5))
    with open_source(url, until_end=False) as source:
        poll_ids(source, 5)
        with kafka.make_admin_client() as admin:
            admin.delete_topics([topic])
        wait_until(lambda: create_topic(kafka, topic), ignoring=Exception)
        produce_posts(kafka, topic, range(100, 120))
        deadline = time.monotonic() + 1.5
        records = []
        while not records and time.monotonic() < deadline:
            records = [record for chunk in source.poll(POLL_LIMIT, 0.1) for record in chunk.records]
        source._monitor.request_refresh()
        records += poll_records(source, 20 - len(records))
        assert len(set(records)) == 20
        assert not source.poll(POLL_LIMIT, 0.2)


def test_fetching_does_not_wait_for_admin_requests(kafka, topic, monkeypatch):
    url = create_topic(kafka, topic, 2)
    with open_source(url, until_end=False) as source:
        blocked = threading.Event()
        released = threading.Event()
        describe_topic = TopicAdmin.describe_topic

        def block(admin):
            blocked.set()
            assert released.wait(60)
            return describe_topic(admin)

        monkeypatch.setattr(TopicAdmin, "describe_topic", block)
        assert blocked.wait(60)
        produce_posts(kafka, topic, range(3), partition=1)
        assert poll_ids(source, 3) == [0, 1, 2]
        released.set()


def test_topic_of_the_same_name_in_another_cluster_is_another_source(kafka, topic):
    url = create_topic(kafka, topic)
    with open_source(url) as source:
        position = source.get_position()
        renamed = position | {"servers": "old-name:9092"}
        foreign = renamed | {"cluster_id": "another"}
        find_unknown = SourceMultiplexer([source]).find_unknown_sources
        assert find_unknown({source.name: renamed}) == []
        assert find_unknown({source.name: foreign}) == [f"kafka://old-name:9092/{topic}"]
        assert find_unknown({"kafka:other": position}) == ["kafka:other"]
    with pytest.raises(NplsaError, match="another cluster"), open_source(url, foreign):
        pass


def count_brokers(kafka):
    return len(AdminClient({"bootstrap.servers": kafka.plain}).list_topics(timeout=10).brokers)


def test_frozen_broker_missing_leader_and_diverged_log(kafka, topic, tmp_path, caplog, monkeypatch):
    """One test, because a second broker takes seconds to start."""
    if kafka.in_container:
        pytest.skip("a second broker cannot reach one in a container")
    monkeypatch.setattr(partition, "MAX_WAIT_SECONDS", 0.5)
    second = Kafka(tmp_path / "second", node_id=2, local=True)
    second.configure([kafka.voter])
    url = f"kafka://{kafka.plain}/{topic}"
    with second:
        with kafka.make_admin_client() as admin:
            admin.create_topics({topic: {"assignments": {0: [1], 1: [2]}}})
            admin.create_topics({f"{topic}-replicated": {"assignments": {0: [2, 1]}}})
        produce_posts(kafka, topic, [0], partition=1)
        produce_posts(kafka, f"{topic}-replicated", range(10))
        with (
            open_source(url, until_end=False) as source,
            open_source(f"{url}-replicated", until_end=False) as replicated,
        ):
            poll_ids(source, 1)
            poll_ids(replicated, 10)
            position = replicated.get_position()
            with second.pause():
                produce_posts(kafka, topic, [1])
                assert poll_ids(source, 1) == [1]
                produce_posts(kafka, f"{topic}-replicated", range(10, 20))
                assert poll_ids(replicated, 10) == list(range(10, 20))
                wait_until(lambda: source.poll(POLL_LIMIT, 0) or "partition 1" in str(source.error))

    # Until the stopped broker is fenced, opening can fail with a TransientError, which is retried.
    wait_until(lambda: count_brokers(kafka) == 1)
    produce_posts(kafka, topic, [2])
    with open_source(url, until_end=False) as source:
        assert poll_ids(source, 2) == [1, 2]
        assert "partition 1 has no leader" in source.error

    # As if three more records had been read from the old leader, which the new one never got.
    position["offsets"]["0"] += 3
    with open_source(f"{url}-replicated", position) as source:
        assert poll_ids(source) == list(range(10, 20))
    assert "truncated before offset 13; continuing from 10" in caplog.text
