"""The data sets of the quality benchmark, and the scores of a clustering of them."""

import csv
from collections import Counter
from functools import cached_property

import numpy as np
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from benchmarks.common import get_data_directory, get_dataset_path, read_posts
from nplsa.arrays.documents import Documents
from nplsa.text.matching import compute_word_keys
from nplsa.text.tokenizer import tokenize
from nplsa.text.vocabulary import Vocabulary

SHORT_TEXT_SETS = ("tweets", "tweets-t", "news", "news-t", "crisislex-t26", "semeval2016-topics")
LONG_TEXT_SETS = ("bbc", "cs-abstracts")
ALL_SETS = (*SHORT_TEXT_SETS, "events2012", "banking77", "airline", "agnews", *LONG_TEXT_SETS)

AIRLINE_FILE = "formats/csv-airline-excel-mangled.csv"
AIRLINE_REASONS = ("Luggage", "Cancelled Flight", "Late Flight", "Customer Service Issue")
AIRLINE_TOPIC_COUNT = 15
"""For methods that need a topic count. A third of the posts have no reason, and so no label."""
MAX_WORDS_PER_POST = 2000


class Dataset:
    """Texts and their labels, which are None where a post has none."""

    def __init__(self, name):
        self.name = name
        if name == "airline":
            self.path = get_data_directory() / AIRLINE_FILE
            with self.path.open(encoding="utf-8", errors="replace", newline="") as lines:
                records = list(csv.DictReader(lines))
            reasons = [record["negativereason"] for record in records]
            self.labels = ["Luggage" if "Luggage" in text else text or None for text in reasons]
            self.topic_count = AIRLINE_TOPIC_COUNT
        else:
            self.path = get_dataset_path(name)
            records = read_posts(self.path)
            self.labels = [record.get("label") for record in records]
            self.topic_count = len(set(self.labels) - {None})
        self.texts = [record["text"] for record in records]
        # The labels of agnews are broad sections, so topics are scored in as many groups.
        self.group_count = self.topic_count if name == "agnews" else None

    @cached_property
    def corpus(self):
        return TokenizedCorpus(self.texts)


class TokenizedCorpus:
    """Texts in nplsa's words, with the number of times that each post uses each word."""

    def __init__(self, texts):
        self._vocabulary = Vocabulary()
        posts = self._vocabulary.encode_posts(texts, MAX_WORDS_PER_POST, grow=True)
        self.words = self._vocabulary.get_words()
        tokens = tokenize(texts)
        token_word_ids = self._vocabulary.state.find_keys(tokens.hashes)
        self.bags = []
        for word_ids, token_ids in zip(
            np.split(posts.indices, posts.indptr[1:-1]),
            np.split(token_word_ids, tokens.indptr[1:-1]),
            strict=True,
        ):
            counts = Counter(token_ids.tolist())
            self.bags.append({self.words[word]: counts[word] for word in word_ids.tolist()})
        counts = np.array([count for bag in self.bags for count in bag.values()])
        self.posts = Documents.from_csr(posts.indptr, posts.indices, counts)

    def find_word_ids(self, words):
        """Return the ids of those of ``words`` that are in the corpus, in any spelling."""
        word_ids = self._vocabulary.state.find_keys(compute_word_keys(words))
        return word_ids[word_ids >= 0]


def compute_agreement(labels, topics):
    """Return NMI and ARI over the posts that have a label, or None if there is no such post."""
    pairs = _select_labelled(labels, topics)
    if not pairs:
        return None
    columns = list(zip(*pairs, strict=True))
    return normalized_mutual_info_score(*columns), adjusted_rand_score(*columns)


def compute_best_f1_scores(labels, topics, scored_labels):
    """Return the best F1 of any topic for each of ``scored_labels``, among labelled posts.

    Posts without a topic, marked -1, are not a topic.
    """
    pairs = _select_labelled(labels, topics)
    pair_counts = Counter(pairs)
    label_counts = Counter(label for label, _ in pairs)
    topic_counts = Counter(topic for _, topic in pairs if topic != -1)
    return [
        max(
            (
                2 * pair_counts[label, topic] / (label_counts[label] + post_count)
                for topic, post_count in topic_counts.items()
            ),
            default=0.0,
        )
        for label in scored_labels
    ]


def _select_labelled(labels, topics):
    return [pair for pair in zip(labels, topics, strict=True) if pair[0] is not None]
