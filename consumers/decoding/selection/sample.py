"""A sample of records, as one column of values for each path."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from consumers.decoding.fields import FieldPath, normalize_key, split_key

MAX_SAMPLE_RECORDS = 500
MAX_SAMPLE_BYTES = 2 << 20
MAX_DEPTH = 6
MAX_COLUMNS = 1000
OTHER_POST_WORDS = frozenset(
    "reply replied replies quote quoted retweeted reblog parent root referenced response "
    "forwarded mention mentions to".split()
)
"""Words in the path of a field that describes another post."""
ATTACHMENT_WORDS = frozenset("embed card preview attachment media music entities".split())
MAX_NAME_WORDS = 5
"""A longer name is a sentence, such as a survey's question, whose words mean nothing here."""
ACCOUNT_WORDS = frozenset("author user account owner profile channel sender creator bio".split())
"""Words in the path of a field that describes the author."""


@dataclass
class Column:
    path: FieldPath
    values: dict[int, Any]
    """The values other than null, by the index of their record."""
    record_count: int

    @cached_property
    def name(self) -> str:
        """The last key of the path, normalized."""
        return normalize_key(str(self.path[-1]))

    @cached_property
    def name_words(self) -> tuple[str, ...]:
        return _split_name(self.path[-1])

    @cached_property
    def path_words(self) -> frozenset[str]:
        return frozenset(word for key in self.path for word in _split_name(key))

    @cached_property
    def is_of_other_post(self) -> bool:
        """Whether it describes an attachment, or a post such as a reply or a quoted one."""
        parent_words = self.path_words.difference(self.name_words)
        return bool(self.path_words & OTHER_POST_WORDS or parent_words & ATTACHMENT_WORDS)

    @cached_property
    def scalars(self) -> list[Any]:
        """The numbers and the non-empty strings."""
        return [
            value
            for value in self.values.values()
            if type(value) in (str, int, float) and value != ""
        ]

    @property
    def distinct_ratio(self) -> float:
        return len(set(self.scalars)) / max(len(self.scalars), 1)

    @property
    def is_unnamed(self) -> bool:
        """Whether it is a column of a table without a header."""
        return len(self.path) == 1 and self.name.isdecimal()


def collect_columns(records: list[dict[str, Any]]) -> list[Column]:
    """Return a column for each key at any depth, shallowest first. Lists are not entered."""
    columns: list[Column] = []
    parents = [Column((), dict(enumerate(records)), len(records))]
    for _ in range(MAX_DEPTH):
        children: dict[FieldPath, dict[int, Any]] = {}
        for parent in parents:
            _collect_children(parent, children, MAX_COLUMNS - len(columns))
        parents = [Column(path, values, len(records)) for path, values in children.items()]
        columns += parents
    return columns


def _collect_children(
    parent: Column, children: dict[FieldPath, dict[int, Any]], max_count: int
) -> None:
    for row, mapping in parent.values.items():
        for key, value in islice(mapping.items(), max_count) if type(mapping) is dict else ():
            path = (*parent.path, key)
            if path not in children and len(children) < max_count:
                children[path] = {}
            if value is not None and path in children:
                children[path][row] = value


def _split_name(key: str | int) -> tuple[str, ...]:
    words = split_key(str(key))
    return words if len(words) <= MAX_NAME_WORDS else ()
