"""Alerts, against a local receiver."""

import json
import re
from contextlib import closing
from itertools import repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.sinks import webhook as webhook_module
from service.sinks.alerts import escape_slack_text
from service.sinks.webhook import MAX_ATTEMPTS, Webhook, WebhookMessage
from tests.support.commands import run_cli
from tests.support.receiver import Receiver
from tests.support.servers import find_free_port, wait_until


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def open_webhook(url, counts):
    return closing(Webhook(url, counts.append, lambda _: repeat(0)))


def make_messages(count):
    return [WebhookMessage(number, b"%d" % number) for number in range(1, count + 1)]


@pytest.mark.parametrize(
    ("statuses", "expected_bodies", "dropped_count"),
    [
        ([500, 429, 408], [1, 1, 1, 1, 2], 0),
        ([404], [1, 2], 1),
        ([302], [1, 2], 1),
        ([503] * MAX_ATTEMPTS, [1] * MAX_ATTEMPTS + [2], 1),
    ],
)
def test_only_transient_failures_are_retried(receiver, statuses, expected_bodies, dropped_count):
    receiver.statuses += statuses
    counts = []
    with open_webhook(receiver.url, counts) as webhook:
        webhook.enqueue(make_messages(2))
        assert webhook.wait_until_delivered(60) == 0
    assert receiver.bodies == expected_bodies
    assert counts.count("webhook_dropped") == dropped_count


def test_blocked_receiver_drops_the_oldest_waiting_messages(receiver, monkeypatch):
    monkeypatch.setattr(webhook_module, "MAX_QUEUED_MESSAGES", 3)
    receiver.can_respond.clear()
    with open_webhook(receiver.url, []) as webhook:
        webhook.enqueue(make_messages(10))
        wait_until(lambda: receiver.bodies)
        assert webhook.get_first_pending_number() == 1
        receiver.can_respond.set()
        assert webhook.wait_until_delivered(60) == 0
    assert receiver.bodies == [1, 9, 10]


def test_credentials_are_sent_but_never_logged(receiver, caplog):
    for host in (receiver.url.removeprefix("http://"), f"127.0.0.1:{find_free_port()}"):
        receiver.statuses.append(403)
        with open_webhook(f"http://ann:hunter2@{host}/hunter2", []) as webhook:
            webhook.enqueue(make_messages(1))
            assert webhook.wait_until_delivered(60) == 0
    assert receiver.headers[0]["Authorization"] == "Basic YW5uOmh1bnRlcjI="
    assert "status 403" in caplog.text
    assert "refused" in caplog.text
    assert "hunter2" not in caplog.text


@given(st.lists(st.sampled_from([*"<>&*_~`@#:\n []()!|", "channel", "://", "&lt;"])).map("".join))
def test_escaped_text_has_no_mention_or_markup(text):
    escaped = re.sub("&(amp|lt|gt);", "", escape_slack_text(text))
    assert not re.search(r"[<>&*_~`\n]|[@#:\]](?!\u200b)", escaped)


def test_run_sends_alerts_for_the_alert_word(receiver, posts_file):
    arguments = ("--events", f"{receiver.url}/hunter2", "--public-url", "https://topics.example")
    completed = run_cli(
        "run", posts_file, *arguments, "--alert-word", "Eclipse", "--json", "--log-level", "debug"
    )
    assert "hunter2" not in completed.stderr
    assert 0 < len({alert["topic"] for alert in receiver.bodies}) <= 3
    assert json.loads(completed.stdout)["topic_count"] > 10
    for alert in receiver.bodies:
        assert alert["kind"] in ("published", "rising")
        assert alert["link"] == f"https://topics.example/#topic={alert['topic']}"
        assert alert["link"] in alert["text"]
        assert escape_slack_text(alert["label"]) in alert["text"]
        assert escape_slack_text(alert["examples"][0]["text"]) in alert["text"]
