"""Admission of posts to the window: duplicates, prolific authors and the clock.

Retweets, near copies and prolific authors must not outweigh everyone else.
"""

from typing import NamedTuple

import numpy as np

from nplsa.arrays.documents import Documents
from nplsa.arrays.hashing import HASH_MULTIPLIER
from nplsa.inference.tables import NO_TOPIC, Record, copy_array, define_record
from nplsa.inference.window import Window
from nplsa.jit.decorators import jitable_inline, kernel
from nplsa.jit.types import Array, BoolArray, Float64Array, Int64Array, UInt32Array

NO_POST = -1
HISTORY_SIZE = 2**18
"""The number of fingerprints, and of distinct posts whose topic a duplicate can still receive."""
AUTHOR_SLOT_BITS = 16
MAX_SHORT_LENGTH = 40
"""A post with more words is a duplicate only if it is the same throughout."""
MAX_NEW_WORD_FRACTION = 0.2
"""Up to this fraction of unseen words is ignored: spam adds them to look different."""
MIN_AUTHOR_WEIGHT = 0.01
MAX_TICK_STEP = 150_000.0

COUNTERS = define_record(
    post_count="i8",  # distinct posts
    input_count="i8",  # all posts since the last compaction
    known_word_count="i8",
    authored_count="i8",  # posts in the window that have an author
    author_count="i8",  # distinct authors in the window
    time="f8",  # in ticks
    timestamp="f8",  # the latest post time in seconds, or 0
)
FINGERPRINT = define_record(
    checksum="u4",
    number="u4",  # the low bits of the post's number
)


class Admission(NamedTuple):
    counters: Array
    """One ``COUNTERS`` record."""
    fingerprints: Array
    """``FINGERPRINT``, shape (HISTORY_SIZE,): a cache in which a new entry replaces the old one."""
    post_topics: UInt32Array
    """Shape (HISTORY_SIZE,): the main topic of each post that has left the window, by number."""
    author_counts: UInt32Array
    """The number of posts in the window, by the high bits of the author's hash."""

    @classmethod
    def allocate(cls) -> "Admission":
        return cls(
            counters=np.zeros(1, COUNTERS),
            fingerprints=np.zeros(HISTORY_SIZE, FINGERPRINT),
            post_topics=np.zeros(HISTORY_SIZE, np.uint32),
            author_counts=np.zeros(2**AUTHOR_SLOT_BITS, np.uint32),
        )

    def copy(self) -> "Admission":
        return Admission._make(map(copy_array, self))

    def remember_topics(self, posts: Array) -> None:
        """Record the main topics of ``posts``, which are leaving the window."""
        self.post_topics[posts["number"] % HISTORY_SIZE] = posts["topics"][:, 0]


class PostColumns(NamedTuple):
    """What admission needs of each post besides its words. All have shape (post_count,)."""

    timestamps: Float64Array
    """Seconds since 1970, or 0."""
    authors: Array
    """Hashes, or 0."""
    numbers: Int64Array
    """Output: the number of the post or of its original, or ``NO_POST`` if it has no words."""
    is_unique: BoolArray
    """Output."""


@kernel
def admit_posts(
    admission: Admission,
    window: Window,
    row_count: int,
    posts: Documents,
    columns: PostColumns,
    word_keys: Array,
    params: Array,
) -> int:
    """Append the posts that are not duplicates to ``window``, and return its new row count.

    Args:
        window: Has ``row_count`` rows, and capacity for all ``posts``.
        word_keys: Shape (word_count,): hashes that, unlike word ids, survive a compaction.
        params: One ``PARAMS`` record.
    """
    counters = admission.counters[0]
    for index in range(len(columns.numbers)):
        start = np.int64(posts.indptr[index])
        end = np.int64(posts.indptr[index + 1])
        columns.numbers[index] = NO_POST
        if start == end:
            continue
        hashes = _hash_words(posts, start, end, word_keys, counters, params[0])
        for fingerprint_hash in hashes:
            original = _find_original(admission, fingerprint_hash, row_count)
            columns.numbers[index] = max(columns.numbers[index], original)
        if columns.numbers[index] != NO_POST:
            continue
        columns.numbers[index] = counters.post_count
        columns.is_unique[index] = True
        for fingerprint_hash in hashes:
            fingerprint = _get_fingerprint(admission, fingerprint_hash)
            fingerprint.checksum = np.uint32(fingerprint_hash >> np.uint64(14))
            fingerprint.number = counters.post_count

        post = window.posts[row_count]
        post.number = counters.post_count
        post.time = _advance_clock(counters, columns.timestamps[index], params[0])
        post.author = columns.authors[index]
        post.weight = posts.sample_weights[index]
        post.weight *= _weigh_author(admission, window.posts, row_count, params[0])
        post.author_count = counters.author_count
        if row_count:
            post.start = window.posts[row_count - 1].start + window.posts[row_count - 1].length
        post.length = end - start
        for offset in range(end - start):
            token = window.tokens[post.start + offset]
            token.word = posts.indices[start + offset]
            token.word_count = posts.counts[start + offset]
            counters.known_word_count = max(counters.known_word_count, token.word + 1)
        counters.post_count += 1
        row_count += 1
    counters.input_count += len(columns.numbers)
    return row_count


@jitable_inline
def _hash_words(
    posts: Documents, start: np.int64, end: np.int64, keys: Array, counters: Record, params: Record
) -> tuple[np.uint64, np.uint64]:
    """Return the hash of a post's words, and the hash without its few new words."""
    if end - start <= MAX_SHORT_LENGTH:
        end = min(end, start + np.int64(params.duplicate_prefix_length))
    full_hash = HASH_MULTIPLIER
    known_hash = HASH_MULTIPLIER
    new_count = 0
    for entry in range(start, end):
        word = posts.indices[entry]
        term = keys[word] + np.uint64(np.float32(posts.counts[entry]).view(np.uint32))
        full_hash = (full_hash >> np.uint64(29) ^ full_hash ^ term) * HASH_MULTIPLIER
        if word < counters.known_word_count:
            known_hash = (known_hash >> np.uint64(29) ^ known_hash ^ term) * HASH_MULTIPLIER
        else:
            new_count += 1
    has_few_new = new_count <= MAX_NEW_WORD_FRACTION * (end - start)
    return full_hash, known_hash if has_few_new else full_hash


@jitable_inline
def _get_fingerprint(admission: Admission, fingerprint_hash: np.uint64) -> Record:
    return admission.fingerprints[(fingerprint_hash >> np.uint64(46)) % np.uint64(HISTORY_SIZE)]


@jitable_inline
def _find_original(admission: Admission, fingerprint_hash: np.uint64, row_count: int) -> int:
    """Return the number of the post with this hash if it still has a topic, or ``NO_POST``."""
    fingerprint = _get_fingerprint(admission, fingerprint_hash)
    if fingerprint.checksum != np.uint32(fingerprint_hash >> np.uint64(14)):
        return NO_POST
    post_count = admission.counters[0].post_count
    age = np.int64(np.uint32(post_count - fingerprint.number))
    number = post_count - age
    is_remembered = age <= HISTORY_SIZE and admission.post_topics[number % HISTORY_SIZE] != NO_TOPIC
    return int(number) if age > 0 and (age <= row_count or is_remembered) else NO_POST


@jitable_inline
def _advance_clock(counters: Record, timestamp: float, params: Record) -> float:
    elapsed = timestamp - counters.timestamp if counters.timestamp else 0.0
    counters.time += min(max(elapsed / params.seconds_per_tick, 1.0), MAX_TICK_STEP)
    counters.timestamp = max(counters.timestamp, timestamp)
    return float(counters.time)


@jitable_inline
def _weigh_author(admission: Admission, posts: Array, row: int, params: Record) -> float:
    """Count the author of ``row``, and return the post's weight.

    Posts weigh less once their author has a few times as many in the window as the mean author.
    In the archive of one author, every post therefore has full weight.
    """
    counters = admission.counters[0]
    shift = np.uint64(64 - AUTHOR_SLOT_BITS)
    leaving_row = row - np.int64(params.window_posts)
    if leaving_row >= 0 and posts[leaving_row].author:
        slot = posts[leaving_row].author >> shift
        admission.author_counts[slot] -= 1
        counters.authored_count -= 1
        counters.author_count -= admission.author_counts[slot] == 0
    if not posts[row].author:
        return 1.0
    slot = posts[row].author >> shift
    admission.author_counts[slot] += 1
    counters.authored_count += 1
    counters.author_count += admission.author_counts[slot] == 1
    quota = params.author_quota * counters.authored_count / counters.author_count
    return float(max(min(quota / admission.author_counts[slot], 1.0) ** 2, MIN_AUTHOR_WEIGHT))
