"""Recognition of a file's format, and conversion of its content to JSON records."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

import msgspec

from consumers.decoding.file_chunk import FileInfo
from consumers.decoding.options import InputOptions
from consumers.files import json_documents, tables, workbooks
from consumers.files.blocks import (
    BLOCK_BYTES,
    RECORD_GROUP_SIZE,
    RecordGroups,
    detect_encoding,
    group_records,
    split_lines,
    transcode,
    transcode_detected,
)
from nplsa.errors import NplsaError

ARRAY_START = re.compile(
    rb"(?:\s*+(?:```|//).*+\n)*+\s*+(window\.YTD\.[\w.]+\s*=\s*)?"
    rb"(?=\[\s*+(?:[{\"\]]|\[\s*+[\"\d]))"
)
INDENTED_START = re.compile(rb"\s*\{[ \t\r]*\n\s*\"")
EVENT_START = re.compile(rb"(?::.*+\n|[ \t\r]*+\n)*+(event|data): ?\S")
BINARY_SIGNATURES = (b"Obj\1", b"%PDF")
MIN_DOCUMENT_STRINGS = 20
"""A first block without a newline starts a document, not one overlong text, if it has this many."""
SAMPLED_LINE_COUNT = 200


def read_records(
    blocks: Iterator[bytes], name: str, options: InputOptions, file: FileInfo
) -> RecordGroups:
    """The format of a file is detected from its first block, and that of a pipe from one line."""
    is_pipe = file.read_again is None
    head = _read_head(blocks, is_pipe)
    if head.startswith(b"PAR1"):
        return _read_parquet(name, is_pipe)
    if head.startswith(workbooks.WORKBOOK_SIGNATURES):
        return workbooks.read_workbook(chain([head], blocks), options.fields, file)
    file.encoding = options.encoding or _detect_unicode_encoding(head)
    if file.encoding:
        blocks = transcode(chain([head], blocks), file.encoding)
        head = _read_head(blocks, is_pipe)
    head = head.removeprefix(codecs.BOM_UTF8)
    if b"\r" in head and b"\n" not in head:
        head = head.replace(b"\r", b"\n")
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    blocks = chain([head], blocks)
    if (groups := _read_json(head, blocks, options, file)) is not None:
        return groups
    if EVENT_START.match(head):
        return _read_events(split_lines(blocks))
    if head[:1000].count(b"\0") > 4 or head.startswith(BINARY_SIGNATURES):
        raise NplsaError(
            "it is not text. nplsa reads JSON, CSV, TSV, plain text, Excel and Parquet"
        )
    return _read_text(
        blocks if file.encoding else transcode_detected(blocks, file), name, options, file
    )


def _read_head(blocks: Iterator[bytes], is_pipe: bool) -> bytes:
    head = b""
    for block in blocks:
        head += block
        if len(head) >= BLOCK_BYTES or (is_pipe and b"\n" in head.lstrip()):
            break
    return head


def _detect_unicode_encoding(head: bytes) -> str | None:
    """Return UTF-16 or UTF-32, which have to be converted before the format can be detected."""
    if b"\0" not in head[:1000] and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    encoding = detect_encoding(head)
    return encoding if encoding.startswith(("utf-16", "utf-32")) else None


def _read_json(
    head: bytes, blocks: Iterator[bytes], options: InputOptions, file: FileInfo
) -> RecordGroups | None:
    lines = [line.strip() for line in head.split(b"\n", SAMPLED_LINE_COUNT)[:SAMPLED_LINE_COUNT]]
    lines = list(filter(None, lines))
    object_count = sum(line[:1] == b"{" and line[-1:] == b"}" for line in lines)
    if (start := ARRAY_START.match(head)) and object_count <= len(lines) / 2:
        groups = json_documents.read_array(blocks, start.end())
    elif INDENTED_START.match(head):
        groups = json_documents.read_indented(blocks)
    elif object_count < len(lines) / 4 and lines[0][:1] != b"{":
        return None
    elif b"\n" not in head and head.count(b'"') > 2 * MIN_DOCUMENT_STRINGS:
        groups = json_documents.read_long_first_line(blocks)
    elif file.read_again:
        groups = split_lines(blocks)
    else:
        return split_lines(blocks)  # waiting for a second record would delay the first
    return json_documents.expand_document(groups, options.fields, file)


def _read_events(groups: RecordGroups) -> RecordGroups:
    """Read server-sent events into the envelope that Mastodon's WebSocket gives them."""
    event = "update"
    for lines in groups:
        records = []
        for line in lines:
            name, _, value = line.decode(errors="replace").partition(":")
            if name == "event":
                event = value.strip()
            elif not name:
                event = "update"
            envelope = {"event": event, "payload": value.strip()}
            records.append(msgspec.json.encode(envelope) if name == "data" else b"")
        yield records


def _read_text(
    blocks: Iterator[bytes], name: str, options: InputOptions, file: FileInfo
) -> RecordGroups:
    """Read a table, or else plain text with one post a line."""
    head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    head_lines = list(islice(io.StringIO(head.decode(), None), 10 * tables.SAMPLED_ROW_COUNT))
    groups = split_lines(chain([head], blocks))
    if not (table := tables.detect_delimiter(head_lines, name, options.fields)):
        file.layout = "one post a line"
        return (
            [
                line and msgspec.json.encode({"text": line.decode(errors="replace")})
                for line in lines
            ]
            for lines in groups
        )
    delimiter, layout = table
    if layout.header is None:
        file.layout = "a table without a header, with columns numbered from 0"
    lines = (f"{line.decode(errors='replace')}\n" for group in groups for line in group)
    records = tables.encode_rows(tables.parse_rows(lines, delimiter), layout, delimiter)
    return group_records(records, RECORD_GROUP_SIZE if file.read_again else 1)


def _read_parquet(name: str, is_pipe: bool) -> RecordGroups:
    try:
        import pyarrow.parquet
    except ImportError:
        raise NplsaError("Parquet needs the extra: uv sync --extra parquet") from None
    if is_pipe:
        raise NplsaError("Parquet cannot be read from a pipe")
    for batch in pyarrow.parquet.ParquetFile(name).iter_batches(RECORD_GROUP_SIZE):
        yield [msgspec.json.encode(row, enc_hook=str) for row in batch.to_pylist()]
