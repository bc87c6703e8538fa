"""Operations on a stream of byte blocks."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from consumers.base import MAX_RECORD_BYTES
from consumers.decoding.file_chunk import FileInfo
from nplsa.errors import NplsaError

RecordGroups = Iterator[list[bytes]]
"""Records, as they become available. An empty record stands for an empty line."""

BLOCK_BYTES = 1 << 18
MAX_DOCUMENT_BYTES = 1 << 30
"""The limit, after decompression, of a file that is held whole: a JSON document or a workbook."""
RECORD_GROUP_SIZE = 2000


def split_lines(blocks: Iterable[bytes]) -> RecordGroups:
    """Yield lines without trailing space. An overlong line is cut just past the record limit."""
    partial_line = b""
    for block in blocks:
        lines = block.split(b"\n")
        is_overlong = len(partial_line) > MAX_RECORD_BYTES
        lines[0] = partial_line if is_overlong else partial_line + lines[0]
        partial_line = lines.pop()
        if lines:
            yield list(map(bytes.rstrip, lines))
    if partial_line:
        yield [partial_line.rstrip()]


def group_records(records: Iterable[bytes], size: int = RECORD_GROUP_SIZE) -> RecordGroups:
    iterator = iter(records)
    return iter(lambda: list(islice(iterator, size)), [])


def join_blocks(blocks: Iterable[bytes]) -> bytearray:
    content = bytearray()
    for block in blocks:
        content += block
        if len(content) > MAX_DOCUMENT_BYTES:
            raise NplsaError(
                f"a JSON document or a workbook may take {MAX_DOCUMENT_BYTES >> 30} GiB; "
                "use JSON Lines or CSV"
            )
    return content


def detect_encoding(sample: bytes) -> str:
    import chardet

    era = chardet.EncodingEra
    result = chardet.detect(
        sample, encoding_era=era.MODERN_WEB | era.LEGACY_ISO | era.LEGACY_MAC, prefer_superset=True
    )
    return (result["encoding"] or "utf-8").lower()


def transcode(blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Convert ``blocks`` from ``encoding`` to UTF-8."""
    texts = codecs.iterdecode(blocks, encoding, "replace")
    return (text.encode(errors="replace") for text in texts)


def transcode_detected(blocks: Iterator[bytes], file: FileInfo) -> Iterator[bytes]:
    """Convert ``blocks`` to UTF-8. The first lines that are not ASCII decide the encoding."""
    for block in blocks:
        if block.isascii():
            yield block
        else:
            lines = [line for line in block.splitlines(keepends=True) if not line.isascii()]
            file.encoding = detect_encoding(b"".join(lines))
            yield from transcode(chain([block], blocks), file.encoding)
