"""Decoding of chunks of records into columns of posts."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from consumers.base import Chunk
from consumers.decoding.file_chunk import FileChunk
from consumers.decoding.markup import clean_texts
from consumers.decoding.options import InputOptions
from consumers.decoding.post import DecodeFailure, Post, SkippedRecord, to_identifier
from consumers.decoding.schemas.bluesky import RepositoryPost
from consumers.decoding.selection.sample import MAX_SAMPLE_RECORDS
from consumers.decoding.skip_reasons import SkipReason
from consumers.decoding.source_decoder import SourceDecoder
from consumers.decoding.timestamps import TimestampParser
from nplsa.errors import NplsaError
from nplsa.jit.types import Array, Float64Array

log = logging.getLogger(__name__)

PLAIN_TEXT = re.compile(r"\s*[^\s{\[\"\x00-\x1f\ufffd][^\x00-\x08\x0e-\x1f\ufffd]*")
DELETED_AUTHOR = "[deleted]"
MAX_RESYNC_REVISIONS = 10_000


class RejectedRecord(NamedTuple):
    location: str
    failure: DecodeFailure
    record: bytes


@dataclass
class DecodedBatch:
    """A row for each post, and one for each record that holds none."""

    ids: Sequence[str | None] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    times: Float64Array = field(default_factory=lambda: np.zeros(0))
    authors: list[str | None] = field(default_factory=list)
    languages: list[Any] = field(default_factory=list)
    original_ids: Sequence[str | None] = field(default_factory=list)
    """The id of the post that each row retweets or boosts."""
    fingerprints: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    """A hash of each row's id and text; 0 for a row without an id."""
    skipped: dict[int, str] = field(default_factory=dict)
    """The ``SkipReason`` value of each row that is not to be learned. Its text is empty."""
    filtered_texts: dict[int, str] = field(default_factory=dict)
    """The texts of the rows that the user's filters skipped."""
    rejected: list[RejectedRecord] = field(default_factory=list)
    deleted_ids: list[str] = field(default_factory=list)
    deleted_authors: list[str] = field(default_factory=list)
    """The accounts that were deleted, deactivated or made private."""
    spans: list[tuple[Chunk, Sequence[int]]] = field(default_factory=list)
    """Each chunk, with the index of the record that each of its rows came from."""

    def get_locations(self) -> list[str]:
        return [chunk.get_location(index) for chunk, indices in self.spans for index in indices]


class BatchDecoder:
    def __init__(
        self,
        options: InputOptions,
        date_orders: dict[str, list[str]] | None = None,
        json_seen: bool = False,
    ) -> None:
        self.timestamp_parser = TimestampParser(
            options.date_order, date_orders or {}, options.timezone
        )
        self.json_seen = json_seen
        """Until a message is JSON, Kafka's messages may be plain text."""
        self._fields = options.fields
        self._live_decoders: dict[str, SourceDecoder] = {}
        self._file_decoder = SourceDecoder(options.fields)
        self._descriptions: set[str] = set()
        self._resync_revisions: dict[tuple[str, str], None] = {}

    def decode(self, chunks: list[Chunk]) -> DecodedBatch:
        posts: list[Any] = []
        batch = DecodedBatch()
        times = [batch.times]
        for origin, group in groupby(chunks, lambda chunk: chunk.origin):
            source_chunks = list(group)
            decoder = self._prepare_decoder(source_chunks)
            start = len(posts)
            for chunk in source_chunks:
                posts += self._decode_chunk(decoder, chunk, len(posts), batch)
            read_all_times = decoder.read_all_times if decoder.file.read_again else None
            values = [post.time for post in posts[start:]]
            times.append(self.timestamp_parser.parse(values, origin, read_all_times))
        batch.times = _bound_times(np.concatenate(times), batch.spans)
        batch.ids = _to_identifiers([post.id for post in posts])
        batch.texts = [post.text for post in posts]
        batch.authors = _to_identifiers([post.author for post in posts])
        if DELETED_AUTHOR in batch.authors:
            batch.authors = [None if name == DELETED_AUTHOR else name for name in batch.authors]
        batch.languages = [post.lang for post in posts]
        batch.original_ids = _to_identifiers([post.original_id for post in posts])
        batch.skipped |= dict.fromkeys(clean_texts(batch.texts), SkipReason.PLACEHOLDER.value)
        batch.fingerprints = _compute_fingerprints(batch.ids, batch.texts)
        return batch

    def _prepare_decoder(self, chunks: list[Chunk]) -> SourceDecoder:
        """Return the decoder of the source of ``chunks``, and log its fields when they are new."""
        first_chunk = chunks[0]
        origin = first_chunk.origin
        file = first_chunk.file if isinstance(first_chunk, FileChunk) else None
        if file and file.read_again:
            if self._file_decoder.file is not file:
                self._file_decoder = SourceDecoder(self._fields, file)
            decoder = self._file_decoder
        elif origin in self._live_decoders:
            decoder = self._live_decoders[origin]
        else:
            decoder = self._live_decoders[origin] = SourceDecoder(self._fields, file)
        decoder.update_sample(
            [record for chunk in chunks for record in chunk.records[:MAX_SAMPLE_RECORDS]]
        )
        if decoder.ambiguity and decoder.file.read_again:
            raise NplsaError(f"{origin}: {decoder.ambiguity}")
        if (description := decoder.describe()) and description not in self._descriptions:
            self._descriptions.add(description)
            log.info("reading %s: %s", origin, description)
            for option in decoder.missing_options:
                log.warning("%s: none of the first records has the field of %s", origin, option)
        return decoder

    def _decode_chunk(
        self, decoder: SourceDecoder, chunk: Chunk, first_row: int, batch: DecodedBatch
    ) -> list[Any]:
        """Return a post for each row of ``chunk``, and add what else it holds to ``batch``."""
        results, is_flat = decoder.decode(chunk.records, chunk.byte_count)
        if chunk.from_broker and not self.json_seen:
            self._decode_plain_texts(chunk, results)
        span_chunk = _without_file_info(chunk)
        if is_flat or {SkippedRecord, DecodeFailure, list, RepositoryPost}.isdisjoint(
            map(type, results)
        ):
            batch.spans.append((span_chunk, range(len(results))))
            return results
        posts: list[Any] = []
        record_indices: list[int] = []
        for index, result in enumerate(results):
            for row in result if type(result) is list else (result,):
                if (
                    type(row) is RepositoryPost
                    and (row.author, row.revision) in self._resync_revisions
                ):
                    row = SkippedRecord()
                if isinstance(row, SkippedRecord):
                    self._record_notice(row, batch)
                elif isinstance(row, DecodeFailure):
                    location = chunk.get_location(index)
                    batch.rejected.append(RejectedRecord(location, row, chunk.records[index]))
                if isinstance(row, tuple):
                    batch.skipped[first_row + len(posts)] = row.reason.value  # type: ignore[attr-defined]
                    row = Post("", getattr(row, "id", None))
                posts.append(row)
                record_indices.append(index)
        batch.spans.append((span_chunk, record_indices))
        return posts

    def _record_notice(self, notice: SkippedRecord, batch: DecodedBatch) -> None:
        if notice.deleted_id:
            batch.deleted_ids.append(notice.deleted_id)
        if notice.deleted_author:
            batch.deleted_authors.append(notice.deleted_author)
        if notice.resync_revision:
            self._resync_revisions[notice.resync_revision] = None
            if len(self._resync_revisions) > MAX_RESYNC_REVISIONS:
                del self._resync_revisions[next(iter(self._resync_revisions))]

    def _decode_plain_texts(self, chunk: Chunk, results: list[Any]) -> None:
        self.json_seen = any(record.lstrip()[:1] == b"{" for record in chunk.records)
        for index, result in enumerate([] if self.json_seen else results):
            if isinstance(result, DecodeFailure) and result.reason is SkipReason.MALFORMED:
                text = chunk.records[index].decode(errors="replace")
                if PLAIN_TEXT.fullmatch(text):
                    results[index] = Post(text)


def _without_file_info(chunk: Chunk) -> Chunk:
    """A batch is sent between processes, and must not take its file's sample along."""
    if not isinstance(chunk, FileChunk):
        return chunk
    return Chunk(
        records=chunk.records,
        origin=chunk.origin,
        offsets=chunk.offsets,
        source_name=chunk.source_name,
        byte_count=chunk.byte_count,
    )


def _bound_times(times: Float64Array, spans: list[tuple[Chunk, Sequence[int]]]) -> Float64Array:
    """A post is no later than its source's timestamp, which also stands in for a missing time."""
    start = 0
    for chunk, indices in spans:
        rows = slice(start, start + len(indices))
        if chunk.timestamps is not None:
            is_one_to_one = len(indices) == len(chunk.timestamps)
            bounds = chunk.timestamps if is_one_to_one else chunk.timestamps[np.array(indices)]
            times[rows] = np.fmin(times[rows], bounds)
        start = rows.stop
    return times


def _compute_fingerprints(ids: Sequence[str | None], texts: list[str]) -> Array:
    """Checkpoints hold these hashes, so they are the same in every process and release."""
    encoded_pairs = map(msgspec.msgpack.Encoder().encode, zip(ids, texts, strict=True))
    fingerprints = np.fromiter(map(xxh3_64_intdigest, encoded_pairs), np.uint64, len(texts))
    if not all(ids):
        fingerprints *= np.fromiter(map(bool, ids), bool, len(ids))
    return fingerprints


def _to_identifiers(values: list[Any]) -> list[Any]:
    if set(map(type, values)) <= {str, type(None)}:
        return values
    return list(map(to_identifier, values))
