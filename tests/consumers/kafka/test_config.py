"""``--kafka-option`` and ``--start``."""

import math

import click
import pytest
from click.testing import CliRunner

from consumers.address import KafkaAddress
from consumers.kafka.admin import TopicAdmin
from consumers.kafka.config import KafkaSettings, parse_client_option
from nplsa.errors import NplsaError, TransientError
from service.cli.options.kafka import build_kafka_settings, kafka_options, parse_start
from tests.support.servers import PASSWORD, USER
from tests.support.topics import create_topic, open_source, poll_records, produce


@pytest.mark.parametrize(
    "text",
    [
        "enable.auto.commit=true",
        "auto.offset.reset=latest",
        "topic.auto.offset.reset=earliest",
        "isolation.level=read_uncommitted",
        "enable.partition.eof=false",
        "acks=1",
        "request.required.acks=0",
        "enable.idempotence=false",
        "delivery.report.only.error=false",
        "transactional.id=a",
        "bootstrap.servers=other:9092",
        "on_delivery=x",
        f"sasl.password {PASSWORD}",
        f"sasl.password:{PASSWORD}=",
    ],
)
def test_option_that_breaks_delivery_is_refused(text):
    with pytest.raises(ValueError, match=r"must be|cannot be|KEY=VALUE") as raised:
        parse_client_option(text)
    assert PASSWORD not in str(raised.value)


def test_options_from_the_environment_may_contain_spaces():
    @click.command()
    @kafka_options
    def command(**values):
        return build_kafka_settings(values)

    variable = f"acks=all sasl.oauthbearer.scope=read write\nsasl.password={PASSWORD}=="
    result = CliRunner().invoke(
        command, env={"NPLSA_KAFKA_OPTION": variable}, standalone_mode=False
    )
    assert result.return_value.options == (
        ("acks", "all"),
        ("sasl.oauthbearer.scope", "read write"),
        ("sasl.password", f"{PASSWORD}=="),
    )
    assert PASSWORD not in repr(result.return_value)


@pytest.mark.parametrize(
    "options",
    [
        {"no.such.password": PASSWORD},
        {"ssl.key.pem": PASSWORD, "security.protocol": "SSL"},
        {"sasl.password": PASSWORD, "security.protocol": PASSWORD},
    ],
)
def test_option_that_the_client_refuses_is_a_permanent_error_without_secrets(options):
    settings = KafkaSettings(options=tuple(options.items()))
    with pytest.raises(NplsaError, match="refused its options") as raised:
        TopicAdmin(KafkaAddress("127.0.0.1:1", "posts"), settings)
    assert not isinstance(raised.value, TransientError)
    assert PASSWORD not in str(raised.value)


def test_login_through_client_options(kafka, topic):
    create_topic(kafka, topic)
    produce(kafka, topic, [(0, b"harbour bridge")])
    options = {
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": kafka.ca_file,
        "sasl.mechanisms": "SCRAM-SHA-512",
        "sasl.username": USER,
        "sasl.password": PASSWORD,
    }
    with open_source(f"kafka://{kafka.sasl}/{topic}", options=tuple(options.items())) as source:
        assert poll_records(source) == [b"harbour bridge"]


def test_start_is_an_end_or_a_time_in_utc():
    texts = ["earliest", "latest", "1970-01-02", "1970-01-02T01:00:00+01:00"]
    assert list(map(parse_start, texts)) == [-math.inf, math.inf, 86_400, 86_400]
    with pytest.raises(ValueError, match="'soon'"):
        parse_start("soon")
