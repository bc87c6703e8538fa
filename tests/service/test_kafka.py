"""The service between a real Kafka and a real Redis."""

import json
import os
import random
from base64 import b64decode

import pytest
from kafka import KafkaProducer

from nplsa.errors import NplsaError
from state import backup
from tests.support.commands import Service, read_json_lines, run_cli, run_cli_json
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.servers import PASSWORD, USER, wait_until
from tests.support.topics import create_topic, produce, read_topic


def consume_across_a_kill(kafka, redis, topic, path, post_count):
    source = f"kafka://{kafka.plain}/{topic}"
    run_cli("publish", path, "--to", source, "--partitions", 4)
    command = ("run", source, "--state", redis.url, "--assignments", "out.jsonl")
    with Service(*command, "--checkpoint-seconds", 0.05) as service:
        service.wait_for_consumed(post_count // 4)
    assert run_cli_json("topics", "--state", redis.url)["documents"]["consumed"] < post_count
    with Service(*command) as service:
        snapshot = service.wait_for_consumed(post_count)
        assert service.get_metric("nplsa_topics") == snapshot["topic_count"] >= 15
        wait_until(lambda: service.get_metric("nplsa_consumer_lag") == 0)
        service.stop()
    assert snapshot["documents"]["consumed"] == post_count
    assert run_cli_json("topics", "--state", redis.url)["documents"] == snapshot["documents"]
    assert kafka.get_committed_count(topic, 4) == post_count
    return read_json_lines("out.jsonl")


def test_a_kill_loses_and_repeats_nothing(kafka, redis, topic, tmp_path):
    path = write_posts(tmp_path / "posts.jsonl", make_demo_posts(40_000))
    lines = consume_across_a_kill(kafka, redis, topic, path, 40_000)
    assert sorted(int(line["id"]) for line in lines) == list(range(1, 40_001))


def test_real_tweets_across_a_kill(dataset_directory, kafka, redis, topic):
    path = dataset_directory / "semeval2016-topics.jsonl.gz"
    assert len(consume_across_a_kill(kafka, redis, topic, path, 30_432)) == 30_432


def test_twelve_partitions_give_the_files_topics_and_assignments_go_to_kafka(
    kafka, topic, posts_file
):
    source = f"kafka://{kafka.plain}/{topic}"
    run_cli("publish", posts_file, "--to", source, "--partitions", 12)
    snapshot = run_cli_json("run", source, "--until-end", "--assignments", f"{source}-out")
    assert snapshot == run_cli_json("run", posts_file, "--assignments", "out.jsonl")
    assert snapshot == run_cli_json("topics", "--state", f"sqlite:///nplsa-{topic}.sqlite")
    records = read_topic(kafka, f"{topic}-out")
    assert [json.loads(record.value) for record in records] == read_json_lines("out.jsonl")
    assert records[0].key == f"{topic}/0:0 1".encode()


@pytest.mark.parametrize("method", ["certificate", "PLAIN", "SCRAM-SHA-512"])
def test_tls_and_sasl(kafka, topic, method):
    if method == "certificate":
        server = kafka.tls
        options = ["--kafka-cert-file", kafka.cert_file]
    else:
        server = kafka.sasl
        options = ["--kafka-username", USER, "--kafka-sasl-mechanism", method]
    source = f"kafka://{server}/{topic}"
    options += ["--kafka-ca-file", kafka.ca_file]
    environment = {**os.environ, "NPLSA_KAFKA_PASSWORD": PASSWORD}
    run_cli("publish", "demo:?posts=300", "--to", source, *options, env=environment)
    snapshot = run_cli_json("run", source, "--until-end", *options, env=environment)
    assert snapshot["documents"]["consumed"] == 300


def test_tls_trusts_what_the_system_does_and_no_more(kafka, topic):
    command = ("publish", "demo:?posts=5", "--to", f"kafka://{kafka.tls}/{topic}")
    command += ("--kafka-cert-file", kafka.cert_file)
    run_cli(*command, env={**os.environ, "SSL_CERT_FILE": kafka.ca_file})
    assert "verify failed" in run_cli(*command, status=1).stderr


def test_a_wrong_password_is_a_clear_error(kafka, topic):
    failed = run_cli(
        "run",
        f"kafka://{kafka.sasl}/{topic}",
        "--until-end",
        "--kafka-ca-file",
        kafka.ca_file,
        "--kafka-username",
        USER,
        "--kafka-password",
        "not-the-word",
        status=1,
    )
    assert "SASL" in failed.stderr
    assert "not-the-word" not in failed.stderr


def test_codecs_tombstones_and_transactions(kafka, topic):
    source = create_topic(kafka, topic)
    post = json.dumps({"text": "harbour bridge closed " * 20}).encode()
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        with KafkaProducer(bootstrap_servers=kafka.plain, compression_type=codec) as producer:
            producer.send(topic, post)
    with KafkaProducer(bootstrap_servers=kafka.plain, transactional_id=topic) as producer:
        producer.init_transactions()
        for end in (producer.commit_transaction, producer.abort_transaction):
            producer.begin_transaction()
            producer.send(topic, post)
            producer.send(topic, None, key=b"gone")
            producer.flush()
            end()
    snapshot = run_cli_json("run", source, "--until-end")
    assert snapshot["documents"] == {"consumed": 6, "learned": 5, "skipped": {"not_a_post": 1}}


def publish_values(kafka, topic, values):
    url = create_topic(kafka, topic)
    produce(kafka, topic, [(0, value) for value in values])
    return url


def test_a_feed_that_turns_to_avro_is_held_and_says_why(kafka, topic):
    source = publish_values(
        kafka, topic, [json.dumps(post).encode() for post in make_demo_posts(100)]
    )
    with Service("run", source) as service:
        service.wait_for_consumed(100)
        produce(kafka, topic, [(0, b"\0\0\0\0\7\x02\x96\xff")] * 300)
        wait_until(lambda: "Avro" in service.http.get("/readyz").text)
        assert not service.is_ready()
        service.stop()
    assert kafka.get_committed_count(topic, 1) == 100
    assert "--dead-letters" in run_cli("run", source, "--until-end", status=1).stderr
    snapshot = run_cli_json("run", source, "--until-end", "--dead-letters", "dead.jsonl")
    assert (
        snapshot["documents"]["skipped"]["malformed"] == len(read_json_lines("dead.jsonl")) == 300
    )


def test_messages_may_be_plain_text(kafka, topic):
    source = publish_values(kafka, topic, [post["text"].encode() for post in make_demo_posts(2000)])
    assert run_cli_json("run", source, "--until-end")["topic_count"] >= 6


def test_a_late_topic_and_new_partitions_are_picked_up(kafka, topic):
    source = f"kafka://{kafka.plain}/{topic}"
    with Service("run", source) as service:
        wait_until(lambda: "does not exist" in service.http.get("/readyz").text)
        run_cli("publish", "demo:?posts=100", "--to", source)
        service.wait_for_consumed(100)
        with kafka.make_admin_client() as admin:
            admin.create_partitions({topic: 2})
        with KafkaProducer(bootstrap_servers=kafka.plain) as producer:
            producer.send(topic, b'{"text": "on a new partition"}', partition=1)
        assert service.wait_for_consumed(101)["documents"]["consumed"] == 101
        assert service.is_ready()


def test_large_binary_record_does_not_stop_dead_letters_to_kafka(kafka, topic):
    binary = random.Random(0).randbytes(800_000)
    source = publish_values(kafka, topic, [*make_demo_posts(60), binary, *make_demo_posts(60)])
    target = create_topic(kafka, f"{topic}-dead", max_message_bytes=100_000)
    snapshot = run_cli_json("run", source, "--until-end", "--dead-letters", target)
    assert snapshot["documents"]["consumed"] == 121
    (record,) = read_topic(kafka, f"{topic}-dead")
    assert binary.startswith(b64decode(json.loads(record.value)["base64"]))


def test_topic_cannot_be_written_to_itself(kafka, topic):
    source = create_topic(kafka, topic)
    assert "also a source" in run_cli("publish", source, "--to", source, status=1).stderr
    assert "also a source" in run_cli("run", source, "--assignments", source, status=1).stderr


def test_second_topic_is_refused_instead_of_standing_by(kafka, redis, topic):
    source = publish_values(kafka, topic, make_demo_posts(10))
    other = create_topic(kafka, f"{topic}-other")
    with Service("run", source, "--state", redis.url, "--start", "latest") as service:
        wait_until(lambda: backup.read_checkpoint(redis.url), ignoring=NplsaError)
        assert "another --state" in run_cli("run", other, "--state", redis.url, status=1).stderr
        produce(kafka, topic, [(0, post) for post in make_demo_posts(5)])
        assert service.wait_for_consumed(5)["documents"]["consumed"] == 5
