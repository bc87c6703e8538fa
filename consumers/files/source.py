"""The source for a file, a directory or a pipe."""

import queue
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from zlib_ng.zlib_ng import crc32

from consumers.address import STANDARD_INPUT
from consumers.base import Chunk, PollLimit, Source
from consumers.decoding.file_chunk import FileChunk
from consumers.decoding.options import InputOptions
from consumers.files.blocks import BLOCK_BYTES
from consumers.files.reader import FileReader
from nplsa.errors import NplsaError

DRAIN_POLL_TIMEOUT = 0.2
DRAIN_TIMEOUT = 10.0
UNLIMITED = PollLimit(record_count=1 << 62, byte_count=1 << 62)


class FileSource(Source):
    """A position is a count of records and their checksum, so that a changed file is noticed."""

    def __init__(self, name: str, options: InputOptions) -> None:
        path = None if name == STANDARD_INPUT else Path(name)
        self._reader = FileReader(path, options)
        self.is_live = self._reader.is_pipe
        self.name = str(path.resolve()) if path else name
        self._display_name = name if path else "standard input"
        self._source_name: str | None = self._display_name
        self._file_size = path.stat().st_size if path and path.is_file() else 0
        self._groups = self._reader.read_groups()
        self._pipe_thread = _PipeReaderThread(self._groups) if self.is_live else None
        self._pending_records: list[bytes] = []
        self._record_count = 0
        self._checksum = 0
        self._last_length = 0

    def open(self, position: Any) -> None:
        if position is None or not position["lines"]:
            return
        self._source_name = None
        last_index = position["lines"] - 1
        while self._record_count < last_index and not self.ended:
            self._take_records(PollLimit(last_index - self._record_count, BLOCK_BYTES), None)
        if self._fill_pending(None):
            last_record = self._pending_records[0]
            length = position["last_length"]
            if crc32(last_record[:length].rstrip() + b"\n", self._checksum) == position["checksum"]:
                if not last_record[length:].strip():  # a half-written line is read again, whole
                    self._take_records(PollLimit(1, BLOCK_BYTES), None)
                return
        raise NplsaError(
            f"{self._display_name} has changed since its checkpoint: its first "
            f"{position['lines']:,} records are not those that were learned. "
            "Restore it, or give another --state"
        )

    def poll(self, limit: PollLimit, timeout: float) -> list[Chunk]:
        records, byte_count = self._take_records(limit, timeout)
        first_line = self._record_count - len(records) + 1
        line_numbers: Sequence[int] = range(first_line, self._record_count + 1)
        if not all(records):
            line_numbers = [number for number, line in enumerate(records, first_line) if line]
            records = list(filter(None, records))
        if not records:
            return []
        chunk = FileChunk(
            records=records,
            origin=self._display_name,
            offsets=line_numbers,
            source_name=self._source_name,
            byte_count=byte_count,
            file=self._reader.file,
        )
        return [chunk]

    def drain(self) -> list[Chunk]:
        if not (self._pipe_thread and self._pipe_thread.is_started):
            return []
        self._reader.is_stopping = True
        chunks: list[Chunk] = []
        deadline = time.monotonic() + DRAIN_TIMEOUT
        while not self.ended and time.monotonic() < deadline:
            record_count = self._record_count
            was_waiting = self._reader.is_waiting
            chunks += self.poll(UNLIMITED, DRAIN_POLL_TIMEOUT)
            if self._record_count == record_count and was_waiting and self._reader.is_waiting:
                break
        return chunks

    def get_position(self) -> Any:
        if self.is_live:
            return None
        return {
            "lines": self._record_count,
            "checksum": self._checksum,
            "last_length": self._last_length,
        }

    def is_deterministic(self) -> bool:
        return not self.is_live

    def get_byte_progress(self) -> tuple[int, int]:
        return self._file_size if self.ended else self._reader.bytes_read, self._file_size

    def close(self) -> None:
        if not self._pipe_thread:
            self._groups.close()

    def _take_records(self, limit: PollLimit, timeout: float | None) -> tuple[list[bytes], int]:
        """Return the next records, including empty ones, and their total length."""
        if not self._fill_pending(timeout):
            return [], 0
        records = self._pending_records[: limit.record_count]
        joined = b"\n".join(records)
        if len(joined) > limit.byte_count:
            ends = accumulate(map(len, records))
            del records[sum(end < limit.byte_count for end in ends) + 1 :]
            joined = b"\n".join(records)
        del self._pending_records[: len(records)]
        self._record_count += len(records)
        self._last_length = len(records[-1])
        self._checksum = crc32(b"\n", crc32(joined, self._checksum))
        return records, len(joined) + 1 - len(records)

    def _fill_pending(self, timeout: float | None) -> bool:
        """Return whether records are pending, after waiting at most ``timeout`` for a pipe."""
        while not self._pending_records and not self.ended:
            try:
                if self._pipe_thread:
                    group = self._pipe_thread.get_records(timeout)
                else:
                    group = next(self._groups, None)
            except queue.Empty:
                return False
            except Exception as error:  # each decompressor has errors of its own
                self.ended = True
                reason = getattr(error, "strerror", None) or error
                progress = f" past record {self._record_count:,}" if self._record_count else ""
                raise NplsaError(f"cannot read {self._display_name}{progress}: {reason}") from error
            self.ended = group is None
            self._pending_records = group or []
            if self.ended:  # A run can have thousands of files; their chunks keep the sample.
                self._reader.file = replace(self._reader.file, sample=[])
        return bool(self._pending_records)


class _PipeReaderThread:
    """Waits for a pipe in a thread, so that a poll can time out."""

    def __init__(self, groups: Iterator[list[bytes]]) -> None:
        self._queue: queue.Queue[list[bytes] | Exception | None] = queue.Queue(4)
        self._thread = threading.Thread(
            target=self._enqueue_groups, args=(groups,), name="pipe", daemon=True
        )

    @property
    def is_started(self) -> bool:
        return self._thread.ident is not None

    def get_records(self, timeout: float | None) -> list[bytes] | None:
        """Return the next group, or None at the end. Raise ``queue.Empty`` after ``timeout``."""
        if not self.is_started:
            self._thread.start()
        if isinstance(group := self._queue.get(timeout=timeout), Exception):
            raise group
        return group

    def _enqueue_groups(self, groups: Iterator[list[bytes]]) -> None:
        try:
            for group in groups:
                self._queue.put(group)
        except Exception as error:
            self._queue.put(error)
        else:
            self._queue.put(None)
