"""JSON that is not one record a line: arrays, indented values, and posts inside a document."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from consumers.decoding.fields import FieldMapping
from consumers.decoding.file_chunk import FileInfo
from consumers.decoding.record import DECODE_ERRORS, describe_list, parse_json
from consumers.decoding.schemas.detection import detect_envelope, detect_schema
from consumers.decoding.selection.lists import find_post_list, iterate_items
from consumers.files.blocks import RecordGroups, group_records, join_blocks, split_lines

SEPARATORS = re.compile(r"[\s,;\[\]]*")
MAX_SYNTAX_ERRORS = 200
"""Recovery costs a pass over the text. After this many errors, the rest is one bad record."""
MIN_TABLE_ROWS = 2


def read_array(blocks: Iterable[bytes], start: int) -> RecordGroups:
    content = join_blocks(blocks)
    del content[:start]
    try:
        return group_records(map(bytes, msgspec.json.decode(content, type=list[msgspec.Raw])))
    except (msgspec.DecodeError, RecursionError):
        return group_records(_split_values(content.decode(errors="replace")))


def read_indented(blocks: Iterable[bytes]) -> RecordGroups:
    content = join_blocks(blocks)
    try:
        return iter([[bytes(msgspec.json.decode(content, type=msgspec.Raw))]])
    except (msgspec.DecodeError, RecursionError):
        return group_records(_split_values(content.decode(errors="replace")))


def read_long_first_line(blocks: Iterator[bytes]) -> RecordGroups:
    """Read JSON Lines whose first line may be a document, and so exceed the limit of a record."""
    remainder: list[bytes] = []

    def read_until_newline() -> Iterator[bytes]:
        for block in blocks:
            line_part, newline, rest = block.partition(b"\n")
            yield line_part
            if newline:
                remainder.append(rest)
                return

    yield [bytes(join_blocks(read_until_newline())).rstrip()]
    yield from split_lines(chain(remainder, blocks))


def expand_document(groups: RecordGroups, fields: FieldMapping, file: FileInfo) -> RecordGroups:
    """If the file is a single JSON object that holds many posts, yield a record for each."""
    first_records: list[bytes] = []
    record_count = 0
    for group in groups:
        first_records += group
        record_count += sum(map(bool, group))
        if record_count > 1:
            break
    items = _find_items(max(first_records), fields, file) if record_count == 1 else None
    if items is None:
        yield first_records
        yield from groups
    else:
        del first_records
        yield from group_records(map(msgspec.json.encode, items))


def _find_items(record: bytes, fields: FieldMapping, file: FileInfo) -> Iterable[Any] | None:
    try:
        document = parse_json(record)
    except DECODE_ERRORS:
        return None
    if not isinstance(document, dict) or detect_envelope(document):
        return None
    if (rows := _convert_data_frame(document)) is not None:
        file.layout = "the rows of a data frame"
        return rows
    if detect_schema(document) or not (path := find_post_list([document], fields)):
        return None
    file.list_path = path
    file.layout = describe_list(path)
    return iterate_items(document, path)


def _convert_data_frame(document: dict[str, Any]) -> Iterable[Any] | None:
    """Return the rows of a table that is stored by column, by index, or as columns and data."""
    names = document.get("columns")
    data = document.get("data")
    if isinstance(names, list) and isinstance(data, list) and set(map(type, data)) == {list}:
        return (dict(zip(map(str, names), row, strict=False)) for row in data)
    values = list(document.values())
    value_types = set(map(type, values))
    if value_types == {list} and len(values) > 1 and len(set(map(len, values))) == 1:
        is_scalar = not any(isinstance(cell, dict) for column in values for cell in column)
        rows = (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
        return rows if is_scalar and len(values[0]) >= MIN_TABLE_ROWS else None
    if value_types != {dict}:
        return None
    inner_keys = values[0].keys()
    is_by_column = all(value.keys() == inner_keys for value in values) and (
        all(map(str.isdecimal, inner_keys))
        or (
            len(values) > 1
            and len(inner_keys) > len(values)
            and not next(iter(document)).isdecimal()
        )
    )
    if is_by_column and inner_keys:
        return ({name: column[key] for name, column in document.items()} for key in inner_keys)
    is_by_index = all(2 * len(inner_keys & value.keys()) > len(inner_keys) for value in values)
    return values if is_by_index and len(values) >= MIN_TABLE_ROWS else None


def _split_values(text: str) -> Iterator[bytes]:
    """Yield JSON values that span lines. A broken one ends at the next with its indent."""
    decode_value = json.JSONDecoder(strict=False).raw_decode
    end = 0
    error_count = 0
    while (start := SEPARATORS.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        try:
            end = decode_value(text, start)[1]
        except (ValueError, RecursionError):
            error_count += 1
            indent = text[text.rfind("\n", 0, start) + 1 : start]
            next_start = text.find(f"\n{indent if indent.isspace() else ''}{{", start)
            end = next_start if next_start > 0 and error_count < MAX_SYNTAX_ERRORS else len(text)
        yield text[start:end].encode()
