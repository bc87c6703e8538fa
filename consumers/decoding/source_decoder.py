"""Decoding of the records of one source, with the fields that its first records suggest."""

from collections.abc import Iterator
from typing import Any

from consumers.base import MAX_RECORD_BYTES
from consumers.decoding.fields import AmbiguousTextFieldError, FieldMapping
from consumers.decoding.file_chunk import FileInfo
from consumers.decoding.record import DECODE_ERRORS, RecordDecoder, reject_record
from consumers.decoding.selection.lists import strip_list_prefix
from consumers.decoding.selection.sample import MAX_SAMPLE_BYTES, MAX_SAMPLE_RECORDS


class SourceDecoder:
    """A file brings its sample. That of a live source grows, and the fields are selected again."""

    def __init__(self, fields: FieldMapping, file: FileInfo | None = None) -> None:
        self.file = file or FileInfo()
        self._fields = strip_list_prefix(fields, self.file.list_path)
        self._sample: dict[bytes, None] = {}
        self._sample_bytes = 0
        self._selected_count = 0
        self._decoder = RecordDecoder(self._fields, [])

    @property
    def ambiguity(self) -> AmbiguousTextFieldError | None:
        error = None if self._decoder.has_known_format else self._decoder.selector.error
        return error if isinstance(error, AmbiguousTextFieldError) else None

    @property
    def missing_options(self) -> list[str]:
        selector = self._decoder.selector
        return selector.missing_options if selector.primary else []

    def update_sample(self, records: list[bytes]) -> None:
        if self.file.sample and self._sample:
            return
        for record in self.file.sample or records:
            if len(self._sample) >= MAX_SAMPLE_RECORDS or self._sample_bytes >= MAX_SAMPLE_BYTES:
                break
            if record not in self._sample and len(record) <= MAX_RECORD_BYTES:
                self._sample[record] = None
                self._sample_bytes += len(record)
        if len(self._sample) >= max(2 * self._selected_count, 1):
            self._selected_count = len(self._sample)
            self._decoder = RecordDecoder(self._fields, list(self._sample))

    def describe(self) -> str | None:
        """Return the fields and the encoding in use; None if no fields could be selected."""
        if not (fields := self._decoder.describe()):
            return None
        encoding = f"encoding {self.file.encoding or 'utf-8'}"
        return "; ".join(filter(None, [self.file.layout, fields, encoding]))

    def decode(self, records: list[bytes], byte_count: int) -> tuple[list[Any], bool]:
        """Return the result for each record, and whether each is known to be a single post."""
        decoder = self._decoder
        if byte_count > MAX_RECORD_BYTES and max(map(len, records)) > MAX_RECORD_BYTES:
            return list(map(decoder.decode, records)), False
        results: list[Any] = []
        remaining_records = iter(records)
        is_flat = decoder.is_flat
        while len(results) < len(records):
            if decoder.decode_fast is reject_record:
                results.append(decoder.decode(next(remaining_records)))
                continue
            try:
                results.extend(map(decoder.decode_fast, remaining_records))
            except DECODE_ERRORS:
                results.append(decoder.decode(records[len(results)]))
                is_flat = False
        return results, is_flat

    def read_all_times(self) -> Iterator[Any]:
        """Yield the time of every post in the file, as it is written."""
        for records in self.file.read_again() if self.file.read_again else ():
            for result in self.decode(records, sum(map(len, records)))[0]:
                for row in result if isinstance(result, list) else [result]:
                    yield getattr(row, "time", None)
