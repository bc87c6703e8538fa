"""``nplsa compare``, through the real command."""

import re

from tests.support.commands import run_cli
from tests.support.feeds import SyntheticCorpus, write_posts

TOPIC_COUNT = 6
ROW = re.compile(r"^ +(\S+(?: HDP)?) +(\d+) +(\S+) +([\d,]+) +([\d.]+) +[\d.]+ *$", re.MULTILINE)


def test_compare_reports_metrics_of_planted_topics(tmp_path):
    texts, _ = SyntheticCorpus().make_mixed_posts(TOPIC_COUNT, 900, own=8, other=0)
    path = write_posts(tmp_path / "posts.jsonl", [{"text": text} for text in texts])
    output = run_cli("compare", path, "--show-topics").stdout
    rows = {name: list(map(float, values)) for name, *values in ROW.findall(output)}
    assert list(rows) == ["nPLSA", "PLSA", "LDA", "HDP", "lazy HDP"]

    # Each planted topic has 20 words, of 120 in all, which occur with no other topic's.
    for method in ("nPLSA", "PLSA", "LDA"):
        topic_count, coherence, perplexity, diversity = rows[method]
        assert topic_count == TOPIC_COUNT
        assert 0.2 < coherence < 0.6
        assert 15 < perplexity < 40
        assert 0.25 < diversity < 0.45

    top_word_lines = output.split("\nPLSA\n")[0].splitlines()[1:]
    planted_topics = [{word.split("w")[0] for word in line.split()} for line in top_word_lines]
    assert sorted(map(sorted, planted_topics)) == [[f"t{index}"] for index in range(TOPIC_COUNT)]
