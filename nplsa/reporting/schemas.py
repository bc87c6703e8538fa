"""The JSON schemas of a topic and its parts. Times are None in a feed without times."""

from msgspec import Struct

from nplsa.inference.top_words import Word
from nplsa.tracking.trends import TrendState


class TopicSummary(Struct, omit_defaults=True):
    id: int
    label: str
    documents: float
    """Its ``share`` of the feed's distinct posts in the active period."""
    share: float
    """Its fraction of the feed's distinct posts, weighted toward the latest."""
    posts: int
    """All its distinct posts."""
    reach: int
    """Its posts with their retweets and copies."""
    words: list[Word]
    hashtags: list[str]
    authors: int
    """An estimate, with a standard error of 7%; 0 in a feed without authors."""
    first_seen: str | None
    last_seen: str | None
    peak_at: str | None
    state: TrendState
    burst: float
    """Standard deviations by which its share of the feed's authors has lately risen."""
    sparkline: list[int]
    automated: bool
    hidden: bool
    renamed: bool
    period_posts: int | None = None
    period_reach: int | None = None
    previous_period_posts: int | None = None
    members: list[int] | None = None
    """The topics of a group, largest first."""
    related: list[int] | None = None
    """Topics of the same story that this row stands for in the trends."""


class Example(Struct):
    id: str | None
    text: str
    created_at: str | None


class VolumeBucket(Struct):
    time: str | None
    position: int | None
    """In a feed without times, the number of posts before the bucket."""
    posts: int
    reach: int


class EventRecord(Struct):
    kind: str
    topic: int
    other: int | None
    label: str | None
    other_label: str | None
    time: str | None
    number: int | None


class Alert(EventRecord):
    words: list[str]
    posts: int
    examples: list[Example]


class MemberTopic(Struct):
    id: int
    label: str
    posts: int


class TopicDetail(TopicSummary, omit_defaults=True, kw_only=True):
    examples: list[Example]
    history: list[VolumeBucket]
    lineage: list[EventRecord]
    member_topics: list[MemberTopic] | None = None
