"""Creating, filling and reading Kafka topics in the test's own process."""

import json
import time
from contextlib import closing, contextmanager

from confluent_kafka import Producer
from kafka import KafkaConsumer, TopicPartition

from consumers.address import SourceAddress
from consumers.base import PollLimit
from consumers.decoding.options import InputOptions
from consumers.factory import make_source
from consumers.kafka.config import KafkaSettings

POLL_LIMIT = PollLimit(record_count=2000, byte_count=32 << 20)


def create_topic(kafka, topic, partition_count=1, **configs):
    """Return its URL. ``configs`` are topic properties, with underscores for dots."""
    configs = {key.replace("_", "."): str(value) for key, value in configs.items()}
    with kafka.make_admin_client() as admin:
        details = {"num_partitions": partition_count, "replication_factor": -1, "configs": configs}
        admin.create_topics({topic: details})
    return f"kafka://{kafka.plain}/{topic}"


def produce(kafka, topic, records):
    """Send ``(partition, value)`` or ``(partition, value, timestamp)``; a dict goes as JSON."""
    errors = []
    producer = Producer(
        {
            "bootstrap.servers": kafka.plain,
            "enable.idempotence": True,
            "queue.buffering.max.messages": 0,
            "topic.metadata.refresh.interval.ms": 1000,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: errors.append(error),
            "log_level": 0,
        }
    )
    producer.list_topics(topic, timeout=30)
    for partition, value, *timestamp in records:
        value = json.dumps(value).encode() if isinstance(value, dict) else value
        producer.produce(topic, value, partition=partition, timestamp=next(iter(timestamp), 0))
    assert (producer.flush(120), errors) == (0, [])


def read_topic(kafka, topic):
    """Return every record, through the independent client."""
    with KafkaConsumer(bootstrap_servers=kafka.plain.split(",")) as consumer:
        partitions = [TopicPartition(topic, key) for key in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        consumer.seek_to_beginning()
        end_offsets = consumer.end_offsets(partitions)
        records = []
        while any(consumer.position(key) < end for key, end in end_offsets.items()):
            for batch in consumer.poll(500).values():
                records += batch
    return records


@contextmanager
def open_source(url, position=None, until_end=True, **settings):
    source = make_source(
        SourceAddress.parse(url),
        kafka=KafkaSettings(**settings),
        input_options=InputOptions(),
        until_end=until_end,
    )
    with closing(source):
        source.open(json.loads(json.dumps(position)))
        yield source


def poll_records(source, count=None, timeout=60):
    """Return the records until the source ends, or the next ``count``."""
    records = []
    deadline = time.monotonic() + timeout
    while not source.ended and len(records) != count:
        assert time.monotonic() < deadline, f"timed out after {len(records)} records"
        limit = POLL_LIMIT
        if count:
            limit = limit._replace(record_count=min(limit.record_count, count - len(records)))
        for chunk in source.poll(limit, 0.05):
            records += chunk.records
    return records


def poll_ids(source, count=None, timeout=60):
    return [json.loads(record)["id"] for record in poll_records(source, count, timeout)]
