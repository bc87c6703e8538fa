"""The paper's experiments as one figure, docs/paper.png: python -m benchmarks.paper"""

import time
from collections import deque
from itertools import islice
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from benchmarks.common import get_dataset_path, read_posts
from nplsa import NPLSA
from nplsa.batch import dense_plsa, metrics
from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.reporting.query_model import estimate_corpus_query_model
from nplsa.text.vocabulary import Vocabulary
from tests.support.dense import to_documents
from tests.support.feeds import make_paper_corpus

QUERIES = ("data mining", "frequent pattern mining")
SYNTHETIC_WORD_COUNT = 1000
MAX_QUERY_TOPIC_COUNT = 150
MIN_DOCUMENT_FREQUENCY = 10


def plot_topic_growth(diversity_axes, error_axes, epsilon_axes):
    for seed in range(5):
        counts, true_topics = make_paper_corpus(seed)
        posts = to_documents(counts)
        steps = islice(dense_plsa.grow_topics(posts, SYNTHETIC_WORD_COUNT), 1, 40)
        models, divergences = zip(*steps, strict=True)
        topic_counts = [model.topic_count for model in models]
        diversities = [dense_plsa.compute_diversity(model.phi) for model in models]
        errors = [metrics.compute_topic_quality_error(model.phi, true_topics.T) for model in models]
        diversity_axes.plot(topic_counts, diversities)
        error_axes.plot(topic_counts, errors)
        epsilon_axes.plot(topic_counts, divergences)
        final_model = dense_plsa.run_algorithm_2(posts, SYNTHETIC_WORD_COUNT)
        print(f"seed {seed}: Algorithm 2 stops at {final_model.topic_count}")
    diversity_axes.set(title="Diversity (Eq. 8), five synthetic corpora", xlabel="topics")
    error_axes.set(title="Topic quality error", xlabel="topics")
    epsilon_axes.set(title="ε: the largest Δ, in nats", xlabel="topics")


def plot_order_sensitivity(axes):
    counts, _ = make_paper_corpus(0)
    topic_counts = []
    for seed in range(20):
        posts = to_documents(np.random.default_rng(seed).permutation(counts))
        iterations = dense_plsa.run_algorithm_1(posts, SYNTHETIC_WORD_COUNT, epsilon=250)
        final_model, _ = deque(iterations, maxlen=1).pop()
        topic_counts.append(final_model.topic_count)
    print("Algorithm 1 in 20 orders:", sorted(topic_counts))
    axes.hist(topic_counts)
    axes.set(title="Algorithm 1 (ε = 250) in 20 orders", xlabel="topics", ylabel="runs")


def plot_cpu_time(axes):
    counts, _ = make_paper_corpus(0)
    posts = to_documents(counts)
    methods = {
        "nplsa fit": lambda: NPLSA().fit(counts),
        "Algorithm 2": lambda: dense_plsa.run_algorithm_2(posts, SYNTHETIC_WORD_COUNT),
        "PLSA, K = 1…30": lambda: [
            dense_plsa.fit_plsa(posts, SYNTHETIC_WORD_COUNT, topic_count)
            for topic_count in range(1, 31)
        ],
    }
    for name, fit_method in methods.items():
        fit_method()  # compiles the kernels
        start_time = time.process_time()
        fit_method()
        cpu_seconds = time.process_time() - start_time
        axes.bar(name, cpu_seconds)
        print(f"{name}: {cpu_seconds:.2f} s")
    axes.set(title="CPU seconds to find the topic count")


def plot_query_distance(axes):
    texts = [post["text"] for post in read_posts(get_dataset_path("cs-abstracts"))]
    vocabulary = Vocabulary()
    posts = vocabulary.encode_posts(texts, DEFAULT_PARAMS.max_words_per_post, grow=True)
    vocabulary.select_words(np.bincount(posts.indices) >= MIN_DOCUMENT_FREQUENCY)
    posts = vocabulary.encode_posts(texts, DEFAULT_PARAMS.max_words_per_post, grow=False)
    posts = posts.take(np.flatnonzero(posts.lengths))
    query_models = {
        query: estimate_corpus_query_model(query, vocabulary.state, posts)[:, None]
        for query in QUERIES
    }

    diversities = []
    distances = {query: [] for query in QUERIES}
    for model, _ in islice(dense_plsa.grow_topics(posts, vocabulary.size), MAX_QUERY_TOPIC_COUNT):
        diversities.append(dense_plsa.compute_diversity(model.phi))
        for query, query_model in query_models.items():
            distances[query].append(np.linalg.norm(model.phi - query_model, axis=0).min())
    print(
        f"abstracts: diversity is highest at {np.argmax(diversities) + 1} "
        f"of {MAX_QUERY_TOPIC_COUNT} topics"
    )
    for query in QUERIES:
        axes.plot(np.arange(MAX_QUERY_TOPIC_COUNT) + 1, distances[query], label=query)
        print(
            f"{query}: nearest at {np.argmin(distances[query]) + 1} topics; "
            f"nplsa fit --like gives {NPLSA(like=query).fit(texts).n_topics_}"
        )
    axes.legend()
    axes.set(title="Distance to the query (Eq. 9), abstracts", xlabel="topics")


if __name__ == "__main__":
    figure, panels = plt.subplots(2, 3, figsize=(13, 7), layout="constrained")
    plot_topic_growth(*panels[0])
    plot_order_sensitivity(panels[1, 0])
    plot_cpu_time(panels[1, 1])
    plot_query_distance(panels[1, 2])
    figure.savefig(Path(__file__).parents[1] / "docs" / "paper.png", dpi=80)
