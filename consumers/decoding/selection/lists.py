"""Finding the list of posts inside a document, such as a chat export or a page of an API."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from consumers.decoding.fields import FieldMapping, FieldPath, resolve_name
from consumers.decoding.schemas.detection import detect_schema
from consumers.decoding.selection.sample import MAX_SAMPLE_RECORDS, Column, collect_columns
from consumers.decoding.selection.text import MAX_COUNTED_WORDS, rank_text_candidates

MAX_LIST_DEPTH = 3
MAX_LISTS = 20
MIN_PROSE_RATIO = 2
"""A list replaces the text of the records that hold it if it has this many times their prose."""


def find_post_list(records: list[dict[str, Any]], fields: FieldMapping) -> FieldPath:
    """Return the keys that lead to the posts, through any lists; () if ``records`` are posts."""
    if fields.text:
        paths = (_find_named_list(record, fields.text[0]) for record in records)
        return next(filter(None, paths), ())
    return _find_best_list(records, len(records), MAX_LIST_DEPTH)[1]


def iterate_items(value: Any, path: FieldPath) -> Iterator[Any]:
    """Yield the items of the lists at ``path``."""
    if isinstance(value, list):
        for item in value:
            yield from iterate_items(item, path) if path else [item]
    elif path and isinstance(value, dict):
        yield from iterate_items(value.get(path[0]), path[1:])


def strip_list_prefix(fields: FieldMapping, list_path: FieldPath) -> FieldMapping:
    """Make names such as ``messages.text`` relative to the items of the list."""

    def strip(name: str) -> str:
        *prefix, rest = name.split(".", len(list_path))
        is_prefixed = [key.casefold() for key in prefix] == [str(k).casefold() for k in list_path]
        return rest if is_prefixed else name

    return FieldMapping._make(
        tuple(map(strip, names)) if isinstance(names, tuple) else names and strip(names)
        for names in fields
    )


def _find_named_list(record: Any, name: str) -> FieldPath:
    """Follow the dotted ``name``; a plain name is looked for in the items of any list."""
    if resolve_name(record, name):
        return ()
    for column in _get_list_columns(collect_columns([record])):
        prefix = ".".join(map(str, column.path)).casefold() + "."
        is_prefixed = name.casefold().startswith(prefix)
        item_name = name[len(prefix) :] if is_prefixed else name
        for item in _sample_items(column.values.values()):
            if resolve_name(item, item_name):
                return column.path
            if is_prefixed and (inner_path := _find_named_list(item, item_name)):
                return column.path + inner_path
    return ()


def _find_best_list(
    records: list[dict[str, Any]], total_count: float, depth: int
) -> tuple[float, FieldPath]:
    """Return the estimated prose of ``total_count`` records or of their best list, and its path."""
    if any(map(detect_schema, records)):
        return total_count * MAX_COUNTED_WORDS, ()
    columns = collect_columns(records)
    list_columns = _get_list_columns(columns) if depth else []
    if not list_columns and depth == MAX_LIST_DEPTH:
        return 0, ()
    candidates = rank_text_candidates(columns)
    own_prose = total_count * candidates[0].prose_amount if candidates else 0
    if candidates and candidates[0].is_body and len(records) > 1:
        return own_prose, ()
    best: tuple[float, FieldPath] = (own_prose, ())
    for column in list_columns:
        lists = [value for value in column.values.values() if isinstance(value, list)]
        item_count = sum(map(len, lists)) * total_count / len(records)
        prose, path = _find_best_list(_sample_items(lists), item_count, depth - 1)
        is_own_text = bool(candidates) and candidates[0].column is column
        is_parts = is_own_text and candidates[0].column.name == "text"
        if prose > max(MIN_PROSE_RATIO * own_prose, best[0]) and not is_parts:
            best = (prose, column.path + path)
    return best


def _get_list_columns(columns: list[Column]) -> list[Column]:
    list_columns = (
        column
        for column in columns
        if any(isinstance(value, list) and value for value in column.values.values())
    )
    return list(islice(list_columns, MAX_LISTS))


def _sample_items(lists: Iterable[Any]) -> list[dict[str, Any]]:
    items = (item for value in lists if isinstance(value, list) for item in value)
    return [
        item if isinstance(item, dict) else {"": item} for item in islice(items, MAX_SAMPLE_RECORDS)
    ]
