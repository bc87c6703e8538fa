"""Reading of a file, a directory or a pipe from its start, as groups of records."""

from collections.abc import Generator, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from xopen import xopen

from consumers.decoding.file_chunk import FileInfo
from consumers.decoding.options import InputOptions
from consumers.decoding.selection.sample import MAX_SAMPLE_BYTES, MAX_SAMPLE_RECORDS
from consumers.files import formats
from consumers.files.blocks import BLOCK_BYTES, RecordGroups
from consumers.files.directories import read_directory
from nplsa.errors import NplsaError

MAX_COMPRESSION_RATIO = 500
"""Posts compress about 5 to 1."""
RATIO_CHECK_MIN_BYTES = 64 << 20


class FileReader:
    def __init__(self, path: Path | None, options: InputOptions) -> None:
        """``path`` is None for standard input."""
        self.is_pipe = path is None or not (path.is_file() or path.is_dir())
        self.file = FileInfo(
            read_again=None if self.is_pipe else partial(_read_file, path, options)
        )
        self.bytes_read = 0
        """The position in the file as it is stored; 0 for a pipe."""
        self.is_stopping = False
        """Set to end the input at the end of the current line."""
        self.is_waiting = False
        """Whether it is inside a read of the input, with all earlier records delivered."""
        self._path = path
        self._options = options

    def read_groups(self) -> Generator[list[bytes], None, None]:
        if self._path and self._path.is_dir():
            yield from self._take_sample(
                read_directory(self._path, self._options.encoding, self.file)
            )
            return
        with (
            open(self._path or 0, "rb", closefd=self._path is not None) as raw,
            xopen(raw, "rb", threads=0) as stream,
        ):
            blocks = self._read_blocks(stream, raw)
            groups = formats.read_records(blocks, str(self._path or ""), self._options, self.file)
            yield from groups if self.is_pipe else self._take_sample(groups)

    def _take_sample(self, groups: RecordGroups) -> RecordGroups:
        """Fill the file's sample before its first record is delivered."""
        first_groups = []
        sample: list[bytes] = []
        byte_count = 0
        line_count = 0
        try:
            for group in groups:
                first_groups.append(group)
                sample += filter(None, group)
                byte_count += sum(map(len, group))
                line_count += len(group)
                if len(sample) >= MAX_SAMPLE_RECORDS or byte_count + line_count >= MAX_SAMPLE_BYTES:
                    break
        finally:  # the records before a read error are delivered too
            self.file.sample = sample[:MAX_SAMPLE_RECORDS]
            yield list(chain.from_iterable(first_groups))
        del first_groups, sample
        yield from groups

    def _read_blocks(self, stream: Any, raw: BinaryIO) -> Iterator[bytes]:
        byte_count = 0
        block = b"\n"
        while not (self.is_stopping and block.endswith(b"\n")):
            self.is_waiting = True
            block = stream.read1(1 if self.is_stopping else BLOCK_BYTES)
            self.is_waiting = False
            if not block:
                return
            byte_count += len(block)
            if not self.is_pipe:
                self.bytes_read = raw.tell()
                if byte_count > max(RATIO_CHECK_MIN_BYTES, MAX_COMPRESSION_RATIO * self.bytes_read):
                    raise NplsaError(f"it unpacks to over {MAX_COMPRESSION_RATIO} times its size")
            yield block


def _read_file(path: Path | None, options: InputOptions) -> RecordGroups:
    """A read error ends the records; the source reports it when it gets there."""
    try:
        yield from FileReader(path, options).read_groups()
    except Exception:  # each decompressor has errors of its own
        return
