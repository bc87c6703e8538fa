import html
import re

import numpy as np
import pandas
import pyLDAvis
import pytest

from nplsa import NPLSA
from tests.support.commands import run_cli_json
from tests.support.feeds import make_demo_posts, make_hierarchical_corpus, write_posts


def test_predictions_join_with_the_frame_of_topics(model, texts, true_topics):
    frame = pandas.DataFrame({"topic": model.predict(texts), "true_topic": true_topics})
    joined = frame.merge(model.to_pandas(), on="topic")
    is_correct = joined["words"].str[0].str[1] == joined["true_topic"].astype(str)
    assert is_correct.sum() > 0.97 * len(texts)
    assert model.to_pandas()["stable_id"].tolist() == model.topic_ids_.tolist()
    assert "id" not in model.to_pandas()


@pytest.mark.parametrize(("command", "fit_method"), [("fit", "fit"), ("run", "partial_fit")])
def test_topics_equal_those_of_the_command_line(command, fit_method, tmp_path):
    posts = pandas.DataFrame(make_demo_posts(1500))[["id", "text", "created_at", "author"]]
    path = write_posts(tmp_path / "posts.jsonl", posts.to_dict("records"))
    snapshot = run_cli_json(command, path)
    model = NPLSA()
    getattr(model, fit_method)(posts["text"], times=posts["created_at"], authors=posts["author"])
    frame = model.to_pandas()
    assert len(frame) > 3
    assert set(zip(frame["label"], frame["posts"], frame["authors"], strict=True)) == {
        (topic["label"], topic["posts"], topic["authors"])
        for topic in snapshot["topics"] + snapshot["faded"]
    }


def test_representative_documents_belong_to_their_topic(model, texts):
    for topic in range(model.n_topics_):
        documents = model.get_representative_documents(topic)
        assert set(documents) < set(texts)
        assert model.predict(documents).tolist() == [topic] * len(documents)
    with pytest.raises(ValueError, match="got -1"):
        model.get_representative_documents(-1)


@pytest.mark.parametrize("fit_method", ["fit", "partial_fit"])
def test_topics_over_time_count_each_topic_on_its_day(fit_method, texts, true_topics):
    order = np.argsort(true_topics // 2, kind="stable")
    days = pandas.date_range("2026-03-01", periods=4, tz="UTC")
    times = days[true_topics[order] // 2] + pandas.to_timedelta(order * 50, unit="s")
    order = order[times.argsort()]
    model = getattr(NPLSA(), fit_method)(np.array(texts)[order], times=times.sort_values())
    series = model.get_topics_over_time()
    daily_counts = series.groupby(["topic", series["time"].dt.floor("D")])["posts"].sum()
    assert model.n_topics_ == 8
    for position, topic in enumerate(model.topics_):
        day = days[int(topic.words[0].word[1]) // 2]
        assert daily_counts[position].sum() == topic.posts
        assert daily_counts[position, day] > 0.95 * topic.posts


def test_topics_over_time_use_positions_without_times(model, texts):
    series = model.get_topics_over_time()
    assert 0 == series["position"].min() < series["position"].max() <= len(texts)
    assert series.groupby("topic")["posts"].sum().tolist() == model.to_pandas()["posts"].tolist()


def test_groups_are_the_planted_families():
    model = NPLSA().fit(make_hierarchical_corpus())
    frame = model.to_pandas().merge(model.get_groups(3), on="topic")
    families = frame["words"].str[0].str.extract(r"t(\d+)")[0].astype(int) // 4
    assert len(frame) == 12
    assert frame["group_label"].str[1].astype(int).tolist() == families.tolist()


def test_report_is_displayed_in_a_sandbox_and_saved(model, tmp_path):
    report = model.get_report()
    attributes = dict(re.findall(r'(\w+)="([^"]*)"', report._repr_html_()))
    assert attributes["sandbox"] == "allow-scripts allow-downloads"
    assert html.unescape(attributes["srcdoc"]) == report.html
    assert model.topics_[0].label in report.html
    report.save("report.html")
    assert (tmp_path / "report.html").read_text("utf-8") == report.html


def test_exports_are_empty_without_topics():
    model = NPLSA().fit(["a lone document"])
    assert model.predict(["a lone document"]).tolist() == [-1]
    assert model.to_pandas().empty
    assert model.get_topics_over_time().empty
    assert model.get_groups(2).empty
    assert '"topics":[]' in model.get_report().html


def test_pyldavis_accepts_the_arguments(model, texts):
    assert len(pyLDAvis.prepare(**model.to_pyldavis(iter(texts)), n_jobs=1).topic_order) == 8
