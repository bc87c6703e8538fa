import json
from pathlib import Path

from nplsa import NPLSA
from tests.support.commands import Service, run_cli, run_cli_json
from tests.support.feeds import make_demo_posts, write_posts

LOCAL = "sqlite:///state.sqlite"
FORMAT_1 = Path(__file__).parents[2] / "state" / "format-1.nplsa"
"""Made from the first 2,500 posts of the demo feed. It is never made again."""


def test_backup_restore_and_copy(posts_file, redis):
    snapshot = run_cli_json("run", posts_file, "--state", LOCAL)
    run_cli("state", "copy", LOCAL, redis.url)
    run_cli("state", "backup", redis.url, "backup.nplsa")
    assert "--replace" in run_cli("state", "restore", "backup.nplsa", LOCAL, status=1).stderr
    run_cli("state", "restore", "backup.nplsa", "sqlite:///other.sqlite")
    assert run_cli_json("topics", "--state", "sqlite:///other.sqlite") == snapshot
    assert json.loads(run_cli("state", "inspect", "backup.nplsa").stdout)["consumed"] == 9000
    assert NPLSA.load("backup.nplsa").n_topics_ == snapshot["topic_count"] + len(snapshot["faded"])


def test_a_store_in_use_is_not_written_over(posts_file):
    with Service("run", "demo:", "--state", LOCAL) as service:
        service.wait_for_consumed(100)
        assert (
            "in use" in run_cli("state", "restore", FORMAT_1, LOCAL, "--replace", status=1).stderr
        )


def test_topics_can_go_on_with_another_source(posts_file, tmp_path):
    run_cli("run", posts_file, "--state", LOCAL)
    run_cli("state", "copy", LOCAL, LOCAL, "--replace", "--forget-sources")
    other = write_posts(tmp_path / "other.jsonl", make_demo_posts(10))
    assert run_cli_json("run", other, "--state", LOCAL)["documents"]["consumed"] == 9010


def test_format_1_opens_whole_and_learns_on(tmp_path):
    run_cli("state", "restore", FORMAT_1, LOCAL)
    snapshot = run_cli_json("topics", "--state", LOCAL)
    assert snapshot["documents"]["consumed"] == 2500
    (storm,) = (topic for topic in snapshot["topics"] if "storm" in topic["label"])
    detail = run_cli_json("topics", storm["id"], "--state", LOCAL)
    assert len(detail["examples"]) == 5
    assert sum(step["reach"] for step in detail["history"]) == storm["reach"]
    more = write_posts(tmp_path / "more.jsonl", make_demo_posts(4000)[2500:])
    later = {topic["id"]: topic for topic in run_cli_json("run", more, "--state", LOCAL)["topics"]}
    assert later[storm["id"]]["posts"] > storm["posts"]
