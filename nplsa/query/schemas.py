"""The JSON schemas of query results."""

from msgspec import Struct, field

from nplsa.reporting.schemas import Example, TopicSummary, VolumeBucket


class DocumentCounts(Struct):
    consumed: int
    learned: int
    skipped: dict[str, int]


class ModelMetrics(Struct):
    time: str | None
    """The time of the latest posts."""
    topic_count: int
    """The active topics."""
    diversity: float
    pairwise_diversity: float
    epsilon: float


class PeriodBounds(Struct):
    start: str | None = field(name="from")
    end: str | None = field(name="to")
    previous_start: str | None = field(name="previous_from")


class Overview(ModelMetrics):
    inactive_count: int
    hidden_count: int
    ungrouped_count: int
    """The topics that can be grouped."""
    first_time: str | None
    live: bool
    documents: DocumentCounts
    period: PeriodBounds | None
    matches: int
    """The topics that answer the query, on all pages."""
    topics: list[TopicSummary]


class HierarchyMerge(Struct):
    topics: list[int]
    """Two groups, each named by its largest topic. The first names them from then on."""
    distance: float


class TopicSeries(Struct, omit_defaults=True):
    id: int
    label: str
    posts: list[int]
    reach: list[int]
    members: list[int] | None = None


class History(Struct):
    feed: list[VolumeBucket]
    bucket_seconds: int
    topics: list[TopicSeries]
    """Those with most posts, in the buckets of ``feed``."""
    curves: list[ModelMetrics]


class LatestPosts(Struct):
    topic: int
    posts: list[Example]


class Classification(Struct):
    topic: int | None
    label: str | None
    confidence: float
    mixture: dict[str, float]
