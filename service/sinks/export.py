"""``--export``: every post with its final topic, as JSON lines or CSV.

A post's topic can merge or be dropped later, so batches are spooled to a temporary file during the
run and their ids are resolved at the end. Memory use does not depend on the number of posts.
"""

import codecs
import csv
import io
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

import msgspec
import numpy as np

from consumers.decoding.batch import DecodedBatch
from nplsa.inference.assignments import Assignments
from nplsa.jit.types import Float64Array, Int64Array
from nplsa.query.csv_output import escape_formula
from nplsa.query.snapshot import Snapshot
from service.sinks.encoding import rank_components
from service.sinks.targets import EXPORT_COLUMNS, open_replacement, translate_write_errors

NO_TOPIC = 0


class ExportBatch(NamedTuple):
    first_index: int
    ids: Sequence[str | None]
    times: Float64Array
    authors: Sequence[str | None]
    texts: Sequence[str]
    topic_ids: Int64Array

    @classmethod
    def from_posts(cls, first_index: int, posts: DecodedBatch, assignments: Assignments) -> Self:
        topic_ids, weights, _ = rank_components(assignments)
        texts = list(posts.texts)
        for row, text in posts.filtered_texts.items():
            texts[row] = text
        main_topics = np.where(weights[0] > 0, topic_ids[0], NO_TOPIC)
        return cls(first_index, posts.ids, posts.times, posts.authors, texts, main_topics)


class _Merges(NamedTuple):
    source_ids: Int64Array
    target_ids: Int64Array


class _Row(msgspec.Struct, gc=False):
    index: int
    id: str | None
    created_at: str | None
    author: str | None
    text: str
    topic: int | None
    label: str | None


class ExportSpool:
    """Anonymous temporary files beside the export, since the temporary directory may be in RAM."""

    def __init__(self, export_path: str) -> None:
        self._export_path = export_path
        self._directory = Path(export_path).resolve().parent
        self._max_topic_id = 0
        with translate_write_errors(export_path):
            self._batch_file = tempfile.TemporaryFile(dir=self._directory)  # noqa: SIM115
            self._merge_file = tempfile.TemporaryFile(dir=self._directory)  # noqa: SIM115
        self.first_index = 0
        """The number of posts that earlier runs consumed, which the spool does not hold."""

    def append_batch(self, batch: ExportBatch) -> None:
        self._append(self._batch_file, batch.first_index + len(batch.ids), batch, batch.topic_ids)

    def append_merges(
        self, post_count: int, source_ids: Int64Array, target_ids: Int64Array
    ) -> None:
        """Record the merges that the model made when it had consumed ``post_count`` posts."""
        if len(source_ids):
            all_ids = np.append(source_ids, target_ids)
            self._append(self._merge_file, post_count, _Merges(source_ids, target_ids), all_ids)

    def rewind(self, post_count: int) -> None:
        """Drop what was recorded after ``post_count`` posts, where a restart resumes."""
        for file in (self._batch_file, self._merge_file):
            end = 0
            for recorded_at, _ in _read_entries(file):
                if recorded_at > post_count:
                    break
                end = file.tell()
            file.truncate(file.seek(end))
        if not self._batch_file.tell():
            self.first_index = post_count

    def read_batches(self) -> Iterator[ExportBatch]:
        """Yield the batches in input order, with each merged topic id replaced by its successor."""
        with tempfile.TemporaryFile(dir=self._directory) as file:
            successors = np.memmap(file, np.int64, "w+", shape=self._max_topic_id + 1)
            for _, (source_ids, target_ids) in _read_entries(self._merge_file):
                successors[source_ids] = target_ids
            for _, batch in _read_entries(self._batch_file):
                topic_ids = batch.topic_ids
                while (next_ids := successors[topic_ids]).any():
                    topic_ids = np.where(next_ids, next_ids, topic_ids)
                yield batch._replace(topic_ids=topic_ids)

    def close(self) -> None:
        with translate_write_errors(self._export_path), self._batch_file, self._merge_file:
            pass

    def _append(self, file: BinaryIO, post_count: int, entry: object, ids: Int64Array) -> None:
        self._max_topic_id = int(ids.max(initial=self._max_topic_id))
        with translate_write_errors(self._export_path):
            pickle.dump((post_count, entry), file, pickle.HIGHEST_PROTOCOL)


def write_export(path: str, batches: Iterable[ExportBatch], snapshot: Snapshot) -> None:
    """Write a row for each post. A topic that ``snapshot`` does not list becomes null."""
    labels = snapshot.get_labels()
    is_csv = Path(path).suffix.lower() == ".csv"
    with open_replacement(path) as file:
        if is_csv:  # Without a byte order mark, Excel does not read UTF-8.
            file.write(codecs.BOM_UTF8 + ",".join(EXPORT_COLUMNS).encode() + b"\r\n")
        for batch in batches:
            topic_ids = snapshot.resolve_topic_ids(batch.topic_ids).tolist()
            columns: list[Iterable[object]] = [
                range(batch.first_index, batch.first_index + len(topic_ids)),
                batch.ids,
                _format_times(batch.times),
                batch.authors,
                batch.texts,
                [topic_id or None for topic_id in topic_ids],
                map(labels.get, topic_ids),
            ]
            if is_csv:
                escaped = (map(escape_formula, column) for column in columns)
                file.write(_encode_csv(zip(*escaped, strict=True)))
            else:
                file.write(msgspec.json.Encoder().encode_lines(map(_Row, *columns)))


def _read_entries(file: BinaryIO) -> Iterator[tuple[int, Any]]:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    while file.tell() < size:
        yield pickle.load(file)


def _encode_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """Text is always quoted, so that no other delimiter or line break can start a new cell."""
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return buffer.getvalue().encode(errors="replace")


def _format_times(times: Float64Array) -> list[str | None]:
    """Return ISO 8601 strings, with milliseconds only where a time has any; None for NaN."""
    milliseconds = (times * 1000).round().astype("datetime64[ms]")
    strings = np.datetime_as_string(milliseconds, timezone="UTC").tolist()
    return [None if text == "NaT" else text.replace(".000Z", "Z") for text in strings]
