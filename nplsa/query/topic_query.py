"""The parameters of a query for topics. This module is light, for the command line to import."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, get_args

from nplsa.errors import NplsaError

SortOrder = Literal["size", "trend", "age", "reach", "posts", "peak"]
SORT_ORDERS = get_args(SortOrder)
StatusFilter = Literal["active", "inactive", "all"]
STATUS_FILTERS = get_args(StatusFilter)
PARAMETER_NAMES = {"start": "from", "end": "to"}
"""The HTTP names of the fields that are called otherwise here."""


class InvalidQueryError(NplsaError):
    pass


@dataclass(frozen=True, kw_only=True)
class TopicQuery:
    sort: SortOrder = "size"
    q: str | None = None
    offset: int = 0
    limit: int | None = None
    like: str | None = None
    groups: int | None = None
    at: datetime | None = None
    start: datetime | None = None
    end: datetime | None = None
    status: StatusFilter | None = None
    """By default ``all`` with a search or a period, and otherwise ``active``."""
    automated: bool | None = None
    """Whether automated topics are included. By default they are, except in trends."""
    hidden: bool = False
    trending: bool = False

    @property
    def has_search(self) -> bool:
        return bool(self.q and self.q.strip())

    def __post_init__(self) -> None:
        if self.at and (self.like or self.groups or self.start or self.end):
            raise InvalidQueryError("at cannot be combined with like, groups, from or to")
        if self.start and self.end and to_seconds(self.start) >= to_seconds(self.end):
            raise InvalidQueryError(
                f"from ({self.start.isoformat()}) must be before to ({self.end.isoformat()})"
            )


def parse_time(text: str) -> datetime:
    """Parse an ISO 8601 date or time. A ``+`` that a URL has turned into a space is restored."""
    try:
        return datetime.fromisoformat(re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", text))
    except ValueError:
        raise ValueError(
            "expected a date or time such as 2026-01-31 or 2026-01-31T09:30Z"
        ) from None


def to_seconds(time: datetime) -> float:
    """Return ``time`` in seconds since 1970. A time without a zone is in UTC."""
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
