"""Queries, edits and access control, against the real service and the real commands."""

import asyncio
import csv
import io
import json
import os
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner

from service.cli import formatting
from service.cli.main import main
from service.http.handlers import LIVENESS_TIMEOUT, MAX_EVENT_STREAMS, Handlers
from service.status import ServiceStatus
from tests.support.commands import COMMAND, Service, run_cli
from tests.support.feeds import START_TIME, SyntheticCorpus, make_hierarchical_corpus, write_posts
from tests.support.pipeline import ManualClock

POST_COUNT = 2400
TOKEN = "sésame-鍵"


def make_posts(texts, first_index=0):
    return [
        {"id": str(index), "text": text, "created_at": START_TIME + index, "author": f"u{index}"}
        for index, text in enumerate(texts, first_index)
    ]


@pytest.fixture(scope="module")
def posts_path(tmp_path_factory):
    """Twelve themes in three families, at one post a second."""
    posts = make_posts(make_hierarchical_corpus(POST_COUNT))
    return write_posts(tmp_path_factory.mktemp("posts") / "posts.jsonl", posts)


@pytest.fixture(scope="module")
def service(posts_path):
    with Service("run", posts_path) as service:
        service.wait_for_consumed(POST_COUNT)
        yield service


def get_topics(service, **parameters):
    return service.http.get("/topics", params=parameters).json()["topics"]


def invoke_command(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_sorting_paging_and_searching(service):
    all_topics = get_topics(service)
    assert get_topics(service, offset=2, limit=3) == all_topics[2:5]
    for sort, field in (("reach", "reach"), ("age", "first_seen"), ("size", "share")):
        values = [topic[field] for topic in get_topics(service, sort=sort)]
        assert values == sorted((topic[field] for topic in all_topics), reverse=True)
    assert ["t7w" in topic["label"] for topic in get_topics(service, q="#T7")] == [True]


def test_a_period_and_its_series(service):
    period = {"from": "2026-01-01T01:20:00+01:00", "to": "2026-01-01T00:30"}
    period_topics = get_topics(service, **period)
    assert sum(topic["period_posts"] for topic in period_topics) == pytest.approx(600, abs=10)
    rows = read_csv(service.http.get("/series.csv", params=period).text)
    for topic in period_topics:
        post_counts = (int(row["posts"]) for row in rows if int(row["topic"]) == topic["id"])
        assert sum(post_counts) == topic["period_posts"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/topics?at=2026-01-01T00:10&groups=2", 422),
        ("/topics?from=2026-02-01&to=2026-01-01", 422),
        ("/topics?from=yesterday", 422),
        ("/topics?sort=colour", 422),
        ("/topics?at=2020-01-01", 404),
        ("/topics?like=unheard", 404),
        ("/topics/999999", 404),
        ("/topics/0/posts", 404),
    ],
)
def test_errors_have_a_status_and_a_message(service, path, status):
    response = service.http.get(path)
    assert response.status_code == status
    assert isinstance(response.json()["detail"], str)


def test_a_group_agrees_with_its_members_everywhere(service):
    post_counts = {topic["id"]: topic["posts"] for topic in get_topics(service)}
    groups = get_topics(service, groups=3)
    assert sorted(member for group in groups for member in group["members"]) == sorted(post_counts)
    (group,) = get_topics(service, groups=3, q="t7w0")
    assert group["posts"] == sum(post_counts[member] for member in group["members"])
    response = service.http.get(f"/topics/{group['members'][-1]}?groups=3", follow_redirects=True)
    assert [step.status_code for step in response.history] == [307]
    assert sum(bucket["posts"] for bucket in response.json()["history"]) == group["posts"]
    assert len(service.http.get("/history?groups=3").json()["topics"]) == 3
    response = service.http.post("/classify?groups=3", json={"texts": ["t7w0 t7w1 t7w2 t7w3"]})
    assert response.json()["results"][0]["label"] == group["label"]


def test_classify_gives_one_answer_and_learns_nothing(service):
    before = service.get_topics()
    body = {"texts": ["t7w0 t7w1 t7w2 t7w3", "", "zzz qqq"]}
    (answer,) = {service.http.post("/classify", json=body).text for _ in range(20)}
    match, *others = json.loads(answer)["results"]
    assert match["topic"] == get_topics(service, q="t7w0")[0]["id"]
    assert 0.5 < match["confidence"] <= 1
    assert others == [{"topic": None, "label": None, "confidence": 0, "mixture": {}}] * 2
    assert service.get_topics() == before


def test_the_terminal_shows_what_the_service_answers(service):
    url = ("--url", service.url)
    topic = get_topics(service, sort="reach")[0]
    detail = service.http.get(f"/topics/{topic['id']}").json()
    latest_post = service.http.get(f"/topics/{topic['id']}/posts").json()["posts"][0]
    assert topic["label"] in invoke_command("topics", *url, "--sort", "reach").splitlines()[1]
    assert detail["examples"][0]["text"] in invoke_command("topics", topic["id"], *url)
    assert latest_post["text"] in invoke_command("topics", topic["id"], *url, "--posts")
    assert "before" in invoke_command("topics", *url, "--from", "2026-01-01T00:20")
    for option, path in (("--csv", "/topics.csv"), ("--series", "/series.csv")):
        assert read_csv(invoke_command("topics", *url, option)) == read_csv(
            service.http.get(path).text
        )


def test_watch_prints_the_table_again(service):
    command = [*COMMAND, "topics", "--url", service.url, "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        headings = (line for line in process.stdout if "lately" in line)
        assert next(headings) == next(headings)
        process.kill()


def test_a_detail_has_no_control_characters_and_no_unknown_authors(service):
    topic = service.http.get(f"/topics/{get_topics(service)[0]['id']}").json()
    topic["examples"][0] = {"id": "\x1b]0;x\a", "text": "\x1b[2J\x9b1m\nnext"}
    text = formatting.format_topic_detail(topic | {"authors": 0})
    assert text.replace("\n", "").isprintable()
    assert "authors" not in text


@pytest.mark.parametrize(
    "headers", [{"Host": "rebound.example"}, {"Origin": "https://other.example"}]
)
def test_another_site_can_neither_read_nor_edit(service, headers):
    path = f"/topics/{get_topics(service)[0]['id']}"
    assert service.http.get(path, headers=headers).status_code == 403
    assert service.http.patch(path, json={"hidden": True}, headers=headers).status_code == 403
    assert "access-control-allow-origin" not in service.http.options(path).headers


def test_an_invalid_edit_is_refused(service):
    before = service.get_topics()
    topic_id = before["topics"][0]["id"]
    path = f"/topics/{topic_id}"
    assert service.http.patch(path, content='{"hidden": true}').status_code == 415
    for body in ({}, {"lable": "x"}, {"label": ""}, {"hidden": 1}, {"merge_into": topic_id}):
        assert service.http.patch(path, json=body).status_code == 422
    assert service.http.patch(path, json={"hidden": True, "merge_into": 99999}).status_code == 404
    assert service.get_topics() == before


def test_listening_beyond_loopback_needs_a_token(posts_path):
    assert "NPLSA_TOKEN" in run_cli("run", posts_path, "--listen", "0.0.0.0:0", status=2).stderr


def test_a_live_service_with_a_token_streams_events_and_saves_edits(tmp_path):
    corpus = SyntheticCorpus()
    store = ("--state", f"sqlite:///{tmp_path}/state.db")
    environment = {**os.environ, "NPLSA_TOKEN": TOKEN}
    with Service("run", "-", *store, stdin=subprocess.PIPE, env=environment) as service:

        def write_posts_to_input(posts):
            service.process.stdin.write("".join(json.dumps(post) + "\n" for post in posts).encode())
            service.process.stdin.flush()

        for path in ("/topics", "/topics/1/posts", "/topics.csv", "/metrics", "/openapi.json"):
            assert service.http.get(path, headers={"Authorization": "Bearer x"}).status_code == 401
        assert service.http.patch("/topics/1", json={"hidden": True}).status_code == 401
        assert "401" in invoke_command("topics", "--url", service.url, status=1)
        service.http.headers.update({b"Authorization": f"Bearer {TOKEN}".encode()})

        write_posts_to_input(make_posts(corpus.make_mixed_posts(4, 1000)[0]))
        first, second, third, _ = (t["id"] for t in service.wait_for_consumed(1000)["topics"])
        with service.http.stream("GET", "/events") as stream:
            write_posts_to_input(make_posts(corpus.make_posts([9] * 50), 1000))
            event = next(line for line in stream.iter_lines() if line.startswith("data:"))
        assert json.loads(event.removeprefix("data:"))["kind"] == "published"
        assert "t9w" in event
        with service.http.stream("GET", "/events", headers={"Last-Event-ID": "2"}) as stream:
            assert next(stream.iter_lines()) == "id: 3"

        url = ("--url", service.url, "--token", TOKEN)
        assert "Both" in invoke_command(
            "edit", first, *url, "--merge-into", second, "--label", "Both"
        )
        assert "--url" in invoke_command("edit", third, *store, "--hide", status=1)
        assert TOKEN not in service.log
        service.process.stdin.close()
        service.stop()

    assert "hidden" in invoke_command("edit", third, *store, "--hide")
    overview = json.loads(invoke_command("topics", *store, "--json"))
    labels = {topic["id"]: topic["label"] for topic in overview["topics"]}
    assert labels[second] == "Both"
    assert labels.keys().isdisjoint({first, third})


def test_limits_and_slow_clients(service):
    assert service.http.post("/classify", content=b" " * (5 << 20)).status_code == 413
    assert service.http.post("/classify", json={"texts": [""] * 10_001}).status_code == 422
    with ExitStack() as stack:
        streams = [
            stack.enter_context(service.http.stream("GET", "/events"))
            for _ in range(MAX_EVENT_STREAMS + 1)
        ]
        assert [stream.status_code for stream in streams[-2:]] == [200, 429]
        address = ("127.0.0.1", service.http.base_url.port)
        silent_client = stack.enter_context(socket.create_connection(address, 60))
        silent_client.sendall(b"GET /topics HTTP/1.1\r\nHo")
        assert get_topics(service)
        assert silent_client.recv(1) == b""


def test_liveness_fails_when_the_loop_hangs():
    clock = ManualClock()
    handlers = Handlers(ServiceStatus(None, clock), bool)
    assert asyncio.run(handlers.check_liveness()).status_code == 200
    clock.advance(LIVENESS_TIMEOUT + 1)
    assert asyncio.run(handlers.check_liveness()).status_code == 503


def test_responses_conform_to_the_openapi_document(service):
    """It sends edits, so it is the last test to use ``service``."""
    conformance = ("status_code", "content_type", "response_schema")
    checks = ",".join(["not_a_server_error", *(f"{name}_conformance" for name in conformance)])
    command = [Path(COMMAND[0]).with_name("schemathesis"), "run", f"{service.url}/openapi.json"]
    options = ["--checks", checks, "--exclude-path", "/events", "--phases", "fuzzing"]
    result = subprocess.run(
        [*command, *options, "--max-examples", "10", "--seed", "0"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-4000:]
