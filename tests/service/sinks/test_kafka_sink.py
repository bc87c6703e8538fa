"""The Kafka sink and ``nplsa publish`` against a real broker."""

import json
import random
from base64 import b64decode, b64encode
from contextlib import closing

import pytest

from consumers.address import KafkaAddress, SourceAddress
from consumers.kafka.config import KafkaSettings
from nplsa.errors import NplsaError
from service.sinks.kafka import KafkaSink, KafkaWriter, raise_if_feedback_loop
from tests.support.topics import create_topic, open_source, poll_records, read_topic

NOISE = random.Random(0).randbytes(1_200_000)


@pytest.mark.parametrize("max_bytes", [20_000, 1_048_588], ids=["small limit", "default limit"])
def test_oversized_record_is_shortened_and_the_rest_are_intact(kafka, topic, max_bytes):
    url = create_topic(kafka, topic, max_message_bytes=max_bytes)
    lines = [{"id": NOISE[index * 100 :][:100].hex()} for index in range(1000)]
    lines[500] = {"place": "posts/0:5", "base64": b64encode(NOISE).decode()}
    keys = [str(index) for index in range(1000)]
    keys[7] = "7 \ud83d" + NOISE.hex()
    with closing(KafkaSink(KafkaAddress.parse(url), KafkaSettings())) as sink:
        sink.write("\n".join(map(json.dumps, lines)).encode(), lambda: keys)
        sink.flush()
    records = sorted(read_topic(kafka, topic), key=lambda record: int(record.key.split()[0]))
    written = [json.loads(record.value) for record in records]
    shortened = written.pop(500)
    assert written == lines[:500] + lines[501:]
    assert (shortened["place"], shortened["truncated"]) == ("posts/0:5", True)
    assert NOISE.startswith(b64decode(shortened["base64"]))
    assert len(shortened["base64"]) > max_bytes / 4


def test_writer_leaves_out_only_what_the_topic_cannot_hold(kafka, topic):
    url = create_topic(kafka, topic, max_message_bytes=50_000)
    values = [NOISE[:45_000], NOISE[100_000:160_000], NOISE[200_000:240_000], b"small"]
    with closing(KafkaWriter(KafkaAddress.parse(url), KafkaSettings())) as writer:
        writer.send(values)
        writer.flush()
    assert [record.value for record in writer.oversized] == [values.pop(1)]
    assert sorted(record.value for record in read_topic(kafka, topic)) == sorted(values)


def test_records_without_keys_are_read_back_in_their_order(kafka, topic):
    url = f"kafka://{kafka.plain}/{topic}"
    values = [b"post %d" % index for index in range(30_000)]
    with closing(KafkaWriter(KafkaAddress.parse(url), KafkaSettings(), 12)) as writer:
        writer.send(values)
        writer.flush()
    with open_source(url) as source:
        assert poll_records(source) == values


def test_source_is_refused_as_a_target_under_any_name(kafka, topic):
    sources = [SourceAddress.parse(f"kafka://{kafka.plain}/{topic}")]
    alias = f"{kafka.plain},{kafka.plain}"
    raise_if_feedback_loop(sources, KafkaAddress(alias, "other"), KafkaSettings())
    for servers in (kafka.plain, alias):
        with pytest.raises(NplsaError, match="also a source"):
            raise_if_feedback_loop(sources, KafkaAddress(servers, topic), KafkaSettings())
