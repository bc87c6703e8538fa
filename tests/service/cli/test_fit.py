"""``nplsa fit`` and ``--like``, through the real command."""

from tests.support.commands import Service, read_json_lines, run_cli, run_cli_json
from tests.support.feeds import make_demo_posts, make_hierarchical_corpus, write_posts

STATE = ("--state", "sqlite:///state.sqlite")


def test_run_resumes_from_a_fit(posts_file, tmp_path):
    fitted = run_cli_json("fit", posts_file, *STATE, "--assignments", "out.jsonl")
    ids = {topic["id"] for topic in fitted["topics"]}
    lines = read_json_lines("out.jsonl")
    assert [line["id"] for line in lines] == [str(number) for number in range(1, 9001)]
    assert {line["topic"] for line in lines if line["published"]} == ids
    assert "already holds" in run_cli("fit", posts_file, *STATE, status=1).stderr
    more = write_posts(tmp_path / "more.jsonl", make_demo_posts(10_000)[9000:])
    resumed = run_cli_json("run", more, *STATE)
    assert resumed["documents"]["consumed"] == 10_000
    assert len(ids & {topic["id"] for topic in resumed["topics"]}) >= len(ids) - 1


def test_like_on_a_live_snapshot_and_a_saved_one(tmp_path):
    path = write_posts(
        tmp_path / "posts.jsonl", [{"text": text} for text in make_hierarchical_corpus()]
    )
    assert run_cli_json("run", path, *STATE, "--like", "f1w0")["topic_count"] == 3
    assert run_cli_json("topics", *STATE, "--like", "t1w0")["topic_count"] == 12
    with Service("run", path) as service:
        service.wait_for_consumed(4000)
        broad = run_cli_json("topics", "--url", service.url, "--like", "F2W3")
        assert broad["topic_count"] == 3
        assert sum(topic["posts"] for topic in broad["topics"]) > 3900
        missing = run_cli("topics", "--url", service.url, "--like", "unheard", status=1)
        assert "no post matches" in missing.stderr
