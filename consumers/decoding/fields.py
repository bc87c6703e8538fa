"""Field names, as the user gives them, and paths into a record."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

FieldPath = tuple[str | int, ...]
"""The keys and list indices that lead from a record to a value."""


class TextFieldError(ValueError):
    """No field holds a text."""


class AmbiguousTextFieldError(TextFieldError):
    """Several fields are equally likely to hold the text."""


class FieldMapping(NamedTuple):
    """The names that the user gave: keys, dotted paths or column numbers.

    The values of several ``text`` or ``time`` fields are joined with spaces.
    """

    text: tuple[str, ...] = ()
    id: str | None = None
    time: tuple[str, ...] = ()
    author: str | None = None
    lang: str | None = None

    def get_names(self, role: str) -> tuple[str, ...]:
        names = getattr(self, role, None) or ()
        return (names,) if isinstance(names, str) else names


def resolve_name(record: Any, name: str) -> FieldPath | None:
    """Return the path that ``name`` denotes in ``record``. A key may itself contain dots."""
    if isinstance(record, list):
        keys: Iterable[str | int] = range(len(record))
    elif isinstance(record, dict):
        keys = record
    else:
        return None
    if (key := _find_key(keys, name)) is not None:
        return (key,)
    head, _, tail = name.partition(".")
    if not tail or (key := _find_key(keys, head)) is None:
        return None
    tail_path = resolve_name(record[key], tail)
    return tail_path and (key, *tail_path)


def get_value(record: Any, path: FieldPath) -> Any:
    """Return the value at ``path``, or None if the record has none."""
    try:
        for key in path:
            record = None if isinstance(record, str) else record[key]
    except (LookupError, TypeError):
        return None
    return record


def format_path(path: FieldPath) -> str:
    return ".".join(map(str, path))[:80]


@lru_cache(4096)
def normalize_key(name: str) -> str:
    """Remove what does not matter in a name: letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


@lru_cache(4096)
def split_key(name: str) -> tuple[str, ...]:
    """Return the lowercase words of a name such as ``authorDisplayName`` or ``Hit Sentence``."""
    spaced_name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:80])
    return tuple(re.findall(r"[^\W_]+", spaced_name.casefold()))


def _find_key(keys: Iterable[str | int], name: str) -> str | int | None:
    """Match ``name`` exactly, then normalized, then as a zero-based column number."""
    key_list = list(keys)
    if name in key_list:
        return name
    normalized_name = normalize_key(name)
    for key in key_list:
        if isinstance(key, str) and normalize_key(key) == normalized_name:
            return key
    is_index = name.isdecimal() and len(name) < 9 and int(name) < len(key_list)
    return key_list[int(name)] if is_index else None
