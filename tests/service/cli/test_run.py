"""``nplsa run`` on files and pipes, through the real command."""

import gzip
import json
import os
import subprocess

import pytest
from sklearn.metrics import normalized_mutual_info_score as nmi

from tests.support.commands import Service, read_json_lines, run_cli, run_cli_json
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.servers import wait_until

STATE = ("--state", "sqlite:///state.sqlite")


def test_topics_of_the_demo_feed_are_found(posts_file):
    summary = run_cli_json("run", posts_file, "--assignments", "out.jsonl")
    posts, lines = read_json_lines(posts_file), read_json_lines("out.jsonl")
    assert [line["id"] for line in lines] == [post["id"] for post in posts]
    pairs = [(post["story"], line["topic"]) for post, line in zip(posts, lines, strict=True)]
    assert nmi(*zip(*(pair for pair in pairs if pair[0]), strict=True)) > 0.95
    assert all(
        sum(line["mixture"].values()) == pytest.approx(1, abs=0.01)
        for line in lines[:500]
        if line["topic"]
    )
    sizes = [topic["documents"] for topic in summary["topics"]]
    assert sizes == sorted(sizes, reverse=True)
    assert summary["topic_count"] == len(sizes) >= 12
    assert all(len(topic["words"]) >= 10 for topic in summary["topics"][:10])
    assert min(summary["diversity"], summary["pairwise_diversity"], summary["epsilon"]) > 0


def test_the_same_posts_give_the_same_topics(posts_file):
    first = run_cli_json("run", posts_file, env={**os.environ, "PYTHONHASHSEED": "1"})
    assert run_cli_json("run", "-", input=posts_file.read_text()) == first


def test_the_table_includes_topics_that_have_faded(tmp_path):
    later = [
        {**post, "created_at": "2030-01-01T00:00:00Z"} for post in make_demo_posts(13_000)[12_000:]
    ]
    path = write_posts(tmp_path / "posts.jsonl", make_demo_posts(2000) + later)
    faded = run_cli_json("run", path)["faded"]
    rows = [row.split() for row in run_cli("run", path).stdout.splitlines()]
    assert faded
    assert {row[0] for row in rows if row[2:3] == ["faded"]} == {
        str(topic["id"]) for topic in faded
    }


def test_bad_records_are_counted_and_stop_nothing(tmp_path):
    records = [
        b'{"id": 1234567890123456789, "text": "harbour bridge"}',
        b'{"text": "cut sho',
        b"\xff\xfe",
        b'{"id": "3", "text": {"size": 3}}',
        b'{"delete": {"status": {"id_str": "9"}}}',
        b'{"id": "5", "text": "@someone https://example.org"}',
        b"[" * 100_000,
        b'{"id": "7", "text": "harbour bridge", "created_at": "some day"}',
    ]
    (tmp_path / "posts.jsonl").write_bytes(b"\n".join(records))
    summary = run_cli_json("run", "posts.jsonl", "--assignments", "out.jsonl")
    skipped = {"malformed": 4, "no_words": 1, "not_a_post": 1}
    assert summary["documents"] == {"consumed": 8, "learned": 2, "skipped": skipped}
    lines = read_json_lines("out.jsonl")
    assert [line["topic"] is not None for line in lines] == [True, *[False] * 6, True]
    assert lines[0]["id"] == "1234567890123456789"


def test_killed_run_resumes_to_the_uninterrupted_result(tmp_path):
    path = write_posts(tmp_path / "posts.jsonl", make_demo_posts(60_000))
    unbroken = run_cli_json("run", path, "--assignments", "unbroken.jsonl")
    command = ("run", path, *STATE, "--assignments", "out.jsonl", "--checkpoint-seconds", 0.01)
    for count in (8000, 30_000):
        with Service(*command) as service:
            service.wait_for_consumed(count)
    assert run_cli_json(*command) == unbroken == run_cli_json("topics", *STATE)
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "unbroken.jsonl").read_bytes()


def test_a_slow_pipe_is_refreshed_by_time_and_sigterm_saves(tmp_path):
    with Service(
        "run", "-", *STATE, "--assignments", "out.jsonl", stdin=subprocess.PIPE
    ) as service:
        for count, post in enumerate(make_demo_posts(3), 1):
            service.process.stdin.write(json.dumps(post).encode() + b"\n")
            service.process.stdin.flush()
            service.wait_for_consumed(count)
        assert len(read_json_lines("out.jsonl")) == 3
        service.stop(status=1)
    assert run_cli_json("topics", *STATE)["documents"]["consumed"] == 3


def test_ids_written_before_a_crash_are_not_reused(posts_file):
    command = ("run", "-", *STATE, "--assignments", "out.jsonl", "--checkpoint-seconds", 600)
    with Service(*command, stdin=subprocess.PIPE) as service:
        service.process.stdin.write(posts_file.read_bytes())
        service.process.stdin.flush()
        service.wait_for_consumed(9000)
    shown = {line["topic"] for line in read_json_lines("out.jsonl")}
    run_cli(*command, input='{"text": "something else entirely"}')
    assert read_json_lines("out.jsonl")[-1]["topic"] not in shown


def test_truncated_archive_saves_earlier_records_and_fails(posts_file, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(posts_file.read_bytes())[:-5000])
    assert "cannot read cut.gz past record" in run_cli("run", "cut.gz", *STATE, status=1).stderr
    assert run_cli_json("topics", *STATE)["documents"]["consumed"] > 6000


def test_the_state_of_another_source_is_refused(posts_file, tmp_path):
    run_cli("run", posts_file, *STATE)
    other = write_posts(tmp_path / "other.jsonl", make_demo_posts(10))
    assert "another source" in run_cli("run", other, *STATE, status=1).stderr
    assert run_cli_json("run", posts_file, other, *STATE)["documents"]["consumed"] == 9010


@pytest.mark.parametrize(
    "arguments",
    [
        ["run"],
        ["run", "missing.jsonl"],
        ["run", "kafka://no-topic"],
        ["run", "-", "--state", "state.db"],
        ["run", "-", "--listen", "nowhere"],
        ["run", "-", "--export", "posts.txt"],
        ["run", "-", "--alert-word", "storm"],
        ["fit", "-", "--embedding-model", "model", "--pool-hashtags"],
        ["publish", "-", "--to", "file"],
    ],
)
def test_wrong_usage_exits_with_2(arguments):
    assert "Error" in run_cli(*arguments, status=2).stderr


def test_options_come_from_the_environment(posts_file):
    environment = {**os.environ, "NPLSA_STATE": STATE[1], "NPLSA_JSON": "true"}
    summary = json.loads(run_cli("run", posts_file, env=environment).stdout)
    assert json.loads(run_cli("topics", env=environment).stdout) == summary


def test_the_demo_serves_topics_metrics_and_health():
    with Service("demo") as service:
        service.wait_for_consumed(9000)
        assert "simulated" in service.log
        wait_until(service.is_ready)
        assert service.http.get("/healthz").status_code == 200
        assert service.get_metric("nplsa_topics") >= 10
        assert service.get_metric('nplsa_documents_total{outcome="learned"}') >= 8900
        for name in ("diversity", "pairwise_diversity", "epsilon"):
            assert 0 < service.get_metric(f"nplsa_{name}") < 1
        largest = max(service.get_topics()["topics"], key=lambda topic: topic["posts"])
        assert service.http.get(f"/topics/{largest['id']}").json()["id"] == largest["id"]
        assert service.http.get("/topics/999999").status_code == 404
        table = run_cli("topics", "--url", service.url).stdout
        assert str(largest["id"]) in [row.split()[0] for row in table.splitlines() if row]
        service.stop()
