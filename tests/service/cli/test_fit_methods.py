"""``nplsa fit --method``, through the real command."""

import pytest
from sklearn.metrics import normalized_mutual_info_score

from tests.support.commands import read_json_lines, run_cli, run_cli_json
from tests.support.feeds import SyntheticCorpus, write_posts

TOPIC_COUNT = 4


@pytest.mark.parametrize(
    "options",
    [("plsa", "--topics", TOPIC_COUNT), ("paper",), ("paper", "--epsilon", 20)],
    ids=["plsa", "algorithm_2", "algorithm_1"],
)
def test_method_recovers_planted_topics(options, tmp_path):
    texts, true_topics = SyntheticCorpus().make_mixed_posts(TOPIC_COUNT, 200, own=60, other=0)
    path = write_posts(tmp_path / "posts.jsonl", [{"text": text} for text in texts])
    snapshot = run_cli_json("fit", path, "--assignments", "out.jsonl", "--method", *options)
    topics = [record["topic"] for record in read_json_lines("out.jsonl")]
    assert TOPIC_COUNT <= snapshot["topic_count"] <= TOPIC_COUNT + 1
    assert normalized_mutual_info_score(true_topics, topics) > 0.9


def test_plsa_without_topic_count_is_a_usage_error(posts_file):
    assert "plsa" in run_cli("fit", posts_file, "--method", "plsa", status=2).stderr
