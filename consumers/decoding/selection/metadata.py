"""Selection of the fields that hold a post's id, time, author, language and original."""

import re
from collections.abc import Callable

from consumers.decoding.fields import FieldPath, normalize_key
from consumers.decoding.post import to_identifier
from consumers.decoding.selection.sample import ACCOUNT_WORDS, OTHER_POST_WORDS, Column
from consumers.decoding.time_formats import has_offset, is_date_only, is_time_of_day, is_timestamp
from consumers.decoding.time_zones import is_time_zone

STANDARD_NAMES = {
    "id": "idstr id tweetid postid statusid messageid uri guid".split(),
    "time": (
        "createdat timestamp timestampms datetime tweetcreated created createdutc publishedat "
        "published postedat pubdate date time"
    ).split(),
    "author": (
        "author authorid userid screenname username handle user authorname account name".split()
    ),
    "lang": "lang language langs".split(),
    "original_id": (
        "retweetof retweetid retweetedid retweetedstatusid retweetedstatusidstr reblogid "
        "referencedtweetsretweetedid repostof"
    ).split(),
}
"""Normalized names that are used without evidence from the values, in order of preference."""
CREATION_WORDS = frozenset("create created creation publish published posted pub sent".split())
TIME_WORDS = CREATION_WORDS | set("date time datetime timestamp ts at utc epoch unixtime".split())
OTHER_TIME_WORDS = frozenset(
    "update updated edit edited modified collected collection indexed scraped retrieved fetched "
    "crawled ingested deleted removed closed expires joined birth last end export".split()
)
AUTHOR_WORDS = (
    "author user username from sender screenname handle influencer reviewer commenter poster "
    "creator owner by actor account nickname uploader speaker customer requester "
    "autor auteur autore usuario utilisateur benutzer автор пользователь 作者 用户"
).split()
AUTHOR_QUALIFIERS = frozenset(
    "id str name display screen unique full nick login created post comment review meta "
    "posted".split()
)
OTHER_ID_WORDS = frozenset(
    "conversation thread link chat group session from subreddit place product app".split()
)
LINK_NAMES = ("url", "permalink", "link")
COMPACT_TOKEN = re.compile(r"[\w@:.-]{1,64}")
MIN_DISTINCT_ID_RATIO = 0.9
MIN_UNNAMED_AUTHORS = 20
"""An unnamed column with fewer distinct values is more likely a category than the author."""
PARSED_VALUE_COUNT = 20


def select_standard_path(role: str, columns: list[Column]) -> tuple[FieldPath, ...]:
    """Return the top-level field with the best standard name for ``role``, if there is one."""
    names = STANDARD_NAMES[role]
    named = [column for column in columns if len(column.path) == 1 and column.name in names]
    named.sort(key=lambda column: (not column.values, names.index(column.name)))
    return tuple(column.path for column in named[:1])


def select_paths(role: str, columns: list[Column], text_path: FieldPath) -> tuple[FieldPath, ...]:
    """Return the paths for ``role``: none, one, or a date with its time of day and zone."""
    return SELECTORS[role](columns, text_path) or select_standard_path(role, columns)


def _select_id(columns: list[Column], text_path: FieldPath) -> tuple[FieldPath, ...]:
    def is_id(column: Column) -> bool:
        if column.name in STANDARD_NAMES["id"][:2]:
            return bool(column.scalars)
        if column.distinct_ratio < MIN_DISTINCT_ID_RATIO:
            return False
        if column.is_unnamed:
            return all(re.fullmatch(r"[\w-]*\d[\w-]*", str(value)) for value in column.scalars)
        is_named = column.name in (*STANDARD_NAMES["id"], *LINK_NAMES, "cid", "uuid", "pk")
        other_words = OTHER_ID_WORDS.union(ACCOUNT_WORDS, AUTHOR_WORDS, OTHER_POST_WORDS)
        return is_named or (
            column.name_words[-1:] == ("id",) and other_words.isdisjoint(column.name_words)
        )

    candidates = [column for column in columns if _encloses(column, text_path) and is_id(column)]
    candidates.sort(
        key=lambda column: (
            column.name in LINK_NAMES,
            -len(column.path),
            _get_rank(column.name, STANDARD_NAMES["id"]),
        )
    )
    return tuple(column.path for column in candidates[:1])


def _select_time(columns: list[Column], text_path: FieldPath) -> tuple[FieldPath, ...]:
    def is_time(column: Column) -> bool:
        if column.is_of_other_post or column.path_words & ACCOUNT_WORDS:
            return False
        is_named = _has_time_name(column)
        return _holds_mostly(column, lambda value: is_timestamp(value, allow_numbers=is_named))

    candidates = [column for column in columns if is_time(column)]
    candidates.sort(
        key=lambda column: (
            bool(column.path_words & OTHER_TIME_WORDS),
            2 * len(column.scalars) < column.record_count,
            not _encloses(column, text_path),
            not _has_time_name(column),
            _holds_mostly(column, is_date_only),
            column.name != "createdat",
            not _holds_mostly(column, has_offset),
            -len(column.path),
            _get_rank(column.name, STANDARD_NAMES["time"]),
            not column.path_words & CREATION_WORDS,
        )
    )
    if not candidates:
        return ()
    best = candidates[0]
    siblings = [
        column
        for column in columns
        if column.path[:-1] == best.path[:-1]
        and not column.path_words & (ACCOUNT_WORDS | OTHER_POST_WORDS | OTHER_TIME_WORDS)
    ]
    paths = [best.path]
    if _holds_mostly(best, is_date_only):
        clocks = [
            column
            for column in siblings
            if _holds_mostly(column, is_time_of_day)
            and column.path_words.isdisjoint({"duration", "length", "elapsed"})
        ]
        paths += [column.path for column in clocks[:1]]
    if not _holds_mostly(best, has_offset):
        zones = [column for column in siblings if column.name in ("timezone", "tz", "zone")]
        paths += [column.path for column in zones[:1] if _holds_mostly(column, is_time_zone)]
    return tuple(paths)


def _select_author(columns: list[Column], text_path: FieldPath) -> tuple[FieldPath, ...]:
    def is_author(column: Column) -> bool:
        if column.is_of_other_post or column.path == text_path:
            return False
        if not any(map(to_identifier, column.values.values())):
            return False
        if column.is_unnamed:
            has_handles = all(COMPACT_TOKEN.fullmatch(str(value)) for value in column.scalars)
            names = {value for value in column.scalars if re.search(r"[^\W\d]", str(value))}
            return has_handles and MIN_UNNAMED_AUTHORS <= len(names) < len(column.scalars)
        role_words = set(column.name_words) - AUTHOR_QUALIFIERS
        is_named = bool(role_words) and role_words <= set(AUTHOR_WORDS)
        return is_named or column.name in STANDARD_NAMES["author"][:-1]

    candidates = [column for column in columns if is_author(column)]
    candidates.sort(
        key=lambda column: (
            not _encloses(column, text_path),
            _get_rank(column.name, STANDARD_NAMES["author"]),
            min(_get_rank(word, AUTHOR_WORDS) for word in (*column.name_words, column.name)),
            "id" not in column.name_words,
        )
    )
    return tuple(column.path for column in candidates[:1])


def _select_language(columns: list[Column], text_path: FieldPath) -> tuple[FieldPath, ...]:
    names = STANDARD_NAMES["lang"]
    named = [column for column in columns if column.name in names and _encloses(column, text_path)]
    named.sort(key=lambda column: (not column.values, names.index(column.name)))
    return tuple(column.path for column in named[:1])


def _select_original_id(columns: list[Column], _text_path: FieldPath) -> tuple[FieldPath, ...]:
    names = STANDARD_NAMES["original_id"]
    paths = [column.path for column in columns if normalize_key(str(column.path)) in names]
    return tuple(paths[-1:])


def _has_time_name(column: Column) -> bool:
    return column.name in STANDARD_NAMES["time"] or not TIME_WORDS.isdisjoint(column.name_words)


def _encloses(column: Column, text_path: FieldPath) -> bool:
    """Return whether ``column`` is in the object that holds the text, or in one around it."""
    parent = column.path[:-1]
    return text_path[: len(parent)] == parent


def _holds_mostly(column: Column, predicate: Callable[[str], object]) -> bool:
    values = column.scalars[:PARSED_VALUE_COUNT]
    return 2 * sum(bool(predicate(str(value).strip())) for value in values) > len(values)


def _get_rank(name: str, names: list[str]) -> int:
    return names.index(name) if name in names else len(names)


SELECTORS: dict[str, Callable[[list[Column], FieldPath], tuple[FieldPath, ...]]] = {
    "id": _select_id,
    "time": _select_time,
    "author": _select_author,
    "lang": _select_language,
    "original_id": _select_original_id,
}
