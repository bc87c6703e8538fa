"""What the tracker needs to know of a batch of posts, besides their assignments."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from nplsa.arrays.hashing import hash_authors
from nplsa.jit.types import Array, BoolArray, Float64Array, Int64Array
from nplsa.tracking.tables.columns import ObjectArray, concatenate_tables, to_object_array
from nplsa.tracking.tables.posts import KEY_COUNT

MAX_TEXT_LENGTH = 600
"""Characters stored of a post. It is above the displayed length, which is cut between graphemes."""


class PostBatch(NamedTuple):
    ids: Sequence[str | None]
    texts: Sequence[str]
    times: Float64Array
    """Seconds since 1970, or NaN."""
    author_hashes: Array
    original_ids: Sequence[str | None] | None = None
    """The id of the post that each row retweets, or None."""
    fingerprints: Array | None = None
    """Hashes of id and text, which identify a redelivery; 0 for a post without an id."""

    def take(self, rows: Int64Array) -> "PostBatch":
        row_list = rows.tolist()
        return PostBatch(
            ids=[self.ids[row] for row in row_list],
            texts=[self.texts[row] for row in row_list],
            times=self.times[rows],
            author_hashes=self.author_hashes[rows],
            original_ids=self.original_ids and [self.original_ids[row] for row in row_list],
            fingerprints=None if self.fingerprints is None else self.fingerprints[rows],
        )


class Deletions(NamedTuple):
    """Posts and accounts, of this batch or any other, that must no longer be shown."""

    post_ids: Collection[str] = ()
    authors: Collection[str] = ()

    def compute_keys(self) -> Int64Array:
        author_keys = _to_author_keys(hash_authors(list(self.authors)))
        keys = np.append(hash_authors(list(self.post_ids)).view(np.int64), author_keys)
        return np.asarray(keys[keys != 0])


NO_DELETIONS = Deletions()


class PostTexts(NamedTuple):
    """The posts of a batch whose text may be stored."""

    rows: Int64Array
    keys: Int64Array
    post_ids: ObjectArray
    texts: ObjectArray


class BatchMetadata(NamedTuple):
    times: Float64Array
    author_hashes: Array
    fingerprints: Array
    texts: PostTexts
    deletion_keys: Int64Array

    @classmethod
    def from_batch(
        cls, posts: PostBatch, text_mask: BoolArray, deletions: Deletions
    ) -> "BatchMetadata":
        """Keep the texts of ``text_mask``: the distinct posts that are not alone in their topic."""
        rows = np.flatnonzero(text_mask)
        selected = posts.take(rows)
        texts = [text[:MAX_TEXT_LENGTH] for text in selected.texts]
        keys = compute_post_keys(selected.ids, selected.original_ids or [], selected.author_hashes)
        fingerprints = posts.fingerprints
        return cls(
            times=posts.times,
            author_hashes=posts.author_hashes,
            fingerprints=np.zeros(len(text_mask), np.uint64)
            if fingerprints is None
            else fingerprints,
            texts=PostTexts(rows, keys, to_object_array(selected.ids), to_object_array(texts)),
            deletion_keys=deletions.compute_keys() if any(deletions) else np.zeros(0, np.int64),
        )

    @classmethod
    def concatenate(cls, batches: Sequence["BatchMetadata"]) -> "BatchMetadata":
        offsets = np.cumsum([0, *(len(batch.times) for batch in batches)])
        texts = [
            batch.texts._replace(rows=batch.texts.rows + offset)
            for batch, offset in zip(batches, offsets, strict=False)
        ]
        return cls(
            times=np.concatenate([batch.times for batch in batches]),
            author_hashes=np.concatenate([batch.author_hashes for batch in batches]),
            fingerprints=np.concatenate([batch.fingerprints for batch in batches]),
            texts=concatenate_tables(texts),
            deletion_keys=np.concatenate([batch.deletion_keys for batch in batches]),
        )


def compute_post_keys(
    post_ids: Sequence[str | None], original_ids: Sequence[str | None], author_hashes: Array
) -> Int64Array:
    """Return the deletion keys, shape (post_count, KEY_COUNT). ``original_ids`` may be empty."""
    keys = np.zeros((len(post_ids), KEY_COUNT), np.int64)
    keys[:, 0] = hash_authors(post_ids).view(np.int64)
    keys[: len(original_ids), 1] = hash_authors(original_ids).view(np.int64)
    keys[:, 2] = _to_author_keys(author_hashes)
    return keys


def _to_author_keys(author_hashes: Array) -> Int64Array:
    """Negate the hashes, so that an author and a post with the same id have different keys."""
    return -author_hashes.view(np.int64)
