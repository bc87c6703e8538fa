"""The methods of the quality benchmark. Each takes a ``Dataset`` and returns a ``Clustering``."""

import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import CLI_PATH, measure_command, read_posts, write_posts
from nplsa.batch import metrics
from nplsa.text.embeddings import DEFAULT_EMBEDDING_MODEL, load_encoder

MIN_TEXTCLUST_POST_COUNT = 5


class Clustering(NamedTuple):
    topics: list[int]
    """Each post's topic, or -1."""
    topic_count: int
    top_words: list[list[str]] | None = None
    """Each topic's, if the method describes topics in nplsa's words."""
    cpu_seconds: float | None = None
    """Of the whole process, if the method runs in one of its own."""


def run_nplsa(command, options, dataset):
    """Score the assignments as written; for a set with groups, the groups of the final topics."""
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, "topics.jsonl")
        state_options = ("--state", f"sqlite:///{directory}/state.sqlite")
        if dataset.group_count:
            options = (*options, *state_options, "--export", output_path)
        else:
            options = (*options, "--assignments", output_path)
        usage = measure_command(CLI_PATH, command, dataset.path, "--json", *options)
        topics = [record["topic"] or -1 for record in read_posts(output_path)]
        snapshot = json.loads(usage.output)
        summaries = snapshot["topics"] + snapshot["faded"]
        if dataset.group_count:
            group_options = ("--json", "--groups", dataset.group_count)
            output = measure_command(CLI_PATH, "topics", *state_options, *group_options).output
            summaries = json.loads(output)["topics"]
            group_ids = {
                member: group["id"]
                for group in summaries
                for member in group.get("members", [group["id"]])
            }
            topics = [group_ids.get(topic, -1) for topic in topics]
    top_words = [[word["word"] for word in summary["words"]] for summary in summaries]
    return Clustering(topics, len(summaries), top_words, usage.cpu_seconds)


def run_textclust(dataset):
    """Label each post on arrival. A topic is a cluster of several posts, with their words."""
    from river.cluster import TextClust

    model = TextClust(auto_r=True, fading_factor=0.001, tgap=100, sigma=0.5, real_time_fading=False)
    topics = []
    word_counts = defaultdict(Counter)
    for bag in dataset.corpus.bags:
        model.learn_one(bag)
        topic = model.get_assignment(bag, "micro") if bag else None
        topics.append(-1 if topic is None else topic)
        word_counts[topics[-1]].update(bag.keys())
    top_words = [
        [word for word, _ in word_counts[topic].most_common(metrics.TOP_WORD_COUNT)]
        for topic, post_count in Counter(topics).items()
        if post_count >= MIN_TEXTCLUST_POST_COUNT and topic >= 0
    ]
    return Clustering(topics, len(top_words), top_words)


def run_lda(dataset):
    from nplsa.batch.baselines import fit_lda

    corpus = dataset.corpus
    return _convert_baseline(fit_lda(corpus.posts, len(corpus.words), dataset.topic_count), corpus)


def run_hdp(dataset):
    from nplsa.batch.baselines import fit_hdp

    corpus = dataset.corpus
    return _convert_baseline(fit_hdp(corpus.posts, len(corpus.words)), corpus)


def run_kmeans(dataset):
    """Cluster nplsa's default embeddings, centered on the whole set, given the topic count."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    vectors = load_encoder(DEFAULT_EMBEDDING_MODEL).encode_texts(dataset.texts)
    model = KMeans(dataset.topic_count, n_init=3, random_state=0)
    topics = model.fit_predict(normalize(vectors - vectors.mean(axis=0)))
    return Clustering(topics.tolist(), dataset.topic_count)


def run_bertopic(dataset):
    python_path = os.environ.get("BERTOPIC_PYTHON", sys.executable)
    request = {"texts": dataset.texts, "group_count": dataset.group_count}
    with tempfile.TemporaryDirectory() as directory:
        request_path = write_posts(Path(directory, "request.json"), [request])
        with request_path.open("rb") as stdin:
            script_path = Path(__file__).with_name("quality_bertopic.py")
            usage = measure_command(python_path, script_path, stdin=stdin)
    topics = json.loads(usage.output)
    return Clustering(topics, len(set(topics) - {-1}), cpu_seconds=usage.cpu_seconds)


def _convert_baseline(result, corpus):
    top_word_ids = metrics.get_top_word_ids(result.phi)
    top_words = [[corpus.words[word_id] for word_id in word_ids] for word_ids in top_word_ids]
    return Clustering(result.main_topics.tolist(), len(top_words), top_words)


NPLSA_METHODS = {
    "run": partial(run_nplsa, "run", ()),
    "run-embeddings": partial(run_nplsa, "run", ("--embeddings",)),
    "fit": partial(run_nplsa, "fit", ()),
    "fit-embeddings": partial(run_nplsa, "fit", ("--embeddings",)),
}
METHODS = NPLSA_METHODS | {
    "textclust": run_textclust,
    "lda": run_lda,
    "hdp": run_hdp,
    "kmeans": run_kmeans,
    "bertopic": run_bertopic,
}
