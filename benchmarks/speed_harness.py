"""What the parts of the speed benchmark share: inputs, the peer, and steady-state timing."""

import gzip
import time
from functools import cache
from itertools import count, islice

import numpy as np
import vowpalwabbit
from xopen import xopen

from benchmarks.common import CLI_PATH, get_dataset_path, measure_command, read_posts
from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.text.vocabulary import Vocabulary

STARTUP_POST_COUNT = 200
"""The time for this many posts is the start-up time, which is subtracted from both sides."""


class Harness:
    """``scale`` multiplies the sizes of inputs and the durations; use less than 1 only to check."""

    def __init__(self, directory, scale, repeat_count):
        self.directory = directory
        self.repeat_count = repeat_count
        self._scale = scale
        self._name_numbers = count()
        self.get_posts = cache(lambda name: read_posts(self.get_path(name)))
        self._get_peer_timer = cache(self._make_peer_timer)

    def scale(self, size):
        return max(round(size * self._scale), 1)

    def make_name(self):
        """Return a new name for a file, a topic or a state."""
        return f"speed{next(self._name_numbers)}"

    def get_path(self, name, post_count=None):
        """Return the compressed data set, or a copy of its first ``post_count`` posts."""
        if post_count is None and self._scale >= 1:
            return get_dataset_path(name)
        path = self.directory / f"{name}-{post_count}.jsonl.gz"
        if not path.exists():
            with xopen(get_dataset_path(name), "rb") as lines:
                content = b"".join(islice(lines, post_count or self.scale(400_000)))
            path.write_bytes(gzip.compress(content, 1))
        return path

    def compare_with_peer(self, name, measure):
        """Describe the pair of runs with the median ratio of CPU time, since machines drift.

        ``measure(post_count)`` returns the CPU seconds for the first ``post_count`` posts of the
        data set ``name``, or for all of them if it is None.
        """
        measure_peer, peer_startup = self._get_peer_timer(name)
        startup = min(measure(STARTUP_POST_COUNT) for _ in range(2))
        pairs = [
            (measure_peer(None) - peer_startup, measure(None) - startup)
            for _ in range(self.repeat_count)
        ]
        peer_seconds, seconds = select_median_pair(pairs)
        post_count = len(self.get_posts(name)) - STARTUP_POST_COUNT
        return (
            f"{peer_seconds / seconds:.2f}× ({post_count / seconds:,.0f} posts per CPU-second "
            f"against {post_count / peer_seconds:,.0f}; "
            f"start-up {startup:.2f} s against {peer_startup:.2f} s)"
        )

    def _make_peer_timer(self, name):
        """Return a timer of Vowpal Wabbit's LDA (K = 100, numbered words), and its start-up."""
        texts = [post["text"] for post in self.get_posts(name)]
        posts = Vocabulary().encode_posts(texts, DEFAULT_PARAMS.max_words_per_post, grow=True)
        rows = np.split(posts.indices, posts.indptr[1:-1])
        lines = [f"| {' '.join(map(str, row.tolist()))}\n" for row in rows if len(row)]
        options = f"--lda 100 --lda_D {len(lines)} --minibatch 256 -b 18 --quiet"
        paths = {size: self.directory / self.make_name() for size in (STARTUP_POST_COUNT, None)}
        for size, path in paths.items():
            path.write_text("".join(lines[:size]))

        def measure_peer(post_count):
            start_time = time.process_time()
            vowpalwabbit.Workspace(f"{options} -d {paths[post_count]}").finish()
            return time.process_time() - start_time

        return measure_peer, min(measure_peer(STARTUP_POST_COUNT) for _ in range(2))


def select_median_pair(pairs):
    return sorted(pairs, key=lambda pair: pair[0] / pair[1])[len(pairs) // 2]


def measure_cli(*arguments):
    """Return the CPU seconds of an nplsa command, including its child processes."""
    return measure_command(CLI_PATH, *arguments).cpu_seconds


def generate_topic_introductions(corpus, topic_count):
    """Yield lists of texts in which ``topic_count`` synthetic topics appear, 100 at a time."""
    for first in range(0, topic_count, 100):
        themes = np.repeat(np.arange(first, min(first + 100, topic_count)), 12)
        yield corpus.make_posts(corpus.random.permutation(themes))
