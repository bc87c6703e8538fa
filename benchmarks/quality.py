"""The quality of nplsa's topics beside that of other methods.

python -m benchmarks.quality [--sets NAME ...] [--methods NAME ... | --no-peers]

For the method bertopic, set BERTOPIC_PYTHON to the interpreter of the environment that
benchmarks/quality_bertopic.py describes.
"""

import argparse
from collections import Counter

import numpy as np

from benchmarks.common import print_table
from benchmarks.quality_data import (
    AIRLINE_REASONS,
    ALL_SETS,
    LONG_TEXT_SETS,
    SHORT_TEXT_SETS,
    Dataset,
    compute_agreement,
    compute_best_f1_scores,
)
from benchmarks.quality_methods import METHODS, NPLSA_METHODS
from nplsa import NPLSA
from nplsa.batch import metrics
from tests.support.feeds import make_paper_corpus

SYNTHETIC_SET = "synthetic"
BERTOPIC_SETS = ("news", "banking77", "airline", "agnews")
HEADINGS = ("Set", "Method", "NMI", "ARI", "Mean F1", "NPMI", "Topics", "Outliers", "CPU s")
MIN_CLUSTER_SIZE = 5
"""A post with no topic, or in a smaller one, counts as an outlier."""


def get_default_methods(set_name):
    if set_name in LONG_TEXT_SETS:
        return ["run", "fit", "lda", "hdp"]
    methods = ["run", "run-embeddings"]
    if set_name not in (*SHORT_TEXT_SETS, "events2012"):
        methods += ["fit", "fit-embeddings"]
    methods += ["textclust", "lda", "hdp", "kmeans"]
    return [*methods, "bertopic"] if set_name in BERTOPIC_SETS else methods


def measure_dataset(set_name, methods):
    """Yield a table row for each of ``methods``."""
    dataset = Dataset(set_name)
    if set_name in LONG_TEXT_SETS and {"lda", "kmeans"} & set(methods):
        dataset.topic_count = METHODS["fit"](dataset).topic_count  # labels are coarse or absent
    for method in methods:
        yield format_row(dataset, method, METHODS[method](dataset))


def format_row(dataset, method, clustering):
    cells = dict.fromkeys(HEADINGS, "")
    cells["Set"] = dataset.name
    if dataset.group_count:
        cells["Set"] += f", {dataset.group_count} groups"
    cells["Method"] = f"**nplsa {method}**" if method in NPLSA_METHODS else method
    cells["Topics"] = clustering.topic_count
    sizes = Counter(clustering.topics)
    outlier_count = sum(size for id_, size in sizes.items() if id_ == -1 or size < MIN_CLUSTER_SIZE)
    cells["Outliers"] = f"{outlier_count / len(clustering.topics):.0%}"
    if scores := compute_agreement(dataset.labels, clustering.topics):
        cells["NMI"], cells["ARI"] = (f"{score:.3f}" for score in scores)
    if dataset.name == "airline":
        scores = compute_best_f1_scores(dataset.labels, clustering.topics, AIRLINE_REASONS)
        cells["Mean F1"] = f"{np.mean(scores):.3f} ({' '.join(f'{f1:.2f}' for f1 in scores)})"
    if clustering.top_words:
        cells["NPMI"] = f"{compute_coherence(dataset.corpus, clustering.top_words):.2f}"
    if clustering.cpu_seconds:
        cells["CPU s"] = f"{clustering.cpu_seconds:.1f}"
    return cells.values()


def compute_coherence(corpus, top_words):
    """Return the mean NPMI of the topics that have a full list of top words."""
    word_count = metrics.TOP_WORD_COUNT
    rows = [corpus.find_word_ids(words)[:word_count] for words in top_words]
    word_ids = np.array([row for row in rows if len(row) == word_count], int).reshape(
        -1, word_count
    )
    return metrics.compute_coherence(word_ids, corpus.posts)


def measure_synthetic_corpus(seed):
    counts, true_topics = make_paper_corpus(seed)
    model = NPLSA().fit(counts)
    error = metrics.compute_topic_quality_error(model.components_.T, true_topics.T)
    return seed, model.n_topics_, f"{error:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    set_names = (*ALL_SETS, SYNTHETIC_SET)
    parser.add_argument("--sets", nargs="+", choices=set_names, default=set_names)
    parser.add_argument("--methods", nargs="+", choices=METHODS, help="default: depends on the set")
    parser.add_argument("--no-peers", action="store_true", help="run only nplsa's methods")
    arguments = parser.parse_args()

    def select_methods(set_name):
        methods = arguments.methods or get_default_methods(set_name)
        return [method for method in methods if method in NPLSA_METHODS or not arguments.no_peers]

    if real_sets := [name for name in arguments.sets if name != SYNTHETIC_SET]:
        rows = (row for name in real_sets for row in measure_dataset(name, select_methods(name)))
        print_table(HEADINGS, rows)
    if SYNTHETIC_SET in arguments.sets:
        rows = map(measure_synthetic_corpus, range(100, 105))
        print_table(("Seed", "Topics, of 20", "TQE"), rows)


if __name__ == "__main__":
    main()
